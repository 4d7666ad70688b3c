# Vision transformers from transformers: ViT and DINOv2.
families:
  vit: &vit
    config: &config
      hidden_size: 768
      num_hidden_layers: 12
      num_attention_heads: 12
      intermediate_size: 3072
      hidden_act: gelu
      hidden_dropout_prob: 0.0
      attention_probs_dropout_prob: 0.0
      layer_norm_eps: 1.0e-12
      image_size: 224
      patch_size: 16
      qkv_bias: true
      pooler_output_size: $(hidden_size)
      pooler_act: tanh
      has_layer_scale: false
      mlp_dropout: $(hidden_dropout_prob)
    ignores: [num_channels, encoder_stride]
    body:
      - {type: patch_tokens, name: embeddings}
      - {type: drop, rate: $(hidden_dropout_prob)}
      - {type: block, name: blocks, repeat: $(num_hidden_layers), layers: [{type: vit_layer, name: block}]}
      - &norm {type: layer_norm, name: layernorm, epsilon: $(layer_norm_eps)}
    pooled: [first_step]
    pooler: [{type: linear, name: pooler, units: $(pooler_output_size), activation: $(pooler_act)}]
    heads:
      ViTForImageClassification: [first_step, &classifier {type: linear, name: classifier, units: $(num_labels)}]
    classifiers: [{architecture: ViTForImageClassification, after: pooled, layers: [classifier]}]
    prefix: vit
    names: &names
      patches: patch_embeddings.projection
      blocks: encoder.layer
      block.norm1: layernorm_before
      block.query: attention.attention.query
      block.key: attention.attention.key
      block.value: attention.attention.value
      block.mix: attention.output.dense
      block.norm2: layernorm_after
      block.up: intermediate.dense
      block.down: output.dense
      pooler: pooler.dense
    module_names:
      encoder.layer: layers
      attention.query: q_proj
      attention.key: k_proj
      attention.value: v_proj
      attention.output.dense: attention.o_proj
      intermediate.dense: mlp.fc1
      output.dense: mlp.fc2
    head_tensors: ["classifier.*"]
    spare_tensors: ["pooler.*", embeddings.mask_token]
    lora_targets: [query, value]

  dinov2:
    <<: *vit
    config:
      <<: *config
      layer_norm_eps: 1.0e-6
      patch_size: 14
      mlp_ratio: 4
      intermediate_size: $(int(hidden_size * mlp_ratio))
      has_layer_scale: true
      mlp_dropout: 0.0
    requires: {use_swiglu_ffn: false, drop_path_rate: 0.0}
    # The last two are for a backbone, and the first two say how the weights began.
    ignores: [num_channels, layerscale_value, use_mask_token, apply_layernorm, reshape_hidden_states]
    pooler: []
    heads:
      Dinov2ForImageClassification:
        - {type: formula, forward: "cat([x[:, 0], x[:, 1:].mean(1)], -1)"}
        - *classifier
    classifiers: [{architecture: Dinov2ForImageClassification, after: pooled, layers: [classifier], inputs: $(2 * hidden_size)}]
    prefix: dinov2
    module_names: {}
    names:
      <<: *names
      block.norm1: norm1
      block.norm2: norm2
      block.scale1: layer_scale1
      block.scale2: layer_scale2
      block.up: mlp.fc1
      block.down: mlp.fc2

modules:
  patch_tokens:
    summary: A class token and a token for each patch, with positions resized to the image.
    options: {side: $(image_size // patch_size)}
    parameters:
      cls_token: {shape: [1, 1, $(hidden_size)]}
      position_embeddings: {shape: [1, $(side * side + 1), $(hidden_size)]}
    layers:
      - {type: conv2d, name: patches, filters: $(hidden_size), kernel: $(patch_size), stride: $(patch_size)}
    # PyTorch's bicubic interpolation is a matrix for each axis. Its outer taps fold into the edges.
    forward: |
      tokens = patches(x)
      rows, columns = tokens.size(1), tokens.size(2)
      taps = arange(-2, side + 2)
      centres = cat([(arange(rows) + 0.5) * (side / rows), (arange(columns) + 0.5) * (side / columns)]) - 0.5
      d = abs(centres[:, None] - taps)
      cubic = where(d <= 1, (1.25 * d - 2.25) * d * d + 1, where(d < 2, ((3.75 - 0.75 * d) * d - 6) * d + 3, 0))
      resize = cubic @ one_hot(clamp(taps, 0, side - 1), side)
      grid = position_embeddings[0, 1:].reshape(side, side, -1)
      resized = einsum("xb,ybc->yxc", resize[rows:], einsum("ya,abc->ybc", resize[:rows], grid))
      tokens = tokens + (grid if rows == side and columns == side else resized)
      first = (cls_token + position_embeddings[:, :1]).expand(x.size(0), 1, hidden_size)
      return cat([first, tokens.flatten(1, 2)], 1)

  add_scaled:
    summary: Adds a branch to its input, times a learned scale if the model has those.
    inputs: [x, branch]
    parameters:
      lambda1: {shape: [$(hidden_size)]}
    forward: x + (branch * lambda1 if has_layer_scale else branch)

  vit_layer:
    summary: Attention and then an MLP, each after a layer norm.
    layers:
      - {<<: *norm, name: norm1}
      - &query {type: linear, name: query, units: $(hidden_size), bias: $(qkv_bias)}
      - {<<: *query, name: key}
      - {<<: *query, name: value}
      - {type: linear, name: mix, units: $(hidden_size)}
      - {type: drop, name: mix_drop, rate: $(hidden_dropout_prob)}
      - {type: add_scaled, name: scale1}
      - {<<: *norm, name: norm2}
      - {type: linear, name: up, units: $(intermediate_size), activation: $(hidden_act)}
      - {type: linear, name: down, units: $(hidden_size)}
      - {type: drop, name: down_drop, rate: $(mlp_dropout)}
      - {type: add_scaled, name: scale2}
    forward: |
      h = norm1(x)
      heads = (num_attention_heads, -1)
      q, k, v = query(h).unflatten(-1, heads), key(h).unflatten(-1, heads), value(h).unflatten(-1, heads)
      x = scale1(x, mix_drop(mix(attend(q, k, v, dropout_p=attention_probs_dropout_prob).flatten(2))))
      return scale2(x, down_drop(down(up(norm2(x)))))
