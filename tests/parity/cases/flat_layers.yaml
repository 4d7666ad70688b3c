# Layers on flat rows. 22 rows in batches of 8 end each epoch with a short batch.
dense: &base
  dataset: {type: npz, path: ../fixtures/data/table.npz}
  model:
    layers:
      - {type: dense, name: hidden, units: 5}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.2}
  training: {steps: 10, batch_size: 8, shuffle: false}

dense_without_bias:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 17, bias: false}
      - {type: dense, name: single, units: 1}
      - {type: dense, name: out, units: auto, bias: false}

relu:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: relu}
      - {type: dense, name: out, units: auto}

leaky_relu:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: leaky_relu}
      - {type: dense, name: out, units: auto}

elu:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: elu}
      - {type: dense, name: out, units: auto}

gelu:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: gelu}
      - {type: dense, name: out, units: auto}

silu:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: silu}
      - {type: dense, name: out, units: auto}

sigmoid:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: sigmoid}
      - {type: dense, name: out, units: auto}

tanh:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: tanh}
      - {type: dense, name: out, units: auto}

softplus:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: softplus}
      - {type: dense, name: out, units: auto}

softmax:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: softmax}
      - {type: dense, name: out, units: auto}

leaky_relu_steep:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: {type: leaky_relu, slope: 0.3}}
      - {type: dense, name: out, units: auto}

leaky_relu_negative:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5, activation: {type: leaky_relu, slope: -0.5}}
      - {type: dense, name: out, units: auto}

activations_in_a_row:
  <<: *base
  model:
    layers:
      - tanh
      - {type: dense, name: hidden, units: 9}
      - gelu
      - sigmoid
      - silu
      - elu
      - softplus
      - {type: dense, name: out, units: auto}

batch_norm:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5}
      - {type: batch_norm, name: norm, activation: tanh}
      - {type: dense, name: out, units: auto}

batch_norm_first_and_last:
  <<: *base
  model:
    layers:
      - {type: batch_norm, name: first, momentum: 0.4, epsilon: 0.05}
      - {type: dense, name: out, units: auto}
      - {type: batch_norm, name: last}

layer_norm:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5}
      - {type: layer_norm, name: norm}
      - {type: dense, name: out, units: auto}

layer_norm_of_a_grid:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 12}
      - {type: reshape, shape: [3, 4]}
      - {type: layer_norm, name: norm, epsilon: 0.1}
      - softmax
      - {type: dense, name: out, units: auto}

dropout_of_nothing:
  <<: *base
  model:
    layers:
      - {type: dense, name: hidden, units: 5}
      - {type: dropout, name: drop, rate: 0}
      - {type: dense, name: out, units: auto}
