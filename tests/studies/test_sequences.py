"""Figures, pages, layers' logs and diagnoses of forecasts, language models and taggers."""

import csv
import html
import io
import json
import math
import random
import re

from harness import FORECAST, SALES, SERIES, StudyTest, run_bytes, run_json

TOKENS = """\
split: {validation: 0.15, test: 0.15}
model:
  layers:
    - {type: embedding, name: tokens, size: 16}
    - {type: gru, name: memory, units: 16}
    - {type: linear, name: output, units: auto}
loss: softmax_cross_entropy
optimizer: {type: adam, learning_rate: 0.02}
training: {steps: 40, batch_size: 16}
"""
WORDS = {
    f"{kind.lower()}{number}": kind
    for kind in ("NOUN", "VERB", "ADJ") for number in range(30)
}


class Sequences(StudyTest):
    def train(self, *overrides, out="run", status=0):
        self.netkiln("run", "a.yaml", *overrides, "--out", out, status=status)
        return run_json(self.folder / out)

    def figures(self):
        return json.loads((self.folder / "run/figures.json").read_text())

    def report(self, *arguments):
        self.netkiln("report", "run", *arguments, "--out", "r.html")
        return (self.folder / "r.html").read_text()

    def predict(self, file):
        return list(
            csv.DictReader(io.StringIO(self.netkiln("predict", "run", "--input", file).stdout)))

    def use_series(self):
        self.write("t.csv", SERIES)
        self.write("a.yaml", FORECAST)

    def use_text(self):
        draw = random.Random(0)
        self.write("t.txt",
                   " ".join(draw.choice([*WORDS, *["</pre><script>\n"] * 60]) for _ in range(1500)))
        self.write("a.yaml", "dataset: {type: text, path: t.txt, context: 16}\n" + TOKENS)

    def use_tags(self, noise=0.05):
        draw = random.Random(0)
        self.sentences = [[
            (word, draw.choice(["NOUN", "VERB", "ADJ"]) if draw.random() < noise else WORDS[word])
            for word in draw.sample(list(WORDS), draw.randint(2, 12))
        ] for _ in range(300)]
        self.write("t.conll", "\n".join("".join(f"{word}\t{tag}\n" for word, tag in sentence)
                                        for sentence in self.sentences))
        self.write("a.yaml", "dataset: {type: conll, path: t.conll}\n" + TOKENS)

    def test_a_forecast_is_what_predict_gives_beside_what_came(self):
        self.use_series()
        info = self.train()
        [head] = self.figures()["heads"]
        header, *lines = SERIES.splitlines(keepends=True)
        for number, (shop,
                     saved) in enumerate(zip(("north", "south"), head["forecasts"], strict=True)):
            self.assertEqual(saved["truth"], [[90 * number + day, SALES[shop, day]]
                                              for day in range(70, 90) if (shop, day) in SALES])
            self.assertEqual([row - 90 * number for row, _ in saved["prediction"]],
                             list(range(72, 90)))
            for start in 72, 78, 84:
                self.write("past.csv", header + "".join(lines[-2 * start:]))
                wanted = [
                    float(row["prediction"]) for row in self.predict("past.csv")
                    if row["shop"] == shop
                ]
                for (_, ours), theirs in zip(saved["prediction"][start - 72:], wanted):
                    self.assertAlmostEqual(ours, theirs, delta=0.01)
        # 15 windows of each shop, less the one that has the missing sale at that step.
        overall = math.sqrt(sum(error ** 2 for _, error in head["errors_ahead"]) / 6)
        self.assertAlmostEqual(overall / info["metrics"]["test"]["rmse"], 1, places=5)
        page = self.report()
        for secret in "north", "2024-03":
            self.assertNotIn(secret, page + json.dumps(head))
        self.assertRegex(self.netkiln("compare", "run").stdout,
                         r"\n +last_season .*\d\n +last_value .*\d\n +theta .*\d\n")

    def test_examples_add_a_forecasts_series_times_and_past(self):
        self.use_series()
        self.train()
        data = re.search('<script id="study"[^>]*>(.*?)</script>', self.report("--examples"))[1]
        north, south = json.loads(data)["heads"][0]["forecasts"]
        self.assertEqual([north["series"], south["series"]], ["north", "south"])
        self.assertEqual(south["past"], [[90 + day, SALES["south", day]] for day in range(56, 70)])
        self.assertEqual([south["times"][0], south["times"][-1]], ["2024-02-26", "2024-03-30"])

    def test_the_sample_of_text_is_what_generate_gives(self):
        self.use_text()
        self.train()
        text = self.figures()["text"]
        self.assertEqual(self.netkiln("generate", "run").stdout.rstrip("\n"), text.rstrip("\n"))
        self.assertIn("<", text)
        for page in self.report(), self.report("--examples"):
            self.assertEqual(html.unescape(re.search('<pre class="sample">([^<]*)</pre>', page)[1]),
                             text)
        self.assertIn("figures.json is the same",
                      self.netkiln("reproduce", "run", "--threads", 3).stdout)

    def test_language_models_with_other_tokens_are_not_ranked(self):
        self.use_text()
        tokens = ["dataset.tokens=characters,words,{bpe: 400}", "metrics=perplexity",
                  "training.steps=2"]
        self.sweep(*tokens)
        self.assertIsNone(self.record()["metric"])
        for sources in ["s"], self.runs():
            self.assertIn("Not ranked: the settings differ in their tokens",
                          self.netkiln("compare", *sources).stdout)
        self.refused(["compare", "s", "--metric", "perplexity"], "differ in their tokens")
        for option in "--refit", "--halving":
            self.refused(["sweep", "a.yaml", *tokens, option, "--out", "t"], "in their tokens")

    def use_messages(self):
        self.write("t.csv", "message,kind\n" + "WIN a prize,spam\nhello there,ham\n" * 30)
        self.write("a.yaml", "dataset: {type: csv, path: t.csv, target: kind, text: [message]}\n"
                   + TOKENS.replace("{type: gru, name: memory, units: 16}", "global_max_pool1d")
                   .replace("linear", "dense"))

    def test_classifiers_with_other_tokens_are_ranked(self):
        self.use_messages()
        self.sweep("dataset.tokens=characters,words")
        self.assertEqual(self.record()["metric"], "validation.loss")

    def test_each_line_of_a_file_of_texts_has_its_answer(self):
        self.use_messages()
        self.train()
        for text, count in (("hello there\n\nWIN a prize\n", 3), ("hello there\n \nWIN a prize", 3),
                            ("message\r\nhello there\r\n\r\nWIN a prize\r\n\r\n", 4)):
            self.write("new.txt", text)
            answers = [row["prediction"] for row in self.predict("new.txt")]
            self.assertEqual((len(answers), answers[0], answers[2]), (count, "ham", "spam"))

    def test_a_taggers_worst_sentences_show_their_wrong_words(self):
        self.use_tags()
        self.train()
        answers = iter(self.predict("t.conll"))
        wrong = [[f"{word} ({answer} for {tag})" for word, tag in sentence
                  if (answer := next(answers)["prediction"]) != tag] for sentence in self.sentences]
        rows = [each["file_row"] for each in self.figures()["heads"][0]["worst"]]
        counts = [len(wrong[row]) for row in rows]
        self.assertTrue(rows and counts == sorted(counts, reverse=True), counts)
        page, plain = self.report("--examples"), self.report()
        for row in rows:
            words = " ".join(word for word, _ in self.sentences[row])
            self.assertRegex(page, f"{words}.*?wrong:</i> {re.escape(', '.join(wrong[row]))}<")
            self.assertNotIn(words, plain)

    def test_layers_are_logged_and_change_no_weight(self):
        for use in self.use_series, self.use_text, self.use_tags:
            use()
            plain, logged = (self.folder / f"{use.__name__}-{each}" for each in ("plain", "logged"))
            self.train(out=plain)
            self.train("logging.layers=true", out=logged)
            self.assertEqual(run_bytes(plain)[1], run_bytes(logged)[1])
            lines = map(json.loads, (logged / "metrics.jsonl").read_text().splitlines())
            last = [line for line in lines if line["split"] == "layers"][-1]
            self.assertGreater(last["output.gradient_norm"], 0)
            self.assertEqual({value
                              for name, value in last.items() if name.endswith("dead_units")}, {0})

    def test_a_tokens_number_is_not_taken_for_a_quantity(self):
        for use in self.use_text, self.use_tags:
            use()
            for number, (override, cause) in enumerate(
                (("optimizer.learning_rate=1e-8", "hardly moved"),
                 ("optimizer.learning_rate=100", "rate is too high"), ("training.steps=2",
                                                                       "has not learned it yet"))):
                with self.subTest(use.__name__, override=override):
                    found = self.train(override, out=f"{use.__name__}-{number}")["diagnosis"]
                    self.assertIn(cause, found["cause"])
        self.use_tags(noise=1)
        found = self.train("training.steps=2", out="noise")["diagnosis"]
        self.assertRegex(found["cause"], "^no layer is at fault: no input, taken alone")
