modules:
  llama_block:
    summary: Causal attention with RoPE and grouped keys, then a SwiGLU, each after an RMS norm.
    options:
      heads: 4
      key_heads: $(heads)
      hidden: $(8 * x.size(-1) // 3)
      rope_base: 10000
      epsilon: 1.0e-5
    layers:
      - {type: rms_norm, name: input_layernorm, epsilon: $(epsilon)}
      - {type: linear, name: q_proj, units: $(x.size(-1)), bias: false}
      - {type: linear, name: k_proj, units: $(x.size(-1) // heads * key_heads), bias: false}
      - {type: linear, name: v_proj, units: $(x.size(-1) // heads * key_heads), bias: false}
      - {type: linear, name: o_proj, units: $(x.size(-1)), bias: false}
      - {type: rms_norm, name: post_attention_layernorm, epsilon: $(epsilon)}
      - {type: linear, name: gate_proj, units: $(hidden), bias: false}
      - {type: linear, name: up_proj, units: $(hidden), bias: false}
      - {type: linear, name: down_proj, units: $(x.size(-1)), bias: false}
    forward: |
      h = input_layernorm(x)
      q = rope(q_proj(h).unflatten(-1, (heads, -1)), rope_base)
      k = rope(k_proj(h).unflatten(-1, (key_heads, -1)), rope_base)
      v = v_proj(h).unflatten(-1, (key_heads, -1))
      x = x + o_proj(attend(q, k, v, causal=True).flatten(2))
      h = post_attention_layernorm(x)
      return x + down_proj(silu(gate_proj(h)) * up_proj(h))
