# Mixup on 5,000 of Fashion-MNIST's images, which a wide network otherwise learns by heart.
# `netkiln sweep` trains it beside its ablation.
extends: [../configs/batch/mixup.yaml]
vars: {mixup_alpha: 0.8, width: 256}

dataset: fashion_mnist
split: {validation: 55000}
model:
  layers:
    - {type: dense, name: first, units: $(width), activation: relu}
    - {type: dense, name: second, units: $(width), activation: relu}
    - {type: dense, name: scores, units: auto}
loss: softmax_cross_entropy
metrics: [accuracy]
optimizer: {type: adamw, learning_rate: 0.002}
schedule: cosine
training: {epochs: 80, batch_size: 128}
logging: {every: 10 epochs, evaluate_every: 20 epochs}

sweep:
  seeds: 3
  variants:
    mixup: {}
    plain: {batch: null}
