# Runs whose bytes are the same on every machine. Together they use every built-in layer, loss,
# optimizer, schedule, initializer, transform and metric, and every kernel. hashes.py writes the data.
# They are small, since emulators run them too.

activations: &base
  dataset: {type: npy, inputs: rows.npy, targets: classes.npy}
  split: {validation: 16, method: first}
  model:
    layers:
      - {type: dense, units: 21, activation: elu, weight_init: kaiming_normal}
      - {type: dense, units: 19, activation: gelu, weight_init: kaiming_uniform}
      - {type: dense, units: 33, activation: silu, weight_init: xavier_normal}
      - layer_norm
      - {type: dense, units: 17, activation: softplus, weight_init: xavier_uniform}
      - {type: dense, units: 18, activation: tanh, weight_init: {type: normal, stddev: 0.3}}
      - {type: dense, units: 9, activation: leaky_relu, weight_init: {type: uniform, low: -1, high: 1}}
      - {type: dense, units: 20, activation: sigmoid, weight_init: {type: truncated_normal, stddev: 1}}
      - {type: dense, units: 23, activation: softmax, bias_init: {type: constant, value: 0.1}}
      - {type: dense, units: auto, weight_init: fan_in_uniform}
  loss: {type: softmax_cross_entropy, label_smoothing: 0.1, class_weights: [1, 2, 0.5]}
  optimizer: {type: adamw, learning_rate: 0.01}
  schedule: {type: cosine, warmup: 2 steps}
  metrics: [accuracy, auc, f1, precision, recall, {type: top_k_accuracy, k: 2}]
  training: {epochs: 2, batch_size: 20, clip_norm: 0.1}
  logging: {every: 1 step}

graph:
  <<: *base
  model:
    layers:
      - {type: dense, name: a, units: 12}
      - {type: batch_norm, name: b, activation: relu}
      - {type: multiply, name: c, inputs: [a, b]}
      - {type: add, name: d, inputs: [c, a]}
      - {type: concat, inputs: [d, b]}
      - {type: dropout, rate: 0.2}
      - {type: reshape, shape: [2, 3, 4]}
      - flatten
      - {type: block, repeat: 2, residual: true, layers: [{type: dense, units: 24}]}
      - {type: dense, units: auto}
  loss: hinge
  optimizer: {type: rmsprop, learning_rate: 0.01}
  schedule: one_cycle

# Slices, tiles and the sparse form of each product.
wide:
  <<: *base
  dataset: {type: npy, inputs: sparse.npy, targets: classes.npy}
  model:
    layers:
      - {type: dense, units: 130, activation: relu}
      - {type: dense, units: auto}
  optimizer: {type: sgd, learning_rate: 0.1, momentum: 0.9, nesterov: true}
  schedule: {type: step, every: 1 step, factor: 0.7}
  training: {steps: 2, batch_size: 40, clip_norm: 1}

# Winograd for both kernels, and the gradient that comes through max pooling.
winograd:
  <<: *base
  dataset: &images {type: npy, inputs: images.npy, targets: few_classes.npy}
  split: {validation: 3, method: first}
  model:
    layers:
      - {type: conv2d, filters: 16, kernel: 3, padding: same, activation: relu}
      - {type: conv2d, filters: 18, kernel: 3, padding: same, bias: false}
      - batch_norm
      - {type: conv2d, filters: 16, kernel: 5, padding: same, activation: tanh}
      - {type: conv2d, filters: 16, kernel: 5, padding: same, activation: relu}
      - {type: max_pool2d, kernel: 2}
      - global_avg_pool2d
      - {type: dense, units: auto}
  optimizer: adam
  schedule: {type: exponential, factor: 0.9}
  training: {steps: 2, batch_size: 3}

convolutions:
  <<: *base
  dataset: *images
  split: {validation: 3, method: first}
  model:
    layers:
      - {type: conv2d, filters: 18, kernel: 1}
      - {type: conv2d, filters: 18, kernel: 3, groups: 18, padding: 1}
      - {type: conv2d, filters: 12, kernel: 2, groups: 3, dilation: 2, padding: 2}
      - {type: avg_pool2d, kernel: 3, stride: 1, padding: 1}
      - {type: conv2d, filters: 70, kernel: 3, stride: 2}
      - {type: dense, units: auto}
  optimizer: {type: adagrad, learning_rate: 0.01}
  schedule: constant
  training:
    steps: 3
    batch_size: 4
    augment: [random_flip, random_crop, random_erase, gaussian_noise]

photographs:
  <<: *base
  dataset: {type: npy, inputs: photos.npy, targets: few_classes.npy}
  split: {validation: 3, method: first}
  model:
    layers:
      - {type: conv2d, name: conv, filters: 5, kernel: 3, weight_init: dirac}
      - {type: dense, units: auto}
  optimizer: {type: adam, groups: [{match: [conv.*], optimizer: {type: muon, learning_rate: 0.02}}]}
  schedule: {type: warmup_stable_decay, warmup: 2 steps}
  training:
    steps: 4
    batch_size: 4
    average_decay: 0.8
    augment: [random_resized_crop, random_rotation, color_jitter, {type: rand_augment, count: 6}]

decoder:
  <<: *base
  dataset: *images
  split: {validation: 3, method: first}
  model:
    layers:
      - {type: conv_transpose2d, filters: 6, kernel: 3, stride: 2, padding: same}
      - {type: group_norm, groups: 2, activation: relu}
      - {type: upsample2d, factor: [2, 1]}
      - {type: upsample2d, factor: [1, 3], mode: bilinear}
      - {type: dense, units: auto}
  training: {steps: 2, batch_size: 3}

transformer: &language
  dataset: {type: text, path: text.txt, context: 19}
  split: {validation: 60}
  model:
    layers:
      - {type: embedding, name: tokens, size: 24}
      - position_embedding
      - {type: block, residual: true, layers: [layer_norm, {type: attention, heads: 2, causal: true}]}
      - rms_norm
      - {type: attention, heads: 3, causal: true, rotary: true, dropout: 0.1}
      - {type: linear, units: 24, activation: gelu}
      - {type: linear, units: auto, shares: tokens}
  loss: softmax_cross_entropy
  optimizer: {type: adamw, learning_rate: 0.01}
  metrics: [perplexity]
  training: {steps: 2, batch_size: 3}

# On rows of different lengths.
recurrent:
  <<: *language
  dataset: {type: csv, path: sentences.csv, target: class, text: sentence, tokens: characters}
  split: {validation: 4, method: first}
  model:
    layers:
      - {type: embedding, size: 9}
      - {type: lstm, units: 17, bidirectional: true}
      - {type: conv1d, filters: 10, kernel: 3, padding: same}
      - {type: max_pool1d, kernel: 2}
      - {type: avg_pool1d, name: short, kernel: 2}
      - {type: gru, name: last, units: 7, output: last}
      - {type: global_avg_pool1d, name: mean, inputs: [short]}
      - {type: global_max_pool1d, name: most, inputs: [short]}
      - {type: concat, inputs: [last, mean, most]}
      - {type: dense, units: auto}

ngrams:
  <<: *language
  dataset: {type: csv, path: sentences.csv, target: class, text: sentence, tokens: ngrams}
  split: {validation: 4, method: first}
  model:
    layers:
      - {type: token_bag, units: 19, weight_init: normal}
      - {type: dense, units: auto}

entities:
  <<: *language
  dataset: {type: conll, path: tags.conll}
  split: {validation: 4, method: first}
  model: {layers: [{type: embedding, size: 5}, {type: linear, units: auto}]}
  metrics: [entity_f1, exact_match]

forecast:
  <<: *language
  dataset: {type: series, path: series.csv, time: day, target: [a, b], window: 11, horizon: 3}
  split: {validation: 12}
  model:
    layers:
      - remove_level
      - transpose
      - {type: linear, units: 3}
      - {type: transpose, name: steps}
      - {type: restore_level, inputs: [steps, input]}
  loss: mse
  metrics: [rmse]

forecast_with_quantiles:
  <<: *language
  dataset: {type: series, path: series.csv, time: day, target: a, window: 11, horizon: 3, scale: window}
  split: {validation: 12}
  model: {layers: [{type: flatten, inputs: [guesses]}, {type: dense, units: auto}]}
  loss: {type: quantile, quantiles: [0.1, 0.9]}
  metrics: [mase, coverage]

ensemble:
  <<: *base
  dataset: {type: csv, path: series.csv, target: b, bins: 9}
  model:
    layers:
      - {type: number_embedding, size: 5, waves: 3}
      - {type: ensemble, members: 3}
      - {type: member_linear, units: 18, activation: relu}
      - {type: member_linear, units: auto}
  loss: mse
  metrics: [rmse]

ensemble_of_classes:
  <<: *base
  model: {layers: [ensemble, {type: member_linear, units: auto}]}

# Moments that decay for long enough to meet the denormal numbers, and a gradient that vanishes.
vanishing:
  <<: *base
  dataset: {type: npy, inputs: rows.npy, targets: signs.npy}
  model:
    layers:
      - {type: dense, units: 4, activation: relu}
      - {type: dense, units: auto}
  loss: sigmoid_cross_entropy
  optimizer: {type: adam, learning_rate: 0.5, beta1: 0.3, beta2: 0.6}
  schedule: {type: plateau, patience: 1, factor: 0.99}
  metrics: [auc]
  training: {steps: 200, batch_size: 16}
  logging: {every: 20 steps, evaluate_every: 50 steps}

decisions:
  <<: *base
  dataset: {type: npy, inputs: rows.npy, targets: signs.npy}
  model: {layers: [{type: dense, units: auto}]}
  loss: {type: sigmoid_cross_entropy, class_weights: balanced}
  metrics: [f1, average_precision, brier]
  calibrate: true
  threshold: f1

perceptron:
  <<: *base
  dataset: {type: npy, inputs: rows.npy, targets: signs.npy}
  model: {layers: [{type: dense, units: auto}]}
  loss: perceptron
  metrics: [accuracy]

mse: &regression
  dataset: {type: polynomial, coefficients: [1, -2, 3], points: 70, noise: 0.1}
  model: {layers: [{type: dense, units: 10, activation: tanh}, {type: dense, units: 1}]}
  loss: mse
  optimizer: {type: sgd, learning_rate: 0.05}
  metrics: [mae, rmse, r2]
  training: {steps: 5, batch_size: all}
mae: {<<: *regression, loss: mae}
huber: {<<: *regression, loss: huber}

# The calendar's waves, and ids that are hidden now and then.
columns:
  dataset: {type: csv, path: shops.csv, target: sales, embed: shop}
  model:
    layers:
      - {type: embedding, name: shops, size: 3, inputs: [shop]}
      - {type: concat, inputs: [input, shops]}
      - {type: dense, units: auto}
  loss: mse
  optimizer: adam
  training: {epochs: 2, batch_size: 20}

formulas:
  <<: *base
  modules:
    cell:
      parameters: {mix: {shape: [5, 5]}, experts: {shape: [3, 5, 5]}}
      state: {h: [5]}
      forward: |
        h = tanh(h @ mix + erf(x[:, :5])) + sin(x[:, 1:]) * atan(h)
        return einsum("noi,ni->no", experts[x[:, :3].argmax(1)], h)
  model:
    layers:
      - {type: dense, units: 24}
      - {type: formula, forward: "(softplus(x) ** 1.3 - x.mean(0) + randn_like(x) / 9).view(-1, 4, 6)"}
      - cell
      - {type: formula, forward: "attend(*[rope(x[:, :, None, :4])] * 3).amax(1).flatten(1)"}
      - {type: dense, units: auto}
  loss: {type: formula, classes: true, forward: "cross_entropy(output, target)"}

# Several stretches, lines of zeros, and weights that are rounded beforehand or as they are read.
int16:
  <<: *base
  dataset: {type: npy, inputs: sparse.npy, targets: classes.npy}
  model:
    layers:
      - {type: dense, units: 130, activation: relu}
      - {type: reshape, shape: [2, 65]}
      - {type: gru, units: 64, output: last}
      - {type: dense, units: auto}
  training: {steps: 2, batch_size: 34, precision: int16}
