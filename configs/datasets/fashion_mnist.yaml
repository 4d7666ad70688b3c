# Images of clothes: 55,000 to train on, 5,000 for validation, and 10,000 for the test.
dataset: fashion_mnist
split: {validation: 5000}
loss: softmax_cross_entropy
metrics: [accuracy]
