"""Trains every case in cases/ with PyTorch, and rewrites fixtures/. See README.md."""

import copy
import json
import pathlib
import shutil
import warnings
import zlib

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
import yaml

import sklearn_metrics
from torch_layers import component
from torch_model import Model
from torch_training import make_loss, make_optimizer, make_schedule, outputs_needed

HERE = pathlib.Path(__file__).parent
FIXTURES = HERE / "fixtures"

# To keep the fixtures small, a larger tensor starts from values that 16 bits hold exactly, and only
# every seventh of its last values is stored. training_test.cpp has the same two numbers.
LARGE_TENSOR = 8192
SAMPLE_STRIDE = 7

# name: the rows' shape, training rows, and the targets: so many classes, numbers or yes/no labels.
DATASETS = {
    "table": ((7,), 22, "classes", 3),
    "binary": ((7,), 22, "classes", 2),
    "number": ((7,), 22, "numbers", 1),
    "numbers": ((7,), 22, "numbers", 3),
    "labels": ((7,), 22, "labels", 4),
    "images": ((9, 7, 4), 22, "classes", 3),
    "photos": ((16, 16, 3), 150, "classes", 5),
    "wide": ((100,), 300, "classes", 10),
}
VALIDATION_ROWS = 20


def write_dataset(name, shape, rows, kind, count):
    random = np.random.default_rng(zlib.crc32(name.encode()))
    total = rows + VALIDATION_ROWS
    labels = np.arange(total) % count
    signal = random.normal(size=(count, *shape))[labels]
    x = (0.5 * signal + random.normal(size=(total, *shape))).astype(np.float32)
    numbers = x.reshape(total, -1)[:, :count] + random.normal(size=(total, count))
    y = {"classes": labels, "numbers": numbers.astype(np.float32),
         "labels": (numbers > 0).astype(np.float32)}[kind]
    if rows > 100:
        x = np.clip(64 + 24 * x, 0, 255).astype(np.uint8)
    order = random.permutation(rows)
    np.savez_compressed(FIXTURES / "data" / name, x_train=x[order], y_train=y[order],
                        x_val=x[rows:], y_val=y[rows:])


def read_split(dataset, split, dtype):
    arrays = np.load(HERE / "cases" / dataset["path"])
    x = torch.tensor(arrays[f"x_{split}"]).to(dtype) * dataset.get("scale", 1)
    y = torch.tensor(arrays[f"y_{split}"])
    return x.movedim(3, 1) if x.ndim == 4 else x, y.to(dtype) if y.is_floating_point() else y


def first_model(name, case):
    torch.manual_seed(zlib.crc32(name.encode()))
    x, y = read_split(case["dataset"], "train", torch.float32)
    shape = (x.movedim(1, 3) if x.ndim == 4 else x).shape[1:]
    model = Model(case["model"]["layers"], shape, outputs_needed(case["loss"], y))
    for node in model.nodes[1:]:
        # A normalization layer's usual zeros and ones would hide a tensor that was not loaded.
        is_norm = node.options["type"].endswith("_norm")
        for tensor in node.module.state_dict().values():
            if is_norm and tensor.is_floating_point():
                tensor += torch.rand_like(tensor) - 0.5
            if tensor.numel() > LARGE_TENSOR:
                tensor.copy_(tensor.half())
    return model


def validate(model, case, dtype):
    x, y = read_split(case["dataset"], "val", dtype)
    with torch.no_grad():
        outputs = model.eval()(x)
        figures = {"loss": make_loss(case["loss"], dtype)(outputs, y).item()}
    model.train()
    if outputs.shape[1] == 1 and not y.is_floating_point():
        outputs = torch.cat([torch.zeros_like(outputs), outputs], 1)
    for metric in case.get("metrics", []):
        figures[component(metric)["type"]] = sklearn_metrics.score(metric, outputs.numpy(),
                                                                   y.numpy())
    return {**figures, "outputs": outputs}


def train(start, case, dtype):
    model = copy.deepcopy(start).to(dtype)
    training = case["training"]
    x, y = read_split(case["dataset"], "train", dtype)
    batches = list(zip(x.split(training["batch_size"]), y.split(training["batch_size"])))
    if training.get("drop_last"):
        batches = batches[:len(x) // training["batch_size"]]
    loss_of = make_loss(case["loss"], dtype)
    optimizer = make_optimizer(case["optimizer"], model)
    after_step = make_schedule(case.get("schedule", "constant"), optimizer, training["steps"],
                               len(batches), lambda: validate(model, case, dtype))
    results = {"first_outputs": validate(model, case, dtype)["outputs"], "losses": [], "rates": []}
    for step in range(training["steps"]):
        inputs, targets = batches[step % len(batches)]
        optimizer.zero_grad()
        loss = loss_of(model(inputs), targets)
        loss.backward()
        if "clip_norm" in training:
            torch.nn.utils.clip_grad_norm_(model.parameters(), training["clip_norm"])
        optimizer.step()
        results["losses"].append(loss.item())
        results["rates"].append(optimizer.param_groups[0]["lr"])
        after_step(step + 1)
    results |= {f"validation/{key}": value for key, value in validate(model, case, dtype).items()}
    results |= {f"weights/{key}": tensor for key, tensor in model.state_dict().items()
                if tensor.is_floating_point()}
    return {key: torch.as_tensor(value).float().flatten() for key, value in results.items()}


def distance(first, second):
    return ((first - second).abs().max() / second.abs().max().clamp(min=1e-30)).item()


def nudged(model):
    """A copy whose weights differ by more than another CPU's rounding would make them."""
    model = copy.deepcopy(model)
    for tensor in model.parameters():
        tensor.data *= 1 + 1e-6 * torch.randn_like(tensor)
    return model


def run_case(name, case):
    start = first_model(name, case)
    results = train(start, case, torch.float32)
    # A case proves something only if rounding moves it far less than the tests allow, and
    # training moves it far more.
    others = [train(start, case, torch.float64)]
    others += [train(nudged(start), case, torch.float32) for _ in range(4)]
    rounding, worst = max((distance(results[key], other[key]), key)
                          for other in others for key in results)
    movement = distance(results["first_outputs"], results["validation/outputs"])
    print(f"{name:36} rounding {rounding:.0e}  movement {movement:.0e}")
    assert rounding < 3e-5, f"'{name}' is too sensitive to rounding, most of all {worst}"
    assert movement > 3e-3, f"'{name}' hardly trains"
    safetensors.torch.save_file({key: tensor.half() if tensor.numel() > LARGE_TENSOR else tensor
                                 for key, tensor in start.state_dict().items()},
                                FIXTURES / "start" / f"{name}.safetensors")
    return {f"{name}/{key}": value[::SAMPLE_STRIDE].clone() if len(value) > LARGE_TENSOR else value
            for key, value in results.items()}


def write_metric_fixtures():
    arrays = {}
    for name, outputs, targets, metrics in sklearn_metrics.hard_predictions():
        outputs, targets = outputs.astype(np.float32), targets.astype(np.float32)
        arrays[f"outputs/{name}"] = outputs
        arrays[f"targets/{name}"] = targets.reshape(len(targets), -1)
        for metric in metrics:
            result = sklearn_metrics.score(metric, outputs, targets)
            arrays[f"score/{name}/{json.dumps(metric)}"] = np.array([result], np.float32)
    safetensors.numpy.save_file(arrays, FIXTURES / "metrics.safetensors")


def main():
    warnings.filterwarnings("ignore", "Using padding='same'")
    torch.set_num_threads(1)
    shutil.rmtree(FIXTURES, ignore_errors=True)
    for folder in ("data", "start", "expected"):
        (FIXTURES / folder).mkdir(parents=True)
    for name, description in DATASETS.items():
        write_dataset(name, *description)
    write_metric_fixtures()
    for group in sorted((HERE / "cases").glob("*.yaml")):
        expected = {}
        for name, case in yaml.safe_load(group.read_text()).items():
            assert not (FIXTURES / "start" / f"{name}.safetensors").exists(), f"two of '{name}'"
            expected |= run_case(name, case)
        safetensors.torch.save_file(expected, FIXTURES / "expected" / f"{group.stem}.safetensors")


if __name__ == "__main__":
    main()
