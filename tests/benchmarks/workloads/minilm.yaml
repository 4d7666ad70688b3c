# All of MiniLM's weights, on rows of 16 tokens. The benchmark supplies them.
model:
  layers:
    - {type: pretrained, name: body, from: sentence-transformers/all-MiniLM-L6-v2, output: sequence, tune: all}
    - global_avg_pool1d
    - {type: dense, name: logits, units: 10}
loss: softmax_cross_entropy
optimizer: {type: adamw, learning_rate: 0.0001}
training: {epochs: 1, batch_size: 32}
