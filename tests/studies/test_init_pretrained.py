"""`init --pretrained`, with tiny models that a hub on the loopback address has under real names."""

import random

import tiny_models
from harness import run_json
from hub_server import HubTest
from test_archives import grey_png

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WORDS = "the of and is with good bad film plot actor music ending story scene".split()


def sentence(draw, verdict, fillers=WORDS[:5] + WORDS[7:]):
    words = [*draw.choices(fillers, k=6), verdict]
    draw.shuffle(words)
    return " ".join(words)


class InitPretrained(HubTest):
    def setUp(self):
        super().setUp()
        self.draw = random.Random(0)
        self.commit = self.hub.publish(ENGLISH, tiny_models.bert(WORDS))
        self.hub.publish("distilbert/distilgpt2", tiny_models.gpt2())
        self.hub.publish("facebook/dinov2-small", tiny_models.vit())

    def write_reviews(self, rows, **words):
        self.write("t.csv", "review,verdict\n" + "".join(
            f"{sentence(self.draw, verdict, **words)},{verdict}\n"
            for verdict in ["good", "bad"] * (rows // 2)))

    def init(self, *arguments, **options):
        """What it says, and the experiment."""
        done = self.netkiln("init", *arguments, "--threads", 1, env=self.environment, **options)
        self.write("e.yaml", done.stdout)
        return done.stderr, done.stdout

    def figures(self, *settings):
        self.hub.requests.clear()
        self.netkiln("run", "e.yaml", *settings, "--out", "run", "--threads", 1,
                     env=self.environment)
        self.assertEqual(self.hub.requests, [])
        return run_json(self.folder / "run")["metrics"]["test"]

    def test_plain_init_only_names_the_flag_and_only_where_it_helps(self):
        self.write_reviews(60)
        self.assertIn("--pretrained", self.init("t.csv", "--target", "verdict")[0])
        self.write("n.csv", "x,y\n" + "".join(f"{x / 7},{x % 2}\n" for x in range(40)))
        self.assertNotIn("--pretrained", self.init("n.csv", "--target", "y")[0])
        self.assertIn("dataset.text=COLUMN",
                      self.init("n.csv", "--target", "y", "--pretrained", status=2)[0])
        self.assertEqual(self.hub.requests, [])

    def test_texts_are_learned_and_the_costs_are_told(self):
        self.write_reviews(300)
        said, text = self.init("t.csv", "--target", "verdict", "--pretrained")
        for phrase in ENGLISH, "licence is mit", "kB will be downloaded", "training will take":
            self.assertIn(phrase, said)
        for phrase in self.commit, "tune: all", "rate_decay":
            self.assertIn(phrase, text)
        self.assertGreater(self.figures()["accuracy"], 0.9)

    def test_few_texts_leave_the_model_frozen_unless_told(self):
        self.write_reviews(60)
        arguments = "t.csv", "--target", "verdict", "--pretrained"
        self.assertIn("tune: none", self.init(*arguments, "dataset.context=32")[1])
        said, text = self.init(*arguments, "--tune", "lora")
        self.assertIn("nothing to download", said)
        self.assertIn("tune: lora", text)

    def test_another_language_gets_a_model_that_knows_it(self):
        self.hub.publish(MULTILINGUAL, tiny_models.bert(WORDS))
        for fillers in "der film ist nicht lang und schoen", "фильм очень длинный и скучный":
            self.write_reviews(60, fillers=fillers.split())
            self.assertIn(MULTILINGUAL, self.init("t.csv", "--target", "verdict", "--pretrained",
                                                  "dataset.text=review")[1])

    def test_texts_and_images_beside_numbers(self):
        rows = ["review,photo,size,price"]
        for row in range(200):
            level, size = self.draw.choice([20, 230]), self.draw.uniform(0, 100)
            (self.folder / f"{row}.png").write_bytes(grey_png(256 * level + row))
            rows.append(f"{sentence(self.draw, 'good')},{row}.png,{size},{size + level / 2}")
        self.write("t.csv", "\n".join(rows))
        text = self.init("t.csv", "--target", "price", "--pretrained")[1]
        self.assertEqual(text.count("type: pretrained"), 2)
        self.assertGreater(self.figures()["r2"], 0.8)

    def test_photos_on_a_model_in_a_folder_that_moves_with_the_experiment(self):
        tiny_models.save(tiny_models.vit(), self.folder / "vit")
        for number in range(60):
            kind = self.folder / "photos" / ("dark", "light")[number % 2]
            kind.mkdir(parents=True, exist_ok=True)
            (kind / f"{number}.png").write_bytes(grey_png(257 * (number + 190 * (number % 2))))
        self.init("photos", "--pretrained", "vit", "--out", "made/e.yaml")
        self.assertIn("from: ../vit\n", (self.folder / "made/e.yaml").read_text())
        self.assertEqual(self.hub.requests, [])
        self.assertIn("  size: 16", self.init("photos", "dataset.size=16", "--pretrained")[1])
        self.assertIn("  size: 16", self.init("--pretrained", "photos", "dataset.size=16")[1])
        self.assertIn("DATA is required", self.init("--pretrained", ENGLISH, status=2)[0])
        text = self.init("--pretrained", "photos")[1]
        self.assertIn("tune: none", text)
        self.assertNotRegex(text, "  size:|channels:")
        self.assertEqual(self.figures()["accuracy"], 1)
        self.assertIn("reads texts", self.init("photos", "--pretrained", ENGLISH, status=2)[0])

    def test_words_are_tagged(self):
        self.write("t.conll", "\n".join(
            "".join(f"{word}\t{'B-who' if word == 'zed' else 'O'}\n"
                    for word in sentence(self.draw, "zed").split()) for _ in range(1000)))
        self.init("t.conll", "--pretrained")
        self.assertGreater(self.figures()["entity_f1"], 0.9)

    def test_a_language_model_goes_on(self):
        self.write("t.txt", "\n".join(sentence(self.draw, "good") for _ in range(100)))
        arguments = "t.txt", "--task", "language", "--pretrained"
        self.assertIn("cannot write", self.init(*arguments, ENGLISH, status=2)[0])
        self.assertIn("nothing to learn", self.init(*arguments, "--tune", "none", status=2)[0])
        self.assertIn("tune: lora", self.init(*arguments)[1])
        self.assertIn("perplexity", self.figures())

    def test_prompts_get_the_model_that_can_be_had(self):
        self.write_reviews(40)
        said, text = self.init("t.csv", "--task", "seq2seq", "--prompt", "review", "--target",
                               "verdict", "--pretrained")
        self.assertIn("SmolLM2-135M-Instruct would suit this data better", said)
        self.assertIn("from: distilbert/distilgpt2", text)
        self.assertIn("exact_match", self.figures())

    def test_measuring_many_long_answers_is_kept_short(self):
        self.write("t.csv", "verdict,review\n" + "".join(
            f"good {row},{' '.join(['the film is good'] * 6)}\n" for row in range(2000)))
        _, text = self.init("t.csv", "--task", "seq2seq", "--prompt", "verdict", "--target",
                            "review", "--pretrained")
        for phrase in "metrics: [perplexity]", "validation: 200", "test: 200":
            self.assertIn(phrase, text)

    def test_wrong_flags(self):
        self.write_reviews(20)
        for flags, phrase in ((["--tune", "all"], "add --pretrained"),
                              (["--pretrained", "--tune", "full"], "none, lora or all"),
                              (["--prompt", "review"], "--task seq2seq"),
                              (["--task", "seq2seq"], "--prompt")):
            self.assertIn(phrase, self.init("t.csv", "--target", "verdict", *flags, status=2)[0])
