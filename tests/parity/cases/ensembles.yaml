# Each member learns from its own loss, and every figure is that of their average.
ensemble_of_classes: &base
  dataset: {type: npz, path: ../fixtures/data/table.npz}
  model:
    layers:
      - {type: number_embedding, name: numbers, size: 3, waves: 5}
      - {type: ensemble, name: members, members: 3}
      - {type: linear, name: shared, units: 19, activation: tanh}
      - {type: member_linear, name: own, units: 17, activation: tanh}
      - {type: member_linear, name: out, units: auto}
  loss: {type: softmax_cross_entropy, label_smoothing: 0.1, class_weights: [1, 2, 0.5]}
  optimizer: {type: sgd, learning_rate: 0.3}
  metrics: [accuracy]
  training: {steps: 10, batch_size: 8, shuffle: false}

ensemble_of_one_score:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/binary.npz}
  loss: sigmoid_cross_entropy
  metrics: [auc]

ensemble_of_numbers:
  <<: *base
  dataset: {type: npz, path: ../fixtures/data/numbers.npz}
  model:
    layers:
      - {type: dense, name: first, units: 6}
      - {type: number_embedding, name: numbers, waves: 2, limit: 1, activation: tanh}
      - {type: ensemble, name: members}
      - {type: member_linear, name: out, units: auto, activation: softplus}
  loss: mse
  metrics: [rmse]

# Some rows lack a target.
ensemble_with_heads:
  dataset: {type: npz, path: ../fixtures/data/two_tables.npz, inputs: [a, b], targets: [kind, size]}
  model:
    layers:
      - {type: number_embedding, name: numbers, size: 2, inputs: [a]}
      - {type: concat, inputs: [numbers, b]}
      - {type: ensemble, name: members, members: 4}
      - {type: linear, name: body, units: 9, activation: tanh}
      - {type: member_linear, name: scores, units: auto}
      - {type: member_linear, name: amounts, units: auto, inputs: [body]}
  heads:
    kind: {output: scores, loss: softmax_cross_entropy, metrics: [accuracy]}
    size: {output: amounts, loss: huber, weight: 0.5, metrics: [rmse]}
  optimizer: {type: sgd, learning_rate: 0.3}
  training: {steps: 10, batch_size: 8, shuffle: false}
