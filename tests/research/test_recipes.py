"""The research recipes at tiny sizes: against twins in PyTorch that get the same draws, and for
the same bytes on any threads, after a kill and from an archive."""

import base64
import csv
import functools
import json
import shutil
import time

from twin import SOURCE, Draws, Random, TwinTest, np, run_bytes, run_json, torch

import onnxruntime
import torch.nn.functional as F
import torch_transforms
import yaml
from safetensors.torch import save_file

ROWS, BATCH, STEPS, RATE = 48, 16, 3, 0.1
IMAGES = "dataset={type: npz, path: images.npz}", "split={validation: 0}"


def dense(w, name, x):
    return F.linear(x, w[name + ".weight"], w.get(name + ".bias"))


def conv(w, name, x, stride=1, padding=1):
    return F.conv2d(x, w[name + ".weight"], w.get(name + ".bias"), stride, padding)


def perceptron(w, x):
    return dense(w, "scores", dense(w, "second", dense(w, "first", x.flatten(1)).relu()).relu())


def teacher(w, x):
    for name in "conv1", "conv2":
        x = F.max_pool2d(conv(w, name, x), 2).relu()
    return dense(w, "scores", dense(w, "hidden", x.flatten(1)).relu())


def encoder(w, x, training=True):
    for number, padding in (1, 2), (2, 1), (3, 0):
        x = conv(w, f"encoder.0.conv{number}", x, 2, padding)
        norm = [w[f"encoder.0.norm{number}.{part}"]
                for part in ("running_mean", "running_var", "weight", "bias")]
        x = F.batch_norm(x, *norm, training).relu()
    return x.mean((2, 3))


def unit(x):
    return F.rms_norm(x, x.shape[-1:])


def attention(w, name, x, heads, memory=None, causal=False):
    read = unit(x) if memory is None else memory
    q, k, v = (dense(w, f"{name}.{part}", source).unflatten(-1, (heads, -1)).transpose(1, 2)
               for part, source in (("query", unit(x)), ("key", read), ("value", read)))

    def turned(y):
        half = y.size(-1) // 2
        angles = torch.outer(torch.arange(y.size(2)), 1e4 ** (-torch.arange(half) / half))
        y = torch.complex(*y.chunk(2, -1)) * torch.polar(torch.ones(()), angles)
        return torch.cat([y.real, y.imag], -1)
    q, k = (turned(unit(y)) if memory is None else unit(y) for y in (q, k))
    mixed = F.scaled_dot_product_attention(q, k, v, is_causal=causal)
    return x + dense(w, name + ".out", mixed.transpose(1, 2).flatten(2))


def transformer_block(w, name, x, heads, causal):
    x = attention(w, name, x, heads, causal=causal)
    return x + dense(w, name + ".down", dense(w, name + ".up", unit(x)).relu() ** 2)


def denoiser(w, x, level):
    w = {name.removeprefix("denoiser."): tensor for name, tensor in w.items()}

    def doubled(y):
        return F.pixel_shuffle(y.unflatten(1, (4, -1)).transpose(1, 2).flatten(1, 2), 2)
    when = dense(w, "when", (level * torch.pi * torch.arange(8)).cos())[..., None, None]
    early, late = when.tensor_split([when.size(1) // 3], 1)
    a = F.silu(conv(w, "fine", x, 2) * (1 + early))
    b = F.silu(conv(w, "coarse", a, 2) + late).movedim(1, -1)
    b = b + dense(w, "spread", F.silu(dense(w, "whole", b.flatten(1)))).view_as(b)
    b = b + F.silu(conv(w, "middle", b.movedim(-1, 1))).movedim(1, -1)
    a = a + doubled(dense(w, "up", b).movedim(-1, 1))
    return doubled(conv(w, "pixels", a + F.silu(conv(w, "detail", F.silu(a)) + early)))


class Recipes(TwinTest):
    def setUp(self):
        super().setUp()
        self.x, self.y = torch.rand(ROWS, 1, 12, 12), torch.arange(ROWS) % 3
        np.savez(self.folder / "images.npz", x_train=self.x.movedim(1, -1), y_train=self.y,
                 x_val=self.x[:20].movedim(1, -1).flip(1), y_val=self.y[:20])

    def train(self, recipe, out, *settings, command=None):
        return (command or self.netkiln)(
            "run", str(SOURCE / f"experiments/{recipe}.yaml"), "schedule=constant",
            f"training={{steps: {STEPS}, batch_size: {BATCH}, shuffle: false}}", *settings,
            "logging={every: 1 step, evaluate_every: 1000 steps, checkpoint_every: 1 step}",
            "--out", out)

    def agree(self, recipe, loss_at, *settings):
        """`loss_at(weights, rows, step)` is the twin's. Returns the trained weights."""
        self.train(recipe, "start", *settings,
                   "optimizer={type: sgd, learning_rate: 0, groups: []}")
        start = {name: tensor + 0.1 * torch.rand_like(tensor)
                 for name, tensor in self.weights("start").items()}
        save_file(start, self.folder / "start.safetensors")
        self.train(recipe, "run", *settings, "model.weights=start.safetensors",
                   f"optimizer={{type: sgd, learning_rate: {RATE}, groups: []}}")
        learned = [tensor.requires_grad_() for name, tensor in start.items()
                   if "running" not in name]
        optimizer = torch.optim.SGD(learned, RATE)
        self.assertEqual(len(self.logged("run")), STEPS)
        for step, line in enumerate(self.logged("run")):
            loss = loss_at(start, slice(step * BATCH, (step + 1) * BATCH), step)
            self.assertAlmostEqual(line["loss"] / loss.item(), 1, 4)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        for name, tensor in self.weights("run").items():
            np.testing.assert_allclose(tensor, start[name].detach(), atol=2e-5, err_msg=name)
        return self.weights("run")

    def keeps_its_bytes(self, recipe, *settings, before_reproducing=lambda: None):
        settings += ("training.shuffle=true",)
        process = self.train(recipe, "killed", *settings, "training.steps=1000000",
                             command=self.start)
        log = self.folder / "killed/metrics.jsonl"
        while not log.exists() or log.read_text().count("\n") < 3:
            self.assertIsNone(process.poll())
            time.sleep(0.005)
        process.kill()
        process.wait()
        length = f"training.steps={log.read_text().count(chr(10)) + 3}"
        self.assertIn("resumed after step", self.netkiln("resume", "killed", length).stderr)
        self.train(recipe, "whole", *settings, length, "--threads", "3")
        self.assertEqual(run_bytes(self.folder / "killed"), run_bytes(self.folder / "whole"))
        self.netkiln("pack", "whole", "--with-data", "--out", "whole.tar.gz")
        before_reproducing()
        self.assertIn("identical", self.netkiln("reproduce", "whole.tar.gz", "--threads", 1).stdout)

    def predicted(self, run, x, *options):
        np.save(self.folder / "new.npy", x.movedim(1, -1))
        self.netkiln("predict", run, "--input", "new.npy", "--out", f"{run}.npy", *options)
        return np.load(self.folder / f"{run}.npy")

    def test_mixup(self):
        def loss_at(w, rows, step):
            share = Draws("batch", step).beta(0.8, BATCH)
            x, y = self.x[rows], self.y[rows]
            scores = perceptron(w, torch.lerp(x.roll(1, 0), x, share.view(-1, 1, 1, 1)))
            return (share * F.cross_entropy(scores, y, reduction="none", label_smoothing=0.1) +
                    (1 - share) * F.cross_entropy(scores, y.roll(1), reduction="none",
                                                  label_smoothing=0.1)).mean()
        w = self.agree("mixup", loss_at, *IMAGES, "vars.width=8", "loss.label_smoothing=0.1")
        plain = F.cross_entropy(perceptron(w, self.x[:20].flip(2)), self.y[:20],
                                label_smoothing=0.1)
        self.assertAlmostEqual(self.logged("run", "validation")[0]["loss"], plain.item(), 5)
        np.testing.assert_allclose(self.predicted("run", self.x), perceptron(w, self.x).softmax(1),
                                   atol=1e-5)
        self.keeps_its_bytes("mixup", *IMAGES, "vars.width=128")

    def test_cutmix(self):
        def loss_at(w, rows, step):
            x, y = self.x[rows].clone(), F.one_hot(self.y[rows]).float()
            draws = Draws("batch", step)
            reach = draws.beta(1, BATCH).sqrt() * 6
            tops, lefts = draws.rand(BATCH), draws.rand(BATCH)
            for row, (other, label) in enumerate(zip(x.roll(1, 0), y.roll(1, 0))):
                down, across = (slice(max(int((12 * at - reach[row] + 0.5).floor()), 0),
                                      int((12 * at + reach[row] + 0.5).floor()))
                                for at in (tops[row], lefts[row]))
                x[row, :, down, across] = other[:, down, across]
                y[row] = y[row].lerp(label, other[:, down, across].numel() / 144)
            return F.cross_entropy(perceptron(w, x), y)
        cutmix = yaml.safe_load((SOURCE / "configs/batch/cutmix.yaml").read_text())
        self.agree("mixup", loss_at, *IMAGES, "batch=" + json.dumps(cutmix["batch"]),
                   "vars.cutmix_alpha=1", "vars.width=8")

    def test_simclr_and_its_probe(self):
        def view(images, name, step):
            random, views = Random(0, "layer", name).fork(step), []
            for row, image in enumerate(images):
                image = torch_transforms.random_resized_crop(image, random.fork(0, row), 0.4)
                image = torch_transforms.random_flip(image, random.fork(1, row))
                views.append(torch_transforms.color_jitter(image, random.fork(2, row)))
            return torch.stack(views)

        def contrast(w, images, step, training=True):
            codes = torch.cat([encoder(w, view(images, name, step), training)
                               for name in ("batch.view", "batch.view#2")])
            z = F.normalize(dense(w, "first.0.out", dense(w, "first.0.hidden", codes).relu()))
            scores = (z @ z.T / 0.2).masked_fill(torch.eye(len(z), dtype=bool), -torch.inf)
            return F.cross_entropy(scores, torch.arange(len(z)).roll(len(images)))
        w = self.agree("simclr", lambda w, rows, step: contrast(w, self.x[rows], step), *IMAGES,
                       "vars.width=4")
        # Evaluation has even batches of up to BATCH rows, so that the negatives are about as many.
        parts = self.x[:20].flip(2).split(10)
        wanted = sum(contrast(w, part, i, False) * len(part) for i, part in enumerate(parts)) / 20
        self.assertAlmostEqual(self.logged("run", "validation")[0]["loss"], wanted.item(), 4)
        np.testing.assert_allclose(self.predicted("run", self.x, "--layer", "encoder"),
                                   encoder(w, self.x, False), atol=1e-5)

        probe = *IMAGES, "model.layers.encoder.from=run"
        self.train("simclr_probe", "probe", *probe, "dataset.scale=2")
        self.assertEqual({name.split(".")[0] for name in self.weights("probe")},
                         {"standardized", "scores"})
        np.testing.assert_allclose(self.predicted("probe", self.x, "--layer", "encoder"),
                                   encoder(w, self.x, False), atol=1e-5)
        self.train("simclr_probe", "tuned", *probe, "model.layers.encoder.tune=all")
        name = "encoder.0.conv1.weight"
        moved = self.weights("tuned")["encoder." + name] - w[name]
        self.assertTrue(0 < moved.abs().max() < 0.04)
        self.keeps_its_bytes("simclr", *IMAGES, "vars.width=16")

    def test_arrays_that_an_encoder_was_trained_on_are_found_in_another_file(self):
        random = np.random.default_rng(0)
        x, y = random.normal(size=(100, 30)).astype(np.float32), random.integers(0, 2, 100)
        np.savez(self.folder / "first.npz", x_train=x, y_train=y)
        np.savez(self.folder / "second.npz", x_train=x[::-1], y_train=y[::-1])
        for name, layer in (("first", "{type: dense, units: 4}"),
                            ("second", "{type: run, from: first}")):
            self.write(f"{name}.yaml", f"""
dataset: {{type: npz, path: {name}.npz}}
split: {{test: {20 if name == "first" else 50}}}
model: {{layers: [{layer}, {{type: dense, units: auto}}]}}
loss: softmax_cross_entropy
optimizer: sgd
training: {{steps: 1}}
""")
            done = self.netkiln("run", f"{name}.yaml", "--out", name)
        self.assertIn("80 rows that an earlier run was trained on", done.stdout + done.stderr)
        self.assertIn("80 training, 20 test rows", done.stdout + done.stderr)

    def test_distillation(self):
        self.train("distillation_teacher", "teacher", *IMAGES, "vars.width=4")
        taught = self.weights("teacher")

        def loss_at(w, rows, step):
            scores = perceptron(w, self.x[rows])
            soft = (teacher(taught, self.x[rows]) / 4).softmax(1)
            return (0.1 * F.cross_entropy(scores, self.y[rows]) +
                    0.9 * 16 * F.kl_div((scores / 4).log_softmax(1), soft, reduction="batchmean"))
        settings = *IMAGES, "batch.layers.teacher.from=teacher"
        w = self.agree("distillation", loss_at, *settings, "vars.width=8")
        self.assertEqual(run_json(self.folder / "run")["parameters"],
                         sum(tensor.numel() for tensor in w.values()))
        self.keeps_its_bytes("distillation", *settings, "vars.width=128",
                             before_reproducing=lambda: shutil.rmtree(self.folder / "teacher"))
        np.testing.assert_allclose(self.predicted("run", self.x), perceptron(w, self.x).softmax(1),
                                   atol=1e-5)
        self.netkiln("export", "run", "--out", "student.onnx")
        self.assertNotIn(b"Conv", (self.folder / "student.onnx").read_bytes())
        self.refused(["evaluate", "run"], "teacher", "is missing")

    def test_masked_tokens(self):
        text = "".join("abcde "[number] for number in torch.randint(6, (ROWS * 8 + 1,)))
        self.write("text.txt", text)
        settings = "dataset.path=text.txt", "dataset.context=8", "split={validation: 0}"

        def loss_at(w, rows, step):
            encoding = json.loads((self.folder / "run/encoding.json").read_text())
            labels = encoding["fields"][0]["classes"]
            tokens = torch.tensor([labels.index(letter) for letter in text[:-1]]).view(-1, 8)[rows]
            hidden = Draws("batch", step).rand(BATCH, 8) < 0.15
            x = w["tokens.weight"][tokens * ~hidden]
            for copy in range(3):
                x = transformer_block(w, f"transformer.{copy}.block", x, 4, False)
            return F.cross_entropy(dense(w, "output", unit(x) * w["norm.weight"])[hidden],
                                   tokens[hidden])
        self.agree("masked_tokens", loss_at, *settings, "vars.width=16")
        lines = self.netkiln("predict", "run", "--input", "text.txt").stdout.splitlines()
        self.assertEqual([line[0] for line in lines[1:9] if line[0] != '"'],
                         [letter for line, letter in zip(lines[1:9], text) if line[0] != '"'])
        self.keeps_its_bytes("masked_tokens", *settings, "vars.width=32")

    def test_diffusion_and_its_samples(self):
        def loss_at(w, rows, step):
            draws, clean = Draws("batch", step), self.x[rows]
            level = draws.rand(BATCH, 1)
            noisy = clean.lerp(draws.randn(*clean.shape), level[..., None, None])
            return F.mse_loss(denoiser(w, noisy, level), clean)
        w = self.agree("diffusion", loss_at, *IMAGES, "vars.width=2", "sampling.steps=4",
                       "training={clip_norm: null, average_decay: null}")
        x = torch.tensor(Random(5, "sampling", "").normal(18 * 144)).view(18, 1, 12, 12)
        for step in range(4):
            clean = denoiser(w, x, torch.full((18, 1), 1 - step / 4)).clamp(0, 1)
            x = x.lerp(clean, 1 / (4 - step))
        self.netkiln("generate", "run", "--samples", 18, "--seed", 5, "--out", "samples.npy")
        np.testing.assert_allclose(np.load(self.folder / "samples.npy"), x.movedim(1, -1),
                                   atol=1e-4)

        self.netkiln("generate", "run", "--samples", 32)
        self.netkiln("report", "run", "--out", "report.html")
        self.assertIn(base64.b64encode((self.folder / "samples.png").read_bytes()).decode(),
                      (self.folder / "report.html").read_text())
        self.netkiln("export", "run", "--out", "denoiser.onnx")
        level = torch.rand(ROWS, 1)
        found = onnxruntime.InferenceSession(self.folder / "denoiser.onnx").run(
            None, {"input": self.x.movedim(1, -1).numpy(), "level": level.numpy()})[0]
        np.testing.assert_allclose(found.ravel(), denoiser(w, self.x, level).ravel(), atol=1e-4)
        self.keeps_its_bytes("diffusion", *IMAGES, "vars.width=16", "sampling.steps=1",
                             "training.average_decay=0.9")

    def test_addition_and_its_cached_decoding(self):
        sums = [(f"{a}+{b}", str(a + b)) for a, b in zip(range(0, 7 * ROWS, 7), range(ROWS, 0, -1))]
        self.write("sums.csv", "question,sum\n" + "".join(f"{a},{b}\n" for a, b in sums))
        settings = "dataset.path=sums.csv", "split={validation: 0, test: 0}", "vars.width=16"

        @functools.cache
        def labels():
            return json.loads((self.folder / "run/encoding.json").read_text())["targets"]["classes"]

        def ids(text):
            return [labels().index("<end>" if letter == "." else letter) for letter in text]

        def scores(w, question, answer):
            x, y = (w[f"{part}_tokens.weight"][ids(text)] +
                    w[f"{part}_positions.weight"][:len(text)]
                    for part, text in (("prompt", question + "."), ("answer", "." + answer)))
            x, y = x[None], y[None]
            for copy in range(2):
                x = transformer_block(w, f"encoder.{copy}.block", x, 4, False)
            for copy in range(2):
                y = attention(w, f"decoder.{copy}.cross", y, 4, unit(x) * w["memory.weight"])
                y = transformer_block(w, f"decoder.{copy}.block", y, 4, True)
            return dense(w, "output", unit(y[0]) * w["norm.weight"])

        def loss_at(w, rows, step):
            return F.cross_entropy(torch.cat([scores(w, *row) for row in sums[rows]]),
                                   torch.tensor(ids("".join(b + "." for _, b in sums[rows]))))
        self.agree("addition", loss_at, *settings)
        # Half-trained, so that its answers differ with the question and some are wrong.
        self.train("addition", "half", *settings, "training.steps=45")
        w, answers = self.weights("half"), []
        for question, _ in sums:
            answer = ""
            while len(answer) < 8 and (best := scores(w, question, answer)[-1, 1:].argmax() + 1
                                       ) != ids(".")[0]:
                answer += labels()[best]
            answers.append(answer)
        self.assertGreater(len(set(answers)), 8)
        lines = self.netkiln("predict", "half", "--input", "sums.csv").stdout.splitlines()
        self.assertEqual([row["prediction"] for row in csv.DictReader(lines)], answers)
        self.assertAlmostEqual(run_json(self.folder / "half")["metrics"]["train"]["exact_match"],
                               np.mean([a == b for a, (_, b) in zip(answers, sums)]), 5)
        self.keeps_its_bytes("addition", *settings)

    def test_schedules_of_a_weight_and_an_option(self):
        def loss_at(w, rows, step):
            progress = (step + 1) / STEPS
            scores = perceptron(w, self.x[rows]) / max(2 - 3 * progress, 0.5)
            fit, size = F.cross_entropy(scores, self.y[rows]), (scores ** 2).mean()
            # The log has the last weight, and the gradient that of its step.
            return fit + 2 * size.detach() + 2 * progress ** 2 * (size - size.detach())
        layers = [{"type": "dense", "name": name, "units": 8, "activation": "relu"}
                  for name in ("first", "second")]
        layers += [{"type": "dense", "name": "scores", "units": 3},
                   {"type": "cooled", "heat": "$(max(2 - 3 * progress, 0.5))"}]
        w = self.agree(
            "mixup", lambda w, *rest: w["progress"].data.fill_(1).sum() * 0 + loss_at(w, *rest),
            *IMAGES, "batch=null", "loss=null", "metrics=[]", "model.layers=" + json.dumps(layers),
            "modules={cooled: {options: {heat: 1}, forward: x / heat}}",
            "vars.ramp=$(progress ** 2)",
            "heads={label: {loss: softmax_cross_entropy}, "
            "size: {loss: {type: formula, forward: output ** 2}, weight: $(2 * ramp)}}")
        np.testing.assert_allclose(self.predicted("run", self.x),
                                   (perceptron(w, self.x) * 2).softmax(1), atol=1e-5)
        self.refused(["resume", "run", "training.steps=9"], "reads 'progress'")
