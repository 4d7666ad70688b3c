# Optimizers, clipping and batching.
sgd: &base
  dataset: {type: npz, path: ../fixtures/data/table.npz}
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: tanh}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: sgd
  training: {steps: 10, batch_size: 8, shuffle: false}

sgd_weight_decay:
  <<: *base
  optimizer: {type: sgd, learning_rate: 0.2, weight_decay: 0.1}

sgd_momentum:
  <<: *base
  optimizer: {type: sgd, learning_rate: 0.1, momentum: 0.9}

sgd_nesterov:
  <<: *base
  optimizer: {type: sgd, learning_rate: 0.1, momentum: 0.8, nesterov: true, weight_decay: 0.05}

adam:
  <<: *base
  optimizer: adam

adam_tuned:
  <<: *base
  optimizer: {type: adam, learning_rate: 0.05, beta1: 0.7, beta2: 0.9, epsilon: 0.01}

adam_weight_decay:
  <<: *base
  optimizer: {type: adam, learning_rate: 0.05, weight_decay: 0.1}

adamw:
  <<: *base
  optimizer: adamw

adamw_fast:
  <<: *base
  optimizer: {type: adamw, learning_rate: 0.1}

adamw_tuned:
  <<: *base
  optimizer: {type: adamw, learning_rate: 0.05, weight_decay: 0.3, beta1: 0, beta2: 0.8}

rmsprop:
  <<: *base
  optimizer: rmsprop

rmsprop_tuned:
  <<: *base
  optimizer: {type: rmsprop, alpha: 0.8, epsilon: 0.01, momentum: 0.6, weight_decay: 0.1}

adagrad:
  <<: *base
  optimizer: adagrad

adagrad_tuned:
  <<: *base
  optimizer: {type: adagrad, learning_rate: 0.1, epsilon: 0.05, weight_decay: 0.1}

clip_norm_always:
  <<: *base
  optimizer: {type: sgd, learning_rate: 0.2, momentum: 0.5, weight_decay: 0.1}
  training: {steps: 10, batch_size: 8, shuffle: false, clip_norm: 0.1}

clip_norm_sometimes:
  <<: *base
  optimizer: {type: sgd, learning_rate: 0.2, momentum: 0.5, weight_decay: 0.1}
  training: {steps: 10, batch_size: 8, shuffle: false, clip_norm: 0.55}

drop_last:
  <<: *base
  optimizer: {type: sgd, learning_rate: 0.2, momentum: 0.5, weight_decay: 0.1}
  training: {steps: 10, batch_size: 8, shuffle: false, drop_last: true}

last_batch_of_one_row:
  <<: *base
  optimizer: {type: sgd, learning_rate: 0.2, momentum: 0.5, weight_decay: 0.1}
  training: {steps: 10, batch_size: 7, shuffle: false}

batch_beyond_the_data:
  <<: *base
  optimizer: {type: sgd, learning_rate: 0.2, momentum: 0.5, weight_decay: 0.1}
  training: {steps: 10, batch_size: 64, shuffle: false}
