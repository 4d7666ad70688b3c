# Class weights for one output, and the metrics of probabilities.
sigmoid_with_class_weights: &base
  dataset: {type: npz, path: ../fixtures/data/binary.npz}
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: tanh}
      - {type: dense, name: out, units: auto}
  loss: {type: sigmoid_cross_entropy, class_weights: [0.5, 3]}
  optimizer: {type: sgd, learning_rate: 0.2}
  metrics: [average_precision, brier]
  training: {steps: 10, batch_size: 8, shuffle: false}

probabilities_of_three_classes:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/table.npz}
  loss: softmax_cross_entropy
