# Rosenblatt's perceptron on four points. One row a step with this loss is his learning rule.
dataset:
  type: inline
  inputs: [[3, 3], [4, 3], [1, 1], [0, 2]]
  targets: [1, 1, -1, -1]

model:
  layers:
    - type: dense
      name: score
      units: 1
      weight_init: {type: constant, value: 0}
      bias_init: {type: constant, value: 0}

loss: perceptron
metrics: [accuracy]
optimizer: {type: sgd, learning_rate: 1}
training: {epochs: 20, batch_size: 1, shuffle: false}
