"""Compares `predict` with onnxruntime on the files of `export --raw`, fed the bare columns.

It runs in the Python of the environment that PEERS names.
"""

import csv
import datetime
import os
import pathlib
import subprocess
import tempfile
import unittest

try:
    import numpy as np
    import onnxruntime
    import yaml
except ImportError as error:
    raise unittest.SkipTest(f"PEERS names no Python with {error.name}")

PICTURES = pathlib.Path(__file__).resolve().parents[1] / "formats/fixtures"
EPOCH = datetime.datetime(1970, 1, 1)


def columns_of(rows, is_new):
    """Every kind of column. New rows also have far values, gaps and categories that are new."""
    random = np.random.default_rng(rows)
    reach = 3 if is_new else 1

    def with_gaps(values, gap=np.nan, always=True):
        return np.where(random.random(rows) < (0.15 if always or is_new else 0), gap, values)

    return {
        "size": with_gaps(random.normal(5, reach ** 2, rows).round(3)),
        "whole": with_gaps(random.integers(0, 9, rows), always=False),
        "long tail": np.exp(random.normal(0, 3 * reach, rows)).round(4),
        "serial": 1.7e9 + random.integers(0, 50 * reach, rows),
        "output": with_gaps(random.integers(0, 40, rows), -200.0),
        "empty": np.full(rows, 3.0 if is_new else np.nan),
        "when": with_gaps(random.integers(-4e7 * reach, 4e7 * reach, rows)),
        "clock": with_gaps(60 * random.integers(0, 1440, rows)),
        "town": with_gaps(random.choice(["Ulm", "Köln", "Pau", "Ely", "Oz"][:3 + reach], rows),
                          random.choice(["", "NA", "nan"], rows)),
        "sex": with_gaps(random.choice(["f", "m"], rows), "", always=False),
        "shop": with_gaps(random.integers(0, 60 * reach, rows).astype(str if not is_new else float)
                          .astype(str), ""),
    }


def cell(name, value):
    if isinstance(value, str) or np.isnan(value):
        return value
    moment = EPOCH + datetime.timedelta(seconds=float(value) if name in ("when", "clock") else 0)
    return {"when": f"{moment:%Y-%m-%d %H:%M:%S}", "clock": f"{moment:%H:%M}"}.get(name, value)


class Raw(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = pathlib.Path(scratch.name)

    def netkiln(self, *arguments, status=0):
        done = subprocess.run([os.environ["NETKILN_PROGRAM"], *arguments], cwd=self.folder,
                              capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def write(self, name, columns):
        with open(self.folder / name, "w", newline="", encoding="utf-8") as file:
            cells = [[cell(name, value) for value in values] for name, values in columns.items()]
            csv.writer(file).writerows([list(columns), *zip(*cells)])

    def train(self, columns, layers, loss, **options):
        rows = len(next(iter(columns.values())))
        self.write("t.csv", {**columns, "y": np.arange(rows) % 3})
        (self.folder / "e.yaml").write_text(yaml.safe_dump({
            "dataset": {"type": "csv", "path": "t.csv", "target": "y", **options},
            "model": {"layers": [*layers, {"type": "dense", "units": "auto"}]},
            "loss": loss, "optimizer": "adam", "training": {"steps": 5}}))
        self.netkiln("run", "e.yaml", "--out", "run", "--threads", "1")

    def compare(self, new, **arrays):
        self.write("new.csv", new)
        self.netkiln("predict", "run", "--input", "new.csv", "--out", "answers.npy")
        self.netkiln("export", "run", "--raw", "--out", "raw.onnx")
        session = onnxruntime.InferenceSession(self.folder / "raw.onnx")
        feed = {name: values.astype(object if values.dtype.kind == "U" else float)
                for name, values in new.items()}
        computed = session.run(None, feed | arrays)[0]
        no_rows = {name: values[:0] for name, values in (feed | arrays).items()}
        self.assertEqual(session.run(None, no_rows)[0].shape, (0, computed.shape[1]))
        expected = np.load(self.folder / "answers.npy").reshape(computed.shape)
        self.assertGreater(expected.std(0).min(), 0.005)
        np.testing.assert_allclose(computed, expected, atol=1e-5, rtol=1e-5)
        print(f"raw columns differ by at most {np.abs(computed - expected).max():.1e}")

    def check_every_kind(self, loss, **options):
        self.train(columns_of(300, False),
                   [{"type": "embedding", "name": "shops", "size": 4, "inputs": ["shop"]},
                    {"type": "concat", "inputs": ["input", "shops"]}],
                   loss, embed=["shop"], missing=[-200], **options)
        self.compare(columns_of(200, True))

    def test_probabilities_are_those_of_predict(self):
        self.check_every_kind("softmax_cross_entropy")

    def test_numbers_are_those_of_predict_with_bins_and_cut_categories(self):
        self.check_every_kind("mse", bins=8, max_categories=2)

    def test_a_column_of_pictures_is_their_pixels(self):
        columns = {"photo": np.array([str(PICTURES / "rgb.png"), ""] * 5), "x": np.arange(10.0)}
        self.train(columns, [{"type": "flatten", "name": "flat", "inputs": ["photo"]},
                             {"type": "concat", "inputs": ["input", "flat"]}],
                   "mse", images="photo")
        # As make_fixtures.py draws it.
        y, x = np.mgrid[:12, :20]
        drawn = np.dstack([12 * x, 20 * y, 250 - 6 * (x + y)]).astype("f4")
        self.compare(columns, photo=np.stack([drawn, 0 * drawn] * 5))

    def test_free_text_is_refused(self):
        self.train({"note": np.array(["a b", "b c", "c"] * 3)},
                   [{"type": "embedding", "size": 2}, "global_avg_pool1d"], "mse", text="note")
        self.assertIn("'note' is free text",
                      self.netkiln("export", "run", "--raw", "--out", "raw.onnx", status=2))
