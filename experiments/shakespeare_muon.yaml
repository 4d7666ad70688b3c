# The loss of shakespeare.yaml in a fraction of its steps, by a modern block and Muon.
extends: [../configs/modules/transformer.yaml]
vars: {width: 128, depth: 4}

dataset: {type: text, path: ../data/tinyshakespeare.txt, tokens: characters, context: 64}
split: {validation: 0.1}
model:
  layers:
    - {type: embedding, name: tokens, size: $(width)}
    - type: block
      name: transformer
      repeat: $(depth)
      layers: [{type: transformer_block, name: block, heads: $(width // 32)}]
    - rms_norm
    - {type: linear, name: output, units: auto, weight_init: constant}

loss: softmax_cross_entropy
metrics: [perplexity]
optimizer:
  type: adamw
  learning_rate: 0.01
  weight_decay: 0
  groups: [{match: [transformer.*], optimizer: {type: muon, learning_rate: 0.02, weight_decay: 0}}]
schedule: warmup_stable_decay
training: {steps: 200, batch_size: 24}
logging: {every: 50 steps, evaluate_every: 200 steps}
