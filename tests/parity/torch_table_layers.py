"""The layers for tables, and what a head makes of an ensemble's members."""

import math

import torch
from torch import nn


def uniform(*shape, reach=1.0):
    return nn.Parameter(torch.empty(shape).uniform_(-reach, reach))


class NumberEmbedding(nn.Module):
    """`bins` says how many values follow each number, with None for a value that is no number."""

    def __init__(self, bins, size=8, waves=0, limit=3):
        super().__init__()
        self.bins, self.waves, self.limit = bins, waves, limit
        self.counts = [1 + count + waves for count in bins if count is not None]
        self.weight = uniform(sum(self.counts), size)
        self.bias = uniform(len(self.counts), size)
        if waves:
            self.frequency = uniform(len(self.counts), waves, reach=3)
            self.phase = uniform(len(self.counts), waves, reach=3)

    def forward(self, x):
        columns = x.flatten(1).split([1 + (count or 0) for count in self.bins], 1)
        numbers = [column for column, count in zip(columns, self.bins) if count is not None]
        others = [column for column, count in zip(columns, self.bins) if count is None]
        parts = []
        for n, (column, weight) in enumerate(zip(numbers, self.weight.split(self.counts))):
            number, bins = column[:, :1], column[:, 1:]
            features = [number / (1 + (number / self.limit) ** 2).sqrt()]
            if count := bins.shape[1]:
                usual = torch.linspace(count - 0.5, 0.5, count) / count
                features.append((bins - usual) / math.sqrt(count))
            if self.waves:
                angles = features[0] * self.frequency[n] + self.phase[n]
                features.append(angles.sin() / math.sqrt(self.waves))
            parts.append(torch.cat(features, 1) @ weight + self.bias[n])
        return torch.cat(parts + others, 1)


def number_embedding(options, shape):
    return NumberEmbedding(options.get("table", [0] * math.prod(shape)),
                           **{key: options[key] for key in ("size", "waves", "limit")
                              if key in options})


class Ensemble(nn.Module):
    def __init__(self, members, width):
        super().__init__()
        self.weight = uniform(members, width, reach=2)

    def forward(self, x):
        return x.flatten(1)[:, None] * self.weight


class MemberLinear(nn.Module):
    def __init__(self, members, inputs, units):
        super().__init__()
        self.weight = uniform(members, units, inputs, reach=inputs ** -0.5)
        self.bias = uniform(members, units, reach=inputs ** -0.5)

    def forward(self, x):
        return torch.einsum("rmi,moi->rmo", x, self.weight) + self.bias


def average_members(outputs, loss):
    """Of rows × members × outputs."""
    if loss == "softmax_cross_entropy":
        return outputs.softmax(2).mean(1).log()
    return outputs.sigmoid().mean(1).logit() if loss == "sigmoid_cross_entropy" else outputs.mean(1)


TABLE_LAYERS = {
    "number_embedding": number_embedding,
    "ensemble": lambda options, shape: Ensemble(options.get("members", 8), math.prod(shape)),
    "member_linear": lambda options, shape: MemberLinear(shape[0], shape[1], options["units"]),
}
