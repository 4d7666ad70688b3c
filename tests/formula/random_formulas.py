"""Formulas that keep the shape N×5×6, drawn from patterns that use every function."""

# {a} and {b} are tensors of that shape. `w` is a parameter of 6×6, and `v` one of 6.
OF_VALUES = """
exp(tanh({a})) - expm1({b}.sigmoid()) + exp2(sin({a}))
log({a}.abs() + 0.5) * log1p({b} * {b}) + log2(cos({a}) + 2) - log10(cosh(tanh({b})))
sqrt({a}.square() + 1) - rsqrt(2 + sinh(tanh({b}))) + reciprocal(3 + erf({a})) + erfc({b})
atan({a}) + arctan({b}) + tan(tanh({a})) + atan2({a}, {b} + 0.1) - arctan2({b}, v) + sinc({a})
asin(tanh({a}) * 0.9) + acos(sin({b}) / 2) + arcsin(cos({a}) / 3) * arccos(sin({b}) / 3)
asinh({a}) + acosh({b} ** 2 + 1.5) + atanh(sin({a}) / 2) + logit(sigmoid({b}) / 2 + 0.2)
arcsinh({a}) - arccosh({b} ** 2 + 2) + arctanh(cos({a}) / 2) + hypot({a}, v)
(abs({a}) + 0.5) ** tanh({b}) + 2 ** sin({a}) + pow({b}, 3) / 9 + (1 + {a} ** 2) ** -0.5
({a} ** 2 + 1) ** 1.3 / 5 + ({b} ** 2 + 2) ** -2 + tanh({a}) ** 11 + ({a} * {a} + 1) ** 0.5
floor({a} * 1.37 + 0.11) + ceil({b} * 0.73 + 0.13) + round({a} + 0.07) + trunc({b} * 0.9) * {a}
frac({a} * 0.7) + ({b} + 0.17) % 1.5 + fmod({a}, 1.7) + ({b}.detach() + 0.3) // 2
sign({a}) * sgn(v) + {b}
remainder({a} + 0.21, -1.3) + floor_divide({b}.detach() + 0.4, 0.9) + {a}.long() - v.int()
add({a}, v) - sub({b}, 1) * mul({a}, 0.5) + div({b}, 3) + neg({a}) - negative({b})
subtract({a}, {b}) + multiply({a}, v) + divide({b}, 2) + true_divide({a}, v * v + 1)
maximum({a}, {b}) + minimum({a}, v) + torch.max({a}, -{b}) - torch.min({b}, v)
clamp({a}, -0.5, 0.7) + {b}.clip(min=0.1) + clamp_min({a}, 0.2) + {b}.clamp_max(0.3)
where({a} > 0.1, {b}, -{a}) + {a}.where({b} <= v, v) + {b}.masked_fill({a} >= 0.3, 2.0)
{a} * (({a} < 0.2) & ({b} > 0.1)) + {b} * (({a} == 7) | ~({b} < 0.3)) + (({a} != 9) ^ (v > 0))
lt({a}, v) * 1.0 + le({b}, v) - gt({a}, 0.1).float() + ge({b}, 0.2) + eq({a}, 5) + ne(v, 4)
{a} * logical_and({a} > 0.1, v < 0) + logical_or({b} > 0.1, v > 0) + logical_not(v.bool())
nan_to_num({a}) + isnan({a}) + isinf({b}) + isfinite({a}) + logical_xor({a} > 0.1, v > 0)
lerp({a}, {b}, 0.3) + logaddexp({a}, {b}) + xlogy({a}, {b} ** 2 + 1) + {a}.detach() * {b}
relu({a}) + relu6({b} * 5) / 5 + leaky_relu({a}, 0.2) + elu({b}) + celu({a}, 0.5) + selu({b})
gelu({a}) + F.gelu({b}, approximate="tanh") + silu({a}) + mish({b}) + softplus({a}, beta=2)
logsigmoid({a}) + softsign({b}) + hardtanh({a}) + hardsigmoid({b} * 3) + hardswish({a} * 2)
softshrink({a}) + hardshrink({b}) + tanhshrink({a}) + threshold({b}, 0.1, -1)
addcmul({a}, {b}, v, value=0.5) + logit(sigmoid({a}), eps=0.2) + softplus({b}, 1, 1.3)
smooth_l1_loss({a}, {b} + v, reduction="none", beta=0.7) + {a}.new_full((6,), 0.5)
binary_cross_entropy(sigmoid({a}), sigmoid({b}.detach()), reduction="none") + elu(v, inplace=False)
glu(cat([{a}, {b}], -1)) + dropout({a}, 0.0, training) + {b}.clone().contiguous().type_as(v)
{a} if training else {a} + 0 * {b}.to(torch.float32)
"""

OF_CHANNELS = """
softmax({a}, -1) + log_softmax({b}, dim=2) + softmin({a}, -1) + logsumexp({b}, -1, keepdim=True)
{a} - {a}.mean(-1, keepdim=True) + sum({b}, 2)[..., None] / 6 + {b}.var(-1).unsqueeze(-1)
{a} / ({b}.std(-1, unbiased=False, keepdim=True) + 1) + prod(tanh({b}), -1, True)
amax({a}, -1, True) - {b}.amin(dim=-1, keepdim=True) + {a}.max(-1).values[..., None] * v
{a}.min(-1, True)[0] + argmax({b} + v, -1)[..., None] * {a} / 6 - argmin({a} + v, 2, True) / 6
cumsum({a}, -1) / 3 + cumprod(tanh({b}), 2) + ({a} + v).sort(-1).values + argsort({b} + v) / 6
topk({a} + v, 3).values.repeat(1, 1, 2) + {b}.gather(-1, ({a} + v).topk(6, largest=False).indices)
{a}.scatter(-1, topk({b} + v, 2)[1], {b}[..., :2]) + take_along_dim({b}, argsort({a} + v), -1)
scatter_add({a}, 2, argmax({b} + v, -1, True), {b}[..., 1:2]) + one_hot(argmax({a} + v, -1), 6)
norm({a}, dim=-1, keepdim=True) + normalize({b}, dim=-1) + {a}.norm(1, -1, True) / 6
cosine_similarity({a}, {b}, -1)[..., None] + torch.linalg.vector_norm({a}, 3, -1, True) * v
layer_norm({a} + v, (6,), v, v) + rms_norm({b} + v, [6], eps=1e-5) + any({a} > 1.1, -1, True)
{a} @ w / 2 + linear({b}, w, v) + matmul({a}, w.T) + ({b} @ v)[..., None] + all({b} > -1.1, 2, True)
einsum("...i,oi->...o", {a}, w) + einsum("nti,ntj,ij->ntj", {a}, {b}, w) + mm(w, w.t())[0]
einsum("bti,i", {a}, v)[..., None] + ({a}[..., None, :] @ w[None]).squeeze(2) * dot(v, v)
(w[argmax({a} + v, -1)] * {b}) + embedding(argmin({b} + v, -1), w) + outer(v, v).diagonal()
cat({a}.chunk(2, -1)[::1], dim=-1) + concat(split({b}, [2, 4], 2)[1:] + ({a}[..., :2],), -1)
stack({a}.unbind(-1), -1) + concatenate(split({b}, 4, -1), 2) + {a}.flip(-1) + roll({b}, 2, -1)
{a}.reshape(*{a}.shape[:-1], 2, 3).transpose(-1, -2).flatten(-2) + {b}[..., [5, 0, 0, 2, -1, 3]]
{a}.unflatten(-1, (3, 2)).mT.reshape_as({b}) + {b}[..., ::2].repeat_interleave(2, dim=-1)
pad({a}, (1, -1), value=0.5) + F.pad(diff({b}), [0, 1]) + {a}.narrow(2, 1, 3).tile(2)
index_select({a}, 2, tensor([1, 1, 0, 5, 4, 3])) + select({b}, 2, -2)[:, :, None] + diag(w)
{a} * linspace(-1, 2, 6) + arange(1, 13, 2) / 9 + eye(6)[2] + ones(6) - full((6,), 0.5) + zeros(1)
zeros_like({a}) + ones_like({b}) * full_like({a}, 0.3) + {a}.new_ones(6) - {b}.new_zeros(1, 6) + {a}
{a} @ tril(w, -1) + {b} @ triu(diag_embed(v) + w) + as_tensor([1.0]) + cdist({a}, w) / 3
{a}.flatten(0, 1).softmax(1).view({a}.size(0), -1, 6) + {b}.reshape(-1, 3).sum(1).mean() * 0
v.expand_as({a}) * {b}[..., :1].expand(-1, -1, 6) + broadcast_to(v, {a}.size()) * {a}.dim() / 3
mse_loss({a}, {b}, reduction="none") + l1_loss({a}, {b} + v, reduction="none") * len(v) / v.numel()
huber_loss({a}, {b}, reduction="none") + kl_div({a}, sigmoid({b}), reduction="none")
var_mean({a}, -1, keepdim=True)[0] + pairwise_distance({a}, {b} + v, keepdim=True) * v
binary_cross_entropy_with_logits({a}, sigmoid({b}), reduction="none", pos_weight=v.detach() ** 2)
binary_cross_entropy_with_logits({a}, sigmoid({b}), reduction="none").view_as({a}) / {a}.ndim
cross_entropy({a}.movedim(2, 1), argmax({b} + v, 2), reduction="none",\
    label_smoothing=0.1)[..., None] + v
nll_loss({a}.swapaxes(1, 2), argmin({b} + v, 2), reduction="none")[..., None] * v
"""

# These hold for sequences of any length.
OF_STEPS = """
{a} - {a}.mean(1, keepdim=True) + {b}.amax(1)[:, None] + softmax({a}, 1) * {b}.size(1)
cumsum({a}, 1) / (arange({a}.size(1))[:, None] + 1) + {b}[:, -1:] - {b}[:, 0, None]
cat([zeros_like({a}[:, :1]), {a}[:, :-1]], 1) + pad({b}, (0, 0, 0, 1))[:, 1:] + {a}.flip(1)
softmax({a} @ {b}.transpose(1, 2) / sqrt(6), -1) @ {a} + bmm({b}, {a}.mT @ {b}) / 9
tril(ones({a}.size(1), {a}.size(1))) @ {a} / 3 + {b}.var((1, 2), keepdim=True)
{a}.permute(0, 2, 1).logsumexp(2)[:, None] + {b}.moveaxis(1, 2).amax((1, 2))[:, None, None] * {b}
attend({a}.unflatten(2, (2, 3)), {b}[:, :, None, :3], {a}[:, :, None, 3:], causal=True).flatten(2)
attend(rope({a}[:, :, None], 100), rope({b}[:, :, None]), {b}[:, :, None])[:, :, 0]
scaled_dot_product_attention({a}[:, None], {b}[:, None], {a}[:, None], is_causal=True)[:, 0]
cat([{a}, {b}[:, :1]], 1)[:, 1:] + ({b} + v).sort(1).values
"""

OF_ROWS = """
({a} - {a}.mean(0)) / ({a}.std((0, 1)) + 1) + {b}.sum() / {b}.numel() + {b}.max() * 0.1
(softmax({a}.flatten(1) @ {b}.flatten(1).T / 9, 1) @ {a}.flatten(1)).view_as({a})
{a}.roll(1, 0) + {b} * arange({b}.size(0))[:, None, None] / {b}.size(0) + cat([{a}, {b}]).amin(0)
{a} + cross_entropy({a}[:, 0] @ {b}[:, 1].T, arange(len({a}))) + {b}[arange(len({b})), 2][:, None]
"""


def patterns(*families):
    return [line for family in families for line in family.strip().split("\n")]


def formula_of(first, others, random):
    """Three lines: `first` on the input, then two others on what there is by then."""
    names, lines = ["x", "y"], ["x = x + shift", "y = cos(2 * x) * v"]
    for number, pattern in enumerate([first, *random.sample(others, 2)]):
        text = pattern.format(a=names[-1] if number else "x", b=random.choice(names[:2]))
        lines.append(f"z{number} = tanh(({text}) / 4) * 2 + 0.3 * x")
        names.append(f"z{number}")
    return "\n".join([*lines, "return z2 + 0 * (w.sum() + y)"]) + "\n"
