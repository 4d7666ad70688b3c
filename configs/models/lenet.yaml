# LeNet-5's shape, with ReLU and max pooling.
model:
  layers:
    - {type: conv2d, name: conv1, filters: 6, kernel: 5, padding: same, activation: relu}
    - {type: max_pool2d, kernel: 2}
    - {type: conv2d, name: conv2, filters: 16, kernel: 5, activation: relu}
    - {type: max_pool2d, kernel: 2}
    - {type: dense, name: fc1, units: 120, activation: relu}
    - {type: dense, name: fc2, units: 84, activation: relu}
    - {type: dense, name: logits, units: auto}
