# mnist_relu without the ReLU on its logits.
extends: [mnist_relu.yaml]

model:
  layers:
    - &layer
      type: dense
      name: hidden
      units: 50
      activation: relu
      weight_init: {type: truncated_normal, stddev: 0.1}
      bias_init: {type: constant, value: 0.1}
    - {<<: *layer, name: logits, units: 10, activation: null}
