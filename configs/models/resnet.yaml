# A small residual network: a stem, then a residual block at 14×14 and another at 7×7.
model:
  layers:
    - &conv {type: conv2d, filters: 32, kernel: 3, padding: same, bias: false}
    - {type: max_pool2d, kernel: 2}
    - &norm {type: batch_norm, activation: relu}
    - type: block
      name: stage1
      residual: true
      activation: relu
      layers: [{<<: *conv, filters: 64}, *norm, {<<: *conv, filters: 64}, batch_norm]
    - {type: max_pool2d, kernel: 2}
    - type: block
      name: stage2
      residual: true
      activation: relu
      layers: [{<<: *conv, filters: 128}, *norm, {<<: *conv, filters: 128}, batch_norm]
    - global_avg_pool2d
    - {type: dense, name: logits, units: auto}
