"""How many of a workload's factors are zeros, as PyTorch finds them."""

import math
import pathlib
import typing

import numpy as np
import safetensors.torch
import torch

from peer_pytorch import by_step
from torch_model import Model
from torch_training import make_loss


def share_of_zeros(plan: dict[str, typing.Any], folder: pathlib.Path,
                   weights: pathlib.Path) -> dict[str, float]:
    """Among the inputs of dense, linear and convolutional layers, and among their outputs'
    gradients, on the first batch. Each layer counts by its multiplications."""
    x, y = (torch.from_numpy(np.load(folder / f"{part}_train.npy")[:plan["batch"]])
            for part in "xy")
    model = Model(plan["layers"], x.shape[1:], plan["outputs"])
    model.load_state_dict(safetensors.torch.load_file(weights), strict=False)
    shares = {"inputs": 0.0, "gradients": 0.0}
    sizes = {node.module: node.module.weight[0].numel() * math.prod(node.shape)
             for node in model.nodes[1:] if node.options["type"] in ("dense", "linear", "conv2d")
             and not node.options.get("shares")}

    def count(kind: str, layer: torch.nn.Module, values: torch.Tensor) -> None:
        shares[kind] += (values == 0).double().mean().item() * sizes[layer] / sum(sizes.values())

    def watch(layer: torch.nn.Module, inputs: tuple[torch.Tensor], output: torch.Tensor) -> None:
        count("inputs", layer, inputs[0])
        output.register_hook(lambda gradient: count("gradients", layer, gradient))

    for layer in sizes:
        layer.register_forward_hook(watch)
    by_step(make_loss(plan["loss"]))(model(x.movedim(3, 1) if x.ndim == 4 else x), y).backward()
    return shares
