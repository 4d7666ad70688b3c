# The benchmark supplies the text, of 65 tokens.
model:
  layers:
    - {type: embedding, name: tokens, size: 256, count: 65}
    - {type: lstm, name: first, units: 256}
    - {type: lstm, name: second, units: 256}
    - {type: linear, name: logits, units: 65}
loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.002}
training: {epochs: 1, batch_size: 32}
