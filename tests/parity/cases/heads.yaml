# Named inputs, heads, shared weights and groups. A third of the rows lack `kind`, the whole second
# batch among them, others lack `size`, and some pixels of `mask` and `edge` have no class.
heads: &base
  dataset: {type: npz, path: ../fixtures/data/two_tables.npz, inputs: [a, b], targets: [kind, size, flag]}
  model:
    layers: &three_outputs
      - {type: concat, inputs: [a, b]}
      - {type: dense, name: body, units: 6, activation: tanh}
      - {type: dense, name: kinds, units: auto}
      - {type: dense, name: sizes, units: auto, inputs: [body]}
      - {type: dense, name: flags, units: auto, inputs: [b]}
  heads:
    kind: {output: kinds, loss: {type: softmax_cross_entropy, class_weights: [1, 2, 0.5]}, metrics: [accuracy, f1]}
    size: {output: sizes, loss: huber, weight: 0.3, metrics: [mae, r2]}
    flag: {output: flags, loss: sigmoid_cross_entropy, weight: 2, metrics: [auc]}
  optimizer: {type: sgd, learning_rate: 0.2, momentum: 0.9}
  training: {steps: 10, batch_size: 8, shuffle: false}

heads_on_one_layer_and_midway:
  <<: *base
  model:
    layers:
      - {type: dense, name: sizes, units: auto, inputs: [a]}
      - {type: tanh, name: bent}
      - {type: dense, name: flags, units: auto}
  heads:
    size: {output: sizes, loss: mse}
    robust: {output: sizes, target: size, loss: huber, weight: 0.5}
    flag: {output: flags, loss: hinge}

heads_with_an_input_as_target:
  <<: *base
  model:
    layers:
      - {type: dense, name: code, units: 3, activation: tanh, inputs: [a]}
      - {type: dense, name: other, units: auto}
      - {type: dense, name: kinds, units: auto, inputs: [code]}
  heads:
    b: {output: other, loss: mse, metrics: [mae]}
    kind: {output: kinds, loss: softmax_cross_entropy}

groups_with_a_schedule:
  <<: *base
  optimizer:
    type: adamw
    learning_rate: 0.02
    weight_decay: 0.5
    groups:
      - {match: ["*.bias"], weight_decay: 0}
      - {match: ["body.*", flags.weight], learning_rate: 0.002}
      - {match: ["k*"], learning_rate: 0.05, weight_decay: 1}
  schedule: {type: cosine, warmup: 2 steps}

groups_with_one_cycle_and_clipping:
  <<: *base
  optimizer:
    type: sgd
    learning_rate: 0.3
    momentum: 0.9
    groups: [{match: ["body.*"], learning_rate: 0}, {match: ["sizes.*"], learning_rate: 1, weight_decay: 0.1}]
  schedule: one_cycle
  training: {steps: 10, batch_size: 8, shuffle: false, clip_norm: 0.5}

train_only:
  <<: *base
  model: {layers: *three_outputs, train_only: ["*s"]}

shared_dense: &siamese
  <<: *base
  model:
    layers:
      - {type: dense, name: left, units: 5, activation: tanh, inputs: [a]}
      - {type: dense, name: right, shares: left, inputs: [b]}
      - {type: multiply, inputs: [left, right]}
      - {type: dense, name: flags, units: auto}
  heads:
    flag: {loss: softmax_cross_entropy, metrics: [accuracy]}
  optimizer: {type: adamw, learning_rate: 0.02, weight_decay: 0.5}

shared_dense_clipped:
  <<: *siamese
  optimizer: {type: sgd, learning_rate: 0.5, weight_decay: 0.1}
  training: {steps: 10, batch_size: 8, shuffle: false, clip_norm: 0.05}

shared_block_with_batch_norm:
  <<: *siamese
  dataset: &images
    {type: npz, path: ../fixtures/data/two_images.npz, inputs: [a, b], targets: [flag, mask, edge]}
  model:
    layers:
      - type: block
        name: left
        inputs: [a]
        repeat: 2
        residual: true
        activation: silu
        layers:
          - {type: conv2d, name: conv, filters: 4, kernel: 3, padding: 1, bias: false}
          - {type: batch_norm, name: norm}
      - {type: block, name: right, shares: left, inputs: [b]}
      - {type: multiply, inputs: [left, right]}
      - {type: avg_pool2d, kernel: 2}
      - {type: dense, name: flags, units: auto}
  optimizer: {type: sgd, learning_rate: 0.05, momentum: 0.9, weight_decay: 0.01}
  training: {steps: 10, batch_size: 8, shuffle: false, clip_norm: 1}

# The gradient of `twice` is computed a tile at a time, from both of its uses.
shared_tiles: &tiles
  dataset: {type: npz, path: ../fixtures/data/wide.npz, scale: 0.0078125}
  model:
    layers:
      - {type: dense, name: first, units: 16, activation: tanh}
      - {type: dense, name: second, units: 264, activation: tanh}
      - {type: dense, name: twice, units: 264, activation: tanh}
      - {type: dense, name: again, shares: twice}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.5, momentum: 0.9, weight_decay: 0.01}
  training: {steps: 10, batch_size: 256, shuffle: false}

shared_tiles_clipped:
  <<: *tiles
  training: {steps: 10, batch_size: 256, shuffle: false, clip_norm: 0.05}

classes_of_pixels:
  dataset: *images
  model:
    layers:
      - {type: concat, name: both, inputs: [a, b]}
      - {type: conv2d, name: down, filters: 6, kernel: 3, stride: 2, padding: 1, activation: tanh}
      - {type: upsample2d, name: up}
      - {type: concat, name: skip, inputs: [up, both]}
      - {type: conv2d, name: masks, filters: auto, kernel: 1}
      - {type: conv_transpose2d, name: edges, filters: auto, kernel: 2, stride: 2, inputs: [down]}
  heads:
    mask:
      output: masks
      loss: {type: softmax_cross_entropy, class_weights: [1, 2, 0.5], label_smoothing: 0.1}
      metrics: [accuracy, f1]
    edge: {output: edges, loss: sigmoid_cross_entropy, weight: 0.5, metrics: [auc]}
  optimizer: {type: sgd, learning_rate: 0.3, momentum: 0.9}
  training: {steps: 10, batch_size: 8, shuffle: false}
