extends: resnet18.yaml
vars: {checkpoint: timm/resnet50.a1_in1k}
