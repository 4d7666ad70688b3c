modules:
  mamba_block:
    summary: A gated selective state-space model after an RMS norm, added to its input.
    options: {states: 16, inner: $(2 * x.size(-1)), rank: $(ceil(x.size(-1) / 16))}
    parameters:
      taps: {shape: [4, $(inner)], init: {type: uniform, low: -0.5, high: 0.5}}
      bias: {shape: [$(inner)], init: 0}
    layers:
      - {type: rms_norm, name: norm, epsilon: 1.0e-5}
      - {type: linear, name: in_proj, units: $(inner), bias: false}
      - {type: linear, name: gate_proj, units: $(inner), bias: false}
      - {type: selective_scan, name: scan, states: $(states), rank: $(rank)}
      - {type: linear, name: out_proj, units: $(x.size(-1)), bias: false}
    forward: |
      h = norm(x)
      u = pad(in_proj(h), (0, 0, 3, 0))  # each channel's causal convolution over four steps
      u = taps[0] * u[:, :-3] + taps[1] * u[:, 1:-2] + taps[2] * u[:, 2:-1] + taps[3] * u[:, 3:]
      return x + out_proj(scan(silu(u + bias)) * silu(gate_proj(h)))

  selective_scan:
    summary: Each channel keeps a few states, and each step says how much they take in and forget.
    options: {states: 16, rank: 8}
    parameters:
      log_decay: {shape: [$(states), $(x.size(-1))], init: 0}
      skip: {shape: [$(x.size(-1))], init: 1}
    layers:
      - {type: linear, name: x_proj, units: $(rank + 2 * states), bias: false}
      - {type: linear, name: dt_proj, units: $(x.size(-1)), bias_init: {type: uniform, low: -6.9, high: -2.3}}
    state: {h: [$(states), $(x.size(-1))]}
    forward: |
      low_rank, b, c = x_proj(x).split([rank, states, states], dim=-1)
      dt = softplus(dt_proj(low_rank))
      decay = -exp(log_decay) * arange(1, states + 1)[:, None]
      h = exp(dt[:, None] * decay) * h + (dt * x)[:, None] * b[..., None]
      return (h * c[..., None]).sum(1) + skip * x
