# LeNet on handwritten digits.
extends:
  - ../configs/datasets/mnist.yaml
  - ../configs/models/lenet.yaml
  - ../configs/training/one_cycle.yaml

training:
  augment: [{type: random_crop, padding: 2}]
