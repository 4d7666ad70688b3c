"""Turns a workload into a folder from which every contestant trains the same thing."""

import json

import numpy as np
import torch
import yaml

from torch_model import Model
from torch_training import outputs_needed
from workloads import HELD_OUT

# Everyone takes the same full batches in the same order, and does nothing but train.
SAME_WORK = ["training.shuffle=false", "training.drop_last=true", "training.augment=[]",
             "training.clip_norm=null", "training.early_stopping=null", "schedule=null",
             "metrics=[]", "logging={evaluate_on: [], checkpoint_every: 60 minutes}"]


def write_data(workload, folder):
    """Writes the peers' arrays, and returns them with the overrides that give netkiln the same."""
    arrays = workload.arrays()
    scale = 1 / 255 if arrays["x_train"].dtype == np.uint8 else 1
    for name, array in arrays.items():
        np.save(folder / name, array * np.float32(scale) if name.startswith("x") else array)
    if workload.uses_builtin_dataset:
        return arrays, [f"split.validation={HELD_OUT}", "split.method=first"]
    np.savez(folder / "data.npz", **arrays)
    dataset = {"type": "npz", "path": str(folder / "data.npz"), "scale": scale}
    return arrays, [f"dataset={json.dumps(dataset)}", "split=null"]


def write_plan(workload, folder, netkiln):
    """A one-step run gives the checked experiment, and the weights that everyone starts from."""
    if isinstance(workload.data, str):
        # This fetches the images if they are missing.
        netkiln.call("check", workload.experiment, *SAME_WORK)
    arrays, overrides = write_data(workload, folder)
    start = folder / "start"
    netkiln.call("run", workload.experiment, *SAME_WORK, *overrides, "training.steps=1",
                 "--out", start, "--quiet")
    config = yaml.safe_load((start / "config.yaml").read_text())
    x, y = arrays["x_train"], torch.tensor(arrays["y_train"])
    outputs = outputs_needed(config["loss"], y)
    nodes = Model(config["model"]["layers"], x.shape[1:], outputs).nodes
    batch = config["training"]["batch_size"]
    batch = len(x) if batch == "all" else batch
    plan = {
        "experiment": str(workload.experiment),
        "overrides": [*SAME_WORK, *overrides,
                      f"model.weights={json.dumps(str(start / 'model.safetensors'))}"],
        "layers": config["model"]["layers"], "loss": config["loss"],
        "optimizer": config["optimizer"], "outputs": outputs,
        "nodes": [{"name": node.name, "inputs": node.inputs, "shape": node.shape,
                   "options": node.options} for node in nodes],
        "is_convolutional": any(node.options["type"] == "conv2d" for node in nodes),
        "batch": batch, "steps_per_epoch": len(x) // batch, "window": workload.window,
    }
    (folder / "plan.json").write_text(json.dumps(plan))
    return plan
