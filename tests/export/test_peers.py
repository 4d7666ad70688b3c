"""Compares `predict` with onnxruntime on the exported file, and with PyTorch on model.safetensors.

It runs in the Python of the environment that PEERS names. CASES=resnet,relu takes only those.
"""

import importlib.util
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

from cases import PARITY, SOURCES, UNEVEN_MODELS

TOLERANCE = 1e-4


def netkiln(*arguments):
    command = [os.environ["NETKILN_PROGRAM"], *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, f"{' '.join(command)}\n{done.stderr}"
    return done.stdout


def predictions(run, rows, folder):
    """Every head's numbers, one after another."""
    np.savez(folder / "rows.npz", **rows)
    netkiln("predict", run, "--input", folder / "rows.npz", "--out", folder / "answers.npy")
    answers = np.load(folder / "answers.npy")
    return answers.reshape(len(answers), -1)


def encoded(rows, encoding):
    """A table's rows, encoded as the metadata says."""
    parts = []
    columns = [column for column in encoding["inputs"]["columns"] if column["kind"] != "array"]
    for values, column in zip(rows.T, columns):
        parts.append((values - column["mean"]) / column["deviation"])
        for low, high in zip(column["edges"], column["edges"][1:]):
            parts.append(np.clip((values - low) / (high - low), 0, 1))
    return (np.stack(parts, 1) if parts else rows).astype(np.float32)


def outputs_needed(head, loss):
    classes = len(head["targets"]["classes"])
    if classes:
        return 1 if classes == 2 and loss != "softmax_cross_entropy" else classes
    return head["target_shape"][-1]


def decoded(outputs, head, loss):
    import torch

    outputs = (outputs.movedim(1, -1) if outputs.ndim == 4 else outputs).flatten(1).double()
    if head["targets"]["classes"]:
        scores = outputs.reshape(len(outputs), -1, outputs_needed(head, loss))
        outputs = (torch.cat([-scores, scores], 2).sigmoid() if scores.shape[2] == 1
                   else scores.softmax(2)).flatten(1)
    elif loss == "sigmoid_cross_entropy":
        outputs = outputs.sigmoid()
    return outputs.numpy() * (head["target_scale"] or 1) + (head["target_offset"] or 0)


def with_pytorch(run, config, rows, encoding):
    import safetensors.torch
    import torch
    from torch_model import Model, has_members
    from torch_table_layers import average_members

    torch.set_num_threads(1)
    heads = [(section.get("output") or None, head, section["loss"]["type"]) for section, head
             in zip(config["heads"].values() or [config], encoding.get("heads", [encoding]))]
    model = Model(config["model"]["layers"], {name: x.shape[1:] for name, x in rows.items()},
                  {output: outputs_needed(head, loss) for output, head, loss in heads}).eval()
    model.load_state_dict(safetensors.torch.load_file(run / "model.safetensors"))
    inputs = [torch.from_numpy(x) * encoding["inputs"]["scale"] for x in rows.values()]
    with torch.no_grad():
        results = model.results(*[x.movedim(-1, 1) if x.ndim == 4 else x for x in inputs])
    if has_members(config["model"]["layers"]):
        results = {output: average_members(results[output], loss) for output, _, loss in heads}
    return np.hstack([decoded(results[output], head, loss) for output, head, loss in heads])


class Trained:
    """A case, trained and exported."""

    def __init__(self, name, case, folder):
        self.name, self.run, file = name, folder / "run", folder / "model.onnx"
        (folder / "case.yaml").write_text(yaml.safe_dump(case, sort_keys=False))
        netkiln("run", folder / "case.yaml", "--out", self.run, "--threads", 1)
        netkiln("export", self.run, "--out", file)
        self.config = yaml.safe_load((self.run / "config.yaml").read_text())
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(file, options)
        self.encoding = json.loads(self.session.get_modelmeta().custom_metadata_map["encoding"])


class Exported(Trained):
    """With some rows of arrays, and what `predict` says of them."""

    def __init__(self, name, case, data, folder):
        super().__init__(name, case, folder)
        names = case["dataset"].get("inputs", ["x"])
        rows = {name: np.load(data)[f"{name}_train"][:19] for name in names}
        self.expected = predictions(self.run, rows, folder)
        self.rows = {"input" if name == "x" else name: encoded(values, self.encoding)
                     for name, values in rows.items()}

    def with_onnxruntime(self):
        feed = {given.name: self.rows[given.name].astype("i8" if "int64" in given.type else "f4")
                for given in self.session.get_inputs()}
        heads = [name + ".output" * (name in self.rows) for name in self.config["heads"]]
        return np.hstack(self.session.run(heads or ["output"], feed))

    def with_pytorch(self):
        return with_pytorch(self.run, self.config, self.rows, self.encoding)


class ExportedBins(Exported):
    """Embeds a table's numbers with their bins, around a column of 0 and 1 that it leaves alone."""

    def __init__(self, name, folder):
        rows = np.random.default_rng(2).normal(5, 2, (60, 4)).round(2)
        rows[:, 1] = rows[:, 1] > 5
        table = folder / "table.csv"
        np.savetxt(table, rows, "%g", ",", header="a,b,c,y", comments="")
        Trained.__init__(self, name, {
            "dataset": {"type": "csv", "path": str(table), "target": "y", "bins": 5},
            "model": {"layers": [{"type": "number_embedding", "name": "numbers", "waves": 3},
                                 {"type": "ensemble", "name": "members"},
                                 {"type": "member_linear", "name": "out", "units": "auto"}]},
            "loss": "mse", "optimizer": "adam", "training": {"steps": 20}}, folder)
        netkiln("predict", self.run, "--input", table, "--out", folder / "answers.npy")
        self.expected = np.load(folder / "answers.npy").reshape(-1, 1)
        self.rows = {"input": encoded(rows, self.encoding)}
        self.config["model"]["layers"][0]["table"] = [5, None, 5]


class ExportedTexts(Trained):
    """A classifier of texts that differ in length. PyTorch takes each of them alone."""

    CONTEXT = 41

    def __init__(self, name, layers, folder):
        random = np.random.default_rng(0)
        texts = ["".join(random.choice(list("abcdefg"), size))
                 for size in [1, 2, self.CONTEXT, *random.integers(1, self.CONTEXT, 37)]]
        table = folder / "texts.csv"
        table.write_text("words,kind\n" + "".join(f"{one},k{ord(one[0]) % 3}\n" for one in texts))
        super().__init__(name, {
            "dataset": {"type": "csv", "path": str(table), "target": "kind", "text": ["words"],
                        "tokens": "characters", "context": self.CONTEXT},
            "model": {"layers": [{"type": "embedding", "name": "table", "size": 6, "count": 8},
                                 *layers, {"type": "dense", "name": "out", "units": "auto"}]},
            "loss": "softmax_cross_entropy", "optimizer": {"type": "adam", "learning_rate": 0.02},
            "training": {"steps": 20, "batch_size": 8}}, folder)
        netkiln("predict", self.run, "--input", table, "--out", folder / "answers.npy")
        self.expected = np.load(folder / "answers.npy")
        tokens = self.encoding["inputs"]["columns"][0]["tokens"]
        self.rows = [[tokens.index(letter) for letter in text] for text in texts]

    def with_onnxruntime(self):
        padded = np.array([row + [999] * (self.CONTEXT - len(row)) for row in self.rows])
        lengths = np.array(list(map(len, self.rows)))
        return self.session.run(["output"], {"words": padded, "words.lengths": lengths})[0]

    def with_pytorch(self):
        import safetensors.torch
        import torch
        from torch_model import Model

        model = Model(self.config["model"]["layers"], {"words": (self.CONTEXT,)}, 3).eval()
        model.load_state_dict(safetensors.torch.load_file(self.run / "model.safetensors"))
        with torch.no_grad():
            return np.vstack([model(torch.tensor([row])).softmax(1) for row in self.rows])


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
        cls.models += [ExportedTexts(name, layers, pathlib.Path(tempfile.mkdtemp(dir=scratch.name)))
                       for name, layers in UNEVEN_MODELS.items()
                       if not cls.chosen or name in cls.chosen]
        if not cls.chosen or "bins" in cls.chosen:
            cls.models.append(ExportedBins("bins", pathlib.Path(scratch.name)))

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
        self.compare("onnxruntime", self.models, lambda each: each.with_onnxruntime())

    def test_no_rows_give_no_rows(self):
        for model in self.models:
            with self.subTest(model.name):
                feed = {given.name: np.zeros([0, *given.shape[1:]],
                                             "i8" if "int64" in given.type else "f4")
                        for given in model.session.get_inputs()}
                self.assertEqual([list(answer.shape) for answer in model.session.run(None, feed)],
                                 [[0, *each.shape[1:]] for each in model.session.get_outputs()])

    @unittest.skipUnless(importlib.util.find_spec("torch"), "PEERS names no Python with torch")
    def test_pytorch_computes_the_weights(self):
        sys.path.insert(0, str(PARITY))
        models = [model for model in self.models if not model.config["model"].get("inputs")]
        self.compare("PyTorch", models, lambda each: each.with_pytorch())

    def test_every_layer_has_a_case(self):
        if self.chosen:
            self.skipTest("CASES leaves some out")
        layers = {line.split()[0] for line in netkiln("list", "layer").splitlines()
                  if line.startswith("  ") and not line.startswith("   ")}
        self.assertIn("dense", layers)
        # tests/formula gives each function of formulas to onnxruntime. The other two only call
        # further layers, and tests/pretrained exports such models.
        self.assertEqual(layers - types_in([model.config["model"] for model in self.models]),
                         {"formula", "pretrained", "run"})
