# A siamese network on Fashion-MNIST. It tells whether two images show one kind of clothing.
extends: [../configs/training/one_cycle.yaml]

dataset: {type: pairs, of: fashion_mnist}
split: {validation: 0.1}
model:
  layers:
    - type: block
      name: left
      inputs: [a]
      layers:
        - {type: conv2d, name: conv1, filters: 16, kernel: 3, padding: same}
        - {type: max_pool2d, kernel: 2, activation: relu}
        - {type: conv2d, name: conv2, filters: 32, kernel: 3, padding: same}
        - {type: max_pool2d, kernel: 2, activation: relu}
        - {type: dense, name: hidden, units: 128, activation: relu}
        - {type: dense, name: embedding, units: 32}
        - {type: layer_norm, name: norm}
    - {type: block, name: right, shares: left, inputs: [b]}
    # A weighted dot product of the two embeddings, which is the same either way round.
    - {type: multiply, inputs: [left, right]}
    - {type: dense, name: score, units: auto}
loss: sigmoid_cross_entropy
metrics: [accuracy, auc]
training: {epochs: 4}
