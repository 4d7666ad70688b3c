# 784 → 50 ReLU → 10 ReLU.
#
# The ReLU on the logits is a mistake of the original program, kept on purpose. With some seeds it
# switches a class off for good, and netkiln warns of it. mnist_relu_linear.yaml does without it.
extends: [../configs/datasets/mnist.yaml]

model:
  layers:
    - type: dense
      name: hidden
      units: 50
      activation: relu
      weight_init: {type: truncated_normal, stddev: 0.1}
      bias_init: {type: constant, value: 0.1}
    - type: dense
      name: logits
      units: 10
      activation: relu
      weight_init: {type: truncated_normal, stddev: 0.1}
      bias_init: {type: constant, value: 0.1}

optimizer: {type: sgd, learning_rate: 0.1}
training: {steps: 10_000, batch_size: 100}
logging: {every: 1000 steps, evaluate_every: 1000 steps, evaluate_on: [validation, test]}
