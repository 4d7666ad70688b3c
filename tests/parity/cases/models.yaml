# Whole models. Those on `photos` and `wide` are large enough for the engine to cut batches into
# shards and weights into tiles. They mostly train through smooth layers: among millions of values,
# rounding puts a few on the other side of a ReLU's bend, and then PyTorch differs even from itself.
cnn_sharded: &cnn
  dataset: {type: npz, path: ../fixtures/data/photos.npz, scale: 0.0078125}
  model:
    layers:
      - {type: conv2d, name: conv1, filters: 16, kernel: 5, padding: same, bias: false}
      - {type: batch_norm, name: norm1, activation: gelu}
      - {type: avg_pool2d, kernel: 2}
      - {type: conv2d, name: conv2, filters: 32, kernel: 3, padding: same}
      - {type: batch_norm, name: norm2, activation: gelu}
      - {type: avg_pool2d, kernel: 2}
      - {type: dense, name: hidden, units: 24, activation: gelu}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.01, momentum: 0.9}
  metrics: [accuracy]
  training: {steps: 10, batch_size: 64, shuffle: false}

cnn:
  <<: *cnn
  dataset: {type: npz, path: ../fixtures/data/images.npz}
  model:
    layers:
      - {type: conv2d, name: conv1, filters: 6, kernel: 5, padding: same, bias: false}
      - {type: batch_norm, name: norm1, activation: relu}
      - {type: max_pool2d, kernel: 2}
      - {type: conv2d, name: conv2, filters: 12, kernel: 3, padding: same}
      - {type: batch_norm, name: norm2, activation: relu}
      - {type: max_pool2d, kernel: 2}
      - {type: dense, name: hidden, units: 24, activation: relu}
      - {type: dense, name: out, units: auto}
  training: {steps: 10, batch_size: 8, shuffle: false}

cnn_fine_tuned:
  <<: *cnn
  model:
    layers:
      - {type: conv2d, name: conv1, filters: 24, kernel: 3, trainable: false}
      - {type: batch_norm, name: norm1, activation: relu, trainable: false}
      - {type: max_pool2d, kernel: 3, stride: 1, padding: 1}
      - {type: conv2d, name: conv2, filters: 20, kernel: 3, padding: 1, bias: false}
      - {type: batch_norm, name: norm2, activation: silu}
      - {type: avg_pool2d, kernel: 4}
      - {type: dense, name: out, units: auto}
  loss: {type: softmax_cross_entropy, class_weights: [1, 2, 0.5, 3, 1], label_smoothing: 0.1}
  optimizer: {type: sgd, learning_rate: 0.02, weight_decay: 0.1}
  training: {steps: 10, batch_size: 101, shuffle: false, clip_norm: 0.5}

resnet:
  <<: *cnn
  dataset: {type: npz, path: ../fixtures/data/images.npz}
  model:
    layers:
      - {type: conv2d, name: stem, filters: 6, kernel: 3, padding: 1, bias: false}
      - {type: batch_norm, name: stem_norm, activation: relu}
      - type: block
        name: stage1
        repeat: 2
        residual: true
        activation: relu
        layers:
          - {type: conv2d, name: conv1, filters: 6, kernel: 3, padding: 1, bias: false}
          - {type: batch_norm, name: norm1, activation: relu}
          - {type: conv2d, name: conv2, filters: 6, kernel: 3, padding: 1, bias: false}
          - {type: batch_norm, name: norm2}
      - type: block
        name: stage2
        residual: true
        activation: relu
        layers:
          - {type: conv2d, name: conv1, filters: 10, kernel: 3, stride: 2, padding: 1, bias: false}
          - {type: batch_norm, name: norm1, activation: relu}
          - {type: conv2d, name: conv2, filters: 10, kernel: 3, padding: 1, bias: false}
          - {type: batch_norm, name: norm2}
      - global_avg_pool2d
      - {type: dense, name: out, units: auto}
  optimizer: {type: sgd, learning_rate: 0.01, momentum: 0.9, nesterov: true, weight_decay: 0.0005}
  schedule: {type: cosine, warmup: 2 steps}
  training: {steps: 10, batch_size: 8, shuffle: false, clip_norm: 5}

resnet_sharded:
  <<: *cnn
  model:
    layers:
      - {type: conv2d, name: stem, filters: 12, kernel: 3, padding: 1, bias: false}
      - {type: batch_norm, name: stem_norm, activation: silu}
      - type: block
        name: stage1
        repeat: 2
        residual: true
        activation: silu
        layers:
          - {type: conv2d, name: conv1, filters: 12, kernel: 3, padding: 1, bias: false}
          - {type: batch_norm, name: norm1, activation: silu}
          - {type: conv2d, name: conv2, filters: 12, kernel: 3, padding: 1, bias: false}
          - {type: batch_norm, name: norm2}
      - type: block
        name: stage2
        residual: true
        activation: silu
        layers:
          - {type: conv2d, name: conv1, filters: 32, kernel: 3, stride: 2, padding: 1, bias: false}
          - {type: batch_norm, name: norm1, activation: silu}
          - {type: conv2d, name: conv2, filters: 32, kernel: 3, padding: 1, bias: false}
          - {type: batch_norm, name: norm2}
      - global_avg_pool2d
      - {type: dense, name: out, units: auto}
  optimizer: {type: sgd, learning_rate: 0.01, momentum: 0.9, nesterov: true, weight_decay: 0.0005}
  schedule: {type: cosine, warmup: 2 steps}
  training: {steps: 10, batch_size: 64, shuffle: false, clip_norm: 5}

wide_mlp: &wide
  dataset: {type: npz, path: ../fixtures/data/wide.npz, scale: 0.0078125}
  model:
    layers:
      - {type: dense, name: first, units: 520, activation: sigmoid}
      - {type: dense, name: second, units: 264, activation: tanh}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: adam, epsilon: 0.0001}
  training: {steps: 10, batch_size: 256, shuffle: false}

wide_mlp_clipped:
  <<: *wide
  model:
    layers:
      - {type: dense, name: first, units: 625, bias: false, activation: tanh}
      - {type: dense, name: out, units: auto}
  optimizer: {type: sgd, learning_rate: 0.2, momentum: 0.9, weight_decay: 0.01}
  training: {steps: 10, batch_size: 128, shuffle: false, clip_norm: 0.6}
