extends: ../../../configs/modules/llama.yaml
model:
  layers:
    - {type: embedding, name: tokens, size: 128, count: 65}
    - {type: block, name: blocks, repeat: 4, layers: [{type: llama_block, name: block, hidden: 384}]}
    - {type: rms_norm, name: norm}
    - {type: linear, name: logits, units: 65, bias: false}
loss: softmax_cross_entropy
optimizer: {type: adamw, learning_rate: 0.001}
training: {epochs: 1, batch_size: 16}
