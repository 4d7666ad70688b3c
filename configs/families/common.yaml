# What holds for every family of pretrained models. docs/families.md explains the keys.
sections: [rope_parameters, rope_scaling, model_args]
requires:
  add_cross_attention: false
  is_decoder: false
  is_encoder_decoder: false
  pruned_heads: {}
  quantization_config: null
# They describe the file, its labels, its first weights or how transformers is to run it.
ignores: ["_*", "*_token_id", architecture, architectures, model_type, transformers_version, dtype,
  torch_dtype, transformers.js_config, id2label, label2id, num_labels, problem_type,
  finetuning_task, task_specific_params, tokenizer_class, prefix, initializer_range, use_cache,
  gradient_checkpointing, chunk_size_feed_forward, "output_*", "return_dict*", torchscript,
  use_bfloat16, tf_legacy_loss, tie_word_embeddings, tie_encoder_decoder,
  cross_attention_hidden_size, out_features, out_indices, stage_names,
  max_length, min_length, do_sample, early_stopping, "num_beam*", temperature, top_k, top_p,
  typical_p, "*_penalty", "*no_repeat_ngram_size", bad_words_ids, num_return_sequences,
  remove_invalid_values, "*suppress_tokens"]
modules:
  drop:
    summary: Dropout, or nothing at a rate of 0.
    options: {rate: 0.0}
    layers: [{type: dropout, name: dropout, rate: $(rate)}]
    forward: dropout(x) if rate > 0 else x
  first_step: {forward: "x[:, 0]"}
  last_step: {forward: "x[:, -1]"}
  unit_length: {forward: normalize(x)}
  # The activations that transformers has other names for.
  gelu_new: &tanh_gelu {forward: "gelu(x, approximate='tanh')"}
  gelu_pytorch_tanh: *tanh_gelu
  quick_gelu: {forward: x * sigmoid(1.702 * x)}
  swish: {forward: silu(x)}
