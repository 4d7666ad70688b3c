"""netkiln plot."""

import json
import os
import re
import signal
import zlib
from xml.etree import ElementTree

from harness import NO_PROGRAMS, ODD_NAMES, StudyTest, has_logged, quoted_values
from waiting import wait_until

SVG = "{http://www.w3.org/2000/svg}"


class Plot(StudyTest):
    def svg(self, *arguments):
        self.netkiln("plot", *arguments, "--out", "p.svg")
        return ElementTree.parse(self.folder / "p.svg")

    def texts(self, *arguments):
        return ["".join(each.itertext()) for each in self.svg(*arguments).iter(SVG + "text")]

    def test_one_run_shows_its_splits_on_labelled_axes(self):
        self.netkiln("run", "a.yaml", "--out", "r")
        terminal = self.netkiln("plot", "r", "--metric", "rmse", "--title", "A title").stdout
        texts = self.texts("r", "--metric", "rmse", "--title", "A title", "--log")
        for word in ("A title", "rmse", "step", "train", "validation", "60"):
            self.assertIn(word, terminal)
            self.assertIn(word, texts)
        self.assertNotIn("\x1b", terminal)
        self.assertNotIn("validation", self.texts("r", "--metric", "train.loss"))

    def test_whole_epochs_are_the_axis_when_logged(self):
        self.netkiln("run", "a.yaml", "logging.every=1 epoch", "logging.evaluate_every=2 epochs",
                     "--out", "r")
        self.assertLess({"epoch", "20"}, set(self.texts("r")))

    def test_seeds_give_a_band_and_a_divergence_is_in_the_legend(self):
        self.sweep("optimizer.learning_rate=0.01,0.1,1e6", "--seeds", 2)
        self.assertLess({"validation loss", "learning_rate=0.1 (n=2)",
                         "learning_rate=1000000 (2 diverged)"}, set(self.texts("s")))
        bands = [each for each in self.svg("s").iter(SVG + "polygon") if each.get("fill-opacity")]
        self.assertEqual(len(bands), 2)
        self.assertIn("best 1 of 3", self.netkiln("plot", "s", "--top", 1).stderr)

    def test_a_long_log_gives_a_small_file(self):
        self.netkiln("run", "a.yaml", "training.steps=30000", "logging.every=1 step",
                     "logging.evaluate_every=30000 steps", "--quiet", "--out", "r")
        longest = max(each.get("d").count("L") for each in self.svg("r").iter(SVG + "path"))
        self.assertTrue(500 < longest <= 1000, longest)
        self.assertLess((self.folder / "p.svg").stat().st_size, 50_000)

    def test_a_point_lies_at_the_ticks_of_its_values(self):
        self.netkiln("run", "a.yaml", "--out", "r")
        self.write("r/metrics.jsonl", "".join(
            json.dumps({"step": step, "epoch": 1, "split": "train", "loss": loss}) + "\n"
            for step, loss in ((10, 1000), (40, 100), (60, 200))))
        for scale in ([], ["--log"]):
            svg = self.svg("r", *scale)
            places = {each.text: re.findall(r"[\d.]+", each.get("transform"))
                      for each in svg.iter(SVG + "text")}
            curve = "M{},{} L{},{} L{},{}".format(places["10"][0], places["1000"][1],
                                                  places["40"][0], places["100"][1],
                                                  places["60"][0], places["200"][1])
            self.assertIn(curve, [each.get("d") for each in svg.iter(SVG + "path")])

    def test_formats(self):
        self.sweep()
        for name, start in (("new/p.png", b"\x89PNG"), ("p.PDF", b"%PDF")):
            self.netkiln("plot", "s", "--out", name, env=NO_PROGRAMS)
            self.assertTrue((self.folder / name).read_bytes().startswith(start))

    def test_only_an_earlier_output_is_replaced(self):
        self.sweep()
        for command, name in (("plot", "p.svg"), ("plot", "p.png"), ("plot", "p.pdf"),
                              ("report", "p.html")):
            self.write(name, "mine")
            self.refused([command, "s", "--out", name], name, "did not write")
            self.assertEqual((self.folder / name).read_text(), "mine")
            (self.folder / name).unlink()
            self.netkiln(command, "s", "--out", name)
            first = (self.folder / name).read_bytes()
            self.netkiln(command, "s", "--out", name, "--title", "Again")
            self.assertNotEqual((self.folder / name).read_bytes(), first)
        chunks = (self.folder / "p.png").read_bytes()[8:]
        while chunks:
            end = 8 + int.from_bytes(chunks[:4], "big")
            self.assertEqual(zlib.crc32(chunks[4:end]).to_bytes(4, "big"), chunks[end:end + 4])
            chunks = chunks[end + 4:]
        self.refused(["plot", "s", "--out", "a.yaml/p.svg"], "cannot make the folder")

    def test_the_seed_of_the_split_keeps_its_name(self):
        self.sweep("split.seed=1,2")
        self.assertIn("split.seed=2", self.netkiln("plot", "s").stdout)

    def test_a_name_stands_for_all_that_differs_between_experiments(self):
        self.sweep("split.seed=1,2")
        self.sweep("name=other", "optimizer.learning_rate=0.003", out="t")
        labels = [text for text in self.texts("s", "t") if "name=" in text]
        self.assertEqual(sum("seed=" in label for label in labels), 2)
        self.assertIn("name=other", labels)

    def test_curves_of_different_losses_get_a_warning(self):
        self.sweep("loss=mse,mae")
        self.assertIn("cannot be compared", self.netkiln("plot", "s").stderr)
        self.assertEqual(self.netkiln("plot", "s", "--metric", "rmse").stderr, "")

    def test_odd_names_stay_text(self):
        self.sweep(quoted_values("name", ODD_NAMES))
        title = " ".join(ODD_NAMES) + " @macro #1 </script> ]]> &#x"
        self.assertLess({title, *("name=" + name for name in ODD_NAMES)},
                        set(self.texts("s", "--title", title)))
        self.assertFalse((self.folder / "ran").exists())

    def test_what_xml_forbids_stays_text(self):
        self.sweep(quoted_values("name", ["a]]>b", "&#x41;"]))
        self.assertLess({"name=a]]>b", "name=&#x41;", "\ufffd"},
                        set(self.texts("s", "--title", "\uffff")))
        self.assertIn("caf\ufffd", self.texts("s", "--title", os.fsdecode(b"caf\xe9")))

    def test_a_run_that_is_still_going(self):
        self.make_slow(5)
        run = self.start("run", "a.yaml", "--out", "r")
        wait_until(lambda: has_logged(self.folder / "r"))
        run.send_signal(signal.SIGSTOP)
        with open(self.folder / "r/metrics.jsonl", "a") as log:
            log.write('{"step":99999999,"epo')
        self.assertIn("train (running)", self.netkiln("plot", "r").stdout)
        self.assertIn("train (running)", self.texts("r"))

    def test_flat_tiny_and_huge_values(self):
        self.netkiln("run", "a.yaml", "--out", "r")
        for losses in ([0], [2, 2], [1e-30, 3e38], [1, 1 + 1e-8], [None, 1]):
            self.write("r/metrics.jsonl", "".join(
                json.dumps({"step": step, "epoch": 1, "split": "train", "loss": loss}) + "\n"
                for step, loss in enumerate(losses, 1)))
            for scale in ([], ["--log"]) if losses != [0] else ([],):
                self.assertIn("┤", self.netkiln("plot", "r", *scale).stdout)
                self.assertIn("train", self.texts("r", *scale))

    def test_bad_input(self):
        self.sweep("optimizer.learning_rate=1e-9")
        before = (self.folder / "a.yaml").read_text()
        self.refused(["plot", "s", "--out", "a.yaml"], ".svg, .png or .pdf")
        self.assertEqual((self.folder / "a.yaml").read_text(), before)
        self.refused(["plot", "s", "--metric", "rsme"], "did you mean 'rmse'")
        self.refused(["plot", "s", "--metric", "r2", "--log"], "above 0")
