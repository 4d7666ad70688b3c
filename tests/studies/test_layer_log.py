"""logging.layers, plots of it, and lr-find."""

import json
import math
import signal

from harness import PARABOLA, StudyTest, has_logged, run_bytes
from waiting import wait_until

BY_HAND = """\
dataset: {type: inline, inputs: [[1], [3]], targets: [0, 0]}
model:
  layers:
    - {type: dense, name: hidden, units: 2, activation: relu, bias: false,
       weight_init: {type: constant, value: 1}}
    - {type: dense, name: shut, units: 2, activation: relu, bias: false, inputs: [input],
       weight_init: {type: constant, value: -1}}
    - {type: concat, inputs: [hidden, shut]}
    - {type: dense, name: out, units: 1, bias: false, weight_init: {type: constant, value: 0.5}}
loss: mse
optimizer: {type: sgd, learning_rate: 0.01}
training: {steps: 1}
logging: {layers: true}
"""
WIDE = ["model.layers=[{type: dense, name: a, units: 400, activation: relu}, dropout,"
        "{type: dense, name: b, units: 700}, {type: batch_norm, name: c, activation: relu},"
        "{type: dense, name: d, units: 1}]", "dataset.points=700", "training.batch_size=128",
        "optimizer=adam", "training.steps=9", "logging.every=2 steps"]


def lines_of(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


class LayerLog(StudyTest):
    def test_by_hand(self):
        # The output is x, so the loss's derivative is x for each of the two rows. Each weight of
        # `hidden` gets 0.5 * (1 + 9), and the two of `out` that read it get 1 + 9.
        self.write("a.yaml", BY_HAND)
        for clipping, share in ("null", 1), (5, 5 / math.sqrt(250)):
            self.netkiln("run", "a.yaml", f"training.clip_norm={clipping}", "--out", clipping)
            line = lines_of(self.folder / str(clipping))[-1]
            self.assertEqual([line.pop(key) for key in ("step", "epoch", "split")],
                             [1, 1, "layers"])
            expected = {"hidden": [math.sqrt(50), 0.05 * share, 0], "shut": [0, 0, 1],
                        "out": [math.sqrt(200), math.sqrt(0.02) * share, 0]}
            self.assertEqual(list(line), [
                f"{layer}.{figure}" for layer in expected
                for figure in ("gradient_norm", "update_size", "dead_units")
            ])
            for found, wanted in zip(line.values(), sum(expected.values(), [])):
                self.assertAlmostEqual(found, wanted, places=5)

    def test_it_changes_nothing_else_and_is_the_same_on_any_threads(self):
        self.netkiln("run", "a.yaml", *WIDE, "--out", "plain")
        for threads in 1, 2, 7:
            self.netkiln("run", "a.yaml", *WIDE, "logging.layers=true", "logging.loggers=[csv]",
                         "--threads", threads, "--out", threads)
            self.assertEqual(run_bytes(self.folder / str(threads)), run_bytes(self.folder / "1"))
        lines = lines_of(self.folder / "1")
        self.assertEqual([line["step"] for line in lines if line["split"] == "layers"],
                         [1, 2, 4, 6, 8])
        self.assertEqual([line for line in lines if line["split"] != "layers"],
                         lines_of(self.folder / "plain"))
        for name in "model.safetensors", "figures.json":
            self.assertEqual(*((self.folder / run / name).read_bytes() for run in ("1", "plain")))
        self.assertIn(",c.dead_units,", (self.folder / "1/metrics.csv").read_text())

    def test_it_is_the_same_after_kills(self):
        self.make_slow(0.5)
        options = ["logging.layers=true", "logging.checkpoint_every=0.02 seconds"]
        self.netkiln("run", "a.yaml", *options, "--out", "whole")
        run = self.folder / "cut"
        for command in ["run", "a.yaml", *options, "--out", "cut"], ["resume", "cut"]:
            before = set(run.glob("checkpoints/step*"))
            process = self.start(*command)
            wait_until(lambda: has_logged(run) and set(run.glob("checkpoints/step*")) - before)
            process.send_signal(signal.SIGKILL)
            process.wait()
        self.assertIn("resumed after step", self.netkiln("resume", "cut").stderr)
        self.assertEqual(run_bytes(run), run_bytes(self.folder / "whole"))
        self.assertEqual(*((each / "figures.json").read_bytes()
                           for each in (run, self.folder / "whole")))

    def test_plots(self):
        self.sweep("optimizer.learning_rate=0.01,0.1", "logging.layers=true")
        done = self.netkiln("plot", "s", "--metric", "gradient_norm", "--log")
        self.assertRegex(done.stdout,
                         r"^gradient norm \(log scale\)\n(.*\n)+.* hidden\n.* output\n$")
        self.assertIn("drawing the layers of learning_rate=0.1", done.stderr)
        self.assertRegex(
            self.netkiln("plot", "s", "--metric", "hidden.dead_units").stdout,
            r"^hidden.dead_units\n(.*\n)+.* learning_rate=0.1\n.* learning_rate=0.01\n$")
        self.refused(["plot", "s", "--metric", "update_sise"], "did you mean 'update_size'")
        self.netkiln("run", "a.yaml", "--out", "plain")
        self.refused(["plot", "plain", "--metric", "dead_units"], "logging.layers=true")


class RateFinder(StudyTest):
    def find(self, *arguments):
        return json.loads(self.netkiln("lr-find", "a.yaml", *arguments, "--json").stdout)

    def test_on_a_quadratic_whose_limit_is_known(self):
        # With inputs of ±10, the loss is 100 (w - 3)², and each step multiplies w - 3 by 1 - 200 r.
        self.write(
            "a.yaml", "dataset: {type: inline, inputs: [[10], [-10]], targets: [30, -30]}\n"
            "model: {layers: [{type: dense, units: 1, bias: false, weight_init: constant}]}\n"
            "loss: mse\noptimizer: sgd\nschedule: cosine\n")
        found, gap = self.find(), 3
        for number, step in enumerate(found["steps"][:100]):
            self.assertAlmostEqual(step["learning_rate"] / (1e-6 * 1e7**(number / 199)), 1,
                                   places=6)
            self.assertAlmostEqual(step["loss"], 100 * gap ** 2, delta=0.01)
            gap *= 1 - 200 * step["learning_rate"]
        self.assertTrue(0.01 / 30 <= found["suggestion"] < 0.01, found["suggestion"])
        # That search lands on w = 3 exactly, which no rate moves. This one starts beyond the limit.
        self.assertLess(len(self.find("--from", 0.02)["steps"]), 20)

    def test_the_suggestion_trains_and_nothing_is_written(self):
        text = self.netkiln("lr-find", "a.yaml", "optimizer.learning_rate=1e-5").stdout
        self.assertEqual([path.name for path in self.folder.iterdir()], ["a.yaml"])
        rate = self.find("--threads", 3)["suggestion"]
        self.assertIn(f"suggestion: optimizer.learning_rate={rate:g} (now 1e-05)\n", text)
        self.netkiln("run", "a.yaml", f"optimizer.learning_rate={rate}", "training.steps=1000",
                     "--out", "run")
        self.assertGreater(lines_of(self.folder / "run")[-1]["r2"], 0.8)
        self.netkiln("lr-find", "a.yaml", "--out", "rate.svg")
        self.assertIn("learning rate", (self.folder / "rate.svg").read_text())

    def test_noise_gets_no_suggestion_and_bad_options_an_error(self):
        self.write(
            "a.yaml",
            PARABOLA.replace("[-0.5, 0, 1]", "[0]").replace("0.05", "5").replace("60,", "9000,"))
        self.assertIsNone(self.find()["suggestion"])
        self.assertIn("there is no suggestion", self.netkiln("lr-find", "a.yaml").stdout)
        for options, words in ((["--from",
                                 "fast"], "--from must be a number"), (["--to",
                                                                        "1e-9"], "must rise"),
                               (["--steps", 3], "20 or more"), (["--out", "a.yaml"], ".pdf")):
            self.refused(["lr-find", "a.yaml", *options], words)
