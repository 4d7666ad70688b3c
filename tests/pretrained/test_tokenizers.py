"""Token ids, against those of Hugging Face's tokenizers."""

import json
import os
import pathlib
import sys
import unittest

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "studies"))
from harness import StudyTest  # noqa: E402

os.environ["TOKENIZERS_PARALLELISM"] = "false"
try:
    import huggingface_hub
    import numpy as np
    import small_tokenizers
    import tokenizers
except ImportError:
    tokenizers = None

# Its one layer shows the ids.
IDS = """\
dataset: {{type: csv, path: rows.jsonl, text: text, context: 1024,
          tokens: {{type: pretrained, from: "{}"}}}}
model: {{layers: [{{type: formula, name: ids, forward: x + 0}}]}}
loss: {{type: formula, forward: output.sum(1)}}
optimizer: sgd
"""


@unittest.skipUnless(tokenizers, "the Python of PEERS has no tokenizers")
class Tokenizers(StudyTest):
    def predict(self, model, lines, status=0):
        self.write("rows.jsonl", "".join(json.dumps({"text": line}) + "\n" for line in lines))
        self.write("ids.yaml", IDS.format(model))
        (self.folder / "ids.npy").unlink(missing_ok=True)
        return self.netkiln("predict", "ids.yaml", "--input", "rows.jsonl", "--out", "ids.npy",
                            status=status)

    def assert_same_ids(self, model, tokenizer, lines):
        self.predict(model, lines)
        found = [row[~np.isnan(row)].astype(int).tolist()
                 for row in np.load(self.folder / "ids.npy")]
        self.assertEqual(len(found), len(lines))
        for line, ids, wanted in zip(lines, found, tokenizer.encode_batch(lines)):
            self.assertEqual(ids, wanted.ids or [0], ascii(line))

    def saved(self, text):
        self.write("config.json", "{}")
        self.write("tokenizer.json", text)
        return self.folder

    def test_each_kind_of_tokenizer_gives_the_ids_of_the_reference_for_random_texts(self):
        for seed, (name, tokenizer) in enumerate(small_tokenizers.every_kind(), 1):
            with self.subTest(name):
                self.assert_same_ids(self.saved(tokenizer.to_str()), tokenizer,
                                     small_tokenizers.random_lines(400, seed))

    def test_a_published_tokenizer_does_and_its_own_padding_is_left_out(self):
        name = "sentence-transformers/all-MiniLM-L6-v2"
        file = huggingface_hub.try_to_load_from_cache(name, "tokenizer.json")
        if not isinstance(file, str):
            self.skipTest(f"the hub's cache has no {name}")
        tokenizer = tokenizers.Tokenizer.from_file(file)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        every_character = ["".join(f"a{chr(code)}b " for code in range(first, first + 64)).strip()
                           for first in range(0x80, 0x3400, 64)]
        self.assert_same_ids(pathlib.Path(file).parent, tokenizer,
                             small_tokenizers.random_lines(1000, 0) + every_character)

    def test_a_step_that_is_not_implemented_is_refused_by_name_and_so_is_damage(self):
        sound = json.loads(small_tokenizers.byte_level().to_str())
        model = sound["model"]
        for change, message in [
                ({"normalizer": {"type": "Nmt"}}, "does not implement the normalizer 'Nmt'"),
                ({"pre_tokenizer": {"type": "UnicodeScripts"}}, "pre-tokenizer 'UnicodeScripts'"),
                ({"post_processor": {"type": "New"}}, "post-processor 'New'"),
                ({"decoder": {"type": "CTC"}}, "decoder 'CTC'"),
                ({"model": {**model, "type": "WordLevel"}}, "model 'WordLevel'"),
                ({"model": {**model, "dropout": 0.1}}, "'dropout'"),
                ({"model": {**model, "merges": ["no such"]}}, "damaged: its vocabulary lacks"),
                ({"model": {**model, "vocab": {"a": 10 ** 12}}}, "cannot be token"),
                ({"model": 3}, "damaged"),
                ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "/////w=="}},
                 "cut short")]:
            said = self.predict(self.saved(json.dumps({**sound, **change})), ["a"], 2).stderr
            self.assertIn(message, said)
            self.assertIn("tokenizer.json", said)
