# GPT-2 and DistilGPT2.
families:
  gpt2:
    config:
      vocab_size: 50257
      n_positions: 1024
      n_embd: 768
      n_layer: 12
      n_head: 12
      n_inner: $(4 * n_embd)
      activation_function: gelu_new
      resid_pdrop: 0.1
      embd_pdrop: 0.1
      attn_pdrop: 0.1
      layer_norm_epsilon: 1.0e-5
      tie_word_embeddings: true
    requires: {scale_attn_weights: true, scale_attn_by_inverse_layer_idx: false}
    # Only the head for multiple choice reads the summary's keys.
    ignores: [n_ctx, "summary_*", reorder_and_upcast_attn, is_decoder]
    body:
      - {type: embedding, name: wte, size: $(n_embd), count: $(vocab_size)}
      - {type: position_embedding, name: wpe, count: $(n_positions)}
      - {type: drop, rate: $(embd_pdrop)}
      - {type: block, name: h, repeat: $(n_layer), layers: [{type: gpt2_block, name: block}]}
      - &norm {type: layer_norm, name: ln_f, epsilon: $(layer_norm_epsilon)}
    pooled: [last_step]
    heads:
      GPT2LMHeadModel:
        - {type: linear, name: lm_head, units: $(vocab_size), bias: false, shares: $("wte" if tie_word_embeddings else None)}
      GPT2ForSequenceClassification: [last_step, {type: linear, name: score, units: $(num_labels), bias: false}]
    classifiers:
      - {architecture: GPT2ForSequenceClassification, after: pooled, layers: [score], bias: false}
      - {architecture: GPT2ForTokenClassification, after: sequence, layers: [classifier]}
    prefix: transformer
    names:
      block: ""
      block.qkv: attn.c_attn
      block.mix: attn.c_proj
      block.up: mlp.c_fc
      block.down: mlp.c_proj
    transposed: ["*.c_*.weight"]
    head_tensors: ["lm_head.*", "score.*", "classifier.*"]
    spare_tensors: ["h.*.attn.bias", "h.*.attn.masked_bias"]
    lora_targets: [c_attn]

modules:
  gpt2_block:
    summary: Causal attention and then an MLP, each after a layer norm.
    layers:
      - {<<: *norm, name: ln_1}
      - {type: linear, name: qkv, units: $(3 * n_embd)}
      - {type: linear, name: mix, units: $(n_embd)}
      - {type: drop, name: mix_drop, rate: $(resid_pdrop)}
      - {<<: *norm, name: ln_2}
      - {type: linear, name: up, units: $(n_inner), activation: $(activation_function)}
      - {type: linear, name: down, units: $(n_embd)}
      - {type: drop, name: down_drop, rate: $(resid_pdrop)}
    forward: |
      q, k, v = qkv(ln_1(x)).unflatten(-1, (3, n_head, -1)).unbind(2)
      x = x + mix_drop(mix(attend(q, k, v, causal=True, dropout_p=attn_pdrop).flatten(2)))
      return x + down_drop(down(up(ln_2(x))))
