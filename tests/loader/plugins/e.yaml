plugins: [bend.cpp]
dataset: {type: polynomial, coefficients: [0, 0, 1], range: [-1, 1], points: 200}
split: {validation: 0.2}
model:
  layers:
    - {type: dense, units: 8}
    - {type: bend, name: tried}
    - {type: dense, units: 1}
loss: mse
optimizer: {type: adam, learning_rate: 0.02}
training: {epochs: 5}
