modules:
  vit:
    summary: A vision transformer. It turns an image into one vector, that of its class token.
    options: {patch: 4, width: 64, depth: 4, heads: 4}
    parameters:
      class_token: {shape: [1, $(width)], init: {type: normal, stddev: 0.02}}
      positions:
        shape: [$((x.size(1) // patch) * (x.size(2) // patch) + 1), $(width)]
        init: {type: normal, stddev: 0.02}
    layers:
      - {type: conv2d, name: patches, filters: $(width), kernel: $(patch), stride: $(patch)}
      - type: block
        name: blocks
        repeat: $(depth)
        layers: [{type: vit_block, name: block, heads: $(heads)}]
      - {type: layer_norm, name: norm}
    forward: |
      tokens = cat([class_token.expand(x.size(0), 1, width), patches(x).flatten(1, 2)], dim=1)
      return norm(blocks(tokens + positions)[:, 0])

  vit_block:
    summary: Attention among all steps, then an MLP, each after a layer norm.
    options: {heads: 4, hidden: $(4 * x.size(-1))}
    layers:
      - {type: layer_norm, name: norm1}
      - {type: linear, name: qkv, units: $(3 * x.size(-1))}
      - {type: linear, name: proj, units: $(x.size(-1))}
      - {type: layer_norm, name: norm2}
      - {type: linear, name: fc1, units: $(hidden), activation: gelu}
      - {type: linear, name: fc2, units: $(x.size(-1))}
    forward: |
      q, k, v = qkv(norm1(x)).unflatten(-1, (3, heads, -1)).unbind(2)
      x = x + proj(attend(q, k, v).flatten(2))
      return x + fc2(fc1(norm2(x)))
