modules:
  forecaster:
    summary: Starts from a statistical forecast, and learns what that misses. The targets share its weights.
    inputs: [past, observed, statistical, guesses, ahead]
    options: {units: 256, depth: 2, dropout: 0.1, lag: 1}
    layers:
      - {type: linear, name: mix, units: 4}
      - type: block
        name: body
        repeat: $(depth)
        layers: [{type: linear, units: $(units), activation: relu}, {type: dropout, rate: $(dropout)}]
      - {type: linear, name: gate, units: 14, weight_init: &zero {type: constant, value: 0}, bias_init: *zero}
      - {type: linear, name: context, units: 8}
      - {type: linear, name: path, units: $(ahead.size(1) * 2), weight_init: *zero, bias_init: *zero}
      - {type: linear, name: step, units: 32, activation: relu}
      - {type: linear, name: finish, units: $(statistical.size(-1) // observed.size(-1)), weight_init: *zero, bias_init: *zero}
    forward: |
      targets = observed.size(-1)
      start = statistical.unflatten(-1, (-1, targets)).permute(0, 3, 1, 2)
      point = start[..., :1]
      methods = guesses.unflatten(-1, (targets, -1)).transpose(1, 2)
      gaps, spread, zero = methods[..., :7] - point, methods[..., 7:8], methods[..., 8:]
      seen = observed.transpose(1, 2)
      y = past[..., :targets].transpose(1, 2)
      size = (y.abs() * seen).mean(-1, keepdim=True) / (seen.mean(-1, keepdim=True) + 0.001) + 0.1
      changes = 3 * tanh((y[..., lag:] - y[..., :-lag]) * seen[..., :-lag] / 3)
      known = ahead[:, None].expand(-1, targets, -1, -1)
      steps = cat([tanh(gaps / (2 * spread + 0.01)) * 2, log(spread + 0.1), tanh((point - zero) / (10 * spread + 0.01)), known.clamp(-5, 5)], -1)
      features = cat([(y / size).clamp(-5, 5), seen, changes, (point[..., 0] / size).clamp(-5, 5), log(size), steps[:, :, 0], steps[:, :, -1], steps.mean(2)], -1)
      others = mix(past[..., targets:].clamp(-5, 5)).flatten(1)[:, None].expand(-1, targets, -1) if past.size(-1) > targets else features[..., :0]
      h = body(cat([features, others], -1))
      own = path(h).unflatten(-1, (-1, 2))
      learned = finish(step(cat([steps, context(h)[:, :, None].expand(-1, -1, steps.size(2), -1)], -1)))
      shares = gate(h)[:, :, None]
      shares = shares[..., :7] + shares[..., 7:] * known[..., :1]
      middle = point + (shares * gaps).sum(-1, keepdim=True) + spread * (own[..., :1] + learned[..., :1])
      result = middle + (start - point) * exp((own[..., 1:] + learned).clamp(-4, 4))
      return result.permute(0, 2, 3, 1).flatten(2)
