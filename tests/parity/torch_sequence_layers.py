"""PyTorch's counterpart of each layer on sequences, which are batch × steps × channels here."""

import torch
from torch import nn

from torch_layers import Function, function, given


def channels_first(kind):
    """A layer of PyTorch's that wants the channels before the steps."""
    return type(kind.__name__, (kind,), {"forward": lambda self, x: kind.forward(self, x.mT).mT})


def on_channels(kind, shape):
    """One that acts on the last axis, also where an image has its channels first."""
    def forward(self, x):
        return kind.forward(self, x.movedim(1, -1)).movedim(-1, 1)

    if len(shape) == 3:
        return type(kind.__name__, (kind,), {"forward": forward}), shape[0]
    return kind, shape[-1]


def linear(options, shape):
    kind, channels = on_channels(nn.Linear, shape)
    return kind(channels, options["units"], **given(options, "bias"))


def rms_norm(options, shape):
    kind, channels = on_channels(nn.RMSNorm, shape)
    return kind(channels, options.get("epsilon", torch.finfo(torch.float32).eps))


class Embedding(nn.Embedding):
    def forward(self, x):
        return super().forward(x.long()).flatten(1) if self.is_single else super().forward(x.long())


def embedding(options, shape):
    module = Embedding(options["count"], options["size"])
    module.is_single = shape == (1,)
    return module


class TokenBag(nn.Module):
    """Writes the TF-IDF vectors out, as scikit-learn defines them."""

    def __init__(self, options, _shape):
        super().__init__()
        count = options["count"]
        self.weight = nn.Parameter(torch.randn(count, options["units"]))
        self.bias = nn.Parameter(torch.randn(options["units"]))
        self.gain = nn.Parameter(torch.randn(count) / 3)
        self.register_buffer("token_counts", torch.zeros(count))
        self.register_buffer("text_count", torch.zeros(1))

    def forward(self, x):
        counts = nn.functional.one_hot(x.long(), len(self.gain)).sum(1).to(self.gain)
        seen = self.token_counts.minimum(self.text_count)
        idf = 1 + ((1 + self.text_count) / (1 + seen)).log()
        vectors = counts * idf / (counts * idf ** 2).sum(1, keepdim=True).sqrt()
        if self.training:
            self.token_counts += counts.sum(0)
            self.text_count += len(x)
        return vectors * (1 + self.gain) @ self.weight + self.bias


class TiedLinear(nn.Module):
    def __init__(self, table):
        super().__init__()
        # In a list, its weight is not saved a second time.
        self.table = [table]

    def forward(self, x):
        return nn.functional.linear(x, self.table[0].weight)


class PositionEmbedding(nn.Embedding):
    def forward(self, x):
        return x + self.weight[:x.shape[1]]


def recurrent(kind):
    def make(options, shape):
        def forward(self, x):
            steps, state = kind.forward(self, x)
            last = state[0] if kind is nn.LSTM else state
            return last.movedim(0, 1).flatten(1) if options.get("output") == "last" else steps

        return type(kind.__name__, (kind,), {"forward": forward})(
            shape[1], options["units"], batch_first=True, **given(options, "bidirectional"))
    return make


def rotated(x):
    """As in GPT-NeoX and LLaMA: by complex numbers, whose parts are a head's two halves."""
    steps, half = x.shape[-2], x.shape[-1] // 2
    angles = torch.outer(torch.arange(steps), 10000 ** -(torch.arange(half) / half)).to(x)
    turned = torch.complex(*x.chunk(2, -1)) * torch.polar(torch.ones_like(angles), angles)
    return torch.cat([turned.real, turned.imag], -1)


class Attention(nn.MultiheadAttention):
    def __init__(self, options, shape):
        super().__init__(shape[1], options.get("heads", 1), batch_first=True,
                         **given(options, "dropout", "bias"))
        self.causal, self.rotary = options.get("causal", False), options.get("rotary", False)

    def forward(self, x):
        if not self.rotary:
            ahead = torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).triu(1)
            return super().forward(x, x, x, attn_mask=ahead if self.causal else None)[0]
        return self.fused(x)

    def fused(self, x):
        q, k, v = self.heads_of(x)
        q, k = (rotated(q), rotated(k)) if self.rotary else (q, k)
        taken = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=self.causal)
        return self.joined(taken)

    def heads_of(self, x):
        """The queries, the keys and the values, each batch × heads × steps × width."""
        parts = nn.functional.linear(x, self.in_proj_weight, self.in_proj_bias)
        return [part.unflatten(2, (self.num_heads, -1)).transpose(1, 2)
                for part in parts.chunk(3, 2)]

    def joined(self, taken):
        return self.out_proj(taken.transpose(1, 2).flatten(2))


class CausalConv1d(nn.Conv1d):
    def forward(self, x):
        reach = (self.kernel_size[0] - 1) * self.dilation[0]
        return super().forward(nn.functional.pad(x, (reach, 0)))


def conv1d(options, shape):
    arguments = given(options, "stride", "padding", "dilation", "groups", "bias")
    kind = nn.Conv1d
    if options.get("padding") == "causal":
        kind, arguments["padding"] = CausalConv1d, 0
    return channels_first(kind)(shape[1], options["filters"], options["kernel"], **arguments)


def pool(kind):
    return lambda options, _: channels_first(kind)(options["kernel"],
                                                   **given(options, "stride", "padding"))


def remove_level(options, shape):
    count = options.get("channels", shape[1])
    return Function(lambda x: x - x.mean(1, keepdim=True) * (torch.arange(shape[1]) < count))


def restore_level(options, _):
    def forward(forecast, window):
        level = window.mean(1, keepdim=True)[..., :options.get("channels")]
        return (forecast.reshape(len(level), -1, level.shape[2]) + level).reshape(forecast.shape)

    return Function(forward)


SEQUENCE_LAYERS = {
    "remove_level": remove_level,
    "restore_level": restore_level,
    "linear": linear,
    "embedding": embedding,
    "token_bag": TokenBag,
    "position_embedding": lambda _, shape: PositionEmbedding(*shape),
    "lstm": recurrent(nn.LSTM),
    "gru": recurrent(nn.GRU),
    "attention": Attention,
    "conv1d": conv1d,
    "max_pool1d": pool(nn.MaxPool1d),
    "avg_pool1d": pool(nn.AvgPool1d),
    "global_avg_pool1d": function(lambda x: x.mean(1)),
    "global_max_pool1d": function(lambda x: x.max(1).values),
    "transpose": lambda options, shape: Function(lambda x: x.mT),
    "rms_norm": rms_norm,
}
