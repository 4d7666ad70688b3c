extends: [../../../configs/datasets/mnist.yaml]
model:
  layers:
    - {type: conv2d, name: conv1, filters: 32, kernel: 5, padding: same, activation: relu}
    - {type: max_pool2d, kernel: 2}
    - {type: conv2d, name: conv2, filters: 64, kernel: 5, padding: same, activation: relu}
    - {type: max_pool2d, kernel: 2}
    - {type: dense, name: hidden, units: 1024, activation: relu}
    - {type: dense, name: logits, units: 10}
optimizer: adam
training: {epochs: 1, batch_size: 128}
