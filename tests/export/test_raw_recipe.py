"""Runs the manual's recipe for `export --raw` on columns that pandas would spell anew.

It runs in the Python of the environment that PEERS names.
"""

import contextlib
import io
import os
import pathlib
import re
import subprocess
import tempfile
import unittest

try:
    import numpy as np
    import onnxruntime  # noqa: F401
    import pandas as pd
except ImportError as error:
    raise unittest.SkipTest(f"PEERS names no Python with {error.name}")

MANUAL = pathlib.Path(__file__).resolve().parents[2] / "docs/export.md"
EXPERIMENT = """
dataset: {type: csv, path: penguins.csv, target: y, categorical: [size]}
model: {layers: [{type: dense, units: auto}]}
loss: mse
optimizer: adam
training: {steps: 5}
"""
RESPELLED = {"flag": ["TRUE", "FALSE"], "zip": ["01234", "02110", ""], "size": ["1.50", "2", "1e3"]}


class Recipe(unittest.TestCase):
    def answers(self, choices):
        """Gives the answers of `predict`, and the session and the feed of the recipe."""
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(scratch.name)
        random = np.random.default_rng(0)
        columns = {name: random.choice(texts, 40) for name, texts in choices.items()}
        pd.DataFrame({**columns, "y": random.normal(size=40)}).to_csv("penguins.csv", index=False)
        pathlib.Path("e.yaml").write_text(EXPERIMENT)
        for command in ("run e.yaml --out run --threads 1", "export run --raw --out penguins.onnx",
                        "predict run --input penguins.csv --out answers.npy"):
            subprocess.run([os.environ["NETKILN_PROGRAM"], *command.split()], check=True,
                           capture_output=True)
        blocks = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
        names = {}
        with contextlib.redirect_stdout(io.StringIO()):
            exec(next(block for block in blocks if "penguins.onnx" in block), names)
        return np.load("answers.npy").ravel(), names["session"], names["feed"]

    def test_the_recipe_gives_the_answers_of_predict(self):
        expected, session, feed = self.answers(
            {**RESPELLED, "area": ["EU", "NA", "AS", ""], "pool": ["None", " deep", "n/a"]})
        np.testing.assert_allclose(session.run(None, feed)[0].ravel(), expected, atol=1e-5)

    def test_flags_and_codes_may_be_spelled_as_pandas_gives_them(self):
        expected, session, _ = self.answers(RESPELLED)
        table = pd.read_csv("penguins.csv")
        feed = {name: np.array([str(cell) for cell in table[name]], object) for name in RESPELLED}
        np.testing.assert_allclose(session.run(None, feed)[0].ravel(), expected, atol=1e-5)
