# A plain network learns from a convolutional one. Train that first:
#   netkiln run experiments/distillation_teacher.yaml --out results/teacher
# With vars.taught=0 the student learns from the labels alone.
vars: {width: 256, temperature: 4, taught: 0.9}

dataset: fashion_mnist
split: {validation: 5000}
batch:
  layers:
    - {type: run, name: teacher, from: ../results/teacher}
  forward: |
    soft = softmax(teacher(input) / temperature, -1)
    return soft

model:
  layers:
    - {type: dense, name: first, units: $(width), activation: relu}
    - {type: dense, name: second, units: $(width), activation: relu}
    - {type: dense, name: scores, units: auto}
heads:
  label: {loss: softmax_cross_entropy, weight: $(1 - taught), metrics: [accuracy]}
  teacher:
    weight: $(taught * temperature ** 2)
    loss:
      type: formula
      forward: kl_div(log_softmax(output / temperature, -1), soft, 'none').sum(-1)

optimizer: {type: adamw, learning_rate: 0.003}
schedule: one_cycle
training: {epochs: 30, batch_size: 128}
logging: {every: 5 epochs, evaluate_every: 5 epochs}
