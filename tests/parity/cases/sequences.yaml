# Layers on steps × channels.
mean_of_embeddings: &tokens
  dataset: {type: npz, path: ../fixtures/data/tokens.npz}
  model:
    layers:
      - {type: embedding, name: words, size: 5, count: 13}
      - {type: linear, name: mix, units: 7, activation: tanh}
      - global_avg_pool1d
      - {type: linear, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.3}
  training: {steps: 10, batch_size: 8, shuffle: false}

token_bag:
  <<: *tokens
  model:
    layers:
      - {type: token_bag, name: bag, units: 7, count: 13, activation: tanh}
      - {type: dense, name: out, units: auto}

linear_of_images:
  <<: *tokens
  dataset: {type: npz, path: ../fixtures/data/images.npz}
  model:
    layers:
      - {type: linear, name: mix, units: 5, bias: false, activation: tanh}
      - global_avg_pool2d
      - {type: dense, name: out, units: auto}

lstm: &steps
  <<: *tokens
  dataset: {type: npz, path: ../fixtures/data/steps.npz}
  model:
    layers:
      - {type: lstm, name: first, units: 19, bidirectional: true}
      - {type: lstm, name: second, units: 5, output: last}
      - {type: dense, name: out, units: auto}
  metrics: [perplexity]

gru:
  <<: *steps
  model:
    layers:
      - {type: gru, name: first, units: 23}
      - {type: gru, name: second, units: 5, bidirectional: true, output: last}
      - {type: dense, name: out, units: auto}

attention:
  <<: *steps
  model:
    layers:
      - {type: position_embedding, name: places}
      - {type: attention, name: all, heads: 2}
      - {type: rms_norm, name: norm}
      - {type: attention, name: earlier, heads: 3, causal: true, rotary: true, bias: false}
      - global_avg_pool1d
      - {type: dense, name: out, units: auto}
  optimizer: {type: sgd, learning_rate: 0.1}

conv1d:
  <<: *steps
  model:
    layers:
      - {type: conv1d, name: same, filters: 10, kernel: 4, padding: same, activation: tanh}
      - {type: max_pool1d, kernel: 3, stride: 2, padding: 1}
      - {type: conv1d, name: causal, filters: 6, kernel: 3, dilation: 2, groups: 2, padding: causal}
      - {type: avg_pool1d, kernel: 2, stride: 1, padding: 1}
      - {type: conv1d, name: strided, filters: 7, kernel: 3, stride: 2, padding: 2, bias: false}
      - global_max_pool1d
      - {type: dense, name: out, units: auto}

residual_steps:
  <<: *steps
  model:
    layers:
      - type: block
        name: wider
        residual: true
        layers: [{type: conv1d, name: conv, filters: 9, kernel: 3, padding: same, activation: tanh}]
      - type: block
        name: shorter
        residual: true
        layers:
          - {type: conv1d, name: conv, filters: 5, kernel: 3, stride: 2, padding: 1, bias: false}
          - {type: batch_norm, name: norm}
      - transpose
      - {type: linear, name: along, units: 2}
      - {type: dense, name: out, units: auto}
  optimizer: {type: sgd, learning_rate: 0.1}
