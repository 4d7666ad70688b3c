"""PyTorch's counterpart of each loss, optimizer and schedule, with its own defaults."""

import fnmatch
import functools
from unittest import mock

import torch
from torch.nn import functional
from torch.optim import lr_scheduler

from torch_layers import component, given


def outputs_needed(loss, targets):
    if targets.is_floating_point():
        return targets.shape[1]
    classes = int(targets.max()) + 1
    return 1 if classes == 2 and component(loss)["type"] != "softmax_cross_entropy" else classes


def hinge(scores, labels):
    if scores.shape[1] > 1:
        return functional.multi_margin_loss(scores, labels)
    return functional.relu(1 - (2 * labels - 1) * scores[:, 0]).mean()


def perceptron(scores, labels):
    # Unlike relu, clamp passes the gradient on at zero.
    return (-(2 * labels - 1) * scores[:, 0]).clamp(min=0).mean()


def sigmoid_cross_entropy(scores, targets, weight=None):
    if weight is not None:
        # It divides by the sum of the weights, which binary_cross_entropy does not.
        return functional.cross_entropy(functional.pad(scores, (1, 0)), targets, weight)
    return functional.binary_cross_entropy_with_logits(scores, targets.to(scores).view_as(scores))


def make_loss(value, dtype=torch.float32):
    options = component(value)
    arguments = given(options, "label_smoothing", "delta")
    if options.get("class_weights"):
        arguments["weight"] = torch.tensor(options["class_weights"], dtype=dtype)
    losses = {
        "softmax_cross_entropy": functional.cross_entropy,
        "sigmoid_cross_entropy": sigmoid_cross_entropy,
        "mse": functional.mse_loss,
        "mae": functional.l1_loss,
        "huber": functional.huber_loss,
        "hinge": hinge,
        "perceptron": perceptron,
    }
    return functools.partial(losses[options["type"]], **arguments)


def as_matrix(tensor):
    """A view of the same memory. The order of a filter's values does not matter to Muon."""
    return tensor.as_strided((len(tensor), tensor[0].numel()), (tensor[0].numel(), 1))


class Muon(torch.optim.Muon):
    """PyTorch's own, but for filters too, and without rounding its iterations to bfloat16."""

    def __init__(self, groups, **arguments):
        self.matrices = {tensor: as_matrix(tensor.detach())
                         for group in groups for tensor in group["params"]}
        super().__init__([{**group, "params": [self.matrices[tensor] for tensor in group["params"]]}
                          for group in groups], **arguments)

    def step(self):
        for tensor, matrix in self.matrices.items():
            matrix.grad = as_matrix(torch.empty_like(tensor).copy_(tensor.grad))
        with mock.patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone):
            super().step()

    def zero_grad(self):
        for tensor in self.matrices:
            tensor.grad = None


class Several(torch.optim.Optimizer):
    """Optimizers of different types, as one that a schedule can drive."""

    def __init__(self, parts):
        super().__init__([group for part in parts for group in part.param_groups], {})
        self.parts = parts

    def step(self):
        for part in self.parts:
            part.step()

    def zero_grad(self):
        for part in self.parts:
            part.zero_grad()


def optimizer_of(value, groups, **settings):
    options = component(value)
    arguments = given(options, "weight_decay", "momentum", "nesterov", "alpha",
                      lr="learning_rate", eps="epsilon", ns_steps="iterations",
                      adjust_lr_fn="scaling")
    if "beta1" in options:
        arguments["betas"] = (float(options["beta1"]), float(options["beta2"]))
    kind = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam, "adamw": torch.optim.AdamW,
            "rmsprop": torch.optim.RMSprop, "adagrad": torch.optim.Adagrad, "muon": Muon}
    return kind[options["type"]](groups, **arguments, **settings)


def make_optimizer(value, model, **settings):
    left = {name: tensor for name, tensor in model.named_parameters() if tensor.requires_grad}
    groups, others = [], []
    for group in component(value).get("groups", []):
        names = [name for name in left
                 if any(fnmatch.fnmatchcase(name, pattern) for pattern in group["match"])]
        own = {"params": [left.pop(name) for name in names],
               **given(group, "weight_decay", lr="learning_rate")}
        if "optimizer" in group:
            others.append(optimizer_of(group["optimizer"], [own]))
        else:
            groups.append(own)
    first = optimizer_of(value, [{"params": list(left.values())}, *groups], **settings)
    return Several([first, *others]) if others else first


def count_steps(duration, steps_per_epoch):
    count, unit = duration.split()
    return int(count) * (steps_per_epoch if unit.startswith("epoch") else 1)


def make_schedule(value, optimizer, total_steps, steps_per_epoch, validate):
    """Returns what to call after each step. `validate` gives the validation figures."""
    options = component(value)
    kind = options["type"]
    every = count_steps(options.get("every", "1 epoch"), steps_per_epoch)
    warmup = count_steps(options.get("warmup", "0 steps"), steps_per_epoch)
    if kind == "plateau":
        return plateau(options, optimizer, every, validate)
    if kind == "one_cycle":
        schedule = lr_scheduler.OneCycleLR(
            optimizer, [group["lr"] for group in optimizer.param_groups], total_steps,
            cycle_momentum=False,
            **given(options, pct_start="warmup_fraction", div_factor="start_divisor",
                    final_div_factor="final_divisor"))
        return lambda step: schedule.step() if step < total_steps else None
    ramp = [lr_scheduler.LinearLR(optimizer, 1 / warmup, 1, warmup - 1)] if warmup else []
    if kind == "cosine":
        schedule = lr_scheduler.CosineAnnealingLR(optimizer, total_steps - warmup,
                                                  **given(options, eta_min="min_learning_rate"))
        if warmup:
            schedule = lr_scheduler.SequentialLR(optimizer, [*ramp, schedule], [warmup])
        return lambda step: schedule.step()
    paced = [(schedule, 1) for schedule in ramp]
    if kind == "warmup_stable_decay":
        fall = round(options.get("decay_fraction", 0.4) * total_steps)
        end = options.get("min_learning_rate", 0) / optimizer.param_groups[0]["initial_lr"]
        decay = lr_scheduler.LinearLR(optimizer, 1, end, fall)
        return lambda step: (decay if step > total_steps - fall else ramp[0]).step()
    if kind == "step":
        paced.append((lr_scheduler.StepLR(optimizer, every, **given(options, gamma="factor")), 1))
    if kind == "exponential":
        paced.append((lr_scheduler.ExponentialLR(optimizer, options["factor"]), every))
    return lambda step: [schedule.step() for schedule, pace in paced if step % pace == 0]


def plateau(options, optimizer, every, validate):
    metric = options.get("metric", "loss").removeprefix("validation.")
    schedule = lr_scheduler.ReduceLROnPlateau(
        optimizer, "max" if metric == "accuracy" else "min",
        **given(options, "factor", "patience", "threshold", "cooldown", min_lr="min_learning_rate"))
    return lambda step: schedule.step(validate()[metric]) if step % every == 0 else None
