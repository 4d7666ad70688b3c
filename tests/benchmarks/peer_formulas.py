"""A workload's modules in PyTorch. Each runs its own text, but for two that no one would write so
there: an index into the experts' weights copies them for every token, and a step would repeat what
does not depend on its state."""

import copy

import torch

import torch_twin

AT_THEIR_BEST = {
    "mixture_of_experts": """
scores, index = router(x).flatten(0, 1).topk(chosen, dim=-1)
order = index.flatten().argsort()
counts = torch.bincount(index.flatten(), minlength=experts).tolist()
parts = x.flatten(0, 1).index_select(0, order // chosen).split(counts)
y = cat([linear(gelu(linear(part, a)), b) for part, a, b in zip(parts, up.unbind(), down.unbind())])
y = y * softmax(scores, dim=-1).flatten()[order, None]
return zeros_like(x).flatten(0, 1).index_add(0, order // chosen, y).view_as(x)
""",
    "selective_scan": """
low_rank, b, c = x_proj(x).split([rank, states, states], dim=-1)
dt = softplus(dt_proj(low_rank))
decay = -exp(log_decay) * arange(1, states + 1)[:, None]
h, steps = x.new_zeros(len(x), states, x.size(-1)), []
for rate, new, into, out in zip(dt.unbind(1), (dt * x).unbind(1), b.unbind(1), c.unbind(1)):
    h = exp(rate[:, None] * decay) * h + new[:, None] * into[..., None]
    steps.append((h * out[..., None]).sum(1))
return stack(steps, 1) + skip * x
"""}


def model_of(config: dict, example: torch.Tensor) -> torch.nn.Module:
    config = copy.deepcopy(config)
    for name, module in config["modules"].items():
        if name in AT_THEIR_BEST:
            module["forward"] = AT_THEIR_BEST[name]
            module.pop("state", None)
    return torch_twin.twin_of(config, example)
