# A residual network on Fashion-MNIST.
extends:
  - ../configs/datasets/fashion_mnist.yaml
  - ../configs/models/resnet.yaml
  - ../configs/training/one_cycle.yaml

loss: {type: softmax_cross_entropy, label_smoothing: 0.1}
training:
  epochs: 15
  augment: [random_flip, {type: random_crop, padding: 1}]
