# Fits a noisy parabola with 1 → 10 ReLU → 1. The noise alone leaves a loss of about 0.0025.
extends: [../configs/datasets/parabola.yaml]

model:
  layers:
    - type: dense
      name: hidden
      units: 10
      activation: relu
      weight_init: {type: normal, stddev: 1}
      bias_init: {type: constant, value: 0.1}
    - type: dense
      name: output
      units: 1
      weight_init: {type: normal, stddev: 1}
      bias_init: {type: constant, value: 0.1}

optimizer: {type: sgd, learning_rate: 0.1}
training: {steps: 1000, batch_size: all}
logging: {every: 50 steps, evaluate_every: 50 steps}
