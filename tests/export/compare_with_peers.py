"""Trains small models, and compares `predict` with onnxruntime on the exported file and with
PyTorch on model.safetensors.

    python tests/export/compare_with_peers.py build/release/bin/netkiln
"""

import csv
import io
import json
import pathlib
import subprocess
import sys
import tempfile

import numpy as np
import onnx
import onnxruntime
import safetensors.torch
import torch
import yaml

ROOT = pathlib.Path(__file__).resolve().parents[2]
PARITY = ROOT / "tests" / "parity"
sys.path.insert(0, str(PARITY))

from torch_model import Model  # noqa: E402

TOLERANCE = 1e-4


def netkiln(*arguments):
    command = [sys.argv[1], *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)}\n{done.stderr}")
    return done.stdout


def parity_cases():
    """Every layer, with usual and unusual options, and every loss."""
    for file in sorted((PARITY / "cases").glob("*.yaml")):
        if file.stem in ("optimizers", "schedules"):
            continue
        for name, case in yaml.safe_load(file.read_text()).items():
            data = (file.parent / case["dataset"]["path"]).resolve()
            yield name, {**case, "dataset": {**case["dataset"], "path": str(data)}}, data


def shipped_cases(folder):
    """The project's own models on images of bytes, so the scale is part of the export."""
    random = np.random.default_rng(0)
    labels = np.arange(64) % 10
    images = random.integers(0, 128, (64, 28, 28, 1)) + 12 * labels[:, None, None, None]
    data = folder / "bytes.npz"
    np.savez(data, x_train=images.astype(np.uint8), y_train=labels)
    base = {"dataset": {"type": "npz", "path": str(data), "scale": 1 / 255},
            "loss": "softmax_cross_entropy", "optimizer": "adam",
            "training": {"steps": 30, "batch_size": 8}}
    for name in ("mlp", "lenet", "cnn", "resnet"):
        yield name, {**base, "extends": [str(ROOT / "configs" / "models" / f"{name}.yaml")]}, data
    layers = [{"type": "dense", "name": "top", "units": 6, "inputs": ["upper"]},
              {"type": "dense", "name": "rest", "units": 6, "inputs": ["lower"]},
              {"type": "add", "inputs": ["top", "rest"]}, {"type": "dense", "units": "auto"}]
    inputs = {"upper": [7, 14, 2], "lower": [588]}
    yield "two_inputs", {**base, "model": {"inputs": inputs, "layers": layers}}, data


def regression_case(folder):
    """Standardized columns, and targets far from 0 and 1."""
    rows = np.random.default_rng(1).normal(50, 20, (64, 3)).astype(np.float32)
    data = folder / "prices.npz"
    np.savez(data, x_train=rows, y_train=rows[:, :2] * [300, -2] + 1000)
    layers = [{"type": "dense", "units": 8, "activation": "tanh"}, {"type": "dense", "units": 2}]
    yield "scaled_targets", {"dataset": {"type": "npz", "path": str(data), "standardize": True},
                             "model": {"layers": layers}, "loss": "mse", "optimizer": "adam",
                             "training": {"steps": 30}}, data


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


def compare(name, case, data, folder):
    """The peers' largest differences from `predict`, and the run's config."""
    run, file = folder / name, folder / f"{name}.onnx"
    (folder / "case.yaml").write_text(yaml.safe_dump(case, sort_keys=False))
    netkiln("run", folder / "case.yaml", "--out", run, "--threads", 1)
    netkiln("export", run, "--out", file)
    onnx.checker.check_model(file, full_check=True)
    config = yaml.safe_load((run / "config.yaml").read_text())

    rows = np.load(data)["x_train"][:19]
    expected = predictions(run, rows, folder)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    encoding = json.loads(session.get_modelmeta().custom_metadata_map["encoding"])
    rows = encoded(rows, encoding)
    results = {"onnxruntime": session.run(["output"], {"input": rows})[0]}
    if not config["model"].get("inputs"):
        results["PyTorch"] = with_pytorch(run, config, rows, encoding)
    assert all(result.shape == expected.shape for result in results.values()), name
    scale = max(1, np.abs(expected).max())
    return {peer: np.abs(got - expected).max() / scale for peer, got in results.items()}, config


def types_in(value):
    if isinstance(value, list):
        return set().union(*map(types_in, value))
    if isinstance(value, dict):
        return types_in(list(value.values())) | {value.get("type")}
    return set()


def main():
    torch.set_num_threads(1)
    untested = {line.split()[0] for line in netkiln("list", "layer").splitlines()
                if line.startswith("  ") and not line.startswith("   ")}
    differences = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = pathlib.Path(temporary)
        for name, case, data in [*parity_cases(), *shipped_cases(folder), *regression_case(folder)]:
            found, config = compare(name, case, data, pathlib.Path(tempfile.mkdtemp(dir=folder)))
            untested -= types_in(config["model"])
            differences += found.values()
            print(f"{name:44}", *(f"{peer} {size:.1e}" for peer, size in found.items()))
    print(f"largest difference: {np.max(differences):.1e}")
    if untested:
        sys.exit(f"no case has these layers: {', '.join(sorted(untested))}")
    if not np.max(differences) <= TOLERANCE:
        sys.exit(f"that is more than {TOLERANCE}")


if __name__ == "__main__":
    main()
