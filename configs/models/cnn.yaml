# Two convolutions with batch normalization, then a hidden dense layer.
model:
  layers:
    - {type: conv2d, name: conv1, filters: 32, kernel: 3, padding: same, bias: false}
    - {type: max_pool2d, kernel: 2}
    - {type: batch_norm, name: norm1, activation: relu}
    - {type: conv2d, name: conv2, filters: 64, kernel: 3, padding: same, bias: false}
    - {type: max_pool2d, kernel: 2}
    - {type: batch_norm, name: norm2, activation: relu}
    - {type: dense, name: hidden, units: 256, activation: relu}
    - {type: dropout, rate: 0.3}
    - {type: dense, name: logits, units: auto}
