"""Times the forward and backward pass of each built-in layer beside PyTorch's, on one thread and in
f32, on a small and a large input. netkiln's time is the layer's mean in `run --profile`, and
PyTorch's the median of its calls."""

import json
import pathlib
import re
import statistics
import sys
import tempfile
import time

import numpy as np
import torch

from contestants import Program

sys.path.append(str(pathlib.Path(__file__).resolve().parent.parent / "parity"))
from torch_model import Model  # noqa: E402
from torch_sequence_layers import Attention  # noqa: E402

# A batch of each kind of input, small and large.
BATCHES: dict[str, list[tuple[int, ...]]] = {
    "rows": [(32, 64), (256, 512)], "steps": [(8, 16, 32), (16, 128, 128)],
    "images": [(8, 8, 8, 16), (16, 32, 32, 64)], "tokens": [(8, 16), (16, 128)]}
# "width" stands for the input's last axis. The inputs' layer is called `start`.
TWICE: dict = {"inputs": ["start", "start"]}
CASES: dict[str, list[dict]] = {
    "rows": [{"type": "dense", "units": "width"}, {"type": "dropout", "rate": 0.1},
             {"type": "ensemble", "members": 8},
             *({"type": name} for name in ("relu", "leaky_relu", "elu", "gelu", "silu", "sigmoid",
                                           "tanh", "softplus", "softmax")),
             *({"type": name, **TWICE} for name in ("add", "multiply", "concat"))],
    "steps": [*({"type": name, "units": "width"}
                for name in ("linear", "member_linear", "lstm", "gru")),
              {"type": "attention", "heads": 4, "causal": True},
              {"type": "conv1d", "filters": "width", "kernel": 3, "padding": 1},
              {"type": "conv1d", "filters": "width", "kernel": 4, "padding": 2, "groups": "width"},
              *({"type": name, "kernel": 2} for name in ("max_pool1d", "avg_pool1d")),
              *({"type": name} for name in ("layer_norm", "rms_norm", "position_embedding",
                                            "global_avg_pool1d", "global_max_pool1d"))],
    "images": [{"type": "conv2d", "filters": "width", "kernel": 3, "padding": 1},
               {"type": "conv2d", "filters": "width", "kernel": 3, "padding": 1, "groups": "width"},
               {"type": "conv_transpose2d", "filters": "width", "kernel": 2, "stride": 2},
               *({"type": name, "kernel": 2} for name in ("max_pool2d", "avg_pool2d")),
               {"type": "group_norm", "groups": 8},
               *({"type": name} for name in ("batch_norm", "upsample2d", "global_avg_pool2d"))],
    "tokens": [{"type": "embedding", "size": 128, "count": 1000}],
}
# It learns, so that the layer must compute its input's gradient.
START = {"modules": {"shift": {"parameters": {"by": {"shape": [1]}}, "forward": "x + by"}}}


def own_seconds(program: Program, layer: dict, x: np.ndarray, steps: int) -> float:
    with tempfile.TemporaryDirectory(prefix="netkiln-bench-") as temporary:
        folder = pathlib.Path(temporary)
        np.savez(folder / "data.npz", x_train=x, y_train=np.arange(len(x)) % 2)
        start = [{"type": "shift", "name": "start"}] if x.dtype == np.float32 else []
        (folder / "layer.yaml").write_text(json.dumps({
            **START, "dataset": {"type": "npz", "path": "data.npz"},
            "model": {"layers": [*start, {**layer, "name": "timed"},
                                 {"type": "formula", "forward": "x.flatten(1)"},
                                 {"type": "dense", "units": "auto"}]},
            "loss": "softmax_cross_entropy", "optimizer": {"type": "sgd", "learning_rate": 1e-9},
            "training": {"steps": steps, "batch_size": len(x)},
            "logging": {"evaluate_on": [], "every": f"{steps} steps", "diagnosis": "never"}}))
        output, _ = program.call("run", folder / "layer.yaml", "--out", folder / "run", "--profile")
    times = re.findall(r"^layer 'timed\S*\s+(?:pack|forward|backward|gradient)\s+([\d.]+)", output,
                       re.MULTILINE)
    return sum(map(float, times)) / 1e6


def pytorch_seconds(layer: dict, x: np.ndarray, steps: int) -> float:
    module = Model([layer], {"start": x.shape[1:]} if x.dtype == np.float32 else x.shape[1:],
                   2).nodes[-1].module
    inputs = torch.from_numpy(x)
    if x.ndim == 4:
        inputs = inputs.movedim(3, 1)
        module.to(memory_format=torch.channels_last)
    inputs.requires_grad_(inputs.is_floating_point())
    forward = module.fused if isinstance(module, Attention) else module
    arguments = [inputs] * len(layer.get("inputs", ["start"]))
    gradient = torch.randn_like(forward(*arguments))
    wanted = [tensor for tensor in (inputs, *module.parameters()) if tensor.requires_grad]
    times = []
    for _ in range(steps):
        start = time.perf_counter()
        torch.autograd.grad(forward(*arguments), wanted, gradient)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def compare_layers(path: pathlib.Path, only: list[str] | None, steps: int) -> None:
    torch.set_num_threads(1)
    program, random = Program(path, 1), np.random.default_rng(0)
    lines = []
    for kind, layers in CASES.items():
        for written in layers:
            if only and written["type"] not in only:
                continue
            cells, ratios = [], []
            for shape in BATCHES[kind]:
                layer = {key: shape[-1] if value == "width" else value
                         for key, value in written.items()}
                x = (random.integers(0, 1000, shape) if kind == "tokens"
                     else random.normal(size=shape).astype(np.float32))
                ours = own_seconds(program, layer, x, steps)
                ratios.append(pytorch_seconds(layer, x, steps) / ours)
                cells += [f"{1e6 * ours:,.0f}", f"{ratios[-1]:.2f}"]
            name = written["type"] + (", depthwise" if written.get("groups") == "width" else "")
            lines.append((min(ratios), f"| {name} | {' | '.join(cells)} |"))
    print("| layer | µs, small | against PyTorch | µs, large | against PyTorch |\n"
          "|---|--:|--:|--:|--:|")
    print("\n".join(line for _, line in sorted(lines)))
