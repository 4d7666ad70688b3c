# Parts of speech in the English Web Treebank. docs/text.md says where to get it.
dataset:
  type: conll
  path: ../data/en_ewt-ud-train.conllu
  validation_path: ../data/en_ewt-ud-dev.conllu
  test_path: ../data/en_ewt-ud-test.conllu
  token: form
  tag: upos

model:
  layers:
    - {type: embedding, size: 64, weight_init: {type: normal, stddev: 0.1}}
    - {type: dropout, rate: 0.3}
    - {type: lstm, units: 64, bidirectional: true}
    - {type: dropout, rate: 0.3}
    - {type: linear, name: output, units: auto}

loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: {type: adamw, learning_rate: 0.01, weight_decay: 0.05}
schedule: cosine
training: {epochs: 5, batch_size: 32, early_stopping: {metric: accuracy}}
