# The model of nanoGPT's recipe for CPUs. The benchmark supplies the text, of 65 tokens.
model:
  layers:
    - {type: embedding, name: tokens, size: 128, count: 65, weight_init: &small {type: normal, stddev: 0.02}}
    - {type: position_embedding, name: places, weight_init: *small}
    - type: block
      repeat: 4
      layers:
        - type: block
          residual: true
          layers: [layer_norm, {type: attention, heads: 4, causal: true, bias: false}]
        - type: block
          residual: true
          layers:
            - layer_norm
            - {type: linear, units: 512, bias: false, activation: gelu}
            - {type: linear, units: 128, bias: false}
    - layer_norm
    - {type: linear, name: logits, units: 65, bias: false, shares: tokens}
loss: softmax_cross_entropy
optimizer: {type: adamw, learning_rate: 0.001, beta2: 0.99, weight_decay: 0.1}
training: {epochs: 1, batch_size: 12}
