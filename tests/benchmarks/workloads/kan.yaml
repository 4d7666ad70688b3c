extends: [../../../configs/datasets/mnist.yaml, ../../../configs/modules/kan.yaml]
model:
  layers:
    - {type: formula, name: pixels, forward: x.flatten(1)}
    - {type: kan, name: hidden, units: 64}
    - {type: kan, name: scores, units: 10}
loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.001}
training: {epochs: 1, batch_size: 128}
