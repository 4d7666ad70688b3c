# A linear probe of the encoder that simclr.yaml has trained into results/simclr.
dataset: fashion_mnist
split: {validation: 5000}
model:
  layers:
    - {type: run, name: encoder, from: ../results/simclr, output: encoder}
    - {type: batch_norm, name: standardized}
    - {type: dense, name: scores, units: auto}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: {type: adam, learning_rate: 0.01}
schedule: cosine
training: {epochs: 10, batch_size: 256}
