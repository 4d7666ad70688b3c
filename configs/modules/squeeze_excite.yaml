modules:
  squeeze_excite:
    summary: Scales each channel of an image by a gate that has seen all the channels' means.
    options: {reduction: 4}
    layers:
      - {type: linear, name: fc1, units: "$(max(x.size(-1) // reduction, 1))", activation: relu}
      - {type: linear, name: fc2, units: $(x.size(-1)), activation: sigmoid}
    forward: x * fc2(fc1(x.mean((1, 2))))[:, None, None]
