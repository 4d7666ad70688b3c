"""Each family gives what transformers or timm gives, before and after tuning, and in its exports.

The real models are those that the hub's cache has. The large ones are tuned only if
NETKILN_TUNE_ALL is set, since that takes minutes.
"""

import json
import os
import pathlib
import shutil

from pretrained_harness import PretrainedTest, torch

if torch:
    import checkpoints
    import huggingface_hub
    import peft
    import safetensors.torch
    from peer_model import PeerModel

FAMILIES = ["bert", "masked_bert", "distilbert", "roberta", "xlm_roberta", "gpt2", "llama",
            "resnet", "timm_resnet", "vit", "dinov2"]
# The rates of full tuning and of LoRA. They must move the outputs, but not so far that rounding
# grows: at 1e-4, PyTorch's own f32 and f64 end 6% apart on a ResNet, and 28% on DINOv2.
SMALL = {"sentence-transformers/all-MiniLM-L6-v2": (0.01, 0.1),
         "timm/resnet18.a1_in1k": (1e-8, 1e-3)}
LARGE = {"distilbert/distilbert-base-uncased": (1e-4, 0.02),
         "google-bert/bert-base-cased": (1e-4, 1e-3), "FacebookAI/roberta-base": (1e-3, 0.05),
         "FacebookAI/xlm-roberta-base": (1e-4, 1e-3), "distilbert/distilgpt2": (1e-4, 1e-3),
         "HuggingFaceTB/SmolLM2-135M-Instruct": (1e-4, 1e-3), "microsoft/resnet-50": (1e-8, 0.01),
         "google/vit-base-patch16-224": (1e-5, 1e-3), "facebook/dinov2-small": (1e-6, 1e-4)}


class FamilyTest(PretrainedTest):
    def check_outputs(self, outputs):
        for output in outputs:
            peer = PeerModel(self.base, with_head=output == "logits")
            layer = {"type": "pretrained", "from": str(self.base), "output": output}
            self.write("plain.yaml", json.dumps({"model": {"layers": [layer]}}))
            self.write("lines.txt", "\n".join(map(str, self.rows)))
            found = self.predicted("plain.yaml", rows="lines.txt" if peer.reads_texts else "images")
            self.assert_close(found, getattr(peer, output)(self.rows), output)

    def check_tuning(self, tune, rate, targets=()):
        config = json.loads((self.base / "config.json").read_text())
        checkpoints.edit_config(self.base, **{key: 0.0 for key in config if "drop" in key})
        self.write_experiment(tune=tune, lora={"rank": 2, "alpha": 16, "targets": targets})
        start = self.train("optimizer.learning_rate=0", "training.steps=1")
        run = self.train(f"optimizer.learning_rate={rate}")
        peer = PeerModel(self.base)
        before = peer.pooled(self.rows).detach()
        if tune == "lora":
            peft.PeftModel.from_pretrained(peer.model, self.exported(start, "--adapter"),
                                           is_trainable=True)
        # Under LoRA, batch normalization keeps its running statistics.
        peer.model.train(tune == "all")
        head = safetensors.torch.load_file(start / "model.safetensors")
        weight, bias = (head[f"head.{name}"].requires_grad_() for name in ("weight", "bias"))
        optimizer = torch.optim.SGD([*peer.model.parameters(), weight, bias], rate)
        for _ in range(10):
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(peer.pooled(self.rows) @ weight.T + bias,
                                              self.labels).backward()
            optimizer.step()
        peer.model.eval()
        wanted = peer.pooled(self.rows).detach()
        self.assertGreater((wanted - before).abs().max(), 1e-3 * wanted.abs().max(), tune)
        found = self.predicted(run, "--layer", "body")
        self.assert_close(found, wanted, tune)
        self.assert_close(found, PeerModel(self.exported(run)).pooled(self.rows), "export")
        if tune == "lora":
            peer = PeerModel(self.base)
            peft.PeftModel.from_pretrained(peer.model, self.exported(run, "--adapter"))
            self.assert_close(found, peer.pooled(self.rows), "adapter")

    def check_random(self, family):
        self.use(family)
        # At 0.02, a ResNet of six rows, or a decoder with LoRA, magnifies rounding so much that
        # PyTorch's own f32 and f64 can differ by about the tolerance.
        if "resnet" in family:
            self.check_tuning("all", 0.005)
            self.check_tuning("lora", 0.02)
        else:
            self.check_tuning("all", 0.02)
            self.check_tuning("lora", 0.005, ["all-linear"])
        self.check_outputs(["pooled", "sequence", "logits"])

    def check_real(self, name):
        file = huggingface_hub.try_to_load_from_cache(name, "model.safetensors")
        if not isinstance(file, str):
            self.skipTest(f"the hub's cache has no {name}")
        shutil.copytree(pathlib.Path(file).parent, self.base, copy_function=copy_or_link)
        self.use(self.base, count=3)
        if name in SMALL or os.environ.get("NETKILN_TUNE_ALL"):
            for tune, rate in zip(("all", "lora"), (SMALL | LARGE)[name]):
                self.check_tuning(tune, rate)
        has_head = "MiniLM" not in name and "dinov2" not in name
        self.check_outputs(["sequence"] + ["logits"] * has_head)


def copy_or_link(source, target):
    (os.symlink if source.endswith(".safetensors") else shutil.copyfile)(source, target)


for family in FAMILIES:
    setattr(FamilyTest, f"test_random_{family}", lambda self, own=family: self.check_random(own))
for model in SMALL | LARGE:
    setattr(FamilyTest, "test_real_" + model.split("/")[1].replace(".", "_"),
            lambda self, own=model: self.check_real(own))
