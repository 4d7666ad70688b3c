# CIFAR-10 in the manner of Keller Jordan's airbench: whitened patches, three wide blocks and Muon.
# `train` and `test` have a folder for each class. cifar10_views.yaml is the second step.
vars: {width: 64}

dataset: {type: image_folder, path: ../data/cifar10/train, test_path: ../data/cifar10/test}
split: {validation: 500}
modules:
  whitened_patches:
    summary: The Haar wavelets of each 2×2 patch, which are nearly uncorrelated, at equal variance.
    forward: |
      r, g, b = (x - 0.47).chunk(3, -1)
      x = cat([r + g + b, r - b, r - 2 * g + b], -1)
      x = cat([x[:, 1:] + x[:, :-1], x[:, 1:] - x[:, :-1]], -1)
      x = cat([x[:, :, 1:] + x[:, :, :-1], x[:, :, 1:] - x[:, :, :-1]], -1)
      x = x / tensor([2.8, 0.63, 0.49, 0.55, 0.055, 0.06, 0.51, 0.047, 0.054, 0.2, 0.02, 0.03])
      return gelu(cat([x, -x], -1))
  wide_block:
    options: {filters: 64}
    layers:
      - &conv {type: conv2d, name: conv1, filters: $(filters), kernel: 3, padding: 1, bias: false,
               weight_init: dirac}
      - {type: max_pool2d, name: pool, kernel: 2}
      - &norm {type: batch_norm, name: norm1, momentum: 0.4, activation: gelu}
      - {<<: *conv, name: conv2}
      - {<<: *norm, name: norm2}

model:
  layers:
    - {type: whitened_patches, name: stem}
    - {type: wide_block, name: first, filters: $(width)}
    - {type: wide_block, name: second, filters: $(3 * width)}
    - {type: wide_block, name: third, filters: $(3 * width)}
    - {type: max_pool2d, name: pool, kernel: 3}
    - {type: dense, name: scores, units: 10, bias: false, weight_init: {type: normal, stddev: 0.004}}

loss: {type: softmax_cross_entropy, label_smoothing: 0.2}
metrics: [accuracy]
optimizer:
  type: sgd
  learning_rate: 0.0068
  weight_decay: 0.15
  momentum: 0.85
  nesterov: true
  groups:
    - {match: ["*.norm?.weight"], learning_rate: 0}
    - {match: ["*.norm?.bias"], learning_rate: 26, weight_decay: 0.00004}
    - match: ["*.conv?.weight"]
      optimizer: {type: muon, learning_rate: 0.1, weight_decay: 0.04, momentum: 0.6, iterations: 3}
schedule: {type: warmup_stable_decay, decay_fraction: 1}
training:
  epochs: 12
  batch_size: 500
  augment: [random_flip, {type: random_crop, padding: 2, padding_mode: reflect}]
