# y = x² - 0.5 with a little noise.
dataset: {type: polynomial, coefficients: [-0.5, 0, 1], range: [-1, 1], points: 300, noise: 0.05}
loss: mse
metrics: [rmse]
