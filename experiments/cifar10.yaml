# CIFAR-10 in the manner of Keller Jordan's airbench: a 2×2 stem, three wide blocks, Muon, and few
# epochs. The data is a folder `train` and a folder `test`, each with a folder for each class.
vars: {width: 64}

dataset: {type: image_folder, path: ../data/cifar10/train, test_path: ../data/cifar10/test}
modules:
  wide_block:
    options: {filters: 64}
    layers:
      - {type: conv2d, name: conv1, filters: $(filters), kernel: 3, padding: same, bias: false}
      - {type: max_pool2d, kernel: 2}
      - {type: batch_norm, name: norm1, momentum: 0.4, activation: gelu}
      - {type: conv2d, name: conv2, filters: $(filters), kernel: 3, padding: same, bias: false}
      - {type: batch_norm, name: norm2, momentum: 0.4, activation: gelu}
model:
  layers:
    # airbench whitens these patches once. Here the stem learns, and a norm follows it.
    - {type: conv2d, name: stem, filters: 24, kernel: 2, bias: false}
    - {type: batch_norm, name: stem_norm, momentum: 0.4, activation: gelu}
    - {type: wide_block, name: first, filters: $(width)}
    - {type: wide_block, name: second, filters: $(3 * width)}
    - {type: wide_block, name: third, filters: $(3 * width)}
    - {type: max_pool2d, kernel: 3}
    - {type: dense, name: scores, units: auto, weight_init: constant}

loss: {type: softmax_cross_entropy, label_smoothing: 0.2}
metrics: [accuracy]
optimizer:
  type: adam
  learning_rate: 0.005
  groups:
    - {match: ["*.conv?.weight"], optimizer: {type: muon, learning_rate: 0.05, momentum: 0.6, iterations: 3}}
schedule: {type: warmup_stable_decay, decay_fraction: 1}
training:
  epochs: 6
  batch_size: 500
  augment: [random_flip, {type: random_crop, padding: 2, fill: 0.47}]
