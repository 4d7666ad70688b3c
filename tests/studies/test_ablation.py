"""Variants, a choice of columns, and a whole sweep as one archive."""

import csv
import html
import io
import json
import os
import shutil
import subprocess
import tarfile
import unittest
import xml.etree.ElementTree

from harness import ODD_NAMES, PARABOLA, SOURCE, StudyTest, run_bytes, run_json

RATE = "optimizer.learning_rate"
VARIANTS = """\
sweep:
  variants:
    Ours: {}
    Tanh: {model.layers.*.activation: tanh}
    Robust loss: {loss: huber, optimizer: {momentum: 0.5}}
"""
HAS_LATEX = shutil.which("pdflatex") and shutil.which("pdftotext")


def names_of(groups):
    return [group["parameters"]["variant"] for group in groups]


class AblationTest(StudyTest):
    def setUp(self):
        super().setUp()
        self.write("a.yaml", PARABOLA + VARIANTS)

    def compare(self, *arguments):
        return self.netkiln("compare", *arguments).stdout

    def pdf_text(self, file):
        return subprocess.check_output(["pdftotext", "-layout", self.folder / file, "-"], text=True)

    def compiled(self, table):
        self.write("paper.tex", r"\documentclass{article}\begin{document}%s\end{document}" % table)
        done = subprocess.run(["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"],
                              cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True)
        self.assertEqual(done.returncode, 0, done.stdout[-2000:])
        return self.pdf_text("paper.pdf")


class Variants(AblationTest):
    def test_each_is_the_run_with_its_overrides_for_every_setting(self):
        groups = self.sweep(RATE + "=0.01,0.1")
        self.assertEqual((len(groups), self.record()["metric"]), (6, "validation.rmse"))
        for name, overrides in (("Ours", []), ("Tanh", ["model.layers.hidden.activation=tanh"]),
                                ("Robust loss", ["loss=huber", "optimizer.momentum=0.5"])):
            [group] = [each for each in groups if [*each["parameters"].values()] == [name, 0.01]]
            self.netkiln("run", "a.yaml", *overrides, RATE + "=0.01", "--out", name)
            self.assertEqual(run_bytes(self.folder / "s" / group["runs"][0]),
                             run_bytes(self.folder / name))
        self.assertIn("Robust loss, learning_rate=0.1", self.netkiln("plot", "s").stdout)

    def test_they_can_be_chosen_added_and_renamed_without_training_again(self):
        self.assertEqual(names_of(self.sweep("variant=Tanh")), ["Tanh"])
        self.sweep()
        self.write("a.yaml", PARABOLA + VARIANTS.replace("Ours", "Plain"))
        done = self.netkiln("sweep", "a.yaml", "sweep.variants.Wide.model.layers.hidden.units=9",
                            "--out", "s")
        self.assertIn("1 of 4 runs to train", done.stderr)
        self.assertCountEqual(names_of(self.record()["groups"]),
                              ["Plain", "Tanh", "Robust loss", "Wide"])

    def test_names_stay_beside_other_sweeps_and_runs(self):
        self.sweep("variant=Ours,Tanh")
        self.sweep("variant=Robust loss", out="t")
        self.netkiln("run", "a.yaml", "seed=7", "--out", "r")
        lines = self.compare("r", "s", "t").splitlines()
        self.assertRegex(lines[0], "^ +variant +n ")
        self.assertRegex("\n".join(lines), "(?s)Ours +2 .*differ in their loss")

    def sweep_odd_names(self):
        names = ODD_NAMES + ["007", "true", "α ≥ 0.5 --- [x]", "*"]
        variants = {name: {"model.layers.hidden.units": 2 + i} for i, name in enumerate(names)}
        self.write("a.yaml", f"{PARABOLA}sweep: {json.dumps({'variants': variants})}")
        self.assertCountEqual(names_of(self.sweep()), names)
        return names

    def test_names_stay_text(self):
        names = self.sweep_odd_names()
        rows = csv.DictReader(io.StringIO(self.compare("s", "--format", "csv")))
        self.assertCountEqual([row["variant"] for row in rows], ["'=1+1"] + names[1:])
        self.netkiln("plot", "s", "--top", 9, "--out", "p.svg")
        shown = [text.strip() for text in xml.etree.ElementTree.parse(self.folder / "p.svg")
                 .getroot().itertext()]
        self.assertLessEqual(set(names), set(shown))
        self.netkiln("report", "s", "--out", "p.html")
        page = (self.folder / "p.html").read_text()
        self.assertIn(f">{html.escape('<script><!--')}</td>", page)
        self.assertIn(f'<b class="chip">{html.escape("<script><!--")}</b>', page)
        self.assertEqual(page.count("</script"), 3)
        self.assertFalse((self.folder / "ran").exists())

    @unittest.skipUnless(HAS_LATEX, "pdflatex or pdftotext is not installed")
    def test_latex_prints_them(self):
        self.sweep_odd_names()
        text = self.compiled(self.compare("s", "--format", "latex", "--columns", "test.rmse"))
        for name in ("=1+1", "& 5% {x}", "$(touch ran)", '"5", \\n', "<script><!--",
                     "α ≥ 0.5 --- [x]"):
            self.assertIn(name, text)

    def test_bad_input(self):
        for variants, arguments, *phrases in (
                ("{A: {}, B: {optimizer.learning_rate: 0.1}}", [], "'A' and 'B' are the same"),
                ("{A: tanh}", [], "a.yaml:12:", "map of overrides"),
                ("{A: {optimizer.learning_rat: 1}}", [], "'learning_rate'", "variant: A"),
                ("{A: {model.layers.*.rate: 0}}", [], "no item of 'model.layers' has 'rate'"),
                ("{A: {sweep.seeds: 2}}", [], "its own section"),
                ('{"": {}}', [], "cannot name a variant"),
                ("{Ours: {}}", ["variant=Our"], "did you mean 'Ours'")):
            self.write("a.yaml", f"{PARABOLA}sweep: {{variants: {variants}}}\n")
            self.refused(["sweep", "a.yaml", *arguments, "--out", "s"], *phrases)
            self.assertFalse((self.folder / "s").exists())


class Columns(AblationTest):
    def test_chosen_columns_come_in_order_with_their_labels(self):
        best = self.sweep("--seeds", 2)[0]
        choice = ["--columns", "test.rmse, parameters,train.r2", "--label", "test.rmse=Error",
                  "--label", best["parameters"]["variant"] + "=A=B"]
        lines = self.compare("s", *choice, "--caption", "Parts.").splitlines()
        self.assertEqual(lines[0].split()[:4], ["variant", "Error", "parameters", "train.r2"])
        self.assertEqual([lines[1].split()[i] for i in (1, 5)], ["A=B", "25"])
        self.assertEqual(lines[6:8], ["Parts.", "Mean ± standard deviation over 2 runs."])
        row = next(csv.DictReader(io.StringIO(self.compare("s", *choice, "--format", "csv"))))
        self.assertEqual(float(row["Error.mean"]), best["metrics"]["test"]["rmse"]["mean"])
        self.assertNotIn("test.r2.mean", row)
        metric = self.record()["metric"]
        self.assertIn("Ranked by Held-out error,",
                      self.compare("s", "--format", "latex", "--label", metric + "=Held-out error"))
        self.assertRegex(self.compare("s", "--columns", "variant,loss.type"), "Robust loss +huber")

    def test_no_choice_hides_runs_that_are_left_out(self):
        self.sweep("variant=Ours", RATE + "=0.1,1e6")
        self.assertRegex(self.compare("s", "--columns=test.rmse"), "(?s) n +left out.*1 diverged")

    def test_bad_input(self):
        self.sweep()
        self.refused(["compare", "s", "--columns", "test.rsme"], "did you mean 'test.rmse'")
        self.refused(["compare", "s", "--label", "Our=x"], "did you mean 'Ours'")
        self.refused(["compare", "s", "--label", "Ours"], "NAME=TEXT")
        self.refused(["compare", "s", "--json", "--columns", "n"], "every figure")


class Archives(AblationTest):
    def sweep_tables(self):
        """Two of three variants share their table, and the third has another of the same name."""
        for folder, power in (("one", 2), ("two", 3)):
            (self.folder / folder).mkdir()
            rows = "".join(f"{x},{x ** power}\n" for x in range(60))
            self.write(f"{folder}/t.csv", "x,y\n" + rows)
        self.write("a.yaml", "dataset: {type: csv, path: one/t.csv, target: y}\n"
                   + PARABOLA.split("\n", 1)[1]
                   + VARIANTS.replace("loss: huber", "dataset.path: two/t.csv"))
        return self.sweep("--seeds", 2, "--halving", "--refit")

    def test_one_archive_has_each_data_file_once_and_needs_nothing_else(self):
        groups = self.sweep_tables()
        for out in ("s.tar.gz", "t.tar.gz"):
            self.netkiln("pack", "s", "--with-data", "--out", out)
        self.assertEqual(*((self.folder / out).read_bytes() for out in ("s.tar.gz", "t.tar.gz")))
        table, figures = self.compare("s"), self.netkiln("evaluate", "s").stdout
        for folder in ("s", "one", "two"):
            shutil.rmtree(self.folder / folder)
        with tarfile.open(self.folder / "s.tar.gz") as archive:
            self.assertEqual(sum(name.endswith("t.csv") for name in archive.getnames()), 2)
        subprocess.run(["tar", "-xzf", "s.tar.gz"], cwd=self.folder, check=True)
        for path in ("s.tar.gz", "a"):
            self.assertEqual(self.compare(path), table)
            self.assertEqual(json.loads(self.compare(path, "--json"))["groups"], groups)
            self.assertEqual(self.netkiln("evaluate", path).stdout, figures)
            self.assertRegex(self.netkiln("verify", path).stdout, r"^ok: \d+ files")
            self.assertEqual(self.netkiln("reproduce", path).stdout,
                             "7 of 7 runs are identical\nidentical\n")
        self.netkiln("report", "s.tar.gz", "--out", "s.html")
        self.netkiln("run", f"a/{groups[0]['runs'][0]}/config.yaml", "--out", "alone")
        self.assertEqual(run_bytes(self.folder / "alone"),
                         run_bytes(self.folder / "a" / groups[0]["runs"][0]))

    def test_every_change_is_found(self):
        groups = self.sweep_tables()
        best, dropped = groups[0]["runs"][0], groups[-1]["runs"][0]

        def edited(name, old, new):
            shutil.rmtree(self.folder / "copy", ignore_errors=True)
            shutil.copytree(self.folder / "s", self.folder / "copy")
            file = self.folder / "copy" / name
            self.assertIn(old.encode(), file.read_bytes())
            file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))

        edited(f"{best}/model.safetensors", "hidden", "Hidden")
        self.assertIn(f"{best}/model.safetensors is changed",
                      self.netkiln("verify", "copy", status=1).stdout)
        self.refused(["pack", "copy", "--out", "c.tar.gz"], "is changed")
        edited("sweep.json", repr(groups[0]["metrics"]["test"]["rmse"]["mean"]), "0.001")
        for command in ("verify", "reproduce"):
            self.assertIn("sweep.json does not", self.netkiln(command, "copy", status=1).stdout)
        edited(f"trials/{os.path.basename(dropped)}.rungs.jsonl", '"r2":', '"r2":-7,"was":')
        self.assertIn("halving had other", self.netkiln("reproduce", "copy", status=1).stdout)
        shutil.rmtree(self.folder / "copy" / best)
        self.netkiln("verify", "copy", status=1)
        self.write("two/t.csv", "x,y\n")
        self.assertEqual(self.netkiln("verify", "s", status=1).stdout.count("t.csv is changed"), 1)

    def test_an_unfinished_sweep_is_packed_and_goes_on_elsewhere(self):
        whole = self.sweep(out="whole")
        self.sweep()
        shutil.rmtree(self.runs()[0])
        # A trial brings sweep.json up to date, unless that was written a moment ago.
        os.utime(self.folder / "s/sweep.json", (0, 0))
        self.netkiln("trial", "s", self.runs()[0].name)
        self.netkiln("pack", "s", "--out", "s.tar.gz")
        self.assertIn("1 run to finish", self.netkiln("verify", "s.tar.gz").stdout)
        self.refused(["reproduce", "s.tar.gz"], "not finished")
        self.netkiln("report", "s.tar.gz", "--out", "s.html")
        subprocess.run(["tar", "-xzf", "s.tar.gz"], cwd=self.folder, check=True)
        self.assertEqual(self.sweep(out="a"), whole)

    @unittest.skipUnless(HAS_LATEX, "pdflatex or pdftotext is not installed")
    def test_the_manuals_ablation_goes_from_one_file_to_a_table_a_figure_and_an_archive(self):
        shutil.copytree(SOURCE / "plugins/examples", self.folder / "examples")
        names = ["Squareplus (ours)", "ReLU", "Tanh"]
        author = {**os.environ, "XDG_CACHE_HOME": str(self.folder / "cache"),
                  "XDG_STATE_HOME": str(self.folder / "author")}
        self.netkiln("sweep", "examples/ablation.yaml", "--seeds", 2, "--out", "s", env=author)
        text = self.compiled(self.compare("s", "--format", "latex", "--columns", "test.accuracy",
                                          "--label", "test.accuracy=Accuracy"))
        self.netkiln("plot", "s", "--out", "figure.pdf")
        for name in names:
            self.assertRegex(text, name.replace("(ours)", r"\(ours\)") + r" +[01]\.\d+ ± ")
            self.assertIn(name, self.pdf_text("figure.pdf"))
        self.netkiln("pack", "s", "--with-data", "--out", "s.tar.gz")
        self.assertTrue(run_json(self.runs()[0])["provenance"]["plugins"])
        for folder in ("s", "examples"):
            shutil.rmtree(self.folder / folder)
        stranger = {**author, "XDG_STATE_HOME": str(self.folder / "stranger")}
        self.refused(["reproduce", "s.tar.gz"], "--trust-plugins", env=stranger)
        self.assertIn("6 of 6 runs are identical",
                      self.netkiln("reproduce", "s.tar.gz", "--trust-plugins", env=stranger).stdout)
