# The benchmark supplies the text, of 65 tokens.
extends: ../../../experiments/shakespeare_muon.yaml
model:
  layers:
    - {type: embedding, name: tokens, size: $(width), count: 65}
    - {type: block, name: transformer, repeat: $(depth), layers: [{type: transformer_block, name: block}]}
    - {type: rms_norm, name: norm}
    - {type: linear, name: output, units: 65, weight_init: constant}
training: {precision: f32}
