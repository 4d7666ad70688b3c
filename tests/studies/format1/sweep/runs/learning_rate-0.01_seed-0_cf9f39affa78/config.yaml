name: fruit
seed: 0
plugins: []
dataset:
  type: csv
  path: /tmp/example/table.csv
  target: [state]
  features: []
  ignore: []
  categorical: []
  missing: []
  labels: {}
  max_categories: 100
  bins: 0
split:
  validation: 20
  seed: 0
model:
  inputs: {}
  layers:
    - type: dense
      name: dense_1
      units: auto
      bias: true
      weight_init: {type: fan_in_uniform}
      bias_init: {type: fan_in_uniform}
      inputs: []
      trainable: true
loss: {type: softmax_cross_entropy, label_smoothing: 0, class_weights: []}
optimizer: {type: sgd, learning_rate: 0.01, weight_decay: 0, momentum: 0, nesterov: false}
schedule: {type: constant, warmup: 0 steps}
metrics: [{type: f1}]
training:
  steps: 20000
  batch_size: 8
  shuffle: true
  drop_last: false
  augment: []
  precision: f32
logging:
  every: 10000 steps
  evaluate_every: 10000 steps
  evaluate_on: [validation]
  checkpoint_every: 60 seconds
  loggers: []
