# A model for a table of 100 columns. The benchmark supplies the rows.
model:
  layers:
    - {type: dense, name: hidden1, units: 128, activation: relu}
    - {type: dense, name: hidden2, units: 64, activation: relu}
    - {type: dense, name: logits, units: 2}
loss: softmax_cross_entropy
optimizer: adam
training: {epochs: 1, batch_size: 32}
