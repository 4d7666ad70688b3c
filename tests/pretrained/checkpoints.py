"""Small random checkpoints of each family, saved by the libraries that publish the real ones."""

import json

import timm
import tokenizers
import torch
import transformers as hf

hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()

WORDS = "the a cat dog bird sat ran flew on over mat road sea and then slept".split()
SPECIAL = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
SIDE = 32
TEXT = {"vocab_size": len(SPECIAL + WORDS), "bos_token_id": 0, "eos_token_id": 2, "pad_token_id": 1}
BLOCKS = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 4}
BERT = {**TEXT, **BLOCKS, "intermediate_size": 24, "max_position_embeddings": 40}

MODELS = {
    "bert": lambda: hf.BertForSequenceClassification(hf.BertConfig(**BERT, num_labels=5)),
    "masked_bert": lambda: hf.BertForMaskedLM(hf.BertConfig(**BERT)),
    "distilbert": lambda: hf.DistilBertForMaskedLM(hf.DistilBertConfig(
        **TEXT, dim=16, n_layers=2, n_heads=2, hidden_dim=24, max_position_embeddings=40)),
    "roberta": lambda: hf.RobertaForMaskedLM(hf.RobertaConfig(**BERT, type_vocab_size=1)),
    "xlm_roberta": lambda: hf.XLMRobertaForSequenceClassification(hf.XLMRobertaConfig(**BERT)),
    "gpt2": lambda: hf.GPT2LMHeadModel(hf.GPT2Config(
        **TEXT, n_embd=16, n_layer=2, n_head=2, n_positions=40)),
    "llama": lambda: hf.LlamaForCausalLM(hf.LlamaConfig(
        **BERT, num_key_value_heads=2, rope_parameters={"rope_type": "default", "rope_theta": 50})),
    "qwen2": lambda: hf.Qwen2ForCausalLM(hf.Qwen2Config(**BERT, num_key_value_heads=2)),
    "resnet": lambda: hf.ResNetForImageClassification(hf.ResNetConfig(
        embedding_size=8, hidden_sizes=[16, 24], depths=[1, 2], num_labels=5)),
    "timm_resnet": lambda: timm.create_model("resnet18", channels=(8, 8, 16, 16), num_classes=5),
    "vit": lambda: hf.ViTForImageClassification(hf.ViTConfig(
        **BLOCKS, intermediate_size=24, image_size=SIDE, patch_size=8, num_labels=5)),
    # Its positions are stored for a larger image.
    "dinov2": lambda: hf.Dinov2ForImageClassification(hf.Dinov2Config(
        **BLOCKS, image_size=56, patch_size=8, num_labels=5)),
}


def save_tokenizer(folder):
    vocabulary = {word: number for number, word in enumerate(SPECIAL + WORDS)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="[PAD]", eos_token="[SEP]",
                               model_max_length=32).save_pretrained(folder)


def save_checkpoint(family, folder, **saving):
    torch.manual_seed(0)
    model = MODELS[family]()
    # Fresh norms are all ones and zeros, which would hide a mix-up of their names.
    for name, values in model.state_dict().items():
        if values.is_floating_point():
            noise = torch.randn_like(values) * (0.05 if values.ndim == 4 else 0.15)
            values += noise.abs() if "var" in name else noise
    if family == "timm_resnet":
        model.pretrained_cfg = {**model.pretrained_cfg, "input_size": (3, SIDE, SIDE)}
        timm.models.save_for_hf(model, folder, safe_serialization=True,
                                model_args={"channels": [8, 8, 16, 16]})
        return
    model.save_pretrained(folder, **saving)
    if hasattr(model.config, "vocab_size"):
        save_tokenizer(folder)
    else:
        hf.ViTImageProcessor(size={"height": SIDE, "width": SIDE}).save_pretrained(folder)


def edit_config(folder, **changes):
    file = folder / "config.json"
    file.write_text(json.dumps({**json.loads(file.read_text()), **changes}))
