# Reaches a good result in few epochs: the rate climbs to its peak, then falls to almost nothing.
optimizer: {type: adamw, learning_rate: 0.004, weight_decay: 0.05}
schedule: one_cycle
training: {epochs: 12, batch_size: 128}
