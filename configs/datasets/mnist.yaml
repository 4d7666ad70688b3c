# Handwritten digits: 55,000 to train on, the first 5,000 for validation, and 10,000 for the test.
dataset: mnist
split: {validation: 5000, method: first}
loss: softmax_cross_entropy
metrics: [accuracy]
