extends: ../../../configs/modules/mamba.yaml
model:
  layers:
    - {type: embedding, name: tokens, size: 128, count: 65}
    - {type: block, name: blocks, repeat: 2, layers: [{type: mamba_block, name: block, states: 8}]}
    - {type: rms_norm, name: norm}
    - {type: linear, name: logits, units: 65, bias: false}
loss: softmax_cross_entropy
optimizer: {type: adamw, learning_rate: 0.001}
training: {epochs: 1, batch_size: 16}
