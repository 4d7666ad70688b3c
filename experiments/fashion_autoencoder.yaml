# A convolutional autoencoder on Fashion-MNIST. It rebuilds each image from a code of 32 numbers.
extends: [../configs/training/one_cycle.yaml]

dataset: fashion_mnist
split: {validation: 5000}
model:
  layers:
    - type: block
      name: encoder
      layers:
        - {type: conv2d, name: conv1, filters: 32, kernel: 4, stride: 2, padding: 1, activation: relu}
        - {type: conv2d, name: conv2, filters: 64, kernel: 4, stride: 2, padding: 1}
        - {type: group_norm, name: norm, groups: 8, activation: relu}
    - {type: dense, name: code, units: 32}
    - {type: dense, name: expand, units: 3136, activation: relu}
    - {type: reshape, shape: [7, 7, 64]}
    - {type: conv_transpose2d, name: up1, filters: 32, kernel: 4, stride: 2, padding: same}
    - {type: group_norm, name: norm, groups: 8, activation: relu}
    - {type: conv_transpose2d, name: up2, filters: auto, kernel: 4, stride: 2, padding: same,
       activation: sigmoid}
heads:
  copy: {target: input, loss: mse, metrics: [rmse]}
training: {epochs: 5}
