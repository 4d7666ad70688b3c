"""A table whose true probabilities are known, and a linear model that can learn them."""

import csv
import io
import json
import math
import random

from harness import StudyTest

EXPERIMENT = """\
dataset: {type: csv, path: t.csv, target: left, features: [a, b, noise, plan]}
split: {validation: 1000, test: 1000, method: last}
model: {layers: [{type: dense, units: auto}]}
loss: {type: softmax_cross_entropy}
metrics: [f1, accuracy, recall, auc, brier, average_precision]
optimizer: {type: adam, learning_rate: 0.2}
training: {steps: 150, batch_size: all}
logging: {every: 50 steps, evaluate_every: 50 steps}
"""
HEADS = EXPERIMENT.replace("target: left", "target: [left, size, spend]").replace(
    "[{type: dense, units: auto}]",
    "[{type: dense, name: p, units: auto}, {type: dense, name: q, units: auto, inputs: [input]},"
    " {type: dense, name: r, units: auto, inputs: [input]}]").replace(
    "loss: {type: softmax_cross_entropy}\nmetrics: [f1, accuracy, recall, auc, brier, "
    "average_precision]", """\
heads:
  left: {output: p, loss: sigmoid_cross_entropy, metrics: [f1], calibrate: true, threshold: f1}
  size:
    output: q
    loss: {type: softmax_cross_entropy, class_weights: balanced}
    calibrate: true
  spend: {output: r, loss: mse, metrics: [r2]}""")
BALANCED = "loss.class_weights=balanced"
ENSEMBLE = "model.layers=[{type: ensemble, members: 3}, {type: member_linear, units: auto}]"
TRAIN, VALIDATION, TEST = slice(0, 1000), slice(1000, 2000), slice(2000, 3000)


def customers():
    """About one in nine leaves, by `a` most, then by `plan` and `b`."""
    draw = random.Random(0)
    rows = []
    for _ in range(3000):
        a, b, noise, luck = (round(draw.gauss(0, 1), 3) for _ in range(4))
        plan = draw.choice(["basic", "plus", "pro"])
        chance = 1 / (1 + math.exp(3.9 - 1.9 * a - 0.4 * b - 1.8 * (plan == "basic")))
        rows.append({"a": a, "b": b, "noise": noise, "plan": plan, "chance": chance,
                     "left": "yes" if draw.random() < chance else "no",
                     "size": "small" if b + luck < 0.5 else ("large" if b + luck > 2 else "mid"),
                     "spend": round(3 * a + b, 3), "w": draw.choice([0, 1, 1, 2, 5])})
    return rows


ROWS = customers()


def mean(values):
    values = list(values)
    return sum(values) / len(values)


def f1(rows, said):
    hits = sum(yes and row["left"] == "yes" for row, yes in zip(rows, said))
    return 2 * hits / (sum(said) + sum(row["left"] == "yes" for row in rows))


class CustomerTest(StudyTest):
    def setUp(self):
        super().setUp()
        self.write_rows("t.csv", ROWS)
        self.write("a.yaml", EXPERIMENT)

    def write_rows(self, name, rows):
        with open(self.folder / name, "w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)

    def train(self, *overrides, out="run"):
        return self.netkiln("run", "a.yaml", *overrides, "--out", out)

    def predict(self, *arguments, run="run"):
        text = self.netkiln("predict", run, "--input", "t.csv", *arguments).stdout
        return list(csv.DictReader(io.StringIO(text)))

    def chances(self, run="run"):
        return [float(row["p_yes"]) for row in self.predict(run=run)]

    def evaluate(self, *arguments, run="run"):
        return json.loads(self.netkiln("evaluate", run, "--json", *arguments).stdout)

    def model(self, run="run"):
        return (self.folder / run / "model.safetensors").read_bytes()

    def assert_holds(self, run="run"):
        self.netkiln("verify", run)
        self.assertTrue(self.netkiln("reproduce", run).stdout.endswith("identical\n"))
