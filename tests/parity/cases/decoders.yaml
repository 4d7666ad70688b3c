# Layers that enlarge 9×7×4 images, and group normalization. A stem comes first, so that the layer's
# input gradient counts too.
conv_transpose2d: &base
  dataset: {type: npz, path: ../fixtures/data/images.npz}
  model:
    layers:
      - &stem {type: conv2d, name: stem, filters: 4, kernel: 3, stride: 2}
      - {type: conv_transpose2d, name: up, filters: 3, kernel: 3}
      - &out {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.05}
  training: {steps: 10, batch_size: 8, shuffle: false}

conv_transpose2d_strided:
  <<: *base
  model:
    layers: [*stem, {type: conv_transpose2d, name: up, filters: 1, kernel: 4, stride: 2, padding: 1}, *out]

conv_transpose2d_unequal_axes:
  <<: *base
  model:
    layers:
      - *stem
      - {type: conv_transpose2d, name: up, filters: 2, kernel: [3, 2], stride: [2, 3], padding: [1, 0],
         output_padding: [1, 2]}
      - *out

conv_transpose2d_grouped_and_dilated:
  <<: *base
  model:
    layers:
      - *stem
      - {type: conv_transpose2d, name: up, filters: 6, kernel: 3, stride: 2, padding: 3, dilation: 2,
         groups: 2, bias: false}
      - *out

conv_transpose2d_same:
  <<: *base
  model:
    layers:
      - *stem
      - {type: conv_transpose2d, name: up, filters: 3, kernel: [3, 4], stride: 2, padding: same}
      - {type: conv_transpose2d, name: level, filters: 2, kernel: [2, 5], padding: same}
      - *out

upsample2d:
  <<: *base
  model:
    layers: [*stem, upsample2d, *out]

upsample2d_unequal_axes:
  <<: *base
  model:
    layers: [*stem, {type: upsample2d, factor: [1, 3]}, *out]

upsample2d_bilinear:
  <<: *base
  model:
    layers: [*stem, {type: upsample2d, factor: [3, 2], mode: bilinear}, *out]

group_norm:
  <<: *base
  model:
    layers:
      - *stem
      - {type: group_norm, name: pairs, groups: 2, activation: tanh}
      - {type: group_norm, name: each, groups: 4, epsilon: 0.1}
      - *out

group_norm_of_rows_and_steps:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/table.npz}
  model:
    layers:
      - {type: dense, name: hidden, units: 12}
      - {type: group_norm, name: flat, groups: 3, activation: tanh}
      - {type: reshape, shape: [2, 6]}
      - {type: group_norm, name: steps, groups: 2}
      - *out

autoencoder_sharded:
  dataset: {type: npz, path: ../fixtures/data/photos.npz, scale: 0.0078125}
  model:
    layers:
      - {type: conv2d, name: down1, filters: 16, kernel: 3, stride: 2, padding: 1, activation: silu}
      - {type: conv2d, name: down2, filters: 32, kernel: 3, stride: 2, padding: 1}
      - {type: group_norm, name: norm, groups: 4, activation: silu}
      - {type: conv_transpose2d, name: up, filters: 16, kernel: 4, stride: 2, padding: 1, activation: silu}
      - {type: upsample2d, mode: bilinear}
      - {type: conv_transpose2d, name: picture, filters: auto, kernel: 3, padding: 1}
      - {type: global_avg_pool2d, inputs: [norm]}
      - {type: dense, name: label, units: auto}
  heads:
    copy: {output: picture, target: input, loss: mse}
    label: {output: label, loss: softmax_cross_entropy, weight: 0.1}
  optimizer: {type: sgd, learning_rate: 0.1, momentum: 0.9}
  training: {steps: 10, batch_size: 128, shuffle: false}
