# A dataset of your own: two spirals, told apart by a small network.
plugins: [two_spirals.cpp]

dataset: {type: two_spirals, points: 1000}
split: {validation: 0.2}

model:
  layers:
    - {type: dense, units: 32, activation: relu}
    - {type: dense, units: 32, activation: relu}
    - {type: dense, units: auto}

loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.01}
metrics: [accuracy]

training: {epochs: 30}
logging: {every: 5 epochs, evaluate_every: 5 epochs}
