"""netkiln compare."""

import csv
import io
import json

from harness import ODD_NAMES, StudyTest, quoted_values, run_json

RATE = "optimizer.learning_rate"


class Compare(StudyTest):
    def compare(self, *arguments):
        return self.netkiln("compare", *arguments).stdout

    def sweep_with_results(self, losses_by_rate):
        """Gives runs chosen validation losses, test losses in the other order, or a divergence."""
        for group in self.sweep(quoted_values(RATE, losses_by_rate), "--seeds", 3):
            for run, loss in zip(group["runs"], losses_by_rate[group["parameters"][RATE]]):
                info = run_json(self.folder / "s" / run)
                if loss is None:
                    info.update(status="diverged", metrics={})
                else:
                    info["metrics"]["validation"]["loss"] = loss
                    info["metrics"]["test"]["loss"] = 100 - loss
                self.write(f"s/{run}/run.json", json.dumps(info))

    def test_ranks_by_validation_and_marks_ties(self):
        self.sweep_with_results({0.01: [7, 8, 9], 0.02: [1, 2, 3], 0.03: [2, 3, 4],
                                 0.04: [0.5, None, None]})
        for runs in (["s"], self.runs()):
            lines = [" ".join(line.split()) for line in self.compare(*runs).splitlines()]
            self.assertRegex(lines[0], f"^{RATE} n validation.loss ")
            self.assertRegex(lines[1], r"^\* 0.02 3 2.0+ ± 1.0+ ")
            self.assertRegex(lines[2], r"^≈ 0.03 3 3.0+ ± 1.0+ ")
            self.assertRegex(lines[3], r"^0.01 3 8.0+ ± 1.0+ ")
            self.assertRegex(lines[4], r"^0.04 1 0.50+ .* 2 diverged$")
            self.assertIn("Welch", " ".join(lines))
        tied = json.loads(self.compare("s", "--json"))["groups"][1]
        self.assertAlmostEqual(tied["p_value"], 0.2878641, 6)  # From scipy.stats.ttest_ind.
        row = list(csv.DictReader(io.StringIO(self.compare("s", "--format", "csv"))))[3]
        self.assertEqual([row[column] for column in (RATE, "validation.loss.mean", "diverged",
                                                     "validation.loss.std", "validation.loss.n")],
                         ["0.04", "0.5", "2", "", "1"])
        self.refused(["compare", "s", "--metric", "test.loss"], "never ranked by a test metric")

    def test_a_setting_that_does_not_beat_the_baseline_is_never_level_with_the_best(self):
        groups = self.sweep(RATE + "=0.1,0.2,0.3", "--seeds", 2)
        for group, losses in zip(groups, ([0.010, 0.011], [0.009, 0.02], [0.5, 30])):
            for run, loss in zip(group["runs"], losses):
                info = run_json(self.folder / "s" / run)
                info.pop("diagnosis", None)
                self.assertTrue(0.02 < info["baseline"]["metrics"]["loss"] < 0.5)
                info["metrics"]["validation"]["loss"] = info["metrics"]["test"]["loss"] = loss
                self.write(f"s/{run}/run.json", json.dumps(info))
        _, near, dead = json.loads(self.compare("s", "--json"))["groups"]
        self.assertGreater(dead["p_value"], 0.05)
        self.assertEqual([near["tied_with_best"], dead["tied_with_best"]], [True, False])
        self.assertIn("never level", self.compare("s"))

    def test_only_a_figure_that_all_have_ranks_them(self):
        self.netkiln("run", "a.yaml", "--out", "good")
        self.netkiln("run", "a.yaml", "split.validation=0", "--out", "unsplit")
        self.netkiln("run", "a.yaml", "loss=mae", "metrics=[mae,r2]", RATE + "=1e-6",
                     "--out", "bad")
        self.assertNotIn("*", self.compare("bad", "unsplit"))
        ranked = self.compare("bad", "good")
        self.assertIn("Ranked by validation.r2", ranked)
        self.assertRegex(ranked, r"\n\* +mse ")
        self.refused(["compare", "good", "bad", "--metric", "mae"], "only some of the settings")

    def test_json_has_the_groups_of_the_sweep(self):
        groups = self.sweep(RATE + "=0.01,0.1", "--seeds", 2)
        self.assertEqual(json.loads(self.compare("s", "--json"))["groups"], groups)

    def test_runs_sweeps_and_archives_show_only_what_differs(self):
        self.sweep("--seeds", 2)
        self.netkiln("run", "a.yaml", "seed=5", "--out", "third")
        self.netkiln("run", "a.yaml", "optimizer={type: adam, learning_rate: 0.1}", "--out", "adam")
        self.netkiln("pack", "adam", "--out", "adam.tar.gz")
        study = json.loads(self.compare("s", "third", "./third", "adam.tar.gz", "--json"))
        self.assertCountEqual([(each["parameters"], len(each["runs"])) for each in study["groups"]],
                              [({"optimizer.type": "sgd"}, 3), ({"optimizer.type": "adam"}, 1)])

    def test_a_sweep_keeps_its_metric_beside_other_runs(self):
        self.sweep("--metric", "r2")
        self.netkiln("run", "a.yaml", RATE + "=0.01", "--out", "r")
        self.assertIn("Ranked by validation.r2, highest", self.compare("s", "r"))
        self.sweep(RATE + "=0.02", "--metric", "rmse", out="t")
        self.assertIn("Ranked by validation.loss", self.compare("s", "t"))

    def test_a_metric_that_is_not_measured_gets_a_true_hint(self):
        self.netkiln("run", "a.yaml", "--out", "r")
        self.refused(["compare", "r", "--metric", "f1_score"], "choose from: loss, rmse, r2")
        self.refused(["compare", "r", "--metric", "rsme"], "did you mean 'rmse'")
        self.netkiln("run", "a.yaml", "split=null", "--out", "whole")
        self.refused(["compare", "whole", "--metric", "rmse"], "no validation split")

    def test_without_a_validation_split_nothing_is_ranked_or_marked(self):
        for out, split in (("s", "split.validation=0"), ("some", "split.validation=0,0.2")):
            done = self.netkiln("sweep", "a.yaml", split, "optimizer.learning_rate=0.001,0.1",
                                "--seeds", 2, "--out", out)
            self.assertIn("will not be ranked", done.stderr)
            self.assertIn("Not ranked: without a validation split", done.stdout)
            self.assertNotRegex(done.stdout, "[*≈]")
        record = self.record()
        self.assertIsNone(record["metric"])
        self.assertEqual([(*each["parameters"].values(), each["p_value"])[-2:]
                          for each in record["groups"]], [(0.001, None), (0.1, None)])
        for paths in (["s"], self.runs()):
            self.assertNotRegex(self.compare(*paths), "[*≈]")
        self.assertIn("first 1 of 2", self.netkiln("plot", "s", "--top", 1).stderr)
        self.assertRegex(self.compare("s", "--metric", "train.loss"), r"\n\* +0.1 ")

    def test_runs_on_data_that_changed_are_not_averaged(self):
        for power in (2, 3):
            self.write("t.csv", "x,y\n" + "".join(f"{x},{x ** power}\n" for x in range(60)))
            self.netkiln("run", "a.yaml", "dataset={type: csv, path: t.csv, target: y}",
                         "--out", f"r{power}")
        self.assertRegex(self.compare("r2", "r3"), "(?s)dataset.sha256.*differ in their data")

    def test_other_data_is_not_ranked_by_its_standardized_loss(self):
        # The wide table is fitted better for its spread, but worse in the target's own unit.
        for name, slope, noise in (("narrow", 0, 1), ("wide", 100, 50)):
            self.write(f"{name}.csv", "x,y\n" + "".join(
                f"{x},{slope * x + noise * (x * x % 7)}\n" for x in range(60)))
        data = ["dataset={type: csv, path: wide.csv, target: y}",
                "dataset.path=wide.csv,narrow.csv"]
        self.sweep(*data)
        for paths in (["s"], self.runs()):
            self.assertRegex(self.compare(*paths), r"(?s)\n\* +\S*narrow.csv.*Ranked by \S*rmse")
        self.refused(["compare", "s", "--metric", "loss"], "differ in their loss or data")
        self.netkiln("sweep", "a.yaml", *data, "metrics=[]", "--out", "bare")
        self.assertIn("Not ranked", self.compare("bare"))

    def test_odd_names_stay_text(self):
        self.sweep(quoted_values("name", ODD_NAMES))
        rows = csv.DictReader(io.StringIO(self.compare("s", "--format", "csv")))
        self.assertCountEqual([row["name"] for row in rows], ["'=1+1"] + ODD_NAMES[1:])
        latex = self.compare("s", "--format", "latex")
        self.assertIn(r"a\_b\textasciicircum{}2 \& 5\% \{x\}", latex)
        self.assertIn(r"\$(touch ran)", latex)
        self.assertIn(r"\textbackslash{}n", latex)
        self.assertTrue(latex.isascii())
        markdown = self.compare("s", "--format", "markdown")
        self.assertIn(r"\`touch ran\` \$(touch ran)", markdown)
        self.assertIn("&lt;script&gt;", markdown)

    def test_a_damaged_run_in_a_sweep_is_shown(self):
        self.sweep("--seeds", 2)
        (self.runs()[0] / "run.json").write_text("{")
        self.assertIn("1 failed", self.compare("s"))

    def test_bad_input(self):
        self.sweep()
        self.refused(["compare", "absent"], "absent")
        self.refused(["compare", "s/runs"], "s/runs/*")
        self.refused(["compare", "s", "--format", "latx"], "did you mean 'latex'")
        record = self.record()
        record["trials"][0]["name"] = "../elsewhere"
        self.write("s/sweep.json", json.dumps(record))
        self.refused(["compare", "s"], "sweep.json", "not a trial")
