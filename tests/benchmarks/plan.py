"""Turns a workload into a folder from which every contestant trains the same thing."""

import json

import numpy as np
import torch
import yaml

from torch_model import Model
from torch_training import outputs_needed
from workloads import CONTEXT, HELD_OUT

# Everyone takes the same full batches in the same order, and does nothing but train.
SAME_WORK = ["training.shuffle=false", "training.drop_last=true", "training.augment=[]",
             "training.clip_norm=null", "training.early_stopping=null", "schedule=null",
             "metrics=[]",
             "logging={evaluate_on: [], checkpoint_every: 60 minutes, diagnosis: never}"]
# A model that generates has first learned enough for its likeliest tokens to tell it from another.
STEPS_BEFORE_GENERATING = 60


def write_data(workload, folder):
    """Writes the peers' arrays, and returns them with the overrides that give netkiln the same."""
    arrays = workload.arrays()
    scale = 1 / 255 if arrays["x_train"].dtype == np.uint8 else 1
    for name, array in arrays.items():
        np.save(folder / name, array * np.float32(scale) if array.dtype == np.uint8 else array)
    if workload.generates:
        # One of a vocabulary's tokens is "unknown", so the text has a character less.
        codes = ord("0") + arrays["x_train"].flatten() % arrays["x_train"].max()
        arrays["text"] = "".join(map(chr, codes))
    if "text" in arrays:
        (folder / "text.txt").write_text(str(arrays["text"]))
        dataset = {"type": "text", "path": str(folder / "text.txt"), "context": CONTEXT}
        return arrays, [f"dataset={json.dumps(dataset)}", "split=null"]
    if workload.uses_builtin_dataset:
        return arrays, [f"split.validation={HELD_OUT}", "split.method=first"]
    np.savez(folder / "data.npz", **arrays)
    dataset = {"type": "npz", "path": str(folder / "data.npz"), "scale": scale}
    return arrays, [f"dataset={json.dumps(dataset)}", "split=null"]


def write_plan(workload, folder, netkiln):
    """A short run gives the checked experiment, and the weights that everyone starts from."""
    if isinstance(workload.data, str):
        # This fetches the images if they are missing.
        netkiln.call("check", workload.experiment, *SAME_WORK)
    arrays, overrides = write_data(workload, folder)
    start = folder / "start"
    steps = STEPS_BEFORE_GENERATING if workload.generates else 1
    netkiln.call("run", workload.experiment, *SAME_WORK, *overrides, f"training.steps={steps}",
                 "--out", start, "--quiet")
    config = yaml.safe_load((start / "config.yaml").read_text())
    x, y = arrays["x_train"], torch.tensor(arrays["y_train"])
    outputs = outputs_needed(config["loss"], y)
    layers = [] if workload.has_modules or workload.pretrained else config["model"]["layers"]
    # A pretrained model starts from its published weights, and each has a random head of its own.
    weights = [] if workload.pretrained else [
        f"model.weights={json.dumps(str(start / 'model.safetensors'))}"]
    nodes = Model(layers, x.shape[1:], outputs).nodes
    batch = 1 if workload.generates else config["training"]["batch_size"]
    batch = len(x) if batch == "all" else batch
    plan = {
        "experiment": str(workload.experiment),
        # The first weights lie in a run, whose rows need not be found and kept from the splits.
        "overrides": [*SAME_WORK, *overrides, "split.seen_rows=anywhere", *weights],
        "layers": config["model"]["layers"], "loss": config["loss"],
        "optimizer": config["optimizer"], "outputs": outputs,
        "nodes": [{"name": node.name, "inputs": node.inputs, "shape": node.shape,
                   "options": node.options} for node in nodes],
        "is_convolutional": (x.ndim == 4 if not layers else
                             any(node.options["type"] == "conv2d" for node in nodes)),
        "pretrained": workload.pretrained,
        "with_modules": config if workload.has_modules else None,
        "generates": workload.generates, "prompt": "A",
        "batch": batch, "steps_per_epoch": len(x) // batch, "window": workload.window,
    }
    (folder / "plan.json").write_text(json.dumps(plan))
    return plan
