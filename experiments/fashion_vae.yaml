# A variational autoencoder on Fashion-MNIST. 784 times its loss is the negative evidence lower
# bound of an image, in nats.
extends: [../configs/training/adam_cosine.yaml]
plugins: [../plugins/examples/vae.cpp]

dataset: fashion_mnist
split: {validation: 5000}
model:
  layers:
    - {type: dense, name: encoder, units: 512, activation: relu}
    - {type: dense, name: moments, units: 32}
    - {type: gaussian_sample, name: code}
    - {type: dense, name: decoder, units: 512, activation: relu}
    - {type: dense, name: pixels, units: auto}
sampling:
  forward: sigmoid(pixels(decoder(randn(x.size(0), 16))))
heads:
  copy: {output: pixels, target: input, loss: sigmoid_cross_entropy, metrics: [rmse]}
  # The other head's loss is a mean over the 784 pixels, so this is 1/784.
  prior: {output: moments, loss: gaussian_kl, weight: 0.00127551}
