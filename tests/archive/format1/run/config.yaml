name: fruit
seed: 0
plugins: []
dataset:
  type: csv
  path: /example/table.csv
  target: [ripe]
  features: []
  ignore: []
  categorical: []
  missing: []
  labels: {}
  max_categories: 100
  bins: 0
split:
  validation: 16
  seed: 0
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
      trainable: true
    - type: batch_norm
      name: norm
      momentum: 0.1
      epsilon: 1.0e-05
      inputs: []
      activation: {type: tanh}
      trainable: true
    - {type: dropout, name: dropout_1, rate: 0.1, inputs: [], trainable: true}
    - type: dense
      name: out
      units: auto
      bias: true
      weight_init: {type: fan_in_uniform}
      bias_init: {type: fan_in_uniform}
      inputs: []
      trainable: true
loss: {type: softmax_cross_entropy, label_smoothing: 0, class_weights: []}
optimizer:
  type: adam
  learning_rate: 0.02
  weight_decay: 0
  beta1: 0.9
  beta2: 0.999
  epsilon: 1.0e-08
schedule:
  type: plateau
  metric: loss
  every: 1 epoch
  patience: 2
  factor: 0.1
  threshold: 0.0001
  cooldown: 0
  min_learning_rate: 0
  warmup: 0 steps
metrics: [{type: accuracy}, {type: auc}]
training:
  epochs: 8
  batch_size: 16
  shuffle: true
  drop_last: false
  early_stopping: {metric: loss, patience: 20, every: 1 epoch}
  augment: []
  precision: f32
logging:
  every: 1 epoch
  evaluate_every: 1 epoch
  evaluate_on: [validation]
  checkpoint_every: 7 steps
  loggers: []
