# The classic first network for MNIST: 784 → 625 sigmoid → 10, by plain gradient descent.
extends: [../configs/datasets/mnist.yaml, ../configs/models/sigmoid_625.yaml]

optimizer: {type: sgd, learning_rate: 0.5}
training: {epochs: 100, batch_size: 128, shuffle: false, drop_last: true}
logging: {evaluate_on: [validation, test]}
