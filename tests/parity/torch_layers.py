"""PyTorch's counterpart of each layer. Options that an experiment leaves out are not passed on,
so the defaults are PyTorch's own. Images are channel first here."""

import math

import torch
from torch import nn


def component(value):
    """A type's name, or a map of `type` and options, as a map without empty entries."""
    if isinstance(value, str):
        return {"type": value}
    return {key: item for key, item in value.items() if item is not None}


def given(options, *same, **renamed):
    """Keyword arguments for the options that are present. `renamed` maps PyTorch's name to ours."""
    names = {**{name: name for name in same}, **renamed}
    return {theirs: options[ours] for theirs, ours in names.items() if ours in options}


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


class FlatLinear(nn.Linear):
    def forward(self, x):
        return nn.functional.linear(x.flatten(1), self.weight, self.bias)


class ChannelNorm(nn.LayerNorm):
    def forward(self, x):
        return super().forward(x.movedim(1, -1)).movedim(-1, 1)


def channel_first(shape):
    return (shape[2], shape[0], shape[1]) if len(shape) == 3 else tuple(shape)


def last_axis(shape):
    return 1 if len(shape) == 3 else -1


def dense(options, shape):
    kind = nn.Linear if len(shape) == 1 else FlatLinear
    return kind(math.prod(shape), options["units"], **given(options, "bias"))


def conv2d(options, shape):
    return nn.Conv2d(shape[0], options["filters"], options["kernel"],
                     **given(options, "stride", "padding", "dilation", "groups", "bias"))


class CutConvTranspose2d(nn.ConvTranspose2d):
    """`padding: same`: the middle of the whole output, with an odd pixel cut at the start."""

    def forward(self, x):
        whole = super().forward(x)
        for axis, stride in zip((2, 3), self.stride):
            size = x.shape[axis] * stride
            whole = whole.narrow(axis, (whole.shape[axis] - size + 1) // 2, size)
        return whole


def conv_transpose2d(options, shape):
    arguments = given(options, "stride", "output_padding", "dilation", "groups", "bias")
    if options.get("padding") == "same":
        return CutConvTranspose2d(shape[0], options["filters"], options["kernel"], **arguments)
    return nn.ConvTranspose2d(shape[0], options["filters"], options["kernel"], **arguments,
                              **given(options, "padding"))


def upsample2d(options, _):
    factor = options.get("factor", 2)
    return nn.Upsample(scale_factor=tuple(factor) if isinstance(factor, list) else factor,
                       **given(options, "mode"))


class StepGroupNorm(nn.GroupNorm):
    def forward(self, x):
        return super().forward(x.mT).mT


def group_norm(options, shape):
    kind = StepGroupNorm if len(shape) == 2 else nn.GroupNorm
    return kind(options["groups"], shape[0] if len(shape) == 3 else shape[-1],
                **given(options, eps="epsilon"))


def pool(kind):
    return lambda options, _: kind(options["kernel"], **given(options, "stride", "padding"))


class StepBatchNorm(nn.BatchNorm1d):
    def forward(self, x):
        return super().forward(x.mT).mT


def batch_norm(options, shape):
    if len(shape) == 2:
        return StepBatchNorm(shape[1], **given(options, "momentum", eps="epsilon"))
    kind = nn.BatchNorm2d if len(shape) == 3 else nn.BatchNorm1d
    return kind(shape[0], **given(options, "momentum", eps="epsilon"))


def layer_norm(options, shape):
    kind = ChannelNorm if len(shape) == 3 else nn.LayerNorm
    return kind(shape[0] if len(shape) == 3 else shape[-1], **given(options, eps="epsilon"))


def reshape(options, _):
    return Function(lambda x: x.reshape(-1, *channel_first(options["shape"])))


def plain(kind):
    return lambda options, shape: kind()


def function(body):
    return lambda options, shape: Function(body)


# Each takes the options and the shape of the first input's rows.
LAYERS = {
    "dense": dense,
    "conv2d": conv2d,
    "conv_transpose2d": conv_transpose2d,
    "upsample2d": upsample2d,
    "max_pool2d": pool(nn.MaxPool2d),
    "avg_pool2d": pool(nn.AvgPool2d),
    "global_avg_pool2d": function(lambda x: x.mean((2, 3))),
    "batch_norm": batch_norm,
    "layer_norm": layer_norm,
    "group_norm": group_norm,
    "dropout": lambda options, _: nn.Dropout(**given(options, p="rate")),
    "flatten": plain(nn.Flatten),
    "reshape": reshape,
    "add": function(lambda first, *rest: sum(rest, first)),
    "multiply": function(lambda first, *rest: math.prod(rest, start=first)),
    "concat": lambda _, shape: Function(lambda *parts: torch.cat(parts, last_axis(shape))),
    "relu": plain(nn.ReLU),
    "leaky_relu": lambda options, _: nn.LeakyReLU(**given(options, negative_slope="slope")),
    "elu": lambda options, _: nn.ELU(**given(options, "alpha")),
    "gelu": plain(nn.GELU),
    "silu": plain(nn.SiLU),
    "sigmoid": plain(nn.Sigmoid),
    "tanh": plain(nn.Tanh),
    "softplus": plain(nn.Softplus),
    "softmax": lambda _, shape: nn.Softmax(last_axis(shape)),
}
