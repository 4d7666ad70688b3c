# One wide sigmoid layer, without biases.
model:
  layers:
    - type: dense
      name: hidden
      units: 625
      bias: false
      activation: sigmoid
      weight_init: {type: normal, stddev: 0.01}
    - {type: dense, name: logits, units: 10, bias: false, weight_init: {type: normal, stddev: 0.01}}
