"""netkiln report as a file: all that needs no script, and the figures that a run saves for it."""

import base64
import csv
import html
import io
import json
import os
import random
import re
import shutil
import struct

from PIL import Image

from harness import ODD_NAMES, SOURCE, StudyTest, quoted_values, run_json

CLASSES = ["</script><img src=x onerror=alert(1)>", "=1+1"]
TITLE = "</title></script><b>&amp;"
CLASSIFIER = """\
dataset: {type: csv, path: t.csv, target: kind}
split: {validation: 10, test: 10}
model: {layers: [{type: dense, units: auto}]}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: sgd
training: {epochs: 3, batch_size: 8}
"""
HEADS = """\
dataset: {type: csv, path: t.csv, target: [price, kind, size], id: name}
split: {test: 100}
model:
  layers:
    - {type: dense, name: body, units: 16, activation: relu}
    - {type: dense, name: a, units: auto}
    - {type: dense, name: b, units: auto, inputs: [body]}
    - {type: dense, name: c, units: auto, inputs: [body]}
heads:
  price: {output: a, loss: mse, metrics: [rmse]}
  kind: {output: b, loss: softmax_cross_entropy, metrics: [accuracy]}
  size: {output: c, loss: softmax_cross_entropy, metrics: [accuracy]}
optimizer: {type: adam, learning_rate: 0.01}
training: {epochs: 10}
"""
PICTURES = """\
dataset: {type: idx, inputs: x.idx, targets: y.idx, scale: 0.00392157}
split: {test: 30}
model: {layers: [{type: dense, units: 8, activation: relu}, {type: dense, units: auto}]}
optimizer: adam
training: {epochs: 2}
"""


def table(page, kind, position=0):
    rows = re.findall(f'<table class="{kind}[ "].*?</table>', page, re.S)[position].split("</tr>")
    return [[
        html.unescape(re.sub("<[^>]*>", "", cell)).strip()
        for cell in re.findall(r"<t[dh]\b[^>]*>(.*?)</t[dh]>", row, re.S)
    ] for row in rows[:-1]]


def chart_data(page):
    return json.loads(re.search('<script id="study"[^>]*>(.*?)</script>', page)[1])


class Page(StudyTest):
    def report(self, *arguments):
        self.said = self.netkiln("report", *arguments, "--out", "r.html").stderr
        return (self.folder / "r.html").read_text()

    def test_tables_need_neither_a_script_nor_the_data(self):
        self.write("t.csv", "x,kind\n" + "".join(f"{x},{CLASSES[x > 20]}\n" for x in range(60)))
        self.write("a.yaml", CLASSIFIER)
        groups = self.sweep(quoted_values("name", ODD_NAMES[3:]), "--seeds", 2,
                            "optimizer.learning_rate=0.01,0.5")
        os.remove(self.folder / "t.csv")
        page = self.report("s", "--title", TITLE)
        heading, *rows, baseline = table(page, "results")
        self.assertEqual(heading[2:5], ["name", "optimizer.learning_rate", "n"])
        self.assertEqual([row[2] for row in rows],
                         [group["parameters"]["name"] for group in groups])
        self.assertEqual(baseline[2], "baseline")

        best = min((run_json(self.folder / "s" / run) for run in groups[0]["runs"]),
                   key=lambda info: info["metrics"]["validation"]["loss"])
        heading, *rows = table(page, "confusion")
        self.assertCountEqual(heading[1:], CLASSES)
        self.assertEqual([[int(cell or 0) for cell in row[1:]] for row in rows],
                         best["confusion"]["test"])
        self.assertEqual(page.count('<td class="right'), 2)
        self.assertIn(best["provenance"]["data"][0]["sha256"], page)
        self.assertIn("Permission is hereby granted", page)
        self.assertEqual(page.count("</script"), 3)
        self.refused(["report", "s", "--examples", "--out", "r.html"], "t.csv")

    def test_runs_that_diverged_never_started_or_lost_a_file(self):
        self.sweep("optimizer.learning_rate=1e6", status=3)
        self.assertIn("no longer finite", self.report("s", "--examples"))
        self.assertIn("no examples to show", self.said)
        shutil.rmtree(self.runs()[0])
        self.assertIn("1 pending", self.report("s"))
        self.refused(["report", "s", "--out", "a.yaml"], ".html")
        self.sweep("optimizer.learning_rate=0.01,0.1", out="t")
        slow, best = self.runs("t")
        os.remove(slow / "metrics.jsonl")
        (best / "figures.json").write_text("{")
        page = self.report("t")
        for text in page, self.said:
            self.assertIn(f"run {slow.name} has no curves", text)
            self.assertIn(f"run {best.name} is not shown in full", text)
        self.assertEqual([bool(group["runs"][0]["curves"]) for group in chart_data(page)["groups"]],
                         [True, False])

    def test_the_model_and_each_command_of_a_resumed_run(self):
        self.netkiln("run", "a.yaml", "model.layers.output.units=auto", "--out", "run")
        self.netkiln("resume", "run", "training.steps=80")
        page = self.report("run")
        self.assertEqual(
            table(page, "layers")[1:],
            [["input", "input", "1", ""], ["hidden", "dense, relu", "8", "16"],
             ["output", "dense", "1", "9"]])
        self.assertRegex(page, "at step 60, [^<]* resume run training.steps=80")

    def test_each_head_has_its_worst_rows_and_only_examples_have_inputs(self):
        draw = random.Random(0)
        rows = []
        for number in range(400):
            x = round(draw.gauss(0, 1), 5)
            rows.append({
                "name": f"<secret {number}>",
                "x": x,
                "day": f"2021-03-{number % 28 + 1:02}",
                "price": round(1.7e9 + 50 * x + draw.gauss(0, 9), 1),
                "kind": "ab"[x + draw.gauss(0, 1) > 0],
                "size": "SML"[(x > -0.5) + (x > draw.random())]
            })
        with open(self.folder / "t.csv", "w") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        self.write("a.yaml", HEADS.replace("{test: 100}", "{test: 100, method: last}"))
        self.netkiln("run", "a.yaml", "--out", "run")
        answers = list(
            csv.DictReader(io.StringIO(self.netkiln("predict", "run", "--input", "t.csv").stdout)))
        page = self.report("run")
        self.assertIn("price.loss is in standardized units", page)
        self.assertEqual(table(page, "figures")[0], ["", "test", "baseline", "train"])

        errors = {
            n + 1: abs(float(answers[n]["price.prediction"]) - rows[n]["price"])
            for n in range(300, 400)
        }
        worst = table(page, "mistakes")[1:]
        self.assertEqual([int(row[0]) for row in worst], sorted(errors, key=errors.get)[::-1][:12])
        for number, truth, _, error in worst:
            self.assertEqual(float(truth), rows[int(number) - 1]["price"])
            self.assertAlmostEqual(float(error), errors[int(number)], delta=0.01)
        self.assertEqual(
            chart_data(page)["heads"][0]["values"][0]["truth"],
            [row["price"] for row in rows[300:]])
        wrong = {
            n + 1: float(answers[n]["kind.p_" + answers[n]["kind.prediction"]])
            for n in range(300, 400) if answers[n]["kind.prediction"] != rows[n]["kind"]
        }
        self.assertEqual([(int(row[0]), row[3]) for row in table(page, "mistakes", 1)[1:]],
                         [(n, f"{wrong[n]:.3f}") for n in sorted(wrong, key=wrong.get)[::-1][:12]])
        sure = [float(row[3].lstrip("> ")) for row in table(page, "mistakes", 2)[1:]]
        self.assertEqual(sure, sorted(sure, reverse=True))
        self.assertEqual(table(page, "confusion", 1)[0][1:], ["L", "M", "S"])

        first = rows[int(worst[0][0]) - 1]
        for text in page, (self.folder / "run/figures.json").read_text():
            self.assertNotIn("secret", text)
            self.assertNotIn(str(first["x"]), text)
        inputs = table(self.report("run", "--examples"), "mistakes")[1][4]
        for column in "name", "x", "day":
            self.assertIn(f"{column} {first[column]}", inputs)
        self.assertIn("figures.json is the same", self.netkiln("reproduce", "run").stdout)

    def test_pictures_and_their_reconstructions(self):
        draw = random.Random(0)
        pictures = [draw.randbytes(36) for _ in range(90)]
        (self.folder /
         "x.idx").write_bytes(struct.pack(">4I", 0x803, 90, 6, 6) + b"".join(pictures))
        (self.folder / "y.idx").write_bytes(struct.pack(">2I", 0x801, 90) + bytes([0, 1, 2] * 30))
        for goal, each in ("loss: softmax_cross_entropy",
                           1), ("heads: {copy: {target: input, loss: mse}}", 2):
            self.write("a.yaml", PICTURES + goal)
            self.netkiln("run", "a.yaml", "--out", each)
            self.assertNotIn("<img", self.report(each).split("<script")[0])
            self.assertLess((self.folder / f"{each}/figures.json").stat().st_size, 3000)
            shown = re.findall(r'<img alt="row (\d+)" src="data:image/png;base64,([^"]*)"',
                               self.report(each, "--examples"))
            self.assertEqual(len(shown), 12 if each == 1 else 48)
            for position, (row, text) in enumerate(shown):
                pixels = Image.open(io.BytesIO(base64.b64decode(text))).convert("L").tobytes()
                self.assertEqual(pixels == pictures[int(row) - 1], position % each == 0)

    def test_many_classes_have_their_worst_confusions_listed(self):
        for count in 100, 101:
            # Class 7 has the rows of class 3, and is rarer.
            rows = [(label, label) for label in range(count)
                    for _ in range(4) if label != 7] + [(3, 7)] * 3
            self.write("t.csv", "x,kind\n" + "".join(f"v{x},c{label}\n" for x, label in rows))
            self.write(
                "a.yaml",
                CLASSIFIER.replace("{validation: 10, test: 10}", "{}").replace("sgd", "adam"))
            self.netkiln("run", "a.yaml", "dataset.max_categories=200",
                         "optimizer.learning_rate=0.1", "training.batch_size=all",
                         "training.epochs=150", "--out", count)
            page = self.report(count)
            self.assertEqual(table(page, "confusions")[1:], [["c7", "c3", "3", "100.0%"]])
            self.assertEqual("The whole matrix of 100 classes" in page, count == 100)

    def test_a_run_of_format_1(self):
        run = SOURCE / "tests/archive/format1/run"
        shutil.copytree(run, self.folder / "run")
        self.assertGreater(len(table(self.report("run"), "layers")), 2)
        self.netkiln("resume", "run")
        info = run_json(self.folder / "run")
        del info["files"]["figures.json"]
        self.write("run/run.json", json.dumps(info))
        page = self.report("run")
        self.assertIn("has saved no predictions", page)
        self.assertEqual(table(self.report("run", "--examples"), "confusion"),
                         table(page, "confusion"))

    def test_effects_by_hand(self):
        # Ranks 1 to 6. The rate splits them into 1-2, 3-4 and 5-6, which leaves 1.5 of the 17.5 in
        # squares: ε² is (16 - 2 * 1.5 / 3) / 17.5. The momentum explains less than chance would.
        self.sweep("optimizer.momentum=0,0.01", "optimizer.learning_rate=0.1,0.0001,0.01")
        effects = chart_data(self.report("s"))["ranking"]["effects"]
        self.assertEqual([(each["key"], each["labels"]) for each in effects],
                         [("optimizer.learning_rate", ["0.0001", "0.01", "0.1"]),
                          ("optimizer.momentum", ["0", "0.01"])])
        self.assertAlmostEqual(effects[0]["share"], 15 / 17.5)
        self.assertEqual(effects[1]["share"], 0)
