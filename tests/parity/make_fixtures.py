"""Trains the cases in cases/ with PyTorch, and rewrites their fixtures. See README.md."""

import copy
import json
import pathlib
import shutil
import sys
import warnings
import zlib

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
import yaml

import sklearn_metrics
from torch_heads import IGNORED, Head, heads_of, total_loss
from torch_model import Model
from torch_training import make_optimizer, make_schedule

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
    "steps": ((37, 6), 22, "classes", 3),
    "tokens": ((9,), 22, "classes", 3),
    "next_tokens": ((38,), 22, "classes", 3),
    "wide": ((100,), 300, "classes", 10),
}
# name: the shape of each of two inputs' rows, and the training rows.
NAMED_ARRAYS = {"two_tables": ((7,), 22), "two_images": ((8, 6, 3), 22)}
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
    if name.endswith("tokens"):
        x = np.clip(6 + 3 * x, 0, 12).astype(np.int64)
    if name == "next_tokens":
        x, y = x[:, :-1], x[:, 1:]
    order = random.permutation(rows)
    np.savez_compressed(FIXTURES / "data" / name, x_train=x[order], y_train=y[order],
                        x_val=x[rows:], y_val=y[rows:])


def write_named_arrays(name, shape, rows):
    """The inputs a and b, with targets of every kind. Some are missing, for whole batches too."""
    random = np.random.default_rng(zlib.crc32(name.encode()))
    total = rows + VALIDATION_ROWS
    a, b = random.normal(size=(2, total, *shape)).astype(np.float32)
    flat = (a + b).reshape(total, -1)
    kind, size = flat[:, :3].argmax(1).astype(np.float32), flat[:, 3:5].copy()
    kind[8:16] = kind[18::5] = size[1:8:3] = size[19::5] = np.nan
    arrays = {"a": a, "b": b, "kind": kind, "size": size, "flag": (flat[:, 5] > 0).astype(int)}
    if len(shape) == 3:
        arrays["mask"] = np.where(a[..., 0] > 1.2, IGNORED, (a + b).argmax(3))
        arrays["edge"] = np.where(b[..., 0] > 1.2, IGNORED, a[..., 1] > 0)
    np.savez_compressed(FIXTURES / "data" / name,
                        **{f"{key}_train": array[:rows] for key, array in arrays.items()},
                        **{f"{key}_val": array[rows:] for key, array in arrays.items()})


def read_split(dataset, split, dtype):
    """Each array by its name, with x as `input`."""
    arrays = {}
    for key, array in np.load(HERE / "cases" / dataset["path"]).items():
        name, tensor = key.removesuffix(f"_{split}"), torch.tensor(array)
        if name in dataset.get("inputs", ["x"]):
            arrays["input" if name == "x" else name] = tensor.to(dtype) * dataset.get("scale", 1)
        elif name != key:
            arrays[name] = tensor.to(dtype) if tensor.is_floating_point() else tensor
    return arrays


def inputs_in(case, arrays):
    return {name: arrays[name] for name in case["dataset"].get("inputs", ["input"])}


def compute(model, case, arrays):
    return model.results(*[x.movedim(3, 1) if x.ndim == 4 else x
                           for x in inputs_in(case, arrays).values()])


def first_model(name, case):
    torch.manual_seed(zlib.crc32(name.encode()))
    arrays = read_split(case["dataset"], "train", torch.float32)
    model = Model(case["model"]["layers"],
                  {key: x.shape[1:] for key, x in inputs_in(case, arrays).items()},
                  {head.output: head.needed for head in heads_of(case, arrays)},
                  case["model"].get("train_only", ()))
    for node in filter(lambda node: node.module, model.nodes):
        # A normalization layer's usual zeros and ones would hide a tensor that was not loaded.
        is_norm = node.options["type"].endswith("_norm")
        for tensor in node.module.state_dict().values():
            if is_norm and tensor.is_floating_point():
                tensor += torch.rand_like(tensor) - 0.5
            if tensor.numel() > LARGE_TENSOR:
                tensor.copy_(tensor.half())
    return model


def validate(model, case, dtype):
    arrays = read_split(case["dataset"], "val", dtype)
    heads = heads_of(case, arrays)
    with torch.no_grad():
        results = compute(model.eval(), case, arrays)
    model.train()
    figures = {"loss": total_loss(heads, results, arrays).item()}
    for head in heads:
        figures |= head.figures(results, arrays)
    outputs = [figures.pop(head.prefix + "outputs").flatten() for head in heads]
    return {**figures, "outputs": torch.cat(outputs)}


def train(start, case, dtype):
    model = copy.deepcopy(start).to(dtype)
    training, arrays = case["training"], read_split(case["dataset"], "train", dtype)
    heads, size = heads_of(case, arrays), training["batch_size"]
    batches = [dict(zip(arrays, parts))
               for parts in zip(*[array.split(size) for array in arrays.values()])
               if len(parts[0]) == size or not training.get("drop_last")]
    optimizer = make_optimizer(case["optimizer"], model)
    after_step = make_schedule(case.get("schedule", "constant"), optimizer, training["steps"],
                               len(batches), lambda: validate(model, case, dtype))
    results = {"first_outputs": validate(model, case, dtype)["outputs"], "losses": [], "rates": []}
    for step in range(training["steps"]):
        batch = batches[step % len(batches)]
        optimizer.zero_grad()
        outputs = compute(model, case, batch)
        loss = total_loss(heads, outputs, batch)
        total_loss(heads, outputs, batch, Head.learned_loss).backward()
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


def main(chosen):
    """Only the chosen files of cases/, or with none everything."""
    warnings.filterwarnings("ignore", "Using padding='same'")
    torch.set_num_threads(1)
    if not chosen:
        shutil.rmtree(FIXTURES, ignore_errors=True)
        for folder in ("data", "start", "expected"):
            (FIXTURES / folder).mkdir(parents=True)
        write_metric_fixtures()
    for write, datasets in ((write_dataset, DATASETS), (write_named_arrays, NAMED_ARRAYS)):
        for name, description in datasets.items():
            if not (FIXTURES / "data" / f"{name}.npz").exists():
                write(name, *description)
    names = set()
    for group in sorted((HERE / "cases").glob("*.yaml")):
        cases = yaml.safe_load(group.read_text())
        assert not names & cases.keys(), f"two cases are named {names & cases.keys()}"
        names |= cases.keys()
        if not chosen or group.stem in chosen:
            expected = {}
            for name, case in cases.items():
                expected |= run_case(name, case)
            safetensors.torch.save_file(expected,
                                        FIXTURES / "expected" / f"{group.stem}.safetensors")


if __name__ == "__main__":
    main(sys.argv[1:])
