# nanoGPT's recipe for a CPU, on Tiny Shakespeare's characters. docs/text.md says where to get them.
dataset: {type: text, path: ../data/tinyshakespeare.txt, tokens: characters, context: 64}
split: {validation: 0.1}

model:
  layers:
    - {type: embedding, name: tokens, size: 128, weight_init: &usual {type: normal, stddev: 0.02}}
    - {type: position_embedding, weight_init: *usual}
    - type: block
      name: transformer
      repeat: 4
      layers:
        - type: block
          name: attend
          residual: true
          layers:
            - layer_norm
            - type: attention
              heads: 4
              causal: true
              bias: false
              weight_init: *usual
              # What is added to the residual path starts smaller, by the root of how many add to it.
              out_init: &small {type: normal, stddev: 0.00707}
        - type: block
          name: compute
          residual: true
          layers:
            - layer_norm
            - {type: linear, units: 512, bias: false, weight_init: *usual, activation: gelu}
            - {type: linear, units: 128, bias: false, weight_init: *small}
    - layer_norm
    - {type: linear, name: output, units: auto, bias: false, shares: tokens}

loss: softmax_cross_entropy
metrics: [perplexity]
optimizer:
  type: adamw
  learning_rate: 0.001
  beta2: 0.99
  weight_decay: 0.1
  groups: [{match: ["*layer_norm*"], weight_decay: 0}]
schedule: {type: cosine, warmup: 100 steps, min_learning_rate: 0.0001}
training: {steps: 2000, batch_size: 12, clip_norm: 1}
logging: {every: 250 steps, evaluate_every: 500 steps}
