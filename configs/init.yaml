# The models that `netkiln init` starts from. It chooses the sizes, and writes a module's layers
# into the new experiment, below its summary, so that they are there to be edited.
modules:
  perceptron:
    summary: Two hidden layers.
    options: {first: hidden_1, second: hidden_2, body: body}
    layers:
      - {type: dense, name: $(first), units: 256, activation: relu}
      - {type: dropout, rate: 0.1}
      - {type: dense, name: $(second), units: 128, activation: relu}
      - {type: dropout, name: $(body), rate: 0.1}

  linear_model:
    summary: This is a linear model, as there are more columns than rows.
    options: {body: body}
    layers: [{type: flatten, name: $(body)}]

  embedded_numbers:
    options: {numbers: numbers, size: 8, source: []}
    layers:
      - type: number_embedding
        name: $(numbers)
        size: $(size)
        weight_init: {type: normal, stddev: 0.35}
        inputs: $(source)

  table_ensemble:
    summary: Each member has its own loss, and their answers are averaged.
    options: {members: 8, depth: 3, units: 128, body: body}
    layers:
      - {type: ensemble, members: $(members)}
      - type: block
        name: $(body)
        repeat: $(depth)
        layers: [{type: linear, units: $(units), activation: relu}, {type: dropout, rate: 0.1}]

  id_column:
    options: {table: id, source: []}
    layers:
      - {type: embedding, name: $(table), size: 16, weight_init: {type: normal, stddev: 0.05}, inputs: $(source)}

  bag_column:
    options: {result: text, units: 32, source: []}
    layers: [{type: token_bag, name: $(result), units: $(units), inputs: $(source)}]

  text_column:
    options: {table: embedding, result: phrases, source: []}
    layers:
      - {type: embedding, name: $(table), size: 64, weight_init: {type: normal, stddev: 0.1}, inputs: $(source)}
      - {type: dropout, rate: 0.3}
      - {type: conv1d, filters: 128, kernel: 3, padding: same, activation: relu}
      - {type: global_max_pool1d, name: $(result)}

  hidden_layer:
    options: {result: "", source: []}
    layers: [{type: dense, name: $(result), units: 128, activation: relu, inputs: $(source)}]

  last_dropout:
    options: {body: body}
    layers: [{type: dropout, name: $(body), rate: 0.3}]

  halving_stage:
    options: {filters: 32, source: []}
    layers:
      - {type: conv2d, filters: $(filters), kernel: 3, padding: same, bias: false, inputs: $(source)}
      - {type: batch_norm, activation: relu}
      - {type: max_pool2d, kernel: 2}

  every_pixel:
    summary: The image keeps its size, since each pixel has a target.
    layers:
      - type: block
        name: body
        repeat: 4
        residual: true
        activation: relu
        layers: [{type: conv2d, filters: 32, kernel: 3, padding: same, bias: false}, batch_norm]

  language_model:
    summary: A small transformer. Its block is under 'modules', below.
    options: {width: 128, depth: 4}
    layers:
      - {type: embedding, name: tokens, size: $(width)}
      - type: block
        name: transformer
        repeat: $(depth)
        layers: [{type: transformer_block, name: block, heads: $(width // 32)}]
      - rms_norm
      - {type: linear, name: output, units: auto, weight_init: constant}

  encoder_decoder:
    summary: A transformer that reads the prompt, and one that writes the answer.
    options: {width: 64, depth: 2}
    layers:
      - {type: embedding, name: prompt_tokens, size: $(width), inputs: [prompt]}
      - {type: position_embedding, name: prompt_positions}
      - type: block
        name: encoder
        repeat: $(depth)
        layers: [{type: transformer_block, name: block, causal: false}]
      - {type: rms_norm, name: memory}
      - {type: embedding, name: answer_tokens, size: $(width), inputs: [answer]}
      - {type: position_embedding, name: answer_positions}
      - type: block
        name: decoder
        repeat: $(depth)
        layers:
          - {type: cross_attention, name: cross, inputs: [decoder, memory]}
          - {type: transformer_block, name: block}
      - {type: rms_norm, name: norm}
      - {type: linear, name: output, units: auto, weight_init: constant}

  tagger:
    summary: An LSTM that reads each sentence both ways.
    layers:
      - {type: embedding, name: words, size: 64, weight_init: {type: normal, stddev: 0.1}}
      - {type: dropout, rate: 0.3}
      - {type: lstm, units: 64, bidirectional: true}
      - {type: dropout, rate: 0.3}
      - {type: linear, name: output, units: auto}

  dilated_stage:
    options: {kernel: 7, dilation: 1}
    layers:
      - {type: conv1d, filters: 48, kernel: $(kernel), dilation: $(dilation), padding: same, bias: false}
      - {type: batch_norm, activation: relu}

  mean_of_steps:
    layers: [{type: global_avg_pool1d, name: body}]

  series_attributes:
    summary: What never changes within a series joins what is known of each step ahead.
    layers:
      - {type: dense, name: traits, units: 8, activation: tanh, inputs: [attributes]}
      - type: formula
        name: about
        inputs: [ahead, traits]
        forward: cat([ahead, traits[:, None].expand(-1, ahead.size(1), -1)], -1)

  series_forecast:
    options: {units: 256, lag: 1, future: ahead}
    layers:
      - type: forecaster
        name: forecast
        units: $(units)
        lag: $(lag)
        inputs: [input, observed, statistical, guesses, $(future)]
