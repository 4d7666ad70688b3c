# A layer with two inputs and random numbers: a branch that some rows skip.
extends: [two_spirals.yaml]
plugins: [two_spirals.cpp, drop_path.cpp]

model:
  layers:
    - {type: dense, name: shortcut, units: 32, activation: relu}
    - {type: dense, name: branch, units: 32, activation: relu}
    - {type: drop_path, inputs: [shortcut, branch], rate: 0.1}
    - {type: dense, units: 32, activation: relu}
    - {type: dense, units: auto}
