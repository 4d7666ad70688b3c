# netkiln plugin check type_name.cpp
# netkiln run type_name.yaml
plugins: [type_name.cpp]

dataset: {type: type_name, points: 1000}
split: {validation: 0.2}

model:
  layers:
    - {type: dense, name: hidden, units: 16, activation: tanh}
    - {type: dense, name: output, units: auto}

loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.02}
metrics: [accuracy]

training: {epochs: 20}
