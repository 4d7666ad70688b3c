# Branches, blocks and frozen layers.
add: &base
  dataset: {type: npz, path: ../fixtures/data/table.npz}
  model:
    layers:
      - {type: dense, name: a, units: 5, activation: tanh}
      - {type: dense, name: b, units: 5, inputs: [input]}
      - {type: add, inputs: [a, b], activation: relu}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.2}
  training: {steps: 10, batch_size: 8, shuffle: false}

multiply:
  <<: *base
  model:
    layers:
      - {type: dense, name: a, units: 5, activation: tanh}
      - {type: dense, name: b, units: 5, inputs: [input]}
      - {type: multiply, inputs: [a, b]}
      - {type: dense, name: out, units: auto}

concat:
  <<: *base
  model:
    layers:
      - {type: dense, name: a, units: 5, activation: tanh}
      - {type: dense, name: b, units: 2}
      - {type: concat, inputs: [b, input, a]}
      - {type: dense, name: out, units: auto}

concat_of_images:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/images.npz}
  model:
    layers:
      - {type: conv2d, name: conv, filters: 3, kernel: 3, padding: 1}
      - {type: concat, inputs: [conv, input]}
      - {type: avg_pool2d, kernel: 3}
      - {type: dense, name: out, units: auto}

one_tensor_twice:
  <<: *base
  model:
    layers:
      - {type: dense, name: a, units: 5, activation: tanh}
      - {type: multiply, name: square, inputs: [a, a]}
      - {type: add, name: sum, inputs: [square, a, square]}
      - {type: concat, inputs: [sum, a, sum]}
      - {type: dense, name: out, units: auto}

activation_beside_its_input:
  <<: *base
  model:
    layers:
      - {type: dense, name: a, units: 5}
      - {type: relu, name: positive}
      - {type: sigmoid, name: gate, inputs: [a]}
      - {type: multiply, inputs: [a, gate, positive]}
      - {type: dense, name: out, units: auto}

block_repeated:
  <<: *base
  model:
    layers:
      - type: block
        name: stack
        repeat: 3
        layers:
          - {type: dense, name: layer, units: 6, activation: tanh}
      - {type: dense, name: out, units: auto}

block_with_branches:
  <<: *base
  model:
    layers:
      - type: block
        name: gated
        repeat: 2
        layers:
          - {type: dense, name: value, units: 6}
          - {type: dense, name: gate, units: 6, activation: sigmoid}
          - {type: multiply, inputs: [value, gate]}
      - {type: dense, name: out, units: auto}

block_residual:
  <<: *base
  model:
    layers:
      - type: block
        name: stack
        repeat: 2
        residual: true
        activation: tanh
        layers:
          - {type: dense, name: up, units: 9, activation: gelu}
          - {type: dense, name: down, units: 4}
      - {type: dense, name: out, units: auto}

block_residual_with_norm:
  <<: *base
  model:
    layers:
      - type: block
        name: stack
        repeat: 2
        residual: true
        layers:
          - {type: dense, name: layer, units: 4}
          - {type: batch_norm, name: norm}
      - {type: dense, name: out, units: auto}

block_residual_strided:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/images.npz}
  model:
    layers:
      - type: block
        name: stage
        repeat: 2
        residual: true
        activation: relu
        layers:
          - {type: conv2d, name: conv, filters: 5, kernel: 3, stride: 2, padding: 1}
      - {type: dense, name: out, units: auto}

frozen_first_layer:
  <<: *base
  optimizer: {type: adamw, learning_rate: 0.02, weight_decay: 0.5}
  model:
    layers:
      - {type: dense, name: a, units: 5, activation: tanh, trainable: false}
      - {type: dense, name: out, units: auto}

frozen_in_the_middle:
  <<: *base
  optimizer: {type: adamw, learning_rate: 0.02, weight_decay: 0.5}
  model:
    layers:
      - {type: dense, name: a, units: 5, activation: tanh}
      - {type: batch_norm, name: norm, trainable: false}
      - {type: dense, name: b, units: 4, trainable: false}
      - {type: dense, name: out, units: auto}

frozen_block:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/images.npz}
  model:
    layers:
      - {type: conv2d, name: stem, filters: 4, kernel: 1}
      - type: block
        name: stage
        residual: true
        trainable: false
        layers:
          - {type: conv2d, name: conv, filters: 3, kernel: 3, padding: same}
          - {type: batch_norm, name: norm}
      - {type: max_pool2d, kernel: 3}
      - {type: dense, name: out, units: auto}
