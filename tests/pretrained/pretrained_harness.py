"""Experiments on a pretrained model, with a few labelled texts or images."""

import json
import os
import pathlib
import sys
import unittest

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "studies"))
from harness import PROGRAM, SOURCE, StudyTest, run_bytes, run_json  # noqa: E402, F401

os.environ["HF_HUB_OFFLINE"] = "1"
try:
    import checkpoints
    import numpy as np
    import PIL.Image
    import torch
except ImportError:
    torch = None

TEXTS = ["the cat sat on the mat", "a dog ran", "bird", "a bird flew over the sea and then slept",
         "the dog slept on a road", "a cat ran over"]
LABELS = [0, 1, 2, 2, 1, 0]


@unittest.skipUnless(torch, "the Python of PEERS has no transformers, timm or PEFT")
class PretrainedTest(StudyTest):
    def setUp(self):
        super().setUp()
        torch.set_num_threads(1)
        self.base = self.folder / "base"
        self.runs_made = 0

    def use(self, family, count=len(TEXTS), **saving):
        """Takes a family, or the folder of a model, and writes rows that it reads."""
        if isinstance(family, str):
            checkpoints.save_checkpoint(family, self.base, **saving)
        else:
            self.base = family
        self.labels = torch.tensor(LABELS[:count])
        self.rows = cells = TEXTS[:count]
        self.dataset = {"type": "csv", "path": "rows.csv", "target": "label", "text": ["x"]}
        if not (self.base / "tokenizer.json").exists():
            cells = [f"images/{number}.png" for number in range(count)]
            (self.folder / "images").mkdir(exist_ok=True)
            self.rows = [self.folder / name for name in cells]
            for number, file in enumerate(self.rows):
                pixels = np.random.default_rng(number).integers(0, 256, (6, 7, 3), np.uint8)
                PIL.Image.fromarray(pixels).resize((70, 50), PIL.Image.BICUBIC).save(file)
            self.dataset["images"] = self.dataset.pop("text")
        self.write("rows.csv", "x,label\n" + "".join(
            f"{cell},{'abc'[label]}\n" for cell, label in zip(cells, LABELS)))

    def write_experiment(self, after=(), keys=None, **options):
        layers = [{"type": "pretrained", "name": "body", "from": str(self.base), **options},
                  *after, {"type": "dense", "name": "head", "units": "auto"}]
        self.write("tune.yaml", json.dumps({
            "dataset": self.dataset, "split": {"validation": 0}, "model": {"layers": layers},
            "loss": "softmax_cross_entropy", "optimizer": {"type": "sgd", "learning_rate": 0.02},
            "training": {"steps": 10, "batch_size": "all", "shuffle": False}, **(keys or {})},
            indent=1))

    def train(self, *arguments, **options):
        self.runs_made += 1
        run = self.folder / f"run{self.runs_made}"
        self.netkiln("run", "tune.yaml", *arguments, "--out", run, **options)
        return run

    def predicted(self, source, *arguments, rows="rows.csv"):
        """A flat row of values for each row, without the padding of sequences."""
        (self.folder / "answers.npy").unlink(missing_ok=True)
        self.netkiln("predict", source, "--input", rows, "--out", "answers.npy", *arguments)
        return [row[~np.isnan(row)] for row in np.load(self.folder / "answers.npy")]

    def exported(self, run, *arguments):
        out = self.folder / f"{run.name}-export{len(arguments)}"
        self.netkiln("export", run, "--format", "huggingface", "--out", out, *arguments)
        return out

    def assert_close(self, found, wanted, what):
        found = np.concatenate([np.ravel(row) for row in found])
        wanted = np.concatenate([row.detach().numpy().ravel() for row in wanted])
        self.assertEqual(found.shape, wanted.shape, what)
        self.assertLess(np.abs(found - wanted).max(), 1e-4 * np.abs(wanted).max(), what)
