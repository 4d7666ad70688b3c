# netkiln plugin check type_name.cpp
# netkiln run type_name.yaml
plugins: [type_name.cpp]

# The plugin's own source serves as a text to learn.
dataset: {type: text, path: type_name.cpp, tokens: {type: type_name, length: 2}, context: 16}
split: {validation: 0.2}

model:
  layers:
    - {type: embedding, name: tokens, size: 16}
    - {type: linear, name: output, units: auto}

loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.02}
metrics: [accuracy]

training:
  epochs: 20
