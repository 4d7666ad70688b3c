# A diffusion model of Fashion-MNIST, as a rectified flow. It learns to find the image in a blend
# with noise, and `netkiln generate` walks from noise towards what it finds.
vars: {width: 32}

dataset: fashion_mnist
split: {validation: 2000}
batch:
  forward: |
    clean, level = input, rand(input.size(0), 1)
    input = lerp(clean, randn_like(clean), level[:, :, None, None])
    return input, level, clean
  defaults: {level: 0}

modules:
  unet:
    inputs: [x, level]
    layers:
      - {type: linear, name: when, units: $(3 * width)}
      - {type: conv2d, name: fine, filters: $(width), kernel: 4, stride: 2, padding: 1}
      - {type: conv2d, name: coarse, filters: $(2 * width), kernel: 4, stride: 2, padding: 1}
      - {type: linear, name: whole, units: $(4 * width)}
      - {type: linear, name: spread, units: $(x.size(1) * x.size(2) * width // 8)}
      - {type: conv2d, name: middle, filters: $(2 * width), kernel: 3, padding: 1}
      - {type: linear, name: up, units: $(4 * width)}
      - {type: conv2d, name: detail, filters: $(width), kernel: 3, padding: 1}
      - {type: conv2d, name: pixels, filters: 4, kernel: 3, padding: 1}
      - {type: doubled, name: double}
    forward: |
      early, late = when(cos(level * pi * arange(8)))[:, None, None].split([width, 2 * width], -1)
      a = silu(fine(x) * (1 + early))
      b = silu(coarse(a) + late)
      b = b + spread(silu(whole(b.flatten(1)))).view_as(b)
      b = b + silu(middle(b))
      a = a + double(up(b))
      a = a + silu(detail(silu(a)) + early)
      return double(pixels(a))
  doubled:
    summary: Each pixel's channels become a square of four pixels.
    forward: |
      n, h, w, c = x.shape
      return x.reshape(n, h, w, 2, 2, -1).transpose(2, 3).reshape(n, 2 * h, 2 * w, -1)

model:
  layers: [{type: unet, name: denoiser, inputs: [input, level]}]
heads:
  clean: {loss: mse}
sampling:
  steps: 20
  forward: |
    level = ones(x.size(0), 1) - step / steps
    return lerp(x, denoiser(x, level).clamp(0, 1), 1 / (steps - step))

optimizer: {type: adam, learning_rate: 0.004}
schedule: {type: warmup_stable_decay, warmup: 50 steps}
training: {steps: 2000, batch_size: 64, clip_norm: 1, average_decay: 0.98}
logging: {every: 250 steps, evaluate_every: 1000 steps}
