# A layer on sequences, which reads their lengths. Here a reshape makes four steps of each point.
extends: [two_spirals.yaml]
plugins: [two_spirals.cpp, running_mean.cpp]

model:
  layers:
    - {type: dense, units: 64, activation: relu}
    - {type: reshape, shape: [4, 16]}
    - running_mean
    - {type: linear, units: 16, activation: relu}
    - {type: dense, units: auto}
