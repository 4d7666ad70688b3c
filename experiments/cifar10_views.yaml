# Test-time augmentation for the run of cifar10.yaml, which it looks for in results/cifar10. It
# averages the scores of an image, two shifted copies and their mirror images, and learns one scale.
dataset: {type: image_folder, path: ../data/cifar10/train, test_path: ../data/cifar10/test}
split: {validation: 500}
modules:
  shift:
    options: {by: 0}
    forward: |
      x = cat([x[:, 1:2], x, x[:, -2:-1]], 1).narrow(1, 1 + by, 32)
      return cat([x[:, :, 1:2], x, x[:, :, -2:-1]], 2).narrow(2, 1 + by, 32)
  mirror: {forward: x.flip(2)}
  average:
    inputs: [a, b, c, d, e, f]
    parameters: {scale: {shape: [1], init: 1}}
    forward: scale * ((a + b) / 4 + (c + d + e + f) / 8)
model:
  layers:
    - &trained {type: run, name: a, from: ../results/cifar10}
    - {type: mirror, inputs: [input]}
    - {<<: *trained, name: b}
    - {type: shift, name: up, by: 1, inputs: [input]}
    - {<<: *trained, name: c}
    - {type: mirror, inputs: [up]}
    - {<<: *trained, name: d}
    - {type: shift, name: down, by: -1, inputs: [input]}
    - {<<: *trained, name: e}
    - {type: mirror, inputs: [down]}
    - {<<: *trained, name: f}
    - {type: average, inputs: [a, b, c, d, e, f]}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: {type: adam, learning_rate: 0.05}
training: {steps: 10, batch_size: 50}
