"""What the batch stage, stored runs and sampling refuse, and what they keep apart."""

import json
import pathlib
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "studies"))
from harness import StudyTest, run_json  # noqa: E402

TABLE = """\
dataset: {type: csv, path: t.csv, target: kind}
split: {validation: 0.25}
model:
  layers:
    - {type: dense, name: hidden, units: 6, activation: relu}
    - {type: dropout, name: body, rate: 0.5}
    - {type: dense, name: scores, units: auto}
loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.05}
training: {steps: 4, batch_size: 8}
"""
NO_LOSS = "loss=null"


def stage(*lines, **keys):
    return "batch=" + json.dumps({"forward": "\n".join(lines), **keys})


class Commands(StudyTest):
    def setUp(self):
        super().setUp()
        self.write("a.yaml", TABLE)
        self.write("t.csv", "a,b,kind\n" + "".join(
            f"{row * 7 % 11},{row * row % 47},{'xyz'[row % 3]}\n" for row in range(40)))

    def test_mistakes_are_found_before_training(self):
        soft = "target = one_hot(target, 3)", "return target"
        for settings, phrase in (
                ([stage("return input * 2")], "needs a name of its own"),
                ([stage("input = input[:, :1]", "return input")], "keep its shape"),
                ([stage("mean = input.mean(0)", "return mean")], "as its first axis"),
                ([stage("target = target + 3", "return target")], "from 0 to 2"),
                ([stage("target = one_hot(target, 3) * 2", "return target")], "sum to 2"),
                ([stage(*soft), "loss={type: formula, classes: true, "
                  "forward: 'cross_entropy(output, target)'}"], "under another name"),
                ([stage("a = input", "return a", defaults={"b": 0})], "no new field 'b'"),
                ([stage("input = input + target[:, None]", "a = input", "return input, a")],
                 "given its answers"),
                ([stage("inputs = input * 2", "return inputs")], "did you mean 'input'?"),
                ([stage("a = input", "input = input + 1", "return a")], "does not return it"),
                ([stage("a = input", "target = target.roll(1, 0)", "return a, target"),
                  "model.layers.hidden.inputs=[a]"], "mix the targets of different rows"),
                ([stage("a = input[:, 0] > 0", "return a"), NO_LOSS,
                  "heads={a: {loss: softmax_cross_entropy}}"], "as 'classes'"),
                ([NO_LOSS, "heads={kind: {loss: hinge}, copy: {target: hidden, loss: mse}}"],
                 "batch.layers"),
                ([stage("a = old(input)", "return a",
                        layers=[{"type": "run", "name": "old", "from": "none"}])], "train that"),
                (["model.layers.body.rate=$(progress / 2)"], "cannot change during a run"),
                ([NO_LOSS, "heads={kind: {loss: hinge, weight: $(progress - 0.5)}}"], "is -0.49"),
                (["sampling.forward=scores(hidden(x))"], "a sample is N×2"),
                (["sampling.forward=hidden(x[:, :1])[:, :2]"], "no such tensor"),
                (["training.average_decay=0.9", "training.average_weights=3"], "has both"),
                (["optimizer.groups=[{match: ['*'], optimizer: {type: sgd, groups: "
                  "[{match: ['*']}]}}]"], "groups of its own"),
                (["model.inputs={x: [1, 2, 1]}", stage(
                    "x = view(x)", "return x", augment={"view": ["color_jitter"]})],
                 "from 0 to 1")):
            with self.subTest(phrase):
                self.refused(["check", "a.yaml", *settings], phrase)

    def test_a_language_model_gets_no_later_token_through_the_stage(self):
        self.write("t.txt", "the quick brown fox " * 20)
        self.write("a.yaml", """
dataset: {type: text, path: t.txt, tokens: characters, context: 8}
model: {layers: [{type: embedding, size: 4, inputs: [seen]}, {type: linear, units: auto}]}
loss: softmax_cross_entropy
optimizer: adam
""")
        self.netkiln("check", "a.yaml", stage("seen = input * (rand_like(input) < 0.9)",
                                              "return seen"))
        self.refused(["check", "a.yaml", stage("seen = input.roll(-1, 1)", "return seen")],
                     "can see ahead")

    def test_sentences_of_different_lengths_are_masked(self):
        self.write("t.csv", "text\n" + "".join(
            " ".join("abcd"[(row + at) % 4] for at in range(2 + row % 5)) + f" w{row % 7}\n"
            for row in range(40)))
        self.write("a.yaml", """
dataset: {type: csv, path: t.csv, text: [text], tokens: words}
batch:
  forward: |
    hidden, shown = text, text * (rand_like(text) < 0.7)
    return hidden, shown
model:
  layers:
    - {type: embedding, name: embedding, size: 8, inputs: [shown]}
    - {type: formula, forward: "x * (text[..., None] > 0)", inputs: [embedding, text]}
    - {type: linear, units: auto}
heads: {hidden: {loss: softmax_cross_entropy, metrics: [accuracy]}}
optimizer: {type: adam, learning_rate: 0.1}
training: {epochs: 30}
""")
        self.netkiln("run", "a.yaml", "--out", "run")
        self.assertTrue(0.65 < run_json(self.folder / "run")["metrics"]["train"]["hidden.accuracy"]
                        < 0.9)
        self.refused(["predict", "run", "--input", "t.csv"], "'shown'", "batch.defaults")

    def test_evaluation_draws_the_same_each_time_and_training_anew(self):
        self.netkiln("run", "a.yaml", stage("noise = randn_like(input)", "return noise"), NO_LOSS,
                     "heads={noise: {loss: mse}}", "model.layers=[{type: dense, units: auto}]",
                     "dataset.target=null", "optimizer.learning_rate=0",
                     "training={steps: 3, batch_size: all, "
                     "shuffle: false}", "--out", "run")
        lines = list(map(json.loads, (self.folder / "run/metrics.jsonl").read_text().splitlines()))
        for split, count in ("train", 3), ("validation", 1):
            self.assertEqual(len({line["loss"] for line in lines if line["split"] == split}), count)

    def test_a_stored_run_keeps_its_encoding_and_its_rows(self):
        self.netkiln("run", "a.yaml", "model.layers.scores={type: block, layers: [{type: ensemble, "
                     "members: 3}, {type: member_linear, units: auto}]}", "--out", "old")
        self.write("b.yaml", TABLE.replace("- {type: dense, name: hidden", "#").replace(
            "{type: dropout, name: body, rate: 0.5}", "{type: run, name: old, from: old}"))
        self.netkiln("run", "b.yaml", "split={validation: 0.5, seed: 4}", "model.layers.scores="
                     "{type: block, layers: [{type: dense, units: 5}, {type: dense, units: auto}]}",
                     "--out", "new")
        old, new = (self.netkiln("predict", *run, "--input", "t.csv").stdout.splitlines()[1:]
                    for run in (["old"], ["new", "--layer", "old"]))
        for probabilities, scores in zip(old, new):
            self.assertAlmostEqual(float(probabilities.split(",")[-1]),
                                   2.718281828 ** float(scores.split(",")[-1]), 5)
        self.assertEqual(run_json(self.folder / "new")["metrics"]["validation"]["rows"], 10)
        (self.folder / "old/model.safetensors").write_bytes(
            (self.folder / "new/model.safetensors").read_bytes())
        self.refused(["predict", "new", "--input", "t.csv"], "has changed since the run")

    def test_a_loss_that_mixes_rows_gets_no_last_batch_of_one(self):
        self.netkiln("run", "a.yaml", "split.validation=9", NO_LOSS, "dataset.target=null",
                     "model.layers=[{type: dense, units: 2}]", "--out", "run",
                     "heads={rows: {loss: {type: formula, "
                     "forward: 'ones_like(output).sum(0) + 0 * output'}}}")
        # Nine rows are batches of four and five, in which each row's loss is its batch's size.
        self.assertAlmostEqual(run_json(self.folder / "run")["metrics"]["validation"]["loss"],
                               (4 * 4 + 5 * 5) / 9, 5)

    def test_a_teacher_that_is_gone_or_changed_is_named(self):
        self.netkiln("run", "a.yaml", "--out", "old")
        self.netkiln("run", "a.yaml", NO_LOSS, "heads={kind: {loss: hinge}, soft: {loss: mse}}",
                     stage("soft = old(input)", "return soft",
                           layers=[{"type": "run", "name": "old", "from": "old"}]), "--out", "new")
        (self.folder / "old").rename(self.folder / "moved")
        self.refused(["reproduce", "new"], "is missing")
        self.assertIn("is missing", self.netkiln("verify", "new").stdout)
        self.netkiln("run", "a.yaml", "seed=1", "--out", "old")
        self.assertIn("has changed", self.netkiln("verify", "new", status=1).stdout)

    def test_init_writes_an_encoder_decoder(self):
        self.write("t.csv", "word,reversed\n" + "".join(
            f"a{row}b,b{str(row)[::-1]}a\n" for row in range(60)))
        self.netkiln("init", "t.csv", "--task", "seq2seq", "--prompt", "word", "--target",
                     "reversed", "--out", "b.yaml")
        self.assertIn("decoder.1.cross.key", self.netkiln("check", "b.yaml").stdout)

    def test_a_frozen_run_has_no_dropout(self):
        """In a batch of all rows, training and evaluation then see the same."""
        self.netkiln("run", "a.yaml", "--out", "old")
        self.netkiln("run", "a.yaml", "model.layers=[{type: formula, forward: x}, {type: run, "
                     "from: old, output: body}, {type: dense, units: auto}]",
                     stage("return input"), "optimizer.learning_rate=0",
                     "training={steps: 1, batch_size: all}", "--out", "new")
        first = json.loads((self.folder / "new/metrics.jsonl").read_text().splitlines()[0])
        self.assertAlmostEqual(first["loss"],
                               run_json(self.folder / "new")["metrics"]["train"]["loss"], 5)
