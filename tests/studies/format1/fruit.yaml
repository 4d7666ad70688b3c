dataset: {type: csv, path: table.csv, target: state}
split: {validation: 20}
model: {layers: [{type: dense, units: auto}]}
loss: softmax_cross_entropy
metrics: [f1]
optimizer: sgd
training: {steps: 20000, batch_size: 8}
logging: {every: 10000 steps, evaluate_every: 10000 steps}
sweep: {parameters: {optimizer.learning_rate: [0.01, 0.1]}, seeds: 2}
