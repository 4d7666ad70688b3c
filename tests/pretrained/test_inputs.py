"""The texts and images that a pretrained layer gets, and the tasks on its tokens."""

import csv
import io
import json
import re
import shutil

from pretrained_harness import PretrainedTest, run_bytes, run_json, torch

if torch:
    import checkpoints
    import numpy as np
    import onnxruntime
    import PIL.Image
    import small_tokenizers
    import timm
    import transformers as hf

CHATML = ("{% for message in messages %}{% if loop.first and messages[0]['role'] != 'system' %}"
          "{{ '<|im_start|>system\nBe brief<|im_end|>\n' }}{% endif %}{{'<|im_start|>' + "
          "message['role'] + '\n' + message['content'] + '<|im_end|>' + '\n'}}{% endfor %}"
          "{% if add_generation_prompt %}{{ '<|im_start|>assistant\n' }}{% endif %}")
LEARNING = {"loss": "softmax_cross_entropy", "optimizer": {"type": "adam", "learning_rate": 0.01}}


class InputTest(PretrainedTest):
    def experiment(self, after=(), keys=None, **options):
        layers = [{"type": "pretrained", "name": "body", "from": str(self.base), **options}, *after]
        self.write("tune.yaml", json.dumps({"model": {"layers": layers}, **(keys or {})}, indent=1))

    def table(self, *arguments):
        return list(csv.DictReader(io.StringIO(self.netkiln("predict", *arguments).stdout)))

    def figures(self, run, rows):
        return json.loads(self.netkiln("evaluate", run, "--input", rows, "--json").stdout)

    def array(self, *arguments):
        (self.folder / "out.npy").unlink(missing_ok=True)
        self.netkiln("predict", *arguments, "--out", "out.npy")
        return np.load(self.folder / "out.npy")

    def write_rows(self, name, header, rows):
        with open(self.folder / name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])

    def save_text_model(self, model_class, tokenizer, positions=64, **special):
        torch.manual_seed(0)
        self.tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special)
        self.model = model_class(model_class.config_class(**{
            **checkpoints.BERT, "vocab_size": len(self.tokenizer) + 3, "initializer_range": 0.2,
            "max_position_embeddings": positions, "pad_token_id": 0, "bos_token_id": 1})).eval()
        self.model.save_pretrained(self.base)
        self.tokenizer.save_pretrained(self.base)


class Images(InputTest):
    def setUp(self):
        super().setUp()
        checkpoints.save_checkpoint("resnet", self.base)
        draw = np.random.default_rng(0)
        self.files = []
        for mode, size in [("RGB", (301, 77)), ("RGB", (50, 67)), ("L", (45, 45)), ("1", (9, 13)),
                           ("RGBA", (64, 41)), ("LA", (37, 90)), ("RGB", (40, 4100)),
                           ("RGB", (32, 32))]:
            file = self.folder / "photos" / "ab"[len(self.files) // 4] / f"{len(self.files)}.png"
            file.parent.mkdir(parents=True, exist_ok=True)
            noise = draw.integers(0, 256, (size[1], size[0], 4), np.uint8)
            PIL.Image.fromarray(noise).convert(mode).save(file)
            self.files.append(file)
        self.images = [PIL.Image.open(file).convert("RGB") for file in self.files]

    def process_with(self, processor):
        processor.save_pretrained(self.base)
        return processor(self.images, return_tensors="np").pixel_values.transpose(0, 2, 3, 1)

    def assert_same_pixels(self, found, wanted):
        # One step of a byte is over 0.003.
        np.testing.assert_allclose(found.reshape(wanted.shape), wanted, rtol=0, atol=2e-5)

    def test_pixels_are_pillows_for_each_processor_and_for_timm(self):
        self.experiment()
        for processor in [
                hf.ViTImageProcessorPil(size={"height": 32, "width": 24}),
                hf.ConvNextImageProcessorPil(size={"shortest_edge": 32}, crop_pct=0.875),
                hf.BitImageProcessorPil(size={"shortest_edge": 37}, crop_size=32)]:
            wanted = self.process_with(processor)
            self.assert_same_pixels(
                self.array("tune.yaml", "--input", "photos", "--layer", "image"), wanted)
        shutil.rmtree(self.base)
        checkpoints.save_checkpoint("timm_resnet", self.base)
        config = json.loads((self.base / "config.json").read_text())["pretrained_cfg"]
        options = timm.data.resolve_data_config(pretrained_cfg=config)
        transform = timm.data.create_transform(**options)
        self.assert_same_pixels(
            self.array("tune.yaml", "--input", "photos", "--layer", "image"),
            np.stack([transform(image).permute(1, 2, 0) for image in self.images]))

    def test_a_run_treats_files_tables_arrays_and_onnx_alike(self):
        processor = hf.BitImageProcessorPil(size={"shortest_edge": 37}, crop_size=32)
        wanted = self.process_with(processor)
        head = [{"type": "dense", "units": "auto"}]
        keys = {**LEARNING, "training": {"steps": 2, "augment": ["random_flip"]}}
        self.experiment(head, {"dataset": {"type": "image_folder", "path": "photos"}, **keys})
        run = self.train()
        self.assert_same_pixels(self.array(run, "--input", "photos", "--layer", "input"), wanted)
        answers = self.array(run, "--input", "photos")
        np.save(self.folder / "whole.npy", np.asarray(self.images[0])[None])
        np.testing.assert_array_equal(self.array(run, "--input", "whole.npy"), answers[:1])
        self.netkiln("export", run, "--out", "model.onnx")
        pixels = (wanted * processor.image_std + processor.image_mean) * 255
        given = onnxruntime.InferenceSession(self.folder / "model.onnx").run(
            None, {"input": pixels.astype(np.float32)})
        np.testing.assert_allclose(given[0], answers, atol=1e-4)

        self.write_rows("rows.csv", ["photo", "label"], [(f, f.parent.name) for f in self.files])
        dataset = {"type": "csv", "path": "rows.csv", "target": "label", "images": "photo"}
        self.experiment(head, {"dataset": dataset, **keys})
        self.assert_same_pixels(
            self.array(self.train(), "--input", "rows.csv", "--layer", "photo"), wanted)

        grey = np.stack([self.images[2].convert("L")] * 2)
        np.savez(self.folder / "grey.npz", x=grey, y=[0, 1])
        self.experiment(head, {"dataset": {"type": "npz", "path": "grey.npz"}, **keys})
        self.assert_same_pixels(
            self.array(self.train(), "--input", self.files[2], "--layer", "input"), wanted[2:3])
        self.assert_same_pixels(
            self.array(self.train(), "--input", "grey.npz", "--layer", "input"), wanted[[2, 2]])

    def test_small_pictures_of_one_size_are_resized_as_they_are_gathered(self):
        self.images = [image.resize((9, 12)) for image in self.images]
        for image, file in zip(self.images, self.files):
            image.save(file)
        self.process_with(hf.BitImageProcessorPil(size={"shortest_edge": 37}, crop_size=32))
        self.experiment([{"type": "dense", "units": "auto"}], {
            "dataset": {"type": "image_folder", "path": "photos"}, **LEARNING,
            "training": {"steps": 1}})
        run = self.train()
        stored = json.loads((run / "encoding.json").read_text())
        self.assertEqual(stored["inputs"]["shape"], [12, 9, 3])
        figures = self.figures(run, "photos")
        self.assertAlmostEqual(figures["loss"], run_json(run)["metrics"]["train"]["loss"], 6)

    def test_a_drawing_that_is_only_in_its_opacity_gets_a_background(self):
        drawing = np.zeros((20, 20, 4), np.uint8)
        drawing[5:15, 5:15, 3] = 255
        PIL.Image.fromarray(drawing).save(self.files[0])
        self.experiment([{"type": "dense", "units": "auto"}],
                        {"dataset": {"type": "image_folder", "path": "photos"}, **LEARNING})
        self.assertIn("get the background 255", self.netkiln("check", "tune.yaml").stdout)

    def test_preprocessing_that_is_not_implemented_is_refused_by_name(self):
        self.experiment()
        for key, value in [("resample", 1), ("do_pad", True), ("size", {"longest_edge": 9}),
                           ("image_processor_type", "SwinImageProcessor")]:
            (self.base / "preprocessor_config.json").write_text(json.dumps({key: value}))
            said = self.netkiln("check", "tune.yaml", status=2).stderr
            self.assertRegex(said, f"does not implement .*({key}|Swin)")


class Texts(InputTest):
    def test_lines_are_embedded_as_they_are_spelled_and_cut_at_the_models_length(self):
        self.save_text_model(hf.RobertaModel, small_tokenizers.roberta())
        (self.base / "sentence_bert_config.json").write_text('{"max_seq_length": 20}')
        lines = ["cafe\u0301\u00a0東京", "the cat " * 30 + "ends", "привет", '"the cat"']
        self.write("lines.txt", "\n".join(lines))
        self.experiment(output="sequence")
        found = self.array("tune.yaml", "--input", "lines.txt")
        wanted = [self.model(**self.tokenizer(line, truncation=True, max_length=20,
                                              return_tensors="pt"))[0] for line in lines]
        self.assert_close([row[~np.isnan(row)] for row in found], wanted, "states")
        self.write_rows("rows.csv", ["sentence"], [[line] for line in lines])
        np.testing.assert_array_equal(self.array("tune.yaml", "--input", "rows.csv"), found)
        self.assertIn("no dataset", self.netkiln("run", "tune.yaml", status=2).stderr)

    def test_two_texts_beside_a_number_work_from_the_models_files_alone(self):
        self.save_text_model(hf.BertModel, small_tokenizers.word_piece())
        lines = small_tokenizers.random_lines(9, 0)
        self.write_rows("rows.csv", ["a", "b", "size", "label"],
                        [(lines[i], lines[i + 1], i, "xy"[i % 2]) for i in range(8)])
        dataset = {"type": "csv", "path": "rows.csv", "target": "label", "text": ["a", "b"]}
        self.experiment([{"type": "pretrained", "name": "twin", "shares": "body", "inputs": ["b"]},
                         {"type": "concat", "inputs": ["body", "twin", "input"]},
                         {"type": "dense", "units": "auto"}],
                        {"dataset": dataset, **LEARNING, "training": {"steps": 2}}, inputs=["a"])
        run = self.train()
        self.assertLess((run / "encoding.json").stat().st_size, 3000)
        ids = self.array(run, "--input", "rows.csv", "--layer", "b")[0]
        self.assertEqual(ids[~np.isnan(ids)].tolist(), self.tokenizer(lines[1]).input_ids)
        self.netkiln("reproduce", run)
        with open(self.base / "tokenizer.json", "a") as file:
            file.write(" ")
        self.assertIn("tokenizer.json",
                      self.netkiln("predict", run, "--input", "rows.csv", status=2).stderr)

    def write_sentences(self, name, sentences):
        self.write(name, "\n".join("".join(f"{word}\t{tag}\n" for word, tag in sentence)
                                   for sentence in sentences))

    def test_a_tagger_has_one_tag_and_one_count_for_each_word(self):
        self.save_text_model(hf.RobertaModel, small_tokenizers.roberta())
        tagged = [("Zürich", "B-LOC"), ("İstanbul", "I-LOC"), ("the", "O"), ("привет", "B-PER"),
                  ("running", "O")]
        sentences = [tagged[i:] + tagged[:i] for i in (0, 2, 3, 4)] + [tagged[2:] * 12]
        self.write_sentences("tags.conll", sentences)
        self.experiment([{"type": "linear", "units": "auto"}],
                        {"dataset": {"type": "conll", "path": "tags.conll", "context": 48},
                         **LEARNING, "metrics": ["accuracy", "entity_f1"],
                         "training": {"steps": 40}}, output="sequence", tune="all")
        run = self.train()
        lines = self.table(run, "--input", "tags.conll")
        self.assertEqual([(int(line["sentence"]), line["token"]) for line in lines],
                         [(i, word) for i, words in enumerate(sentences, 1) for word, _ in words])

        def entities(tags):
            text = " ".join(f"{i}:{tag}" for i, tag in enumerate(tags)) + " "
            return {match[0].replace("B-", "I-")
                    for match in re.finditer(r"\d+:[BI]-(\w+) (\d+:I-\1 )*", text)}

        # The model has learned the old tags, so one entity's end and one's type are now wrong.
        sentences[0][1], sentences[2][0] = ("İstanbul", "O"), ("привет", "B-LOC")
        truth = [tag for words in sentences[:4] for _, tag in [*words, ("", "O")]]
        guess = [tag for i in "1234"
                 for tag in [*(x["prediction"] for x in lines if x["sentence"] == i), "O"]]
        self.write_sentences("short.conll", sentences[:4])
        figures = self.figures(run, "short.conll")
        self.assertEqual(figures["tokens"], 20)
        right = sum(map(str.__eq__, truth, guess)) - 4
        self.assertAlmostEqual(figures["accuracy"], right / 20, 5)
        real, found = entities(truth), entities(guess)
        self.assertTrue(real & found)
        self.assertAlmostEqual(figures["entity_f1"],
                               2 * len(real & found) / (len(real) + len(found)), 5)

        ids = self.array(run, "--feed", "text=Zürich the", "--layer", "input")[0]
        self.assertEqual(ids[~np.isnan(ids)].tolist(), self.tokenizer(" Zürich the").input_ids)


class Writing(InputTest):
    def greedy(self, ids, count):
        more = self.model.generate(torch.tensor([ids]), max_new_tokens=count, do_sample=False)
        return [token for token in more[0, len(ids):].tolist() if token != 2]

    def test_generate_spells_transformers_tokens_from_an_experiment_that_trains_nothing(self):
        self.experiment(output="logits")
        for make in (small_tokenizers.byte_level, small_tokenizers.byte_fallback,
                     small_tokenizers.unigram, small_tokenizers.word_piece):
            tokenizer = make()
            tokenizer.post_processor = small_tokenizers.processors.TemplateProcessing(
                "<s> $A", special_tokens=[("<s>", 1)])
            self.save_text_model(hf.LlamaForCausalLM, tokenizer)
            ids = tokenizer.encode("the cat").ids
            start = tokenizer.decode(ids, False)
            wanted = tokenizer.decode(ids + self.greedy(ids, 20), False)[len(start):]
            said = self.netkiln("generate", "tune.yaml", "--prompt", "the cat", "--json",
                                "--tokens", 20, "--temperature", 0)
            found = json.loads(said.stdout)["texts"][0]
            # The two count broken characters differently, and a run of bytes may be broken whole.
            broken = r"[\0-\x7f\ufffd]" if make is small_tokenizers.byte_fallback else "\ufffd"
            self.assertEqual(re.sub(broken, "", found), re.sub(broken, "", "the cat" + wanted))
        self.save_text_model(hf.BertForMaskedLM, small_tokenizers.word_piece())
        self.assertIn("no language model", self.netkiln("generate", "tune.yaml", status=2).stderr)

    def test_a_text_has_transformers_loss_and_its_token_zero_counts(self):
        self.save_text_model(hf.LlamaForCausalLM, small_tokenizers.byte_level())
        text = "the cat <unk> cafe\u0301 running\n"
        self.write("text.txt", text)
        self.experiment(keys={"dataset": {"type": "text", "path": "text.txt", "context": 32},
                              **LEARNING, "training": {"steps": 1}, "logging": {"every": "1 step"}},
                        output="logits", tune="lora")
        run = self.train("optimizer.learning_rate=1e-12")
        ids = self.tokenizer(text, return_tensors="pt").input_ids
        self.assertIn(0, ids[0])
        self.assertAlmostEqual(run_json(run)["metrics"]["train"]["loss"],
                               self.model(ids, labels=ids).loss.item(), 3)
        self.assertLess((run / "encoding.json").stat().st_size, 2000)
        self.assertEqual(len(self.table(run, "--input", "text.txt")), ids.shape[1])

    def use_chat_model(self, rows, **dataset):
        self.save_text_model(hf.LlamaForCausalLM,
                             small_tokenizers.byte_level(special=["<|im_start|>", "<|im_end|>"]),
                             positions=128, eos_token="<|im_end|>", chat_template=CHATML)
        self.write_rows("rows.csv", ["ask", "reply"], rows)
        dataset = {"type": "seq2seq", "path": "rows.csv", "prompt": "ask", "target": "reply",
                   **dataset}
        self.experiment(keys={"dataset": dataset, **LEARNING, "metrics": ["exact_match"],
                              "training": {"steps": 1}}, output="logits", tune="all")

    def test_the_loss_counts_the_answer_and_its_end_and_a_cut_row_keeps_them(self):
        rows = [("the cat", "привет мир"), ("running " * 60 + "on", "Zürich, 12")]
        self.use_chat_model(rows, context=80)
        after = self.tokenizer("<|im_end|>\n<|im_start|>assistant\n").input_ids
        for template in ("auto", "plain"):
            losses = []
            for prompt, reply in rows:
                turn = self.tokenizer.apply_chat_template(
                    [{"role": "user", "content": prompt}], add_generation_prompt=True,
                    tokenize=False)
                start = self.tokenizer(prompt + "\n" if template == "plain" else turn).input_ids
                answer = self.tokenizer(reply + "<|im_end|>").input_ids
                tail = 1 if template == "plain" else len(after)
                ids = start[:-tail][:81 - tail - len(answer)] + start[-tail:] + answer
                scores = self.model(torch.tensor([ids])).logits[0, -len(answer) - 1:-1]
                losses += (-scores.log_softmax(1)[range(len(answer)), answer]).tolist()
            run = self.train("optimizer.learning_rate=1e-12", f"dataset.template={template}")
            self.assertAlmostEqual(run_json(run)["metrics"]["train"]["loss"], np.mean(losses), 3)
        self.assertIn("the end of 1 prompt is cut", self.netkiln("check", "tune.yaml").stdout)
        (self.base / "chat_template.jinja").write_text(CHATML.replace("'\n' + m", "': ' + m"))
        self.assertIn("is not ChatML", self.netkiln("check", "tune.yaml", status=2).stderr)

    def test_answers_are_decoded_freely_and_exact_match_counts_those(self):
        rows = [("12", "the cat"), ("мир", "café"), ("$", "running 東京"), ("$", "the")]
        self.use_chat_model(rows, template="plain")
        run = self.train("training.steps=120", "--threads", 1)
        found = [line["prediction"] for line in self.table(run, "--input", "rows.csv")]
        self.assertEqual(found[:2], ["the cat", "café"])
        self.assertEqual(run_json(run)["metrics"]["train"]["exact_match"], 0.75)
        self.assertEqual(sum(answer == row[1] for answer, row in zip(found, rows)), 3)
        said = self.netkiln("generate", run, "--prompt", "мир", "--temperature", 0)
        self.assertEqual(said.stdout, "café")
        again = self.train("training.steps=120", "--threads", 3)
        self.assertEqual(run_bytes(again), run_bytes(run))

    def test_an_answer_that_is_written_in_other_tokens_is_exact_too(self):
        # The dropped sign keeps the word from becoming the one token that it otherwise is.
        tokenizer = small_tokenizers.byte_level(small_tokenizers.pre.Sequence([
            small_tokenizers.pre.Split("|", "removed"), small_tokenizers.pre.ByteLevel(False)]))
        self.assertNotEqual(tokenizer.encode("c|a|t").ids, tokenizer.encode("cat").ids)
        self.use_chat_model([("12", "c|a|t")], template="plain")
        self.save_text_model(hf.LlamaForCausalLM, tokenizer, eos_token="</s>")
        run = self.train("training.steps=60")
        self.write_rows("new.csv", ["ask", "reply"], [("12", "cat"), ("12", "cats"), ("12", "ca")])
        figures = self.figures(run, "new.csv")
        self.assertAlmostEqual(figures["exact_match"], 1 / 3, 5)

    def test_copies_of_a_prompt_stay_in_one_split_also_with_no_pretrained_model(self):
        self.write_rows("rows.csv", ["ask", "reply"],
                        [(f"q{i % 10}", f"{i % 10}{'ab'[i % 3 // 2]}") for i in range(40)])
        layers = [{"type": "embedding", "size": 8}, {"type": "lstm", "units": 8},
                  {"type": "linear", "units": "auto"}]
        self.write("tune.yaml", json.dumps({
            "dataset": {"type": "seq2seq", "path": "rows.csv", "prompt": "ask", "target": "reply"},
            "split": {"validation": 0.25}, "model": {"layers": layers}, **LEARNING,
            "metrics": ["exact_match"], "training": {"steps": 2}}, indent=1))
        said = self.netkiln("run", "tune.yaml", "--out", "run")
        self.assertIn("the same 'ask' stay in one split", said.stdout + said.stderr)
        self.assertEqual(run_json(self.folder / "run")["metrics"]["validation"]["rows"] % 4, 0)
        self.assertEqual(len(self.table("run", "--feed", "ask=q1")), 1)
        self.netkiln("report", "run", "--examples", "--out", "page.html")
