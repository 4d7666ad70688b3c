# A layer that gives only its forward pass: a gated linear unit.
extends: [two_spirals.yaml]
plugins: [two_spirals.cpp, glu.cpp]

model:
  layers:
    - {type: glu, units: 32}
    - {type: glu, units: 32}
    - {type: dense, units: auto}
