modules:
  type_name:
    summary: A gated linear unit, with a learned slope in its gate.
    options: {units: 32}
    parameters:
      slope: {shape: [$(units)], init: 1}
    layers:
      - {type: linear, name: both, units: $(2 * units)}
    forward: |
      value, gate = both(x).chunk(2, dim=-1)
      return value * sigmoid(slope * gate)
