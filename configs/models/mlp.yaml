# Two hidden ReLU layers.
model:
  layers:
    - {type: dense, name: hidden, units: 256, activation: relu}
    - {type: dense, name: hidden2, units: 128, activation: relu}
    - {type: dense, name: logits, units: auto}
