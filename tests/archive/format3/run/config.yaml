name: fruit
seed: 0
plugins: []
dataset:
  type: csv
  path: /example/table.csv
  target: [kind]
  features: []
  ignore: []
  categorical: []
  numeric: []
  embed: []
  text: [note]
  tokens: words
  context: 256
  images: []
  range: []
  skip_rows: []
  missing: []
  columns: {}
  labels: {}
  max_categories: 100
  bins: 0
  calendar: true
split:
  validation: 16
  seed: 0
  by: []
  copies: together
  seen_rows: training
preprocess:
  far_values: contain
  picture_targets: like_inputs
  standardize_targets: false
  new_values: learned
  unknown_tokens: skipped
model:
  inputs: {}
  layers:
    - type: embedding
      name: embedding_1
      size: 4
      weight_init: {type: normal, mean: 0, stddev: 1}
      inputs: [note]
      trainable: true
    - {type: global_avg_pool1d, name: words, inputs: [], trainable: true}
    - {type: concat, name: concat_1, inputs: [words, input], trainable: true}
    - {type: formula, name: formula_1, forward: "x * sigmoid(x)", inputs: [], trainable: true}
    - type: dense
      name: dense_1
      units: auto
      bias: true
      weight_init: {type: fan_in_uniform}
      bias_init: {type: fan_in_uniform}
      inputs: []
      trainable: true
  new_layers: []
  train_only: []
loss: {type: softmax_cross_entropy, label_smoothing: 0, class_weights: []}
heads: {}
optimizer:
  type: adam
  learning_rate: 0.001
  weight_decay: 0
  beta1: 0.9
  beta2: 0.999
  epsilon: 1.0e-08
  groups: []
schedule: {type: constant, warmup: 0 steps}
metrics: [{type: accuracy}]
training:
  steps: 40000
  batch_size: 7
  shuffle: true
  drop_last: false
  average_weights: 3
  weighted_metrics: true
  augment: []
  precision: f32
  arithmetic: native
logging:
  every: 10000 steps
  evaluate_every: 10000 steps
  evaluate_on: [validation]
  checkpoint_every: 60 seconds
  loggers: []
  layers: false
