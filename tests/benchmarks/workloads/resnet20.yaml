# ResNet-20 for pictures of 32×32, with projections where the shape changes. The benchmark supplies
# the rows.
model:
  layers:
    - &conv {type: conv2d, filters: 16, kernel: 3, padding: 1, bias: false}
    - &norm {type: batch_norm, activation: relu}
    - &block {type: block, repeat: 3, residual: true, activation: relu,
              layers: [*conv, *norm, *conv, batch_norm]}
    - {<<: *block, repeat: 1,
       layers: [{<<: *conv, filters: 32, stride: 2}, *norm, {<<: *conv, filters: 32}, batch_norm]}
    - {<<: *block, repeat: 2,
       layers: [{<<: *conv, filters: 32}, *norm, {<<: *conv, filters: 32}, batch_norm]}
    - {<<: *block, repeat: 1,
       layers: [{<<: *conv, filters: 64, stride: 2}, *norm, {<<: *conv, filters: 64}, batch_norm]}
    - {<<: *block, repeat: 2,
       layers: [{<<: *conv, filters: 64}, *norm, {<<: *conv, filters: 64}, batch_norm]}
    - global_avg_pool2d
    - {type: dense, name: logits, units: 10}
loss: softmax_cross_entropy
optimizer: {type: sgd, learning_rate: 0.02, momentum: 0.9, weight_decay: 0.0001}
training: {epochs: 1, batch_size: 128}
