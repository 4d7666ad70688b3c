"""Uses the package in a scratch folder, beside the program that it must agree with."""

import contextlib
import io
import os
import pathlib
import subprocess
import sys
import tempfile
import textwrap
import unittest
import unittest.mock
import warnings

if "-fsanitize" in os.environ.get("NETKILN_CXX_FLAGS", ""):
    raise unittest.SkipTest("Python cannot load a library that has the sanitizers")
try:
    import numpy as np
    import pandas as pd
except ImportError as error:
    raise unittest.SkipTest(f"{sys.executable} has no {error.name}")

import netkiln

PROGRAM = os.environ["NETKILN_PROGRAM"]
SOURCE = pathlib.Path(__file__).resolve().parents[2]
QUADRATIC = str(SOURCE / "experiments/quadratic.yaml")
#: It never ends by itself.
ENDLESS = {"training.steps": 10 ** 9, "logging.every": "10000 steps",
           "logging.evaluate_every": "10000 steps"}


def shop(rows=200, seed=0):
    """Only `price` and `kind` tell whether a thing is sold."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"price": random.normal(50, 10, rows).round(2),
                          "kind": random.choice(["lamp", "desk", "sofa, large"], rows),
                          "noise": random.normal(size=rows)})
    frame["sold"] = np.where(frame.price + 15 * (frame.kind == "lamp") < 55, "yes", "no")
    frame.loc[::17, "noise"] = np.nan
    return frame


def small_experiment(loss="softmax_cross_entropy", **dataset):
    return {"dataset": dataset,
            "split": {"validation": 0.2},
            "model": {"layers": [{"type": "dense", "units": 16, "activation": "relu"},
                                 {"type": "dense", "units": "auto"}]},
            "loss": loss,
            "optimizer": {"type": "adam", "learning_rate": 0.02},
            "training": {"epochs": 10, "batch_size": 32}}


def run_bytes(folder):
    return [pathlib.Path(folder, name).read_bytes()
            for name in ("metrics.jsonl", "model.safetensors", "encoding.json")]


def has_logged(pattern):
    return any(log.stat().st_size for log in pathlib.Path().glob(pattern + "/metrics.jsonl"))


class PackageTest(unittest.TestCase):
    def setUp(self):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        self.folder = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        stack.callback(os.chdir, os.getcwd())
        os.chdir(self.folder)
        stack.enter_context(unittest.mock.patch.dict(
            os.environ, XDG_CACHE_HOME=str(self.folder / "cache"),
            XDG_STATE_HOME=str(self.folder / "state")))
        self.shown = stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore", netkiln.NetkilnWarning)
        for kind in (DeprecationWarning, FutureWarning):
            warnings.filterwarnings("error", category=kind, module="netkiln")

    def program(self, *arguments, status=0):
        done = subprocess.run([PROGRAM, *map(str, arguments)], text=True, capture_output=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def python(self, script):
        """Runs it in a process of its own, and returns what it printed."""
        done = subprocess.run([sys.executable, "-c", textwrap.dedent(script)], text=True,
                              capture_output=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    @contextlib.contextmanager
    def refused(self, *phrases):
        with self.assertRaises(netkiln.InputError) as caught:
            yield caught
        for phrase in phrases:
            self.assertIn(phrase, str(caught.exception))

    def assert_predicts_as_program(self, answers, run, file):
        printed = pd.read_csv(io.StringIO(self.program("predict", run, "--input", file).stdout))
        pd.testing.assert_frame_equal(answers.reset_index(drop=True), printed, check_dtype=False,
                                      rtol=2e-7, atol=0)
