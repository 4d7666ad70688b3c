# Layers on 9×7×4 images. A stem comes first, so that the layer's input gradient counts too.
conv2d: &base
  dataset: {type: npz, path: ../fixtures/data/images.npz}
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 3, kernel: 3}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.05}
  training: {steps: 10, batch_size: 8, shuffle: false}

conv2d_strided:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 5, kernel: 3, stride: 2, padding: 1}
      - {type: dense, name: out, units: auto}

conv2d_stride_leaves_edge:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 5, kernel: 2, stride: 3}
      - {type: dense, name: out, units: auto}

conv2d_dilated:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 3, kernel: 3, dilation: 2, padding: 1}
      - {type: dense, name: out, units: auto}

conv2d_grouped:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 6, kernel: 3, groups: 2}
      - {type: dense, name: out, units: auto}

conv2d_depthwise:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 4, kernel: 3, groups: 4, stride: 2}
      - {type: dense, name: out, units: auto}

conv2d_depthwise_doubled:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 8, kernel: 5, groups: 4}
      - {type: dense, name: out, units: auto}

conv2d_same:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 2, kernel: 5, padding: same, bias: false}
      - {type: dense, name: out, units: auto}

conv2d_same_even_kernel:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 2, kernel: [4, 2], padding: same}
      - {type: dense, name: out, units: auto}

conv2d_same_dilated:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 2, kernel: 2, dilation: 3, padding: same}
      - {type: dense, name: out, units: auto}

conv2d_unequal_axes:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 3, kernel: [2, 3], stride: [2, 1], padding: [0, 2]}
      - {type: dense, name: out, units: auto}

conv2d_padding_beyond_kernel:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 2, kernel: 1, stride: 2, padding: 2}
      - {type: dense, name: out, units: auto}

conv2d_whole_image:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - {type: conv2d, name: conv, filters: 19, kernel: [9, 7]}
      - {type: dense, name: out, units: auto}

conv2d_of_one_channel:
  <<: *base
  model:
    layers:
      - {type: reshape, shape: [14, 18, 1]}
      - {type: conv2d, name: conv, filters: 3, kernel: 5, stride: 2, activation: relu}
      - {type: dense, name: out, units: auto}

# Enough channels for Winograd's transforms.
conv2d_winograd:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 16, kernel: 1}
      - {type: conv2d, name: three, filters: 20, kernel: 3, padding: same, activation: tanh}
      - {type: conv2d, name: five, filters: 17, kernel: 5, padding: same, activation: tanh}
      - {type: dense, name: out, units: auto}

conv2d_before_max_pool:
  <<: *base
  model:
    layers:
      - {type: conv2d, name: stem, filters: 16, kernel: 1}
      - {type: conv2d, name: conv, filters: 16, kernel: 5, padding: same, activation: relu}
      - {type: max_pool2d, kernel: 2}
      - {type: dense, name: out, units: auto}
