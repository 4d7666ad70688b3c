# The blocks of the transformers that `init` writes. Each starts as the identity, since what it adds
# starts at zero, and none has a weight that is no matrix, so all of them suit Muon.
modules:
  transformer_block:
    summary: Attention with RoPE and normalized queries and keys, then a squared ReLU.
    options: {heads: 4, hidden: $(4 * x.size(-1)), causal: true}
    layers:
      - {type: linear, name: query, units: $(x.size(-1)), bias: false}
      - {type: linear, name: key, units: $(x.size(-1)), bias: false}
      - {type: linear, name: value, units: $(x.size(-1)), bias: false}
      - {type: linear, name: out, units: $(x.size(-1)), bias: false, weight_init: constant}
      - {type: linear, name: up, units: $(hidden), bias: false}
      - {type: linear, name: down, units: $(x.size(-1)), bias: false, weight_init: constant}
    forward: |
      h = rms_norm(x, x.shape[-1:])
      q, k = query(h).unflatten(-1, (heads, -1)), key(h).unflatten(-1, (heads, -1))
      q, k = rope(rms_norm(q, q.shape[-1:])), rope(rms_norm(k, k.shape[-1:]))
      x = x + out(attend(q, k, value(h).unflatten(-1, (heads, -1)), causal).flatten(2))
      return x + down(relu(up(rms_norm(x, x.shape[-1:]))) ** 2)

  cross_attention:
    summary: Each step of `x` attends to all of `memory`, which is an encoder's normalized output.
    options: {heads: 4}
    inputs: [x, memory]
    layers:
      - {type: linear, name: query, units: $(x.size(-1)), bias: false}
      - {type: linear, name: key, units: $(x.size(-1)), bias: false}
      - {type: linear, name: value, units: $(x.size(-1)), bias: false}
      - {type: linear, name: out, units: $(x.size(-1)), bias: false, weight_init: constant}
    forward: |
      q = query(rms_norm(x, x.shape[-1:])).unflatten(-1, (heads, -1))
      k, v = key(memory).unflatten(-1, (heads, -1)), value(memory).unflatten(-1, (heads, -1))
      return x + out(attend(rms_norm(q, q.shape[-1:]), rms_norm(k, k.shape[-1:]), v).flatten(2))
