# Which learning rate suits a small MNIST network, with five seeds each?
#
#     netkiln sweep experiments/learning_rate_study.yaml
extends: [mnist_relu_linear.yaml]

training: {steps: 5000}
logging: {every: 250 steps, evaluate_every: 250 steps, evaluate_on: [validation]}

sweep:
  parameters:
    optimizer.learning_rate: [0.01, 0.03, 0.1, 0.3, 1]
  seeds: 5
  metric: validation.accuracy
