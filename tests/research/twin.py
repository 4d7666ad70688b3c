"""What the tests against PyTorch share. They run in the Python that PEERS names."""

import json
import pathlib
import sys
import unittest

try:
    import numpy as np
    import safetensors.torch
    import torch
    import torchvision  # noqa: F401
except ImportError as error:
    raise unittest.SkipTest(f"PEERS names no Python with {error.name}")

from draws import FormulaDraws, Random

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "studies"))
from harness import SOURCE, StudyTest, run_bytes, run_json  # noqa: E402, F401


class Draws(FormulaDraws):
    def rand(self, rows, *shape):
        values = self.draw(Random.uniform, rows, int(np.prod(shape)))
        return torch.tensor(values).view(rows, *shape)

    def randn(self, rows, *shape):
        values = self.draw(Random.normal, rows, int(np.prod(shape)))
        return torch.tensor(values).view(rows, *shape)

    def gamma(self, shape, rows):
        normal, uniform, d = self.randn(rows, 8), 1 - self.rand(rows, 8), shape + 2 / 3
        cube = (1 + normal / (9 * d) ** 0.5) ** 3
        accepted = uniform.log() < normal ** 2 / 2 + d * (1 - cube + cube.log())
        first = cube[range(rows), accepted.int().argmax(1)]
        return d * first * (1 - self.rand(rows)) ** (1 / shape)

    def beta(self, shape, rows):
        first, second = self.gamma(shape, rows), self.gamma(shape, rows)
        return first / (first + second)


class TwinTest(StudyTest):
    def setUp(self):
        super().setUp()
        torch.manual_seed(0)
        torch.set_num_threads(1)

    def weights(self, run):
        return safetensors.torch.load_file(self.folder / run / "model.safetensors")

    def logged(self, run, split="train"):
        lines = map(json.loads, (self.folder / run / "metrics.jsonl").read_text().splitlines())
        return [line for line in lines if line["split"] == split]
