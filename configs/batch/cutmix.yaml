# CutMix: each image gets a rectangle of its neighbour in the shuffled batch, and that share of its
# label.
vars: {cutmix_alpha: 1}
batch:
  forward: |
    n, height, width, channels = input.shape
    reach = sqrt(rand_beta(cutmix_alpha, cutmix_alpha, n, 1)) / 2
    rows = abs((arange(height) + 0.5) / height - rand(n, 1)) < reach
    columns = abs((arange(width) + 0.5) / width - rand(n, 1)) < reach
    inside = (rows[:, :, None] & columns[:, None, :]).float()
    input = where(inside[..., None] > 0, input.roll(1, 0), input)
    labels = one_hot(target, target.classes)
    target = lerp(labels, labels.roll(1, 0), inside.mean((1, 2))[:, None])
    return input, target
