# A language model on parts of words, which learns the sayings in Debian's package `fortunes`.
dataset: {type: text, path: /usr/share/games/fortunes, tokens: {bpe: 1000}, context: 64}
split: {validation: 0.03, test: 0.03}

model:
  layers:
    - {type: embedding, size: 128}
    - {type: lstm, units: 256}
    - {type: dropout, rate: 0.1}
    - {type: linear, name: output, units: auto}

loss: softmax_cross_entropy
metrics: [perplexity]
optimizer: {type: adamw, learning_rate: 0.006, weight_decay: 0.05}
schedule: {type: cosine, warmup: 50 steps}
training: {epochs: 2, batch_size: 16, clip_norm: 1}
logging: {every: 200 steps, evaluate_every: 200 steps}
