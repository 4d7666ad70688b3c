"""A checkpoint as transformers, timm and PEFT compute it."""

import json

import PIL.Image
import safetensors
import timm
import torch
import transformers as hf


class PeerModel:
    def __init__(self, folder, with_head=False):
        self.config = json.loads((folder / "config.json").read_text())
        self.is_timm = "architecture" in self.config
        self.reads_texts = (folder / "tokenizer.json").exists()
        self.is_sentence_model = (folder / "modules.json").exists()
        self.has_pooler = any("pooler." in name for file in folder.glob("model*.safetensors")
                              for name in safetensors.safe_open(file, "pt").keys())
        if self.is_timm:
            self.model = timm.create_model(f"local-dir:{folder}", pretrained=True)
            self.prepare = timm.data.create_transform(
                **timm.data.resolve_model_data_config(self.model))
        else:
            kind = getattr(hf, self.config["architectures"][0]) if with_head else hf.AutoModel
            self.model = kind.from_pretrained(folder, dtype=torch.float32)
            self.prepare = (hf.PreTrainedTokenizerFast.from_pretrained(folder) if self.reads_texts
                            else hf.AutoImageProcessor.from_pretrained(folder, backend="pil"))
        self.model.eval()

    def results(self, rows):
        """Texts go one at a time, and images all at once."""
        if self.reads_texts:
            return [self.model(input_ids=torch.tensor([self.prepare(text)["input_ids"]]))
                    for text in rows]
        images = [PIL.Image.open(file) for file in rows]
        return [self.model(**self.prepare(images, return_tensors="pt"))]

    def timm_features(self, rows):
        return self.model.forward_features(
            torch.stack([self.prepare(PIL.Image.open(file)) for file in rows]))

    def sequence(self, rows):
        if self.is_timm:
            return list(self.timm_features(rows).permute(0, 2, 3, 1))
        states = [row for result in self.results(rows) for row in result.last_hidden_state]
        return [row.permute(1, 2, 0) if row.ndim == 3 else row for row in states]

    def logits(self, rows):
        if self.is_timm:
            return list(self.model.forward_head(self.timm_features(rows)))
        return [row for result in self.results(rows) for row in result.logits]

    def pooled(self, rows):
        if self.has_pooler and not self.is_sentence_model:
            return torch.cat([result.pooler_output for result in self.results(rows)])
        states = self.sequence(rows)
        if self.is_sentence_model:
            return torch.nn.functional.normalize(torch.stack([row.mean(0) for row in states]))
        step = -1 if self.config.get("model_type") in ("gpt2", "llama", "qwen2") else 0
        return torch.stack([row.mean((0, 1)) if row.ndim == 3 else row[step] for row in states])
