# No input, activation or gradient is zero, so there is nothing to skip. The benchmark supplies the
# rows, of 512 columns.
model:
  layers:
    - {type: dense, name: hidden1, units: 1024, activation: gelu}
    - {type: dense, name: hidden2, units: 1024, activation: gelu}
    - {type: dense, name: logits, units: 10}
loss: softmax_cross_entropy
optimizer: adam
training: {epochs: 1, batch_size: 256}
