# netkiln plugin check type_name.module.yaml
# netkiln run type_name.yaml
plugins: [type_name.module.yaml]

dataset: {type: polynomial, coefficients: [0, -1, 0, 2], range: [-1, 1], points: 500}
split: {validation: 0.2}

model:
  layers:
    - {type: dense, name: hidden, units: 16}
    - {type: type_name, units: 16}
    - {type: dense, name: output, units: auto}

loss: mse
optimizer: {type: adam, learning_rate: 0.02}
metrics: [mae]

training: {epochs: 20}
