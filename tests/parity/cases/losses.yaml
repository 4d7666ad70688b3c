# Losses, and the metrics of what they train.
softmax_cross_entropy: &base
  dataset: {type: npz, path: ../fixtures/data/table.npz}
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: tanh}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.2}
  metrics: [accuracy, precision, recall, f1, auc, {type: top_k_accuracy, k: 2}]
  training: {steps: 10, batch_size: 8, shuffle: false}

softmax_of_two_classes:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/binary.npz}
  metrics: [accuracy, precision, recall, f1, auc]

label_smoothing:
  <<: *base
  loss: {type: softmax_cross_entropy, label_smoothing: 0.2}

class_weights:
  <<: *base
  loss: {type: softmax_cross_entropy, class_weights: [0.3, 1, 4]}

class_weights_smoothed:
  <<: *base
  loss: {type: softmax_cross_entropy, class_weights: [0.3, 1, 4], label_smoothing: 0.2}

sigmoid_cross_entropy:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/binary.npz}
  loss: sigmoid_cross_entropy
  metrics: [accuracy, precision, recall, f1, auc]

sigmoid_of_many_labels:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/labels.npz}
  loss: sigmoid_cross_entropy
  metrics: []

hinge:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/binary.npz}
  loss: hinge
  metrics: [accuracy, precision, recall, f1, auc]

hinge_of_three_classes:
  <<: *base
  loss: hinge

perceptron:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/binary.npz}
  loss: perceptron
  optimizer: {type: sgd, learning_rate: 0.05}
  metrics: [accuracy, precision, recall, f1, auc]

mse:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/number.npz}
  loss: mse
  metrics: [mae, rmse, r2]

mse_of_three_targets:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/numbers.npz}
  loss: mse
  metrics: [mae, rmse, r2]

mae:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/numbers.npz}
  loss: mae
  metrics: [mae, rmse, r2]

huber:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/number.npz}
  loss: huber
  metrics: [mae, rmse, r2]

huber_narrow:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/numbers.npz}
  loss: {type: huber, delta: 0.3}
  metrics: [mae, rmse, r2]
