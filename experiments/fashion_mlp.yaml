# A first experiment: tell ten kinds of clothes apart with a small dense network.
extends:
  - ../configs/datasets/fashion_mnist.yaml
  - ../configs/models/mlp.yaml
  - ../configs/training/adam_cosine.yaml
