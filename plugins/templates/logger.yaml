# netkiln plugin check type_name.cpp
# netkiln run type_name.yaml
plugins: [type_name.cpp]

dataset: {type: polynomial, coefficients: [0, -1, 0, 2], range: [-1, 1], points: 500}
split: {validation: 0.2}

model:
  layers:
    - {type: dense, name: hidden, units: 16, activation: tanh}
    - {type: dense, name: output, units: auto}

loss: mse
optimizer: {type: adam, learning_rate: 0.02}
metrics: [mae]

training: {epochs: 20}
logging:
  loggers: [{type: type_name, digits: 4}]
