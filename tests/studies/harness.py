"""Runs the program in a scratch folder, as a user would."""

import datetime
import json
import os
import pathlib
import resource
import subprocess
import tempfile
import unittest

PROGRAM = os.environ["NETKILN_PROGRAM"]
SOURCE = pathlib.Path(__file__).resolve().parents[2]
NO_PROGRAMS = {**os.environ, "PATH": "/nowhere"}

PARABOLA = """\
dataset: {type: polynomial, coefficients: [-0.5, 0, 1], range: [-1, 1], points: 60, noise: 0.05}
split: {validation: 0.2, test: 0.2}
model:
  layers:
    - {type: dense, name: hidden, units: 8, activation: relu}
    - {type: dense, name: output, units: 1}
loss: mse
metrics: [rmse, r2]
optimizer: {type: sgd, learning_rate: 0.1}
training: {steps: 60, batch_size: 12}
logging: {every: 20 steps, evaluate_every: 20 steps}
"""

# Two shops' days, latest first, with a weekly rhythm and one sale that is missing.
SALES = {(shop, day): level + day + 9 * (day % 7)
         for shop, level in (("north", 100), ("south", 300)) for day in range(90)
         if (shop, day) != ("north", 80)}
SERIES = "shop,date,sales\n" + "".join(
    f"{shop},{datetime.date(2024, 1, 1) + datetime.timedelta(day)},{SALES.get((shop, day), '')}\n"
    for day in reversed(range(90)) for shop in ("north", "south"))
FORECAST = """\
dataset: {type: series, path: t.csv, time: date, id: shop, target: sales, window: 14, horizon: 6}
split: {validation: 20, test: 40}
model: {layers: [{type: dense, name: output, units: auto}]}
loss: mse
metrics: [rmse]
optimizer: {type: adam, learning_rate: 0.02}
training: {epochs: 30}
"""

# Each means something to a shell, a page, LaTeX or a spreadsheet.
ODD_NAMES = ["=1+1", "a_b^2 & 5% {x}", "`touch ran` $(touch ran)", "it's \"5\", \\n",
             "<script><!--"]


def run_bytes(run):
    names = ["metrics.jsonl"] + ["model.safetensors"] * (run_json(run)["status"] != "diverged")
    return [(run / name).read_bytes() for name in names]


def has_logged(run):
    return (run / "metrics.jsonl").exists() and (run / "metrics.jsonl").stat().st_size > 0


def run_json(run):
    return json.loads((run / "run.json").read_text())


def quoted_values(key, values):
    return key + "=" + ",".join(json.dumps(value) for value in values)


class StudyTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)
        self.write("a.yaml", PARABOLA)

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def netkiln(self, *arguments, status=0, **options):
        done = subprocess.run([PROGRAM, *map(str, arguments)], cwd=self.folder, text=True,
                              capture_output=True, stdin=subprocess.DEVNULL, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def start(self, *arguments):
        process = subprocess.Popen([PROGRAM, *arguments], cwd=self.folder, start_new_session=True,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def refused(self, arguments, *phrases, **options):
        message = self.netkiln(*arguments, status=2, **options).stderr
        for phrase in phrases:
            self.assertIn(phrase, message)
        return message

    def record(self, out="s"):
        return json.loads((self.folder / out / "sweep.json").read_text())

    def sweep(self, *arguments, out="s", status=0, **options):
        """Sweeps a.yaml, and returns the groups."""
        self.netkiln("sweep", "a.yaml", *arguments, "--out", out, status=status, **options)
        return self.record(out)["groups"]

    def runs(self, out="s"):
        return sorted((self.folder / out).glob("runs/[!.]*"))

    def make_slow(self, seconds):
        """Lengthens a.yaml so that a test has time to act on a run, on any machine and build."""
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        self.netkiln("run", "a.yaml", "training.steps=20000", "logging.every=20000 steps",
                     "logging.evaluate_every=20000 steps", "--threads", 1, "--out", "pace")
        spent = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
        spent = min(spent, run_json(self.folder / "pace")["timing"]["train_seconds"])
        every = int(20000 * seconds / spent / 50)
        self.write("a.yaml", PARABOLA.replace("steps: 60", f"steps: {50 * every}")
                   .replace("20 steps", f"{every} steps"))

    def assert_same_sweeps(self, one, other):
        self.assertEqual(self.record(one)["groups"], self.record(other)["groups"])
        self.assertEqual([run_bytes(run) for run in self.runs(one)],
                         [run_bytes(run) for run in self.runs(other)])
        self.assertEqual(self.record(one)["refit"], self.record(other)["refit"])
