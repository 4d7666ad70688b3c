modules:
  kan:
    summary: A Kolmogorov-Arnold layer, with a learned sum of Gaussian bumps on every connection.
    options: {units: 64, grid: 8, reach: 2.0}
    parameters:
      weight: {shape: [$(units), $(x.size(-1)), $(grid)]}
    forward: |
      bumps = exp(-(x[..., None] - linspace(-reach, reach, grid)) ** 2)
      return einsum("...ig,oig->...o", bumps, weight)
