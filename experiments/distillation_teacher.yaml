# The teacher of distillation.yaml, which looks for its run in results/teacher.
vars: {width: 32}

dataset: fashion_mnist
split: {validation: 5000}
model:
  layers:
    - {type: conv2d, name: conv1, filters: $(width), kernel: 3, padding: same}
    - {type: max_pool2d, kernel: 2, activation: relu}
    - {type: conv2d, name: conv2, filters: $(2 * width), kernel: 3, padding: same}
    - {type: max_pool2d, kernel: 2, activation: relu}
    - {type: dense, name: hidden, units: $(8 * width), activation: relu}
    - {type: dropout, rate: 0.2}
    - {type: dense, name: scores, units: auto}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: {type: adamw, learning_rate: 0.005}
schedule: one_cycle
training: {epochs: 10, batch_size: 128}
