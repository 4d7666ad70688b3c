# Whole models of the next token, on a context that is longer than attention's block.
transformer: &language
  dataset: {type: npz, path: ../fixtures/data/next_tokens.npz}
  model:
    layers:
      - {type: embedding, name: tokens, size: 18, count: 13}
      - {type: position_embedding, name: places}
      - type: block
        name: stage
        repeat: 2
        layers:
          - type: block
            name: look
            residual: true
            layers:
              - {type: layer_norm, name: norm}
              - {type: attention, name: attention, heads: 3, causal: true}
          - type: block
            name: think
            residual: true
            layers:
              - {type: layer_norm, name: norm}
              - {type: linear, name: wide, units: 70, activation: gelu}
              - {type: linear, name: narrow, units: 18}
      - {type: layer_norm, name: norm}
      - {type: linear, name: out, units: auto, bias: false, shares: tokens}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.1, momentum: 0.9}
  training: {steps: 10, batch_size: 8, shuffle: false, clip_norm: 1}

recurrent_language_model:
  <<: *language
  model:
    layers:
      - {type: embedding, name: tokens, size: 7, count: 13}
      - {type: lstm, name: first, units: 35}
      - {type: lstm, name: second, units: 19}
      - {type: linear, name: out, units: auto}
