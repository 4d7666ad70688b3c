name: fruit
seed: 0
plugins: []
dataset:
  type: csv
  path: /example/table.csv
  target: [ripe, weight]
  features: []
  ignore: []
  categorical: []
  numeric: []
  text: []
  tokens: words
  context: 256
  missing: []
  labels: {}
  max_categories: 100
  bins: 0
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
model:
  inputs: {}
  layers:
    - type: dense
      name: hidden
      units: 6
      bias: true
      weight_init: {type: fan_in_uniform}
      bias_init: {type: fan_in_uniform}
      inputs: []
      activation: {type: tanh}
      trainable: true
    - type: dense
      name: twice
      units: 6
      bias: true
      weight_init: {type: fan_in_uniform}
      bias_init: {type: fan_in_uniform}
      inputs: []
      activation: {type: tanh}
      trainable: true
    - type: dense
      name: body
      units: 6
      bias: true
      weight_init: {type: fan_in_uniform}
      bias_init: {type: fan_in_uniform}
      inputs: []
      activation: {type: tanh}
      trainable: true
      shares: twice
    - type: dense
      name: grams
      units: auto
      bias: true
      weight_init: {type: fan_in_uniform}
      bias_init: {type: fan_in_uniform}
      inputs: []
      trainable: true
    - type: dense
      name: scores
      units: auto
      bias: true
      weight_init: {type: fan_in_uniform}
      bias_init: {type: fan_in_uniform}
      inputs: [body]
      trainable: true
  train_only: []
heads:
  kind:
    output: scores
    target: [ripe]
    loss: {type: softmax_cross_entropy, label_smoothing: 0, class_weights: []}
    weight: 1
    metrics: [{type: accuracy}]
  mass: {output: grams, target: [weight], loss: {type: mse}, weight: 0.1, metrics: [{type: rmse}]}
optimizer:
  type: adamw
  learning_rate: 0.0003
  weight_decay: 0.1
  beta1: 0.9
  beta2: 0.999
  epsilon: 1.0e-08
  groups: []
schedule: {type: constant, warmup: 0 steps}
metrics: []
training:
  steps: 20000
  batch_size: 6
  shuffle: true
  drop_last: false
  augment: []
  precision: f32
  arithmetic: portable
logging:
  every: 1000 steps
  evaluate_every: 2000 steps
  evaluate_on: [validation]
  checkpoint_every: 60 seconds
  loggers: []
  layers: false
