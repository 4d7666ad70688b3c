extends: ../../../configs/modules/mixture_of_experts.yaml
modules:
  mixture_block:
    layers: [{type: rms_norm, name: norm}, {type: mixture_of_experts, name: mixture}]
    forward: x + mixture(norm(x))
model:
  layers:
    - {type: embedding, name: tokens, size: 128, count: 65}
    - {type: block, name: blocks, repeat: 2, layers: [{type: mixture_block, name: block}]}
    - {type: rms_norm, name: norm}
    - {type: linear, name: logits, units: 65, bias: false}
loss: softmax_cross_entropy
optimizer: {type: adamw, learning_rate: 0.001}
training: {epochs: 1, batch_size: 16}
