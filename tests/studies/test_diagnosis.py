"""Models that are broken in known ways, and sound ones on noise."""

import os
import random
import re
import struct
import subprocess

from harness import PROGRAM, StudyTest, run_json

MODEL = """\
dataset: {type: npy, inputs: x.npy, targets: classes.npy}
split: {validation: 0.25}
model:
  layers:
    - {type: dense, name: first, units: 24, activation: relu}
    - {type: dense, name: second, units: 24, activation: relu}
    - {type: dense, name: third, units: 24, activation: relu}
    - {type: dense, name: last, units: auto}
loss: softmax_cross_entropy
optimizer: {type: sgd, learning_rate: 0.05}
training: {epochs: 8}
"""
PLUGIN = """\
#include <cmath>
#include <netkiln/plugin.hpp>

// The identity, but for values past 6, which the check before training does not try.
struct Brittle {
  bool forward = true;

  static void describe(netkiln::Spec<Brittle>& spec) {
    spec.summary("Breaks.");
    spec.option("forward", &Brittle::forward, "Or else its derivative does.");
  }
  float value(float x) const { return forward && x > 6 ? NAN : x; }
  float derivative(float x) const { return x > 6 ? NAN : 1; }
};

NETKILN_PLUGIN(registry) { registry.add<Brittle>("brittle"); }
"""
NUMBERS = ["dataset.targets=numbers.npy", "loss=mse", "optimizer.learning_rate=0.01"]
ADAM = "optimizer={type: adam, learning_rate: 0.003}"
LAYER = "model.layers."
ANY = ["first", "second", "third", "last"]


def stack(*layers):
    return f"model.layers=[{', '.join(layers)}, {{type: dense, name: last, units: auto}}]"


def each_hidden(option):
    return [f"{LAYER}{name}.{option}" for name in ("first", "second", "third")]


# The overrides, the exit status, the layers that may be named, and words of the cause and remedy.
BROKEN = {
    "a rate that diverges": (
        [*NUMBERS, "optimizer.learning_rate=3"],
        3, ANY, "exploded first", "optimizer.learning_rate (now 3)"),
    "one group's rate": (
        [*NUMBERS, "optimizer.groups=[{match: ['second.*'], learning_rate: 1e12}]"],
        3, ["second"], "exploded first", "optimizer.groups.0.learning_rate"),
    "a rising schedule": (
        [*NUMBERS, "schedule={type: exponential, factor: 1.05, every: 1 step}"],
        3, ANY, "the schedule had raised", "schedule"),
    "decay that overshoots": (
        [*NUMBERS, "optimizer.weight_decay=400"],
        3, ANY, "weight decay overshoots", "optimizer.weight_decay"),
    "large inputs": (
        [*NUMBERS, "dataset.scale=1e4"],
        3, ["first"], "far too large", "dataset.scale"),
    "large targets": (
        [*NUMBERS, "dataset.targets=large.npy"],
        3, ["last"], "targets of about", "standardize"),
    "large first weights": (
        [*NUMBERS, LAYER + "second.weight_init={type: normal, stddev: 300}"],
        3, ["second"], "before any training", "weight_init"),
    "a rate that kills": (
        ["optimizer={type: adam, learning_rate: 3}"],
        0, ["first", "second", "third"], "learning rate is too high",
        "optimizer.learning_rate (now 3)"),
    "a rate under which the weights fade": (
        ["optimizer.learning_rate=2.4", "optimizer.weight_decay=0.01"],
        0, ["first"], "learning rate is too high", "lower optimizer.learning_rate (now 2.4)"),
    "a rate that kills after a warm-up": (
        ["optimizer={type: adamw, learning_rate: 2.4, weight_decay: 0.1}",
         "schedule={type: cosine, warmup: 250 steps}"],
        0, ANY, "learning rate is too high", "lower optimizer.learning_rate (now 2.4)"),
    "a bias that kills": (
        [LAYER + "second.bias_init={type: constant, value: -10}"],
        0, ["second"], "from the first step", "bias_init"),
    "weights of zero": (
        [*each_hidden("weight_init={type: constant, value: 0}"), *each_hidden("bias=false")],
        0, ["first"], "from the first step", "weight_init"),
    "saturation": (
        [LAYER + "first.activation=tanh", LAYER + "first.bias_init={type: constant, value: 20}"],
        0, ["first"], "first", "bias_init"),
    "small inputs": (
        ["dataset.scale=1e-5"],
        0, ["first"], "far too small", "dataset.scale"),
    "twelve sigmoids": (
        [stack("{type: block, name: deep, repeat: 12, layers: "
               "[{type: dense, name: step, units: 16, activation: sigmoid}]}")],
        0, ["deep.0.step"], "almost no gradient", "relu"),
    "heavy decay": (
        ["optimizer.weight_decay=2"],
        0, ["first"], "weight decay", "optimizer.weight_decay"),
    "heavy dropout": (
        [stack("{type: dense, units: 8, activation: relu}",
               "{type: dropout, name: drop, rate: 0.995}",
               "{type: dense, units: 8, activation: relu}")],
        0, ["drop"], "drops", "share to drop"),
    "stale statistics": (
        [stack("{type: dense, units: 24, bias_init: {type: constant, value: -8}}",
               "{type: batch_norm, name: norm, momentum: 1e-5, activation: relu}")],
        0, ["norm"], "running statistics", "momentum"),
    "a confined output": (
        [*NUMBERS, "dataset.targets=negative.npy", LAYER + "last.activation=relu"],
        0, ["last"], "cannot give", "remove"),
    "a tiny rate": (
        ["optimizer.learning_rate=1e-7"],
        0, [None], "hardly moved", "raise optimizer.learning_rate"),
    "tight clipping": (
        ["training.clip_norm=1e-6"],
        0, [None], "hardly moved", "clip_norm"),
    "no activation": (
        [*NUMBERS, "dataset.targets=squares.npy", stack("{type: dense, units: 8}")],
        0, [None], "no activation", "relu"),
}
# What the remedy says to do for each.
CURES = {
    "a rate that diverges": ["optimizer.learning_rate=0.03"],
    "one group's rate": ["optimizer.groups.0.learning_rate=0.01"],
    "a rising schedule": ["schedule.factor=1"],
    "decay that overshoots": ["optimizer.weight_decay=0.01"],
    "large inputs": ["dataset.scale=1"],
    "large targets": ["dataset.standardize=true"],
    "large first weights": [LAYER + "second.weight_init=kaiming_normal"],
    "a rate that kills": ["optimizer.learning_rate=0.03"],
    "a rate under which the weights fade": ["optimizer.learning_rate=0.08"],
    "a rate that kills after a warm-up": ["optimizer.learning_rate=0.08"],
    "a bias that kills": [LAYER + "second.bias_init=null"],
    "weights of zero": each_hidden("weight_init=null"),
    "saturation": [LAYER + "first.bias_init=null"],
    "small inputs": ["dataset.scale=1"],
    "twelve sigmoids": [LAYER + "deep.layers.step.activation=relu",
                        LAYER + "deep.layers.step.weight_init=kaiming_normal"],
    "heavy decay": ["optimizer.weight_decay=0.02"],
    "heavy dropout": [LAYER + "drop.rate=0.5"],
    "stale statistics": [LAYER + "norm.momentum=0.1"],
    "a confined output": [LAYER + "last.activation=null"],
    "a tiny rate": ["optimizer.learning_rate=0.1"],
    "tight clipping": ["training.clip_norm=1"],
    "no activation": [stack("{type: dense, units: 8, activation: relu}")],
}
TAGGER = """\
dataset: {type: conll, path: t.conll}
split: {validation: 0.2}
model: {layers: [{type: embedding, size: 8}, {type: linear, units: auto}]}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: {type: adam, learning_rate: 0.05}
training: {epochs: 30, early_stopping: {metric: accuracy, patience: 2}}
"""
# A row takes about a billion FLOPs, and 5 MB of values.
COSTLY = [stack("{type: dense, units: 131072}", "{type: reshape, shape: [32, 32, 128]}",
                "{type: block, repeat: 3, layers: [{type: conv2d, filters: 128, kernel: 3, "
                "padding: same}, batch_norm, relu]}", "global_avg_pool2d"),
          "training={steps: 1, batch_size: 2}", "optimizer.learning_rate=0"]


class Diagnosis(StudyTest):
    def save(self, name, rows):
        shape = (len(rows), len(rows[0]))
        header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}".ljust(117) + "\n"
        (self.folder / name).write_bytes(
            b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode()
            + struct.pack(f"<{shape[0] * shape[1]}f", *(value for row in rows for value in row)))

    def make_data(self, seed, noise=False):
        draw = random.Random(seed)
        rows = [[draw.gauss(0, 1) for _ in range(8)] for _ in range(1600)]
        self.save("x.npy", rows)
        if noise:
            draw.shuffle(rows)
        self.save("classes.npy", [[row[:3].index(max(row[:3]))] for row in rows])
        self.save("numbers.npy", [[row[0] + row[1] * row[2]] for row in rows])
        self.save("large.npy", [[1e5 * row[0]] for row in rows])
        self.save("negative.npy", [[row[0] - 3] for row in rows])
        self.save("squares.npy", [[row[0] ** 2] for row in rows])
        self.write("a.yaml", MODEL)
        self.count = 0

    def diagnose(self, *overrides, status=0, **options):
        self.count += 1
        out = f"run{self.count}-{random.random()}"
        self.run_folder = self.folder / out
        self.said = self.netkiln("run", "a.yaml", *overrides, "--out", out, "--quiet",
                                 status=status, **options).stderr
        return run_json(self.folder / out).get("diagnosis")

    def test_a_model_that_learns_gets_none(self):
        self.make_data(0)
        self.assertEqual([self.diagnose(), self.diagnose(*NUMBERS), self.said], [None, None, ""])

    def make_few_rows(self, count):
        """Their classes take turns, so nothing beats the baseline."""
        self.make_data(0)
        self.save("x.npy", [[1] * 7 + [row / 1000] for row in range(count)])
        self.save("classes.npy", [[row % 2] for row in range(count)])

    def test_a_short_run_of_a_costly_model_is_diagnosed_only_on_request(self):
        self.make_few_rows(48)
        self.assertIn("logging.diagnosis=always asks for one",
                      self.netkiln("run", "a.yaml", *COSTLY, "--out", "run").stderr)
        self.assertIsNone(run_json(self.folder / "run").get("diagnosis"))
        self.assertIsNotNone(self.diagnose(*COSTLY, "logging.diagnosis=always"))
        self.assertIsNotNone(self.diagnose())
        self.assertIsNone(self.diagnose("logging.diagnosis=never"))

    def test_such_a_run_measures_a_sample_of_its_training_rows(self):
        self.make_few_rows(240)
        self.diagnose(*COSTLY, "split.validation=4")
        self.assertIn("rows from all over that split", (self.run_folder / "run.json").read_text())

    def test_check_knows_the_peak_memory(self):
        self.make_few_rows(68)
        settings = ["a.yaml", *COSTLY, "split.validation=4", "training.batch_size=64",
                    "--threads", "2"]
        if b"libasan" in subprocess.check_output(["ldd", PROGRAM]):
            self.skipTest("the sanitizers take memory of their own")
        told = re.search(r"memory: +([\d.]+) MB", self.netkiln("check", *settings).stdout)
        done = subprocess.run(["time", "--format=%M", PROGRAM, "run", *settings, "--out", "run"],
                              cwd=self.folder, capture_output=True, text=True, check=True)
        self.assertAlmostEqual(float(told[1]) * 1e6 / (1024 * int(done.stderr.split()[-1])), 1,
                               delta=0.15)

    def test_broken_models(self):
        self.make_data(0)
        for name, (overrides, status, layers, cause, remedy) in BROKEN.items():
            with self.subTest(name):
                found = self.diagnose(*overrides, status=status)
                self.assertIn(found and found["layer"], layers, found)
                self.assertIn(cause, found["cause"])
                self.assertIn(remedy, found["remedy"])
                self.assertIn(f"diagnosis: {found['cause']}\n  {found['remedy']}\n", self.said)
                self.assertIsNone(self.diagnose(*overrides, *CURES[name]))

    def test_a_tagger_is_not_told_to_train_for_longer_in_vain(self):
        self.make_data(0)
        self.write("a.yaml", TAGGER)
        draw = random.Random(0)
        for noise in (0, 0.2):
            self.write("t.conll", "\n".join(
                "".join(f"w{word} {'ABC'[(word + (draw.random() < noise)) % 3]}\n"
                        for word in draw.choices(range(30), k=8)) for _ in range(300)))
            found = self.diagnose()
            self.assertNotIn("longer", self.said)
            self.assertIn("no more than each token" if noise else "makes no mistake", self.said)
            self.assertEqual(found is None, noise == 0)

    def test_a_plugin_that_gives_nan_is_not_taken_for_a_high_rate(self):
        self.make_data(0)
        self.write("brittle.cpp", PLUGIN)
        env = {
            **os.environ, "XDG_CACHE_HOME": str(self.folder / "cache"),
            "XDG_STATE_HOME": str(self.folder / "state")
        }
        for forward, words in ("true", "gave NaN"), ("false", "backward pass"):
            layers = stack("{type: dense, units: 16}",
                           f"{{type: brittle, name: own, forward: {forward}}}",
                           "{type: dense, units: 16, activation: relu}")
            found = self.diagnose("plugins=[brittle.cpp]", layers, "dataset.scale=3.5", status=3,
                                  env=env)
            self.assertEqual(found["layer"], "own")
            self.assertIn(words, found["cause"])
            self.assertNotIn("lower", self.said)

    def test_on_noise_no_layer_is_blamed(self):
        sound = [[], [ADAM], [ADAM, "training.epochs=60"], [ADAM, "optimizer.weight_decay=0.05"],
                 NUMBERS,
                 [*NUMBERS, "optimizer={type: adam, learning_rate: 0.05}", *each_hidden("units=4")],
                 [ADAM, *each_hidden("activation=sigmoid")], [stack("batch_norm", "dropout")]]
        for seed in range(3):
            self.make_data(seed, noise=True)
            for overrides in sound:
                with self.subTest(seed=seed, overrides=overrides):
                    # One in forty or so beats the baseline by chance, and then has no diagnosis.
                    found = self.diagnose(*overrides, f"seed={seed}") or {
                        "layer": None,
                        "cause": "no layer is at fault"
                    }
                    self.assertIsNone(found["layer"], found)
                    self.assertRegex(found["cause"], "^no layer is at fault")
        self.assertIn("fits its training rows", self.diagnose(ADAM, "training.epochs=60")["cause"])
        self.assertIn("train for longer", self.diagnose(ADAM, "training.epochs=5")["remedy"])
        self.assertIn("than chance would", self.diagnose("training.epochs=2")["cause"])

    def test_random_letters_tell_nothing_of_the_next_one(self):
        self.write("t.txt", "".join(random.Random(0).choices("aaaabcdefgh", k=60_000)))
        self.write("t.yaml", """\
dataset: {type: text, path: t.txt, context: 8}
split: {validation: 0.2}
model: {layers: [{type: embedding, size: 8}, {type: gru, units: 8}, {type: linear, units: auto}]}
loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.01}
training: {steps: 100}
""")
        self.assertIn("than chance would", self.netkiln("run", "t.yaml").stderr)

    def test_it_is_the_same_on_any_threads_and_after_a_resume(self):
        self.make_data(0)
        late = [
            *NUMBERS, "schedule={type: exponential, factor: 1.02, every: 1 step}",
            "training.epochs=20", "training.batch_size=64", *each_hidden("units=128")
        ]
        found = self.diagnose(*late, "--threads", 1, status=3)
        self.assertEqual(self.diagnose(*late, "--threads", 5, status=3), found)
        self.netkiln("run", "a.yaml", *late, "training.epochs=2", "--out", "short")
        self.netkiln("resume", "short", "training.epochs=20", status=3)
        self.assertEqual(run_json(self.folder / "short")["diagnosis"], found)
