"""The pretrained workloads in transformers, timm and PEFT, as maps from a batch to its logits."""

import torch


class Classifier(torch.nn.Module):
    def __init__(self, body: torch.nn.Module, width: int, classes: int) -> None:
        super().__init__()
        self.body, self.logits = body, torch.nn.Linear(width, classes)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        features = self.body(x)
        return self.logits(features if x.ndim == 4 else features.last_hidden_state.mean(1))


class LanguageModel(torch.nn.Module):
    def __init__(self, body: torch.nn.Module) -> None:
        super().__init__()
        self.body = body

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.body(x, use_cache=False).logits


def model_of(plan: dict) -> torch.nn.Module:
    """Only the library that a model needs is imported, since each counts in the memory."""
    name, layer = plan["pretrained"], plan["layers"][0]
    if plan["is_convolutional"]:
        import timm

        body = timm.create_model(f"hf_hub:{name}", pretrained=True, num_classes=0)
        return Classifier(body, body.num_features, plan["outputs"]).train()
    import transformers

    if layer["tune"] == "all":
        body = transformers.AutoModel.from_pretrained(name, add_pooling_layer=False)
        return Classifier(body, body.config.hidden_size, plan["outputs"]).train()
    import peft

    lora = peft.LoraConfig(r=layer["lora"]["rank"], lora_alpha=layer["lora"]["alpha"],
                           fan_in_fan_out=True)
    body = transformers.AutoModelForCausalLM.from_pretrained(name)
    return LanguageModel(peft.get_peft_model(body, lora)).train()
