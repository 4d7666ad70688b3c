# Schedules. An epoch is 3 steps.
constant: &base
  dataset: {type: npz, path: ../fixtures/data/table.npz}
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: tanh}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.3, momentum: 0.5}
  metrics: [accuracy]
  training: {steps: 10, batch_size: 8, shuffle: false}

constant_warmup:
  <<: *base
  schedule: {type: constant, warmup: 4 steps}

step:
  <<: *base
  schedule: {type: step, every: 1 epoch}

step_warmup:
  <<: *base
  schedule: {type: step, every: 4 steps, factor: 0.5, warmup: 2 epochs}

exponential:
  <<: *base
  schedule: {type: exponential, factor: 0.7}

exponential_each_step:
  <<: *base
  schedule: {type: exponential, factor: 0.9, every: 1 step, warmup: 3 steps}

cosine:
  <<: *base
  schedule: cosine

cosine_warmup:
  <<: *base
  schedule: {type: cosine, warmup: 1 epoch, min_learning_rate: 0.05}

one_cycle:
  <<: *base
  schedule: one_cycle

one_cycle_tuned:
  <<: *base
  schedule: {type: one_cycle, warmup_fraction: 0.55, start_divisor: 4, final_divisor: 10}

plateau:
  <<: *base
  schedule: {type: plateau, every: 1 step}
  training: {steps: 40, batch_size: 8, shuffle: false}

plateau_tuned:
  <<: *base
  schedule:
    {type: plateau, every: 2 steps, patience: 1, factor: 0.5, threshold: 0.05, cooldown: 2,
     min_learning_rate: 0.05}
  training: {steps: 40, batch_size: 8, shuffle: false}

plateau_of_accuracy:
  <<: *base
  schedule: {type: plateau, metric: accuracy, patience: 2, factor: 0.5}
  training: {steps: 40, batch_size: 8, shuffle: false}
