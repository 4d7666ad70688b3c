# Muon, and groups with optimizers of their own. The matrices are wide, tall and square.
muon: &base
  dataset: {type: npz, path: ../fixtures/data/table.npz}
  model:
    layers:
      - {type: dense, name: wide, units: 4, activation: tanh}
      - {type: dense, name: square, units: 4, activation: tanh}
      - {type: dense, name: tall, units: 6, activation: tanh}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer:
    type: muon
    groups: [{match: ["*.bias", "out.*"], optimizer: adamw}]
  training: {steps: 10, batch_size: 16, shuffle: false}

muon_tuned:
  <<: *base
  optimizer:
    type: muon
    learning_rate: 0.05
    weight_decay: 0.2
    momentum: 0.8
    nesterov: false
    iterations: 2
    scaling: match_rms_adamw
    groups: [{match: ["*.bias"], optimizer: {type: sgd, learning_rate: 0.1}}]
  schedule: {type: warmup_stable_decay, warmup: 3 steps}

muon_in_a_group:
  <<: *base
  optimizer:
    type: adam
    learning_rate: 0.01
    groups:
      - {match: ["wide.weight", "tall.weight"], optimizer: {type: muon, iterations: 3}, learning_rate: 0.02}
      - {match: ["*.bias"], learning_rate: 0.03}
  schedule: {type: warmup_stable_decay, warmup: 2 steps, decay_fraction: 0.6, min_learning_rate: 0.002}
  training: {steps: 10, batch_size: 16, shuffle: false, clip_norm: 0.5}
