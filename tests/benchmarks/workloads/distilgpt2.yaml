# LoRA on DistilGPT2's attention, with its own head of 50,257 tokens. The benchmark supplies the text.
model:
  layers:
    - {type: pretrained, name: body, from: distilbert/distilgpt2, output: logits, tune: lora, lora: {rank: 8, alpha: 8}}
loss: softmax_cross_entropy
optimizer: {type: adamw, learning_rate: 0.001}
training: {epochs: 1, batch_size: 8}
