# mnist_relu without the ReLU on its logits.
extends: [mnist_relu.yaml]

model:
  layers:
    - type: dense
      name: hidden
      units: 50
      activation: relu
      weight_init: {type: truncated_normal, stddev: 0.1}
      bias_init: {type: constant, value: 0.1}
    - type: dense
      name: logits
      units: 10
      weight_init: {type: truncated_normal, stddev: 0.1}
      bias_init: {type: constant, value: 0.1}
