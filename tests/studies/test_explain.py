"""netkiln explain, on models whose reliance on each column is known."""

import json
import random
import statistics
import xml.etree.ElementTree

from customers import HEADS, ROWS, TEST, VALIDATION, CustomerTest
from harness import FORECAST, ODD_NAMES, PARABOLA, SERIES

SPEND = ("dataset.target=spend", "loss=mse", "metrics=[r2]")
LANGUAGE = """\
dataset: {type: text, path: t.txt, tokens: characters, context: 4}
split: {validation: 0.2}
model: {layers: [{type: embedding, size: 2}, {type: linear, units: auto}]}
loss: softmax_cross_entropy
optimizer: sgd
training: {steps: 2}
"""


class Explain(CustomerTest):
    def explain(self, *arguments, run="run"):
        return json.loads(self.netkiln("explain", run, "--json", *arguments).stdout)

    def means(self, *arguments, run="run"):
        return {entry["column"]: entry["mean"]
                for entry in self.explain(*arguments, run=run)["importance"]}

    def page(self, run="run"):
        self.netkiln("report", run, "--out", "r.html")
        return (self.folder / "r.html").read_text()

    def test_a_linear_model_loses_twice_the_variance_that_a_column_explains(self):
        self.train(*SPEND, "dataset.bins=0", "training.steps=400")
        found = self.explain("--metric", "r2", "--repeats", 30)
        self.assertEqual((found["split"], found["rows"]), ("validation", 1000))
        a, b, *others = found["importance"]
        variance = {name: statistics.pvariance(row[name] for row in ROWS[VALIDATION])
                    for name in ("a", "b", "spend")}
        for entry, name, factor in ((a, "a", 3), (b, "b", 1)):
            expected = 2 * factor ** 2 * variance[name] / variance["spend"]
            self.assertEqual(entry["column"], name)
            self.assertAlmostEqual(entry["mean"] / expected, 1, delta=0.02)
            # The correlation of 1,000 values with a shuffle of them has this deviation.
            self.assertAlmostEqual(entry["std"] / expected * 1000 ** 0.5, 1, delta=0.4)
        self.assertTrue(all(abs(entry["mean"]) < 1e-4 for entry in others))

    def test_a_column_of_several_inputs_is_one_line_and_test_rows_play_no_part(self):
        self.train("dataset.bins=4")
        means = self.means()
        self.assertEqual(list(means), ["a", "plan", "b", "noise"])
        self.assertEqual(self.means("--threads", 1), means)
        self.assertEqual(self.explain("--rows", 100)["rows"], 100)
        lines = self.netkiln("explain", "run").stdout.splitlines()
        self.assertEqual([line.split()[0] for line in lines[2:]], ["column", *means])
        self.refused(["explain", "run", "--split", "test"], "does not measure the test split")
        self.refused(["explain", "run", "--metric", "f2"], "does not measure 'f2'")
        self.write_rows("t.csv", ROWS[:TEST.start] + [{**row, "left": "yes"} for row in ROWS[TEST]])
        self.train("dataset.bins=4", out="other")
        self.assertEqual(self.means(run="other"), means)

    def test_without_validation_rows_it_asks_before_it_takes_the_training_rows(self):
        self.train("split.validation=null")
        self.refused(["explain", "run"], "--split train")
        self.assertEqual(self.explain("--split", "train")["rows"], 2000)

    def test_each_head_has_its_own_figures(self):
        self.write("a.yaml", HEADS)
        self.train()
        self.assertEqual(next(iter(self.means("--metric", "size.loss"))), "b")
        self.assertEqual(next(iter(self.means("--metric", "left.f1"))), "a")

    def test_it_explains_what_init_writes_with_embedded_columns_and_dates(self):
        draw = random.Random(0)
        towns = [draw.randrange(150) for _ in range(1500)]
        self.write_rows("t.csv", [
            {"town": f"t{town}", "day": f"2024-{draw.randint(1, 12):02}-15", "b": row["b"],
             "left": ("no", "yes")[town % 2]} for town, row in zip(towns, ROWS)])
        self.netkiln("init", "t.csv", "--target", "left", "--out", "e.yaml")
        self.assertIn("embed", (self.folder / "e.yaml").read_text())
        self.netkiln("run", "e.yaml", "calibrate=true", "threshold=f1", "--out", "run")
        means = self.means("--metric", "accuracy")
        self.assertAlmostEqual(means.pop("town"), 0.5, delta=0.08)
        self.assertEqual(set(means), {"day", "b"})
        self.assertLess(max(means.values()), 0.03)

    def test_a_text_moves_with_its_length(self):
        draw = random.Random(0)
        self.write_rows("t.csv", [
            {"noise": row["noise"], "left": row["left"],
             "note": " ".join(["bye" if row["left"] == "yes" else "hi"] * draw.randint(1, 6))}
            for row in ROWS])
        self.train("dataset.features=[noise]", "dataset.text=[note]", "training.steps=30",
                   "model.layers=[{type: embedding, size: 2, inputs: [note]},"
                   " {type: global_avg_pool1d, name: words},"
                   " {type: concat, inputs: [input, words]}, {type: dense, units: auto}]")
        means = self.means("--metric", "accuracy")
        rate = statistics.mean(row["left"] == "yes" for row in ROWS[VALIDATION])
        self.assertAlmostEqual(means["note"], 2 * rate * (1 - rate), delta=0.015)
        self.assertEqual(means["noise"], 0)

    def test_a_series_has_whole_windows_of_a_column_shuffled(self):
        head, *lines = SERIES.splitlines()
        self.write("t.csv", head + ",flat\n" + "".join(line + ",1\n" for line in lines))
        self.write("a.yaml", FORECAST)
        self.train()
        means = self.means("--metric", "rmse")
        self.assertGreater(means["sales"], 15)
        self.assertEqual(means["flat"], 0)

    def test_each_value_of_a_flat_array_is_a_column(self):
        inputs = [[row["noise"], row["a"]] for row in ROWS[:200]]
        self.write("a.yaml", PARABOLA)
        self.train("dataset=" + json.dumps({"type": "inline", "inputs": inputs,
                                            "targets": [a for _, a in inputs]}))
        self.assertEqual(list(self.means()), ["column_2", "column_1"])

    def test_a_language_model_has_no_columns(self):
        self.write("t.txt", "abcde " * 100)
        self.write("a.yaml", LANGUAGE)
        self.train()
        self.refused(["explain", "run"], "whole images, texts or sequences")

    def test_the_report_shows_it_for_as_long_as_the_model_is_the_one_measured(self):
        self.train("logging.loggers=[csv]")
        self.assertNotIn('id="importance"', self.page())
        self.explain()
        self.assertIn('id="importance"', self.page())
        self.assert_holds()
        self.netkiln("pack", "run", "--out", "run.tar.gz")
        self.assertIn('id="importance"', self.page("run.tar.gz"))
        self.assertEqual(self.explain(run="run.tar.gz"), self.explain())
        self.netkiln("resume", "run", "training.steps=160")
        self.assertNotIn('id="importance"', self.page())
        self.explain()
        self.netkiln("verify", "run")
        self.write("run/importance.json", "{")
        self.assertIn("is damaged", self.page())

    def test_a_sweep_stands_for_its_best_run_even_after_a_refit(self):
        best = "s/" + self.sweep("optimizer.learning_rate=0.001,0.2", "--refit")[0]["runs"][0]
        of_sweep = self.explain(run="s")
        self.assertIn("the best run before its refit", self.page("s"))
        self.assertEqual(of_sweep, self.explain(run=best))
        self.assert_holds("s")

    def test_names_stay_text_in_the_chart_and_the_page(self):
        names = [*ODD_NAMES, "%s %d 100%"]
        self.write_rows("t.csv", [{**{name: row["a"] for name in names}, "left": row["left"]}
                                  for row in ROWS])
        self.train("dataset.features=[]")
        self.assertEqual(set(self.means()), set(names))
        self.assertNotIn("<script><!--", self.page())
        self.netkiln("explain", "run", "--out", "c.svg")
        texts = {text.strip() for text in
                 xml.etree.ElementTree.parse(self.folder / "c.svg").getroot().itertext()}
        self.assertLessEqual(set(names), texts)
        self.assertFalse((self.folder / "ran").exists())
