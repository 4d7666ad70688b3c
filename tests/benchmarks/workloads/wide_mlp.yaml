extends: [../../../configs/datasets/mnist.yaml]
model:
  layers:
    - {type: dense, name: hidden1, units: 1024, activation: relu}
    - {type: dense, name: hidden2, units: 1024, activation: relu}
    - {type: dense, name: logits, units: 10}
optimizer: adam
training: {epochs: 1, batch_size: 256}
