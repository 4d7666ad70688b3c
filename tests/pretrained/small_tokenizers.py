"""Texts of many scripts, and small tokenizers of each kind that are trained on them."""

import random
import struct
import unicodedata

from tokenizers import AddedToken, Regex, Tokenizer
from tokenizers import decoders, models, normalizers as norm, pre_tokenizers as pre
from tokenizers import processors, trainers

WORDS = """the cat's they'll DON'T unbelievable running Zürich café naïve İstanbul ΟΔΟΣ ﬁne ｆｕｌｌ
привет мир שָׁלוֹם مَرْحَبًا नमस्ते สวัสดี 東京 こんにちは ｶﾞｷﾞ 한국어 Tiếng 12 3.50 ½ ٣٤ $ ... -- (a) “b” ¿ _
👍🏽 👩‍👩‍👧 🇩🇪 ❤️ ▁ ##s""".split()
GAPS = [" "] * 12 + ["", "", "  ", "\t", "\n", "\r\n", "\u00a0", "\u3000", " \u200b",
                     "\u180e", "\x04"]
ADDED = ["<mask>", "<s>", "</s>", "<s><s>", "Mars", "tail"]
LLAMA_WORDS = (r"(?i:'s|'t|'re|'ll)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
               r"|\s*[\r\n]+|\s+(?!\S)|\s+")


def random_lines(count, seed, strange=True):
    """They start and end with no space, which a table's reader would drop."""
    draw = random.Random(seed)

    def word():
        kind = draw.random() if strange else 1
        if kind < 0.15:
            letters = [chr(draw.randrange(0x21, 0x3400)) for _ in range(draw.randint(1, 4))]
            return "".join(each for each in letters if unicodedata.ucd_3_2_0.category(each) != "Cn")
        if kind < 0.25:
            return draw.choice(ADDED + ["mars", "[MASK]", "<|im_end|>", "cat" * 40])
        if kind < 0.35:
            return unicodedata.normalize("NFD", draw.choice(WORDS))
        return draw.choice(WORDS)

    return [("".join(word() + draw.choice(GAPS) for _ in range(draw.randint(0, 9)))
             + draw.choice(WORDS)).lstrip(" \t\r\n\x04\u00a0") for _ in range(count)]


def charsmap(replacements):
    """SentencePiece's double array, with a block of 256 units for each node."""
    units, texts, blocks = {0: 256 << 10}, b"", {b"": 256}
    for key, text in replacements.items():
        key = key.encode()
        for size in range(1, len(key) + 1):
            place = blocks[key[:size - 1]] ^ key[size - 1]
            block = blocks.setdefault(key[:size], 256 * (len(blocks) + 1))
            units[place] = units.get(place, 0) | (place ^ block) << 10 | key[size - 1]
        units[place] |= 256
        units[block] = 1 << 31 | len(texts)
        texts += text.encode() + b"\0"
    count = 256 * (len(blocks) + 1)
    trie = struct.pack(f"<{count + 1}I", 4 * count, *(units.get(i, 0) for i in range(count)))
    return trie + texts


def trained(model, normalizer=None, pre_tokenizer=None, decoder=None, template=None, **options):
    tokenizer = Tokenizer(model)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
    tokenizer.decoder = decoder
    trainer = {models.BPE: trainers.BpeTrainer, models.WordPiece: trainers.WordPieceTrainer,
               models.Unigram: trainers.UnigramTrainer}[type(model)]
    special = ["<unk>", "<s>", "</s>", *options.pop("special", [])]
    tokenizer.train_from_iterator(random_lines(150, 0, strange=False), trainer(
        **{"vocab_size": 330, **options}, special_tokens=special, show_progress=False))
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True), AddedToken("<s><s>")])
    tokenizer.add_tokens([AddedToken("Mars", single_word=True), AddedToken("tail", rstrip=True)])
    if template:
        tokenizer.post_processor = processors.TemplateProcessing(
            template, special_tokens=[("<s>", 1), ("</s>", 2)])
    return tokenizer


def word_piece(normalizer=None, pre_tokenizer=None):
    return trained(models.WordPiece(unk_token="<unk>"), normalizer or norm.BertNormalizer(),
                   pre_tokenizer or pre.BertPreTokenizer(), decoders.WordPiece(), "<s> $A </s>")


def byte_level(pre_tokenizer=None, **options):
    options = {"initial_alphabet": pre.ByteLevel.alphabet(), **options}
    return trained(models.BPE(), None, pre_tokenizer or pre.ByteLevel(add_prefix_space=False),
                   decoders.ByteLevel(), **options)


def unigram(normalizer=None, pre_tokenizer=None):
    return trained(models.Unigram(), normalizer, pre_tokenizer or pre.Metaspace(),
                   decoders.Metaspace(), "<s> $A </s>", unk_token="<unk>")


def byte_fallback():
    return trained(
        models.BPE(unk_token="<unk>", fuse_unk=True, byte_fallback=True),
        norm.Sequence([norm.Prepend("▁"), norm.Replace(" ", "▁")]), None,
        decoders.Sequence([decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(),
                           decoders.Strip(" ", 1, 0)]),
        "<s> $A", special=[f"<0x{byte:02X}>" for byte in range(256)], vocab_size=480)


def roberta():
    tokenizer = byte_level()
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 1))
    return tokenizer


def every_kind():
    table = charsmap({"ﬁ": "fi", "ｆ": "f", "e\u0301": "é", "\u00a0": " ", "\u200b": "", "\r": "",
                      "½": "1⁄2", "ｶ": "カ"})
    yield "bert", word_piece()
    yield "cased", word_piece(norm.BertNormalizer(lowercase=False, handle_chinese_chars=False))
    yield "plain steps", word_piece(
        norm.Sequence([norm.NFKD(), norm.StripAccents(), norm.Lowercase()]), pre.Whitespace())
    yield "roberta", roberta()
    yield "missing bytes", byte_level(
        pre.Sequence([pre.Digits(True), pre.ByteLevel(add_prefix_space=True)]), initial_alphabet=[])
    yield "own pattern", byte_level(pre.Sequence([
        pre.Split(Regex(LLAMA_WORDS), "isolated"), pre.ByteLevel(False, use_regex=False)]))
    yield "byte fallback", byte_fallback()
    yield "xlm", unigram(norm.Precompiled(table),
                         pre.Sequence([pre.WhitespaceSplit(), pre.Metaspace()]))
    yield "first mark", unigram(norm.Sequence([norm.NFC(), norm.Replace(Regex(" {2,}"), " ")]),
                                pre.Metaspace(prepend_scheme="first", split=False))
    for way in ("removed", "merged_with_previous", "merged_with_next", "contiguous"):
        marks = {"continuing_subword_prefix": "##", "end_of_word_suffix": "</w>"}
        yield way, trained(
            models.BPE(unk_token="<unk>", ignore_merges=True, **marks),
            norm.Sequence([norm.NFKC(), norm.Strip()]),
            pre.Sequence([pre.Punctuation(way), pre.Split("a", way), pre.Digits()]), **marks)
