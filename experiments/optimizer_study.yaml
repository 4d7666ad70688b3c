# Compares five optimizers on Fashion-MNIST, each at a learning rate that is usual for it.
#
#     netkiln sweep experiments/optimizer_study.yaml
extends: [fashion_mlp.yaml]

training: {epochs: 5}

sweep:
  parameters:
    optimizer:
      - {type: sgd, learning_rate: 0.1}
      - {type: sgd, learning_rate: 0.05, momentum: 0.9}
      - {type: adagrad, learning_rate: 0.02}
      - {type: rmsprop, learning_rate: 0.001}
      - {type: adam, learning_rate: 0.002}
  seeds: 3
  metric: validation.accuracy
