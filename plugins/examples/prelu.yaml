# A layer with parameters: PReLU.
extends: [two_spirals.yaml]
plugins: [two_spirals.cpp, prelu.cpp]

model:
  layers:
    - {type: dense, units: 32}
    - {type: prelu, name: bend, slope: 0.1}
    - {type: dense, units: 32, activation: prelu}
    - {type: dense, units: auto}
