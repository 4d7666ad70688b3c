modules:
  mixture_of_experts:
    summary: Sends each row or step through the few MLPs that a router chooses for it.
    options: {experts: 8, chosen: 2, hidden: $(2 * x.size(-1))}
    parameters:
      up:
        shape: [$(experts), $(hidden), $(x.size(-1))]
        init: {type: normal, stddev: $(x.size(-1) ** -0.5)}
      down:
        shape: [$(experts), $(x.size(-1)), $(hidden)]
        init: {type: normal, stddev: $(hidden ** -0.5)}
    layers: [{type: linear, name: router, units: $(experts), bias: false}]
    forward: |
      scores, index = router(x).topk(chosen, dim=-1)
      h = gelu(einsum("...khi,...i->...kh", up[index], x))
      y = einsum("...koh,...kh->...ko", down[index], h)
      return (y * softmax(scores, dim=-1)[..., None]).sum(-2)
