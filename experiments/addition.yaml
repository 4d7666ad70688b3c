# An encoder-decoder that adds two numbers of three digits, a character at a time. addition.csv has
# 8,000 different sums of the 810,000 that there are, drawn at random.
extends: [../configs/modules/transformer.yaml]
vars: {width: 64, depth: 2}

dataset: {type: seq2seq, path: addition.csv, prompt: question, target: sum, context: 8}
split: {validation: 500, test: 1000}
model:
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

loss: softmax_cross_entropy
metrics: [exact_match]
optimizer:
  type: adamw
  learning_rate: 0.005
  groups:
    - {match: [encoder.*, decoder.*], optimizer: {type: muon, learning_rate: 0.01}}
schedule: {type: warmup_stable_decay, warmup: 50 steps}
training: {steps: 1200, batch_size: 128}
logging: {every: 200 steps, evaluate_every: 400 steps}
