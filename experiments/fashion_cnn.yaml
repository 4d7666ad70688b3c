# Two convolutions on Fashion-MNIST.
extends:
  - ../configs/datasets/fashion_mnist.yaml
  - ../configs/models/cnn.yaml
  - ../configs/training/one_cycle.yaml

loss: {type: softmax_cross_entropy, label_smoothing: 0.1}
training:
  epochs: 10
  augment: [random_flip]
