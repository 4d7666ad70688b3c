# BERT, which MiniLM is too, and DistilBERT, RoBERTa and XLM-R.
families:
  bert: &bert
    config: &config
      vocab_size: 30522
      hidden_size: 768
      num_hidden_layers: 12
      num_attention_heads: 12
      intermediate_size: 3072
      hidden_act: gelu
      hidden_dropout_prob: 0.1
      attention_probs_dropout_prob: 0.1
      classifier_dropout: $(hidden_dropout_prob)
      max_position_embeddings: 512
      type_vocab_size: 2
      layer_norm_eps: 1.0e-12
      tie_word_embeddings: true
      first_position: 0
      attention_output_dropout: $(hidden_dropout_prob)
    requires: {position_embedding_type: absolute}
    ignores: [directionality, "pooler_*"]
    body: &body
      - {type: embedding, name: words, size: $(hidden_size), count: $(vocab_size)}
      - {type: position_embedding, name: positions, count: $(max_position_embeddings), first: $(first_position)}
      - {type: first_token_type, name: types}
      - &norm {type: layer_norm, name: norm, epsilon: $(layer_norm_eps)}
      - {type: drop, rate: $(hidden_dropout_prob)}
      - {type: block, name: blocks, repeat: $(num_hidden_layers), layers: [{type: bert_block, name: block}]}
    pooled: [first_step]
    pooler: [&pooler {type: linear, name: pooler, units: $(hidden_size), activation: tanh}]
    heads:
      BertForMaskedLM: &masked_words
        - {type: linear, name: transform, units: $(hidden_size), activation: $(hidden_act)}
        - {<<: *norm, name: transform_norm}
        - {type: linear, name: decoder, units: $(vocab_size), shares: $("words" if tie_word_embeddings else None)}
      BertForSequenceClassification:
        - first_step
        - *pooler
        - &drop {type: drop, rate: $(classifier_dropout)}
        - &classifier {type: linear, name: classifier, units: $(num_labels)}
      BertForTokenClassification: &tags [*drop, *classifier]
    classifiers:
      - {architecture: BertForSequenceClassification, after: pooler, layers: [classifier]}
      - {architecture: BertForTokenClassification, after: sequence, layers: [classifier]}
    prefix: bert
    names: &names
      words: embeddings.word_embeddings
      positions: embeddings.position_embeddings
      types: embeddings.token_type_embeddings
      norm: embeddings.LayerNorm
      blocks: encoder.layer
      block.query: attention.self.query
      block.key: attention.self.key
      block.value: attention.self.value
      block.mix: attention.output.dense
      block.mix_norm: attention.output.LayerNorm
      block.up: intermediate.dense
      block.down: output.dense
      block.down_norm: output.LayerNorm
      pooler: pooler.dense
      transform: cls.predictions.transform.dense
      transform_norm: cls.predictions.transform.LayerNorm
      decoder.weight: cls.predictions.decoder.weight
      decoder.bias: cls.predictions.bias
    old_names: {LayerNorm.gamma: LayerNorm.weight, LayerNorm.beta: LayerNorm.bias}
    head_tensors: ["cls.*", "lm_head.*", "classifier.*", "qa_outputs.*"]
    spare_tensors: ["pooler.*", embeddings.position_ids, embeddings.token_type_ids]
    lora_targets: [query, value]

  roberta: &roberta
    <<: *bert
    config: {<<: *config, vocab_size: 50265, pad_token_id: 1, first_position: $(pad_token_id + 1)}
    heads:
      RobertaForMaskedLM: &roberta_words
        - {type: linear, name: transform, units: $(hidden_size), activation: gelu}
        - {<<: *norm, name: transform_norm}
        - {type: linear, name: decoder, units: $(vocab_size), shares: $("words" if tie_word_embeddings else None)}
      RobertaForSequenceClassification: &roberta_classes
        - first_step
        - *drop
        - {<<: *pooler, name: classifier_hidden}
        - *drop
        - {<<: *classifier, name: classifier_output}
      RobertaForTokenClassification: *tags
    classifiers:
      - {architecture: RobertaForSequenceClassification, after: pooled, layers: &two [classifier.dense, tanh, classifier.out_proj]}
      - {architecture: RobertaForTokenClassification, after: sequence, layers: [classifier]}
    prefix: roberta
    names:
      <<: *names
      transform: lm_head.dense
      transform_norm: lm_head.layer_norm
      decoder.weight: lm_head.decoder.weight
      decoder.bias: lm_head.bias
      classifier_hidden: classifier.dense
      classifier_output: classifier.out_proj

  xlm-roberta:
    <<: *roberta
    heads:
      XLMRobertaForMaskedLM: *roberta_words
      XLMRobertaForSequenceClassification: *roberta_classes
      XLMRobertaForTokenClassification: *tags
    classifiers:
      - {architecture: XLMRobertaForSequenceClassification, after: pooled, layers: *two}
      - {architecture: XLMRobertaForTokenClassification, after: sequence, layers: [classifier]}

  distilbert:
    config:
      <<: *config
      dim: 768
      n_layers: 6
      n_heads: 12
      hidden_dim: 3072
      activation: gelu
      dropout: 0.1
      attention_dropout: 0.1
      seq_classif_dropout: 0.2
      hidden_size: $(dim)
      num_hidden_layers: $(n_layers)
      num_attention_heads: $(n_heads)
      intermediate_size: $(hidden_dim)
      hidden_act: $(activation)
      hidden_dropout_prob: $(dropout)
      attention_probs_dropout_prob: $(attention_dropout)
      attention_output_dropout: 0.0
      type_vocab_size: 0
    # Sinusoidal positions are stored as any others are.
    ignores: [sinusoidal_pos_embds, qa_dropout, tie_weights_]
    body: *body
    pooled: [first_step]
    heads:
      DistilBertForMaskedLM: *masked_words
      DistilBertForSequenceClassification:
        - first_step
        - {type: linear, name: pre_classifier, units: $(hidden_size), activation: relu}
        - {type: drop, rate: $(seq_classif_dropout)}
        - *classifier
      DistilBertForTokenClassification: *tags
    classifiers:
      - {architecture: DistilBertForSequenceClassification, after: pooled, layers: [pre_classifier, relu, classifier]}
      - {architecture: DistilBertForTokenClassification, after: sequence, layers: [classifier]}
    prefix: distilbert
    names:
      words: embeddings.word_embeddings
      positions: embeddings.position_embeddings
      norm: embeddings.LayerNorm
      blocks: transformer.layer
      block.query: attention.q_lin
      block.key: attention.k_lin
      block.value: attention.v_lin
      block.mix: attention.out_lin
      block.mix_norm: sa_layer_norm
      block.up: ffn.lin1
      block.down: ffn.lin2
      block.down_norm: output_layer_norm
      transform: vocab_transform
      transform_norm: vocab_layer_norm
      decoder: vocab_projector
    head_tensors: ["vocab_*", "pre_classifier.*", "classifier.*", "qa_outputs.*"]
    spare_tensors: [embeddings.position_ids]
    lora_targets: [q_lin, v_lin]

modules:
  first_token_type:
    summary: Adds the embedding of a first sentence, if the model tells sentences apart.
    parameters:
      weight: {shape: ["$(max(type_vocab_size, 1))", $(hidden_size)]}
    forward: x + weight[0] if type_vocab_size > 0 else x

  bert_block:
    summary: Attention and then an MLP, each added to its input and then normalized.
    layers:
      - &linear {type: linear, name: query, units: $(hidden_size)}
      - {<<: *linear, name: key}
      - {<<: *linear, name: value}
      - {<<: *linear, name: mix}
      - {type: drop, name: mix_drop, rate: $(attention_output_dropout)}
      - {<<: *norm, name: mix_norm}
      - {type: linear, name: up, units: $(intermediate_size), activation: $(hidden_act)}
      - {<<: *linear, name: down}
      - {type: drop, name: down_drop, rate: $(hidden_dropout_prob)}
      - {<<: *norm, name: down_norm}
    forward: |
      heads = (num_attention_heads, -1)
      q, k, v = query(x).unflatten(-1, heads), key(x).unflatten(-1, heads), value(x).unflatten(-1, heads)
      x = mix_norm(x + mix_drop(mix(attend(q, k, v, dropout_p=attention_probs_dropout_prob).flatten(2))))
      return down_norm(x + down_drop(down(up(x))))
