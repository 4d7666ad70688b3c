# Layers that are written in YAML, with every module that comes with netkiln. Try another as
# vars.mixer, such as vit_block, llama_block or mixture_of_experts.
plugins:
  - ../configs/modules/convnext.yaml
  - ../configs/modules/kan.yaml
  - ../configs/modules/llama.yaml
  - ../configs/modules/mamba.yaml
  - ../configs/modules/mixture_of_experts.yaml
  - ../configs/modules/squeeze_excite.yaml
  - ../configs/modules/vit.yaml
vars: {width: 32, mixer: mamba_block}

dataset: fashion_mnist
split: {validation: 5000}

model:
  layers:
    - {type: conv2d, filters: $(width), kernel: 4, stride: 4}
    - {type: convnext_block, kernel: 3}
    - squeeze_excite
    - {type: formula, name: patches, forward: "x.flatten(1, 2)"}
    - {type: block, layers: [$(mixer)]}
    - {type: formula, name: pooled, forward: x.mean(1)}
    - layer_norm
    - {type: kan, units: auto}

loss: softmax_cross_entropy
optimizer: {type: adamw, learning_rate: 0.003}
schedule: cosine
metrics: [accuracy]
training: {epochs: 2, batch_size: 64}
