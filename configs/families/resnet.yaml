# ResNets from transformers, and from timm, whose files name an architecture and do not describe it.
families:
  resnet:
    config: &config
      embedding_size: 64
      hidden_sizes: [256, 512, 1024, 2048]
      depths: [3, 4, 6, 3]
      layer_type: bottleneck
      hidden_act: relu
      downsample_in_first_stage: false
      downsample_in_bottleneck: false
    ignores: [num_channels]
    body: &body
      - {type: conv2d, name: conv1, filters: $(embedding_size), kernel: 7, stride: 2, padding: 3, bias: false}
      - &norm {type: batch_norm, name: bn1, activation: $(hidden_act)}
      - {type: max_pool2d, kernel: 3, stride: 2, padding: 1}
      - {type: block, name: stages, repeat: $(len(depths)), layers: [{type: resnet_stage, name: stage}]}
    pooled: [global_avg_pool2d]
    heads:
      ResNetForImageClassification: [global_avg_pool2d, {type: linear, name: fc, units: $(num_labels)}]
    classifiers: [{architecture: ResNetForImageClassification, after: pooled, layers: [classifier.1]}]
    prefix: resnet
    names:
      conv1: embedder.embedder.convolution
      bn1: embedder.embedder.normalization
      stages: encoder.stages
      stage.blocks: layers
      block.conv1: layer.0.convolution
      block.bn1: layer.0.normalization
      block.conv2: layer.1.convolution
      block.bn2: layer.1.normalization
      block.conv3: layer.2.convolution
      block.bn3: layer.2.normalization
      block.shortcut: shortcut.convolution
      block.shortcut_norm: shortcut.normalization
      fc: classifier.1
    head_tensors: ["classifier.*"]
    spare_tensors: ["*.num_batches_tracked"]
    lora_targets: [layer.1.convolution]

  resnet50: &timm
    config: &timm_config
      <<: *config
      num_classes: 1000
      layers: [3, 4, 6, 3]
      channels: [64, 128, 256, 512]
      depths: $(layers)
      hidden_sizes: $((4 * channels[0], 4 * channels[1], 4 * channels[2], 4 * channels[3]))
    requires: {global_pool: avg}
    ignores: [num_features, pretrained_cfg, "label_*"]
    body: *body
    pooled: [global_avg_pool2d]
    heads:
      "*": [global_avg_pool2d, {type: linear, name: fc, units: $(num_classes)}]
    classifiers: [{after: pooled, layers: [fc]}]
    names:
      stages.0.stage.blocks: layer1
      stages.1.stage.blocks: layer2
      stages.2.stage.blocks: layer3
      stages.3.stage.blocks: layer4
      block: ""
      block.shortcut: downsample.0
      block.shortcut_norm: downsample.1
    head_tensors: ["fc.*"]
    spare_tensors: ["*.num_batches_tracked"]
    lora_targets: [conv2]
  resnet18:
    <<: *timm
    config: &basic {<<: *timm_config, layer_type: basic, layers: [2, 2, 2, 2], hidden_sizes: $(channels)}
  resnet34: {<<: *timm, config: {<<: *basic, layers: [3, 4, 6, 3]}}
  resnet101: {<<: *timm, config: {<<: *timm_config, layers: [3, 4, 23, 3]}}
  resnet152: {<<: *timm, config: {<<: *timm_config, layers: [3, 8, 36, 3]}}

modules:
  resnet_stage:
    layers:
      - {type: block, name: blocks, repeat: "$(depths[copies[-1]])", layers: [{type: resnet_block, name: block}]}

  resnet_block:
    summary: Two or three convolutions beside a shortcut. The first block of a stage halves the image.
    options:
      width: $(hidden_sizes[copies[-2]])
      stride: $(2 if copies[-1] == 0 and (copies[-2] > 0 or downsample_in_first_stage) else 1)
      is_basic: $(layer_type == "basic")
      first_stride: $(stride if is_basic or downsample_in_bottleneck else 1)
      inner: $(width if is_basic else width // 4)
    layers:
      - {type: conv2d, name: conv1, filters: $(inner), kernel: $(3 if is_basic else 1), padding: $(int(is_basic)), stride: $(first_stride), bias: false}
      - *norm
      - {type: conv2d, name: conv2, filters: $(inner), kernel: 3, padding: 1, stride: $(stride // first_stride), bias: false}
      - {type: batch_norm, name: bn2, activation: $(None if is_basic else hidden_act)}
      - {type: conv2d, name: conv3, filters: $(width), kernel: 1, bias: false}
      - {type: batch_norm, name: bn3}
      - {type: conv2d, name: shortcut, filters: $(width), kernel: 1, stride: $(stride), bias: false}
      - {type: batch_norm, name: shortcut_norm}
      - {type: add, name: join, activation: $(hidden_act)}
    forward: |
      y = bn2(conv2(bn1(conv1(x))))
      y = y if is_basic else bn3(conv3(y))
      return join(y, x if stride == 1 and x.size(-1) == width else shortcut_norm(shortcut(x)))
