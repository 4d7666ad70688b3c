# These take the built-in layers' places, with the same tensors.
modules:
  layer_norm:
    parameters:
      weight: {shape: [$(x.size(-1))], init: 1}
      bias: {shape: [$(x.size(-1))], init: 0}
    forward: |
      x = x - x.mean(-1, keepdim=True)
      return x * rsqrt((x * x).mean(-1, keepdim=True) + 1e-5) * weight + bias
  gelu:
    forward: x * 0.5 * (1 + erf(x / sqrt(2)))
