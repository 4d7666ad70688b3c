# An ablation for `netkiln sweep`: a plugin's activation against two built-in ones.
extends: [two_spirals.yaml]
plugins: [two_spirals.cpp, squareplus.cpp]

split: {test: 0.2}
training: {epochs: 12}
logging: {every: 1 epoch, evaluate_every: 1 epoch}

sweep:
  seeds: 5
  variants:
    Squareplus (ours): {model.layers.*.activation: {type: squareplus, b: 0.1}}
    ReLU: {}
    Tanh: {model.layers.*.activation: tanh}
