"""The files of pretrained models with one narrow block and random weights, from Python alone."""

import json
import math
import random
import string
import struct

WIDTH = 16


def save(files, folder):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(
            content if isinstance(content, bytes) else json.dumps(content).encode())


def safetensors(shapes, norms, maps):
    """`maps` has the outputs and the inputs of each linear layer."""
    shapes = {**shapes, **{f"{name}.weight": [WIDTH] for name in norms},
              **{f"{name}.bias": [WIDTH] for name in norms},
              **{f"{name}.weight": [WIDTH, WIDTH] for name in maps},
              **{f"{name}.bias": [WIDTH] for name in maps}}
    draw, header, data = random.Random(0), {}, b""
    for name, shape in shapes.items():
        values = [(name.removesuffix(".weight") in norms) + draw.gauss(0, 0.2)
                  for _ in range(math.prod(shape))]
        header[name] = {"dtype": "F32", "shape": shape,
                        "data_offsets": [len(data), len(data) + 4 * len(values)]}
        data += struct.pack(f"<{len(values)}f", *values)
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def special_tokens(names, vocabulary):
    return [{"id": vocabulary.index(name), "content": name, "special": True, "single_word": False,
             "lstrip": False, "rstrip": False, "normalized": False} for name in names]


SIZES = {"hidden_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2,
         "intermediate_size": WIDTH}
BLOCK = "encoder.layer.0."


def bert(words):
    special = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    vocabulary = special + words + [mark + letter for mark in ("", "##")
                                    for letter in string.ascii_lowercase]
    return {
        "config.json": {"model_type": "bert", "vocab_size": len(vocabulary), **SIZES},
        "README.md": b"---\nlicense: mit\n---\n",
        "modules.json": [{"path": "", "type": "sentence_transformers.models.Transformer"},
                         {"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"},
                         {"path": "2_Normalize", "type": "sentence_transformers.models.Normalize"}],
        "1_Pooling/config.json": {"pooling_mode_mean_tokens": True},
        "tokenizer.json": {
            "added_tokens": special_tokens(special, vocabulary),
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 3], "cls": ["[CLS]", 2]},
            "model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
                      "max_input_chars_per_word": 100,
                      "vocab": {token: number for number, token in enumerate(vocabulary)}}},
        "model.safetensors": safetensors(
            {"embeddings.word_embeddings.weight": [len(vocabulary), WIDTH],
             "embeddings.position_embeddings.weight": [512, WIDTH],
             "embeddings.token_type_embeddings.weight": [2, WIDTH]},
            ["embeddings.LayerNorm", BLOCK + "attention.output.LayerNorm",
             BLOCK + "output.LayerNorm"],
            [BLOCK + name for name in (
                "attention.self.query", "attention.self.key", "attention.self.value",
                "attention.output.dense", "intermediate.dense", "output.dense")])}


def gpt2():
    # Byte-level BPE spells a space and a line end as the first two.
    vocabulary = ["Ġ", "Ċ", *map(chr, range(33, 127)), "<|endoftext|>"]
    end = len(vocabulary) - 1
    bytewise = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    return {
        "config.json": {"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"], "n_layer": 1,
                        "vocab_size": len(vocabulary), "n_embd": WIDTH, "n_inner": WIDTH,
                        "n_head": 2, "n_positions": 512, "bos_token_id": end, "eos_token_id": end},
        "tokenizer.json": {
            "added_tokens": special_tokens(vocabulary[-1:], vocabulary),
            "pre_tokenizer": bytewise, "decoder": bytewise,
            "model": {"type": "BPE", "merges": [],
                      "vocab": {token: number for number, token in enumerate(vocabulary)}}},
        "model.safetensors": safetensors(
            {"wte.weight": [len(vocabulary), WIDTH], "wpe.weight": [512, WIDTH],
             "h.0.attn.c_attn.weight": [WIDTH, 3 * WIDTH], "h.0.attn.c_attn.bias": [3 * WIDTH]},
            ["h.0.ln_1", "h.0.ln_2", "ln_f"],
            ["h.0.attn.c_proj", "h.0.mlp.c_fc", "h.0.mlp.c_proj"])}


def vit():
    return {
        "config.json": {"model_type": "vit", "image_size": 16, "patch_size": 8, **SIZES},
        "preprocessor_config.json": {
            "image_processor_type": "ViTImageProcessor", "do_resize": True, "size": 16,
            "do_normalize": True, "image_mean": [0.5] * 3, "image_std": [0.5] * 3},
        "model.safetensors": safetensors(
            {"embeddings.cls_token": [1, 1, WIDTH], "embeddings.position_embeddings": [1, 5, WIDTH],
             "embeddings.patch_embeddings.projection.weight": [WIDTH, 3, 8, 8],
             "embeddings.patch_embeddings.projection.bias": [WIDTH]},
            ["layernorm", BLOCK + "layernorm_before", BLOCK + "layernorm_after"],
            [BLOCK + name for name in (
                "attention.attention.query", "attention.attention.key", "attention.attention.value",
                "attention.output.dense", "intermediate.dense", "output.dense")])}
