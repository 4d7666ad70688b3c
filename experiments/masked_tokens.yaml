# BERT's task on the characters of the sayings in Debian's package fortunes: some are hidden, and
# the model finds them from those on both sides.
extends: [../configs/modules/transformer.yaml]
vars: {width: 64, hidden_share: 0.15}

dataset: {type: text, path: /usr/share/games/fortunes, tokens: characters, context: 64}
split: {validation: 0.05}
batch:
  # Token 0 is the unknown one, and serves as the mask. A target of nan is left out.
  forward: |
    is_hidden = (rand_like(input) < hidden_share) & (input != 0)
    hidden = where(is_hidden, input, nan)
    input = where(is_hidden, 0, input)
    return input, hidden

model:
  layers:
    - {type: embedding, name: tokens, size: $(width)}
    - type: block
      name: transformer
      repeat: 3
      layers: [{type: transformer_block, name: block, heads: 4, causal: false}]
    - {type: rms_norm, name: norm}
    - {type: linear, name: output, units: auto, weight_init: constant}
heads:
  hidden: {loss: softmax_cross_entropy, metrics: [accuracy]}

optimizer:
  type: adamw
  learning_rate: 0.01
  groups: [{match: [transformer.*], optimizer: {type: muon, learning_rate: 0.02, weight_decay: 0}}]
schedule: warmup_stable_decay
training: {steps: 600, batch_size: 32}
logging: {every: 100 steps, evaluate_every: 300 steps}
