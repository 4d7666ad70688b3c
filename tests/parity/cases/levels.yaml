# A window's level, taken off and added to a forecast of flat rows or of steps.
levels:
  dataset: {type: npz, path: ../fixtures/data/steps.npz}
  model:
    layers:
      - {type: linear, name: window, units: 5}
      - {type: remove_level, name: centred, channels: 3}
      - {type: dense, name: flat, units: 12, activation: tanh}
      - {type: restore_level, name: some, channels: 3, inputs: [flat, window]}
      - {type: remove_level, inputs: [window]}
      - transpose
      - {type: linear, name: ahead, units: 4}
      - {type: transpose, name: steps}
      - {type: restore_level, inputs: [steps, window]}
      - {type: dense, name: all, units: 12}
      - {type: add, inputs: [some, all]}
      - {type: dense, name: out, units: auto}
  loss: softmax_cross_entropy
  optimizer: {type: sgd, learning_rate: 0.1}
  training: {steps: 10, batch_size: 8, shuffle: false}
