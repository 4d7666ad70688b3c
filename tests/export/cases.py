"""The models that are exported and computed by other programs.

Each function of SOURCES is given a folder for its data, and yields a name, an experiment, and an
.npz file whose training inputs are the rows to predict. A new layer needs nothing here: its case
in tests/parity/cases is taken.
"""

import pathlib

import numpy as np
import yaml

ROOT = pathlib.Path(__file__).resolve().parents[2]
PARITY = ROOT / "tests" / "parity"


def parity_cases(_folder):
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


# Layers between an embedding of 6 channels and the classes, for texts of different lengths.
UNEVEN_MODELS = {
    "uneven_transformer": [
        {"type": "position_embedding", "name": "places"},
        {"type": "attention", "name": "all", "heads": 2},
        {"type": "layer_norm", "name": "norm"},
        {"type": "attention", "name": "earlier", "heads": 3, "causal": True, "rotary": True},
        {"type": "linear", "name": "wide", "units": 11, "activation": "gelu"},
        {"type": "rms_norm", "name": "root"}, "global_avg_pool1d"],
    "uneven_bag": [
        {"type": "global_avg_pool1d", "name": "mean"},
        {"type": "token_bag", "name": "bag", "units": 6, "count": 8, "inputs": ["words"]},
        {"type": "add", "inputs": ["mean", "bag"]}],
    "uneven_recurrent": [
        {"type": "lstm", "name": "first", "units": 7, "bidirectional": True},
        {"type": "gru", "name": "second", "units": 5, "bidirectional": True, "output": "last"}],
    "uneven_convolutions": [
        {"type": "conv1d", "name": "same", "filters": 7, "kernel": 3, "padding": "same"},
        {"type": "max_pool1d", "kernel": 3, "stride": 2, "padding": 1},
        {"type": "conv1d", "name": "causal", "filters": 5, "kernel": 3, "padding": "causal"},
        {"type": "avg_pool1d", "kernel": 2, "stride": 1, "padding": 1}, "global_max_pool1d"],
}

SOURCES = [parity_cases, shipped_cases, regression_case]
