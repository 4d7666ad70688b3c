# SimCLR on Fashion-MNIST. It reads no label, and learns to find each image's other view in the
# batch. simclr_probe.yaml measures what the encoder has learned.
vars: {width: 32, temperature: 0.2}

dataset: fashion_mnist
split: {validation: 5000}
batch:
  augment:
    view: [{type: random_resized_crop, min_area: 0.4}, random_flip, color_jitter]
  forward: |
    input, other = view(input), view(input)
    return input, other

model:
  layers:
    - type: block
      name: encoder
      layers:
        - {type: conv2d, name: conv1, filters: $(width), kernel: 5, stride: 2, padding: 2, bias: false}
        - {type: batch_norm, name: norm1, activation: relu}
        - {type: conv2d, name: conv2, filters: $(2 * width), kernel: 3, stride: 2, padding: 1, bias: false}
        - {type: batch_norm, name: norm2, activation: relu}
        - {type: conv2d, name: conv3, filters: $(4 * width), kernel: 3, stride: 2, bias: false}
        - {type: batch_norm, name: norm3, activation: relu}
        - global_avg_pool2d
    - type: block
      name: first
      layers:
        - {type: dense, name: hidden, units: $(4 * width), activation: relu}
        - {type: dense, name: out, units: $(2 * width)}
    - {type: block, name: other_encoder, shares: encoder, inputs: [other]}
    - {type: block, name: second, shares: first}

heads:
  views:
    output: first
    loss:
      type: formula
      forward: |
        a, b = normalize(output), normalize(second)
        itself = 1e9 * eye(a.size(0))
        across = a @ b.T / temperature
        from_a = logsumexp(cat([across, a @ a.T / temperature - itself], 1), 1)
        from_b = logsumexp(cat([across.T, b @ b.T / temperature - itself], 1), 1)
        return (from_a + from_b) / 2 - (a * b).sum(1) / temperature

optimizer: {type: adamw, learning_rate: 0.005}
schedule: {type: warmup_stable_decay, warmup: 20 steps}
training: {epochs: 2, batch_size: 128}
