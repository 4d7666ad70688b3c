# Pooling, normalizing and reshaping of 9×7×4 images.
max_pool2d: &base
  dataset: {type: npz, path: ../fixtures/data/images.npz}
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: max_pool2d, kernel: 2}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.1}
  training: {steps: 10, batch_size: 8, shuffle: false}

max_pool2d_overlapping:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: max_pool2d, kernel: 3, stride: 2, padding: 1}
      - {type: dense, name: out, units: auto}

max_pool2d_unequal_axes:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: max_pool2d, kernel: [3, 2], stride: [1, 3], padding: [0, 1]}
      - {type: dense, name: out, units: auto}

avg_pool2d:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: avg_pool2d, kernel: 2}
      - {type: dense, name: out, units: auto}

avg_pool2d_padded:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: avg_pool2d, kernel: 3, stride: 2, padding: 1}
      - {type: dense, name: out, units: auto}

avg_pool2d_unequal_axes:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: avg_pool2d, kernel: [2, 3], stride: [3, 1], padding: [1, 0]}
      - {type: dense, name: out, units: auto}

global_avg_pool2d:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - global_avg_pool2d
      - {type: dense, name: out, units: auto}

batch_norm_of_images:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: batch_norm, name: norm, activation: relu}
      - {type: dense, name: out, units: auto}

layer_norm_of_images:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: layer_norm, name: norm}
      - {type: dense, name: out, units: auto}

softmax_of_images:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - softmax
      - {type: dense, name: out, units: auto}

flatten:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - flatten
      - {type: dense, name: out, units: auto}

max_pool2d_of_ties:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1, activation: relu}
      - {type: max_pool2d, kernel: 2, stride: 1}
      - {type: max_pool2d, kernel: 3}
      - {type: dense, name: out, units: auto}

dense_of_the_image:
  <<: *base
  model:
    layers:
      - {type: dense, name: out, units: auto}

reshape_between_images:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: reshape, shape: [6, 14, 3]}
      - {type: conv2d, name: conv, filters: 2, kernel: 3}
      - {type: reshape, shape: [96]}
      - {type: dense, name: out, units: auto}

reshape_to_an_image:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/table.npz}
  model:
    layers:
      - {type: dense, name: hidden, units: 24}
      - {type: reshape, shape: [4, 3, 2]}
      - {type: conv2d, name: conv, filters: 3, kernel: 2}
      - {type: dense, name: out, units: auto}

flatten_then_batch_norm:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: conv, filters: 2, kernel: 3, stride: 3}
      - flatten
      - {type: batch_norm, name: norm}
      - {type: dense, name: out, units: auto}
