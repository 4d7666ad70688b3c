# All of a ResNet's weights, on images of 224×224. The benchmark supplies them.
vars: {checkpoint: timm/resnet18.a1_in1k}
model:
  layers:
    - {type: pretrained, name: body, from: $(checkpoint), tune: all}
    - {type: dense, name: logits, units: 10}
loss: softmax_cross_entropy
optimizer: {type: adamw, learning_rate: 0.0001}
training: {epochs: 1, batch_size: 32}
