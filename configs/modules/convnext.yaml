modules:
  convnext_block:
    summary: A large depthwise convolution, then an MLP at each pixel, added to its input.
    options: {kernel: 7, hidden: $(4 * x.size(-1)), layer_scale: 1.0e-6}
    parameters:
      gamma: {shape: [$(x.size(-1))], init: $(layer_scale)}
    layers:
      - type: conv2d
        name: conv_dw
        filters: $(x.size(-1))
        groups: $(x.size(-1))
        kernel: $(kernel)
        padding: same
      - {type: layer_norm, name: norm, epsilon: 1.0e-6}
      - {type: linear, name: fc1, units: $(hidden), activation: gelu}
      - {type: linear, name: fc2, units: $(x.size(-1))}
    forward: x + gamma * fc2(fc1(norm(conv_dw(x))))
