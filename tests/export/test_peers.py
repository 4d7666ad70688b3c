"""Compares `predict` with onnxruntime on the exported file, and with PyTorch on model.safetensors.

It runs in the Python of the environment that PEERS names. CASES=resnet,relu takes only those.
"""

import csv
import importlib.util
import io
import json
import os
import pathlib
import subprocess
import sys
import tempfile
import unittest

try:
    import numpy as np
    import onnxruntime
    import yaml
except ImportError as error:
    raise unittest.SkipTest(f"PEERS names no Python with {error.name}")

from cases import PARITY, SOURCES

TOLERANCE = 1e-4


def netkiln(*arguments):
    command = [os.environ["NETKILN_PROGRAM"], *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, f"{' '.join(command)}\n{done.stderr}"
    return done.stdout


def predictions(run, rows, folder):
    np.save(folder / "rows.npy", rows)
    table = netkiln("predict", run, "--input", folder / "rows.npy")
    header, *lines = csv.reader(io.StringIO(table))
    skipped = 1 if header[0] == "prediction" and len(header) > 1 else 0
    return np.array([line[skipped:] for line in lines], float)


def encoded(rows, encoding):
    """A table's rows, encoded as the metadata says."""
    parts = []
    for values, column in zip(rows.T, encoding["inputs"]["columns"]):
        parts.append((values - column["mean"]) / column["deviation"])
        for low, high in zip(column["edges"], column["edges"][1:]):
            parts.append(np.clip((values - low) / (high - low), 0, 1))
    return (np.stack(parts, 1) if parts else rows).astype(np.float32)


def with_pytorch(run, config, rows, encoding):
    import safetensors.torch
    import torch
    from torch_model import Model

    torch.set_num_threads(1)
    weights = safetensors.torch.load_file(run / "model.safetensors")
    classes = len(encoding["targets"]["classes"])
    loss = config["loss"]["type"]
    one_score = classes == 2 and loss != "softmax_cross_entropy"
    needed = classes if classes and not one_score else encoding["targets"]["width"]
    model = Model(config["model"]["layers"], encoding["input_shape"], needed).eval()
    model.load_state_dict(weights)
    inputs = torch.from_numpy(rows) * encoding["inputs"]["scale"]
    with torch.no_grad():
        outputs = model(inputs.movedim(-1, 1) if inputs.ndim == 4 else inputs)
    outputs = (outputs.movedim(1, -1) if outputs.ndim == 4 else outputs).flatten(1).double()
    if classes:
        outputs = torch.cat([-outputs, outputs], 1).sigmoid() if needed == 1 else outputs.softmax(1)
    elif loss == "sigmoid_cross_entropy":
        outputs = outputs.sigmoid()
    return outputs.numpy() * (encoding["target_scale"] or 1) + (encoding["target_offset"] or 0)


class Exported:
    """A case, trained and exported, with some rows and what `predict` says of them."""

    def __init__(self, name, case, data, folder):
        self.name, self.run, file = name, folder / "run", folder / "model.onnx"
        (folder / "case.yaml").write_text(yaml.safe_dump(case, sort_keys=False))
        netkiln("run", folder / "case.yaml", "--out", self.run, "--threads", 1)
        netkiln("export", self.run, "--out", file)
        self.config = yaml.safe_load((self.run / "config.yaml").read_text())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(file, options)
        self.encoding = json.loads(self.session.get_modelmeta().custom_metadata_map["encoding"])
        rows = np.load(data)["x_train"][:19]
        self.expected = predictions(self.run, rows, folder)
        self.rows = encoded(rows, self.encoding)


def types_in(value):
    if isinstance(value, list):
        return set().union(*map(types_in, value))
    if isinstance(value, dict):
        return types_in(list(value.values())) | {value.get("type")}
    return set()


class Peers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.chosen = set(filter(None, os.environ.get("CASES", "").split(",")))
        cls.models = [Exported(name, case, data, pathlib.Path(tempfile.mkdtemp(dir=scratch.name)))
                      for source in SOURCES
                      for name, case, data in source(pathlib.Path(scratch.name))
                      if not cls.chosen or name in cls.chosen]

    def compare(self, peer, models, compute):
        differences = []
        for model in models:
            with self.subTest(model.name):
                computed = compute(model)
                self.assertEqual(computed.shape, model.expected.shape)
                scale = max(1, np.abs(model.expected).max())
                differences.append(np.abs(computed - model.expected).max() / scale)
                self.assertLessEqual(differences[-1], TOLERANCE)
        print(f"{peer}: {len(differences)} models differ by at most {max(differences):.1e}")

    def test_onnxruntime_computes_the_exported_file(self):
        self.compare("onnxruntime", self.models,
                     lambda model: model.session.run(["output"], {"input": model.rows})[0])

    @unittest.skipUnless(importlib.util.find_spec("torch"), "PEERS names no Python with torch")
    def test_pytorch_computes_the_weights(self):
        sys.path.insert(0, str(PARITY))
        models = [model for model in self.models if not model.config["model"].get("inputs")]
        self.compare("PyTorch", models,
                     lambda each: with_pytorch(each.run, each.config, each.rows, each.encoding))

    def test_every_layer_has_a_case(self):
        if self.chosen:
            self.skipTest("CASES leaves some out")
        layers = {line.split()[0] for line in netkiln("list", "layer").splitlines()
                  if line.startswith("  ") and not line.startswith("   ")}
        self.assertIn("dense", layers)
        self.assertEqual(layers - types_in([model.config["model"] for model in self.models]), set())
