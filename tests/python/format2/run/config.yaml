name: experiment
seed: 0
plugins: []
dataset:
  type: csv
  path: data/data.csv
  target: [sold]
  features: []
  ignore: []
  categorical: [size]
  numeric: []
  embed: []
  text: []
  tokens: words
  context: 256
  images: []
  range: []
  header: true
  separator: ","
  decimal: point
  missing: []
  labels: {}
  max_categories: 100
  bins: 0
  calendar: false
split:
  validation: 0.2
  seed: 0
  by: []
  copies: together
  seen_rows: training
preprocess:
  far_values: contain
  picture_targets: like_inputs
  standardize_targets: false
model:
  inputs: {}
  layers:
    - type: dense
      name: dense_1
      units: 4
      bias: true
      weight_init: {type: fan_in_uniform}
      bias_init: {type: fan_in_uniform}
      inputs: []
      activation: {type: relu}
      trainable: true
    - type: dense
      name: dense_2
      units: auto
      bias: true
      weight_init: {type: fan_in_uniform}
      bias_init: {type: fan_in_uniform}
      inputs: []
      trainable: true
  train_only: []
loss: {type: softmax_cross_entropy, label_smoothing: 0, class_weights: []}
heads: {}
optimizer:
  type: adam
  learning_rate: 0.02
  weight_decay: 0
  beta1: 0.9
  beta2: 0.999
  epsilon: 1.0e-08
  groups: []
schedule: {type: constant, warmup: 0 steps}
metrics: []
training:
  epochs: 4
  batch_size: 32
  shuffle: true
  drop_last: false
  augment: []
  precision: f32
  arithmetic: portable
logging:
  every: 1 epoch
  evaluate_every: 1 epoch
  evaluate_on: [validation]
  checkpoint_every: 60 seconds
  loggers: []
  layers: false
