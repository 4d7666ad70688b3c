# Llama, which SmolLM2 is too.
families:
  llama:
    config:
      vocab_size: 32000
      hidden_size: 4096
      intermediate_size: 11008
      num_hidden_layers: 32
      num_attention_heads: 32
      num_key_value_heads: $(num_attention_heads)
      head_dim: $(hidden_size // num_attention_heads)
      hidden_act: silu
      rms_norm_eps: 1.0e-6
      rope_theta: 10000
      attention_bias: false
      attention_dropout: 0.0
      mlp_bias: false
      tie_word_embeddings: false
    requires: {rope_type: default, rope_interleaved: false}
    ignores: [max_position_embeddings, pretraining_tp, is_llama_config, is_decoder]
    body:
      - {type: embedding, name: embed_tokens, size: $(hidden_size), count: $(vocab_size)}
      - {type: block, name: layers, repeat: $(num_hidden_layers), layers: [{type: llama_layer, name: block}]}
      - &norm {type: rms_norm, name: norm, epsilon: $(rms_norm_eps)}
    pooled: [last_step]
    heads:
      LlamaForCausalLM:
        - {type: linear, name: lm_head, units: $(vocab_size), bias: false, shares: $("embed_tokens" if tie_word_embeddings else None)}
      LlamaForSequenceClassification: [last_step, {type: linear, name: score, units: $(num_labels), bias: false}]
    classifiers:
      - {architecture: LlamaForSequenceClassification, after: pooled, layers: [score], bias: false}
      - {architecture: LlamaForTokenClassification, after: sequence, layers: [score]}
    prefix: model
    names:
      block: ""
      block.q: self_attn.q_proj
      block.k: self_attn.k_proj
      block.v: self_attn.v_proj
      block.mix: self_attn.o_proj
      block.gate: mlp.gate_proj
      block.up: mlp.up_proj
      block.down: mlp.down_proj
    head_tensors: ["lm_head.*", "score.*"]
    spare_tensors: ["*.rotary_emb.inv_freq"]
    lora_targets: [q_proj, v_proj]

modules:
  llama_layer:
    summary: Causal attention with RoPE and grouped keys, then a gated MLP, each after an RMS norm.
    layers:
      - {<<: *norm, name: input_layernorm}
      - {type: linear, name: q, units: $(num_attention_heads * head_dim), bias: $(attention_bias)}
      - &key {type: linear, name: k, units: $(num_key_value_heads * head_dim), bias: $(attention_bias)}
      - {<<: *key, name: v}
      - {type: linear, name: mix, units: $(hidden_size), bias: $(attention_bias)}
      - {<<: *norm, name: post_attention_layernorm}
      - &up {type: linear, name: up, units: $(intermediate_size), bias: $(mlp_bias)}
      - {<<: *up, name: gate, activation: $(hidden_act)}
      - {type: linear, name: down, units: $(hidden_size), bias: $(mlp_bias)}
    forward: |
      h = input_layernorm(x)
      heads = (-1, head_dim)
      queries = rope(q(h).unflatten(-1, heads), rope_theta)
      keys = rope(k(h).unflatten(-1, heads), rope_theta)
      x = x + mix(attend(queries, keys, v(h).unflatten(-1, heads), True, attention_dropout).flatten(2))
      h = post_attention_layernorm(x)
      return x + down(gate(h) * up(h))
