# A sampling layer and a penalty: a variational autoencoder of points.
extends: [two_spirals.yaml]
plugins: [two_spirals.cpp, vae.cpp]

model:
  layers:
    - {type: dense, units: 32, activation: relu}
    - {type: dense, name: moments, units: 4}
    - gaussian_sample
    - {type: dense, units: 32, activation: relu}
    - {type: dense, name: point, units: auto}
loss: null
metrics: []
heads:
  copy: {output: point, target: input, loss: mse, metrics: [r2]}
  prior: {output: moments, loss: gaussian_kl, weight: 0.001}
