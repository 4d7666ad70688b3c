# An element-wise layer of your own: Squareplus.
extends: [two_spirals.yaml]
plugins: [two_spirals.cpp, squareplus.cpp]

model:
  layers:
    - {type: dense, units: 32, activation: {type: squareplus, b: 0.1}}
    - {type: dense, units: 32}
    - {type: squareplus, b: 0.1}
    - {type: dense, units: auto}
