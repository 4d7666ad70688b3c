"""A report as its reader sees it, in Chromium."""

import datetime
import json
import re
import shutil
import subprocess
import unittest

from browser import DESKTOP, PHONE, Browser
from harness import FORECAST, ODD_NAMES, PARABOLA, SERIES, StudyTest, quoted_values

A4, SMALL_PHONE = 688, 320
RANDOM = """\
sweep:
  method: random
  trials: 60
  parameters:
    optimizer.learning_rate: {log_uniform: [1e-3, 10]}
    optimizer.momentum: {uniform: [0, 0.5]}
    optimizer.weight_decay: [0.1, 0, 1e-5, 1e-3]
    training.batch_size: [all, 32, 8, 12]
    training.shuffle: [true, false]
    model.layers.hidden.units: {integer: [4, 60]}
    model.layers.hidden.activation: [tanh, relu]
"""
CHARTS = """[...document.querySelectorAll('%s canvas')].map(Chart.getChart).map((chart) => ({
  name: chart.canvas.ariaLabel, note: chart.note.innerText, guides: chart.guides,
  axes: Object.fromEntries(Object.entries(chart.scales).map(([name, axis]) => [name, {
    type: axis.type, min: axis.min, max: axis.max, ticks: axis.ticks.map(({ label }) => label) }])),
  sets: chart.data.datasets.map(({ label, data }, index) => ({ label,
    colours: chart.getDatasetMeta(index).data.map(({ options }) => options.backgroundColor),
    points: data.map(({ x, y }) => [x, y]),
    heights: chart.getDatasetMeta(index).data.map(({ y }) => y / chart.height) })),
}))"""
# What sticks out of the page, or out of a box that would have to be scrolled to show it.
OUT_OF_VIEW = """[...document.querySelectorAll('body, .scroll, #toggles')].filter((box) =>
  box.checkVisibility() && box.scrollWidth > box.clientWidth + 1).map((box) => box.innerText)"""
# Each figure that is shown in the results, with the label above it.
LABELS = """[...document.querySelectorAll('#results tbody tr:first-child td.r')]
  .filter((cell) => cell.checkVisibility())
  .map((cell) => getComputedStyle(cell, '::before').content)"""
BROKEN_VALUES = """[...document.querySelectorAll('.value')].filter((value) =>
  value.offsetHeight > 1.8 * parseFloat(getComputedStyle(value).fontSize))
  .map((value) => value.innerText)"""
BOXES = "[...document.querySelectorAll('#curves input')].map((box) => box.checked)"


def logged(run, split):
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [line for line in lines if line["split"] == split]


@unittest.skipUnless(shutil.which("chromium"), "chromium is not installed")
class InABrowser(StudyTest):
    browser: Browser

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def tearDown(self):
        complaints, self.browser.events = self.browser.complaints(), []
        self.assertEqual(complaints, [])

    def show(self, *arguments):
        self.netkiln("report", *arguments, "--out", "r.html")
        self.browser.open(self.folder / "r.html")

    def charts(self, section):
        return self.browser.js(CHARTS % section)

    def hover(self, section, dataset, point):
        """Returns the lines of the tooltip, which must be wholly on the screen."""
        canvas = f"document.querySelector('{section} canvas')"
        box = self.browser.box(canvas)
        x, y = self.browser.js(f"(({{ x, y }}) => [x, y])(Chart.getChart({canvas})"
                               f".getDatasetMeta({dataset}).data.at({point}))")
        self.browser.mouse(["mouseMoved"], box["x"] + x - 1, box["y"] + y)
        self.assertTrue(self.browser.js(
            "((tip, box = tip.getBoundingClientRect()) => box.left >= 0 && box.right <= innerWidth"
            " && tip.scrollWidth <= tip.clientWidth)"
            f"(document.querySelector('{section} .tooltip'))"))
        return self.browser.texts(f"{section} .tooltip div")

    def assert_fits_everywhere(self, *words):
        for width, media in (DESKTOP, ""), (PHONE, ""), (SMALL_PHONE, ""), (A4, "print"):
            with self.subTest(width=width):
                self.browser.send("Emulation.setEmulatedMedia", media=media)
                self.browser.open(self.folder / "r.html", width)
                self.assertEqual(self.browser.js(OUT_OF_VIEW), [])
                for word in words:
                    self.assertIn(word, self.browser.js("document.body.innerText"))
        self.browser.send("Emulation.setEmulatedMedia", media="")

    def test_a_random_sweep(self):
        self.write("a.yaml", PARABOLA + RANDOM)
        groups = self.sweep()
        diverged = sum("diverged" in group["status"] for group in groups)
        self.assertGreater(diverged, 3)
        self.show("s")
        self.assertIn(f"{diverged} diverged", self.browser.texts(".size .badge"))
        effects = {chart["name"].split(".")[-1]: chart for chart in self.charts("#effects")}
        self.assertEqual(next(iter(effects)), "learning_rate")
        self.assertIn("Kelley’s ε²", self.browser.texts("#effects > .note")[0])
        axes = {key: chart["axes"]["x"] for key, chart in effects.items()}
        self.assertEqual([axes[key]["type"] for key in ("learning_rate", "momentum", "units")],
                         ["logarithmic", "linear", "linear"])
        self.assertEqual([float(tick) for tick in axes["weight_decay"]["ticks"]],
                         [0, 1e-5, 1e-3, 0.1])
        self.assertEqual(axes["batch_size"]["ticks"], ["8", "12", "32", "all"])

        self.assertEqual(self.browser.texts("#drawn"), ["8 of 60 settings are drawn"])
        counts = []
        for button, position in ("#all", 0), ("#toggles button", 9), ("#none", 0), ("#first", 0):
            self.browser.click(button, position)
            counts.append(sum(self.browser.js(BOXES)))
            curves = self.charts("#curves")[0]["sets"]
            if button == "#all":
                self.assertGreaterEqual(len(curves), 60 - diverged)
            else:
                self.assertEqual(len(curves), counts[-1])
        self.assertEqual(counts, [60, 1, 0, 8])
        shown = len(self.browser.texts(".results tbody tr"))
        self.browser.click("#all-rows")
        self.assertEqual([shown, len(self.browser.texts(".results tbody tr"))], [13, 61])
        best = groups[0]["metrics"]["validation"]["rmse"]["mean"]
        self.assert_fits_everywhere("diverged", f"{best:.4f}"[:-1])

        self.browser.open(self.folder / "r.html", SMALL_PHONE)
        self.assertEqual(self.browser.js(LABELS), [
            f'"{split}.{name}"' for split in ("validation", "test")
            for name in ("loss", "rmse", "r2")])
        self.assertTrue(self.browser.texts(".setting .value"))
        self.assertEqual(self.browser.js(BROKEN_VALUES), [])

        with_curves = [
            any(logged(self.folder / "s" / run, split) for split in ("train", "validation"))
            for group in groups for run in group["runs"]]
        self.assertIn(False, with_curves)
        self.browser.click("#all")
        self.assertRegex(self.browser.texts("#drawn")[0],
                         f"^{sum(with_curves)} of 60 settings are drawn; "
                         f"{60 - sum(with_curves)} settings? diverged before a first record$")
        self.browser.click("#toggles button", with_curves.index(False))
        self.assertRegex(self.browser.texts("#drawn")[0], "^0 of 60")
        self.assertEqual({chart["note"] for chart in self.charts("#curves")},
                         {"No curve: 1 setting diverged before a first record."})

        warnings = self.browser.texts("#results .warning")
        self.assertTrue(warnings)
        for warning in warnings:
            rows, text = re.fullmatch(r"Warning .* in rows? ([\d, to]+?)(?: \(.*?\))?: (.*)\.",
                                      warning).groups()
            ends = [[int(end) for end in each.split(" to ")] for each in rows.split(", ")]
            self.assertEqual([row for each in ends for row in range(each[0], each[-1] + 1)],
                             [row for row, group in enumerate(groups, 1)
                              if text in group["warnings"]])

        self.browser.open(self.folder / "r.html")
        printed = subprocess.run(["pdftotext", "-", "-"], input=self.browser.pdf(), check=True,
                                 capture_output=True).stdout.decode()
        self.assertEqual(printed.count("Likely cause:"), sum(
            bool(json.loads((run / "run.json").read_text()).get("diagnosis"))
            for run in self.runs()))
        self.assertIn("dataset.coefficients", printed)
        self.assertGreaterEqual(printed.count("test.rmse"), 60 - diverged)
        self.assertEqual(self.browser.texts("details[open]"), [])

    def test_the_best_run_among_seeds_is_called_so_and_has_its_figures(self):
        self.sweep("optimizer.learning_rate=0.01,0.1", "--seeds", 3)
        best = json.loads((self.folder / "s" / self.record()["best"] / "run.json").read_text())
        self.show("s")
        lead, own = self.browser.texts("#answers > p")[:2]
        self.assertRegex(lead, r"^The best run of the best setting \(learning_rate=0.1, seed \d\)")
        rmse = f"{best['metrics']['test']['rmse']:#.4g}"
        self.assertIn("test rmse " + rmse, own)
        self.assertIn("its best run " + rmse, self.browser.texts(".cards span"))

    def test_a_lone_head_has_one_loss_and_long_names_fit(self):
        self.write("t.csv", "x,y\n" + "".join(f"{x},{x * 3 + x % 7}\n" for x in range(90)))
        self.write("a.yaml", """
dataset: {type: csv, path: t.csv, target: y}
split: {validation: 0.2, test: 0.2}
model:
  layers:
    - {type: dense, name: a_first_layer_with_a_long_name, units: 16512, activation: leaky_relu}
    - {type: dense, units: auto}
heads: {amount: {target: y, loss: mse, metrics: [rmse]}}
optimizer: adam
training: {epochs: 3}
""")
        self.netkiln("run", "a.yaml", "--out", "run")
        self.show("run")
        self.assertEqual([chart["name"].split(".", 1)[1].split(",")[0]
                          for chart in self.charts("#curves")], ["loss", "amount.rmse"])
        self.assertNotIn("amount.loss", self.browser.texts("#results")[0])
        self.assert_fits_everywhere("16,513", "The loss is in standardized units")

    def test_runs_that_diverged_or_blew_up_are_drawn_but_set_no_scale(self):
        # In five steps, a rate of 3 reaches a huge loss and one of 1e6 infinity.
        groups = self.sweep("optimizer.learning_rate=0.01,0.03,0.1,0.2,3,1e6", "training.steps=5",
                            "logging.every=1 step", "model.layers.hidden.activation=relu,tanh",
                            "--seeds", 2)
        losses = [json.loads((run / "run.json").read_text())["metrics"].get("validation")
                  for run in self.runs()]
        self.assertGreater(max(each["loss"] for each in losses if each), 1e5)
        self.show("s")
        for chart in self.charts("#effects"):
            sets = {each["label"]: each for each in chart["sets"]}
            self.assertLess(chart["axes"]["y"]["max"], 5)
            self.assertGreater(
                max(sets["completed"]["heights"]) - min(sets["completed"]["heights"]), 0.3)
            self.assertEqual(sum(len(each["points"]) for each in chart["sets"]
                                 if each["label"] != "means"), 24)
            self.assertLess(max(sets["diverged"]["heights"]), min(sets["off scale"]["heights"]))
            self.assertLess(max(sets["off scale"]["heights"]), min(sets["completed"]["heights"]))
            key = chart["name"].split()[-1]
            drawn = [chart["axes"]["x"]["ticks"][round(x)] for x, _ in sets["diverged"]["points"]]
            self.assertCountEqual(drawn, [
                str(group["parameters"][key]) for group in groups
                for _ in range(group["status"].get("diverged", 0))])

    def test_a_setting_with_a_diverged_seed_comes_back_as_it_was(self):
        self.sweep("optimizer.learning_rate=0.01,0.1", "--seeds", 2, "logging.every=1 step")
        self.netkiln("run", "a.yaml", "optimizer.learning_rate=30", "logging.every=1 step",
                     "--out", "wild", status=3)
        # Which seed diverges at the edge of stability depends on the CPU, so one is put in.
        victim = next(run for run in self.runs() if "0.1_seed-1" in run.name)
        for name in "run.json", "metrics.jsonl":
            shutil.copy(self.folder / "wild" / name, victim / name)
        self.show("s")
        first = self.charts("#curves"), self.browser.js(BOXES)
        self.assertEqual(first[1], [False, True, True, True, True, True, False])
        self.browser.click("#toggles .group input", 1)
        self.assertEqual(len(self.charts("#curves")[1]["sets"]), 2)
        self.browser.click("#toggles .group input", 1)
        self.assertEqual((self.charts("#curves"), self.browser.js(BOXES)), first)
        self.browser.click("#toggles input", 5)
        train = self.charts("#curves")[1]
        self.assertEqual((len(train["sets"]), train["note"]),
                         (4, "1 curve goes far off this scale."))
        self.assertLess(train["axes"]["y"]["max"], 100)

    def test_back_brings_the_same_boxes_and_charts(self):
        self.sweep("optimizer.learning_rate=0.01,0.03,0.1", "--seeds", 2)
        self.show("s")
        for position in 0, 4, 6, 6, 8:
            self.browser.click("#toggles input", position)
        self.browser.click("#log")
        left = self.charts("#curves"), self.browser.js(BOXES)
        self.assertEqual([len(left[0][0]["sets"]), left[0][0]["axes"]["y"]["type"]],
                         [2, "logarithmic"])
        self.write("other.html", "<p>Elsewhere")
        self.browser.navigate("Page.navigate", url=(self.folder / "other.html").as_uri())
        self.browser.back()
        self.assertEqual((self.charts("#curves"), self.browser.js(BOXES)), left)
        self.browser.navigate("Page.reload")
        self.assertEqual((self.charts("#curves"), self.browser.js(BOXES)), left)

    def test_tooltips_are_exact_and_whole(self):
        groups = self.sweep(quoted_values("name", ODD_NAMES[3:]), "optimizer.momentum=0.001,0.002",
                            "model.layers.hidden.units=2,3", "optimizer.learning_rate=0.01,0.02",
                            "--trials", 5, "training.steps=123457", "logging.every=41152 steps",
                            "logging.evaluate_every=41152 steps")
        title = "</title></script><b>&amp;"
        self.show("s", "--title", title)
        self.assertEqual(self.browser.texts("h1"), [title])
        best = self.folder / "s" / groups[0]["runs"][0]
        label = self.browser.texts("#toggles .group")[0].strip()
        self.assertIn("name=" + groups[0]["parameters"]["name"], label)
        for width in DESKTOP, PHONE:
            self.browser.open(self.folder / "r.html", width)
            self.browser.click("#toggles button")
            value, *rest = self.hover("#curves", 0, 1)
            self.assertEqual(float(value.removeprefix("validation loss ")),
                             logged(best, "validation")[1]["loss"])
            self.assertEqual(rest, ["step 82,304", label])
            self.assertRegex(self.hover("#curves", 0, -1)[1], "^step 123,45[67]$")
            value, setting = self.hover("#effects", 0, 0)
            self.assertEqual(
                (float(value.split()[1]), setting),
                (groups[0]["metrics"]["validation"]["loss"]["mean"], label + ", seed 0"))

    def test_one_regression_run(self):
        self.netkiln("run", "a.yaml", "training.steps=2000", "optimizer.learning_rate=0.2",
                     "training.early_stopping={patience: 3, every: 20 steps}", "schedule=cosine",
                     "logging.layers=true", "logging.evaluate_every=1 step", "--out", "run")
        info = json.loads((self.folder / "run/run.json").read_text())
        self.show("run")
        curves = self.charts("#curves")
        self.assertEqual([chart["name"].split(".")[-1] for chart in curves],
                         ["loss", "rmse", "r2", "learning_rate"])
        self.assertLess(info["saved_step"], info["steps"])
        self.assertIn({"x": info["saved_step"], "text": f"saved: step {info['saved_step']:,}"},
                      curves[0]["guides"])
        self.browser.click("#log")
        negative = sum(line["r2"] <= 0 for split in ("train", "validation")
                       for line in logged(self.folder / "run", split))
        self.assertRegex(self.charts("#curves")[2]["note"],
                         f"The log scale leaves out {negative} values? of 0 or less")

        gradients = self.charts("#layers")[0]["sets"]
        self.assertEqual({each["label"]: each["points"] for each in gradients}, {
            layer: [[line["step"], line[layer + ".gradient_norm"]]
                    for line in logged(self.folder / "run", "layers")]
            for layer in ("hidden", "output")})
        scatter, residuals = (chart["sets"][0]["points"] for chart in self.charts("#answers"))
        self.assertEqual(residuals, [[guess, truth - guess] for truth, guess in scatter])
        self.assertAlmostEqual((sum(error ** 2 for _, error in residuals) / 12) ** 0.5,
                               info["metrics"]["test"]["rmse"], places=3)
        self.assert_fits_everywhere("test rmse", "baseline", "The saved weights are those of step")
        self.browser.open(self.folder / "r.html")
        self.assertTrue(self.browser.pdf().startswith(b"%PDF"))

    def test_a_halving_of_variants_with_its_refit(self):
        self.write(
            "a.yaml",
            PARABOLA + "sweep: {variants: {Wide: {model.layers.hidden.units: 20}, '<b>': {}}}")
        groups = self.sweep("optimizer.learning_rate=0.001,0.01,0.1,1e6", "--halving", "--refit")
        self.show("s")
        self.assertEqual(self.browser.texts(".size .badge"),
                         ["2 completed", "2 diverged", "4 dropped", "refit completed"])
        refit = self.record()["refit"]["metrics"]["test"]["rmse"]
        self.assertIn(f"after the refit {refit:#.4g}", self.browser.texts(".cards span"))
        self.assertRegex(
            self.browser.texts("#answers > p")[0], "^The refit of the best run .* 12 test rows")
        # Nothing is logged at the rungs, so these figures are halving's own.
        dropped = [group["dropped"]["value"] for group in groups if "dropped" in group["status"]]
        [rounds] = self.charts("#halving")
        self.assertEqual(rounds["axes"]["x"]["ticks"], [["1/4", "8"], ["1/2", "4"], ["all", "2"]])
        self.assertEqual([each["points"][-1][1] for each in rounds["sets"][:6]],
                         [group["metrics"]["validation"]["loss"]["mean"]
                          for group in groups[:2]] + dropped)
        effects = {chart["name"].split()[-1]: chart for chart in self.charts("#effects")}
        self.assertEqual(effects["variant"]["axes"]["x"]["ticks"], ["Wide", "<b>"])
        rings = [
            y for each in effects["variant"]["sets"] if each["label"] == "dropped"
            for _, y in each["points"]
        ]
        curves = self.charts("#curves")[0]["sets"]
        self.assertEqual([each["points"][-1][1] for each in curves[2:6]], dropped)
        dots = {each["label"]: each["colours"] for each in effects["variant"]["sets"]}
        self.assertEqual([each["colours"][0] for each in curves[:2]],
                         dots["best"] + dots["completed"])
        self.assertEqual([each["colours"][0] for each in rounds["sets"][:2]],
                         dots["best"] + dots["completed"])
        self.assertTrue(rings and set(rings) <= set(dropped), rings)
        self.assertTrue(
            self.browser.texts("#toggles .group")[0].strip().startswith(
                groups[0]["parameters"]["variant"]))
        self.assert_fits_everywhere("dropped at step 15", f"{dropped[0]:.4f}"[:-1])

    def test_a_forecast(self):
        self.write("t.csv", SERIES)
        self.write("a.yaml", FORECAST)
        self.netkiln("run", "a.yaml", "--out", "run")
        [head] = json.loads((self.folder / "run/figures.json").read_text())["heads"]
        self.show("run")
        *charts, errors = self.charts("#answers")
        self.assertEqual(errors["sets"][0]["points"], head["scaled_errors_ahead"])
        for chart, saved in zip(charts, head["forecasts"], strict=True):
            start = saved["truth"][0][0] - 1
            self.assertEqual([[[x + start, y] for x, y in each["points"] if y is not None]
                              for each in chart["sets"]], [saved["prediction"], saved["truth"]])
        self.assertEqual(self.hover("#answers", 0, -1)[1:], ["step 20", "6 steps ahead"])
        self.assert_fits_everywhere("last_season", "what came")
        self.show("run", "--examples")
        first = datetime.date(2024, 1, 1) + datetime.timedelta(90 - 18)
        for width, least in (DESKTOP, 5), (SMALL_PHONE, 3):
            self.browser.open(self.folder / "r.html", width)
            ticks = self.charts("#answers")[0]["axes"]["x"]["ticks"]
            self.assertGreaterEqual(len(ticks), least)
            self.assertIn([str(first)], ticks)

    def test_one_diverged_run(self):
        self.netkiln("run", "a.yaml", "optimizer.learning_rate=5", "logging.every=1 step",
                     "--out", "run", status=3)
        self.show("run")
        self.assertEqual(self.charts("#curves")[0]["axes"]["y"]["type"], "logarithmic")
        event, cause, remedy = self.browser.texts(".failure p")
        self.assertRegex(event, r"^Training diverged at step \d+: .* is no longer finite\.$")
        self.assertRegex(cause, "^Likely cause: layer '(hidden|output)' exploded first")
        self.assertRegex(remedy, r"^To try: lower optimizer.learning_rate \(now 5\)")
        self.assert_fits_everywhere("diverged", "Likely cause")
