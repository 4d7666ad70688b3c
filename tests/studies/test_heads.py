"""Studies of models with several heads, and the baselines and warnings of their results."""

import csv
import io
import json
import random
import statistics

from harness import StudyTest, run_json

RATE = "optimizer.learning_rate"
SHOP = """\
dataset: {type: csv, path: shop.csv, target: [sales, churn]}
split: {validation: 60}
model:
  layers:
    - {type: dense, name: body, units: 8, activation: tanh}
    - {type: dense, name: amount, units: auto}
    - {type: dense, name: leaves, units: auto, inputs: [body]}
heads:
  sales: {output: amount, loss: huber, metrics: [rmse]}
  churn: {output: leaves, loss: softmax_cross_entropy, metrics: [accuracy]}
optimizer: {type: adam, learning_rate: 0.03}
training: {epochs: 6}
"""


class Heads(StudyTest):
    def setUp(self):
        super().setUp()
        draw = random.Random(0)
        rows = [f"{x:.4f},{y:.4f},{10 * x + y:.4f},{'yes' if y > 0.6 else 'no'}\n"
                for x, y in ((draw.random(), draw.random()) for _ in range(360))]
        self.write("shop.csv", "x,y,sales,churn\n" + "".join(rows[:300]))
        self.write("later.csv", "x,y,sales,churn\n" + "".join(rows[280:]))
        self.write("a.yaml", SHOP)

    def compare(self, *arguments):
        return self.netkiln("compare", *arguments).stdout

    def test_a_heads_figure_ranks_and_is_drawn(self):
        groups = self.sweep(RATE + "=1e-6,0.03", "--metric", "churn.accuracy",
                            "logging.evaluate_on=[train,validation]")
        self.assertEqual([each["parameters"][RATE] for each in groups], [0.03, 1e-6])
        self.assertIn("Ranked by validation.churn.accuracy, highest", self.compare("s"))
        self.assertIn("validation.sales.rmse, lowest", self.compare("s", "--metric", "sales.rmse"))
        for metric, label in (("sales.rmse", "validation sales.rmse"),
                              ("train_all.churn.loss", "train_all churn.loss")):
            self.assertIn(label, self.netkiln("plot", "s", "--metric", metric).stdout)
        self.netkiln("report", "s", "--out", "s.html")
        self.assertRegex((self.folder / "s.html").read_text(),
                         "<h3>churn</h3>.{,50}Confusion matrix")

    def test_only_the_losses_that_a_setting_changes_cannot_rank(self):
        for number, (parameter, metric) in enumerate((
                ("heads.churn.weight=0.1,1", "sales.loss"),
                ("heads.sales.loss=huber,mse", "sales.rmse"),
                ("heads.sales={loss: huber},{loss: mae}", "sales.rmse"),
                ("model.layers.body.units=4,8", "loss"))):
            self.sweep(parameter, out=f"s{number}")
            self.assertEqual(self.record(f"s{number}")["metric"], "validation." + metric)
            self.assertIn(f"Ranked by validation.{metric},", self.compare(*self.runs(f"s{number}")))
        self.refused(["compare", "s1", "--metric", "sales.loss"], "differ in their loss")
        self.compare("s1", "--metric", "churn.loss")

    def test_unseen_test_rows_are_shown_with_their_warning_and_never_rank(self):
        [group] = self.sweep("dataset.test_path=later.csv")
        self.assertEqual(list(group["metrics"]), ["validation", "test", "test_unseen", "train"])
        self.assertRegex(self.compare("s"),
                         r"(?s)test_unseen.sales.rmse.*\nWarning: \d+ of the 80 test rows repeat")
        self.refused(["compare", "s", "--metric", "test_unseen.sales.rmse"], "test metric")

    def test_every_format_has_the_baseline_and_the_warnings(self):
        learnt, dead = self.sweep(RATE + "=1e-6,0.03", "--seeds", 2)
        info = run_json(self.folder / "s" / dead["runs"][0])
        rmse = info["baseline"]["metrics"]["sales.rmse"]
        self.assertEqual(dead["baseline"]["validation"]["sales.rmse"]["mean"], rmse)
        self.assertEqual(learnt["warnings"], [])
        self.assertLessEqual(set(info["warnings"]), set(dead["warnings"]))
        lines = self.compare("s").splitlines()
        self.assertEqual(["[1]" in line for line in lines[1:3]], [False, True])
        self.assertEqual(lines[3].split()[0], "baseline")
        self.assertAlmostEqual(float(lines[3].split()[3]), rmse, 2)
        for form in ("text", "markdown", "latex"):
            self.assertRegex(self.compare("s", "--format", form),
                             "(?s)baseline always answers.*does not beat the baseline")
        row = list(csv.DictReader(io.StringIO(self.compare("s", "--format", "csv"))))[1]
        self.assertEqual(float(row["validation.sales.rmse.baseline"]), rmse)
        self.assertIn(info["warnings"][0], row["warnings"])

    def test_settings_on_other_rows_each_have_their_own_baseline(self):
        self.sweep("split.seed=1,2", "--folds", 2)
        lines = self.compare("s").splitlines()
        self.assertRegex(lines[0], "validation.sales.rmse +baseline")
        for line, group in zip(lines[1:], json.loads(self.compare("s", "--json"))["groups"]):
            each = [run_json(self.folder / "s" / run)["baseline"]["metrics"]["sales.rmse"]
                    for run in group["runs"]]
            self.assertIn(f"{statistics.mean(each):.4f} ± {statistics.stdev(each):.4f}", line)
