# Mixup: each row is blended with its neighbour in the shuffled batch, and so is its label.
vars: {mixup_alpha: 0.2}
batch:
  forward: |
    share = rand_beta(mixup_alpha, mixup_alpha, input.size(0))
    labels = one_hot(target, target.classes)
    target = lerp(labels.roll(1, 0), labels, share[:, None])
    input = lerp(input.roll(1, 0), input, share.reshape((-1,) + (1,) * (input.ndim - 1)))
    return input, target
