# Tells spam from other text messages. docs/text.md says where to get them.
dataset: {type: csv, path: ../data/SMSSpamCollection.txt, target: 1, text: 2, tokens: words}
split: {validation: 0.15, test: 0.15}

model:
  layers:
    - {type: embedding, size: 64, weight_init: {type: normal, stddev: 0.1}}
    - {type: dropout, rate: 0.3}
    # Each filter looks for one phrase of three words, wherever it is.
    - {type: conv1d, filters: 128, kernel: 3, padding: same, activation: relu}
    - global_max_pool1d
    - {type: dropout, rate: 0.3}
    - {type: dense, name: output, units: auto}

loss: softmax_cross_entropy
metrics: [accuracy, precision, recall]
optimizer: {type: adamw, learning_rate: 0.003, weight_decay: 0.05}
schedule: cosine
training: {epochs: 8, batch_size: 32, early_stopping: {patience: 3}}
