"""Variables, modules and formulas through the commands, with no compiler on the path."""

import json
import re

from twin_harness import NO_PROGRAMS, SOURCE, StudyTest, run_bytes, run_json

VARS = """\
vars: {wide: $(2 * width), width: 4, act: relu, rate: 0.05}
dataset: {type: polynomial, coefficients: [-0.5, 0, 1], range: [-1, 1], points: 60}
split: {validation: 0.2}
model:
  layers:
    - {type: dense, name: hidden, units: $(wide), activation: $(act)}
    - {type: formula, name: scaled, forward: x / width}
    - {type: dense, name: output, units: auto}
loss: mse
optimizer: {type: adam, learning_rate: $(rate)}
training: {steps: 40}
logging: {every: '$(str(5 * width) + " steps")'}
"""

TEXT = """\
plugins: [{modules}/llama.yaml, {modules}/mamba.yaml, {modules}/mixture_of_experts.yaml]
dataset: {{type: text, path: song.txt, context: 13}}
split: {{validation: 0.2}}
model:
  layers:
    - {{type: embedding, size: 16}}
    - {layer}
    - {{type: linear, units: auto}}
loss: softmax_cross_entropy
optimizer: {{type: adam, learning_rate: 0.02}}
training: {{steps: 400, batch_size: 8}}
"""
SONG = "abcabdacd" * 60
MASKED = ("softmax((x @ x.mT / 9).masked_fill(tril(ones(x.size(1), x.size(1)), {}) == 0, -inf), -1)"
          " @ x + x")


class Commands(StudyTest):
    def netkiln(self, *arguments, **options):
        return super().netkiln(*arguments, env=NO_PROGRAMS, **options)

    def refusal(self, *arguments):
        return self.netkiln("check", *arguments, status=2).stderr

    def with_module(self, text):
        self.write("m.yaml", "extends: a.yaml\nmodules:\n" + text)
        return ["m.yaml", "model.layers.hidden.type=mine"]


class Variables(Commands):
    def setUp(self):
        super().setUp()
        self.write("v.yaml", VARS)

    def test_an_override_reaches_every_use_and_the_run_keeps_the_expressions(self):
        self.netkiln("run", "v.yaml", "vars.width=6", "vars.act=tanh", "--out", "run")
        config = (self.folder / "run/config.yaml").read_text()
        for written in ("$(wide)", "$(act)", "$(rate)", "$(2 * width)", "width: 6"):
            self.assertIn(written, config)
        self.assertRegex(self.netkiln("check", "run/config.yaml").stdout, r"hidden.tanh +tanh +12 ")
        self.assertRegex(self.netkiln("check", "run/config.yaml", "vars.width=5").stdout,
                         r"hidden +dense +10 ")
        plain = re.sub(r"vars.*\n", "", VARS).replace("$(wide)", "12").replace("$(act)", "tanh")
        self.write("plain.yaml", plain.replace("$(rate)", "0.05").replace("/ width", "/ 6"))
        self.netkiln("run", "plain.yaml", "logging.every=30 steps", "--out", "plain")
        self.assertEqual(run_bytes(self.folder / "run"), run_bytes(self.folder / "plain"))
        self.assertIn("identical", self.netkiln("reproduce", "run").stdout)
        self.netkiln("resume", "run", "training.steps=50")
        self.assertIn("$(wide)", (self.folder / "run/config.yaml").read_text())

    def test_a_sweep_over_a_variable_is_drawn_against_it_and_the_size(self):
        self.netkiln("sweep", "v.yaml", "vars.width=2,16,128", "--out", "study")
        for against in ("vars.width", "parameters", "flops"):
            chart = self.netkiln("plot", "study", "--against", against).stdout
            self.assertIn(against, chart.lower())
        self.assertIn("did you mean 'vars.width'",
                      self.netkiln("plot", "study", "--against", "vars.widht", status=2).stderr)
        sizes = {sum(layer["parameters"] for layer in json.loads(file.read_text())["layers"])
                 for file in self.folder.glob("study/runs/*/figures.json")}
        self.assertEqual(sizes, {3 * wide + 1 for wide in (4, 32, 256)})

    def test_a_variable_that_the_file_lacks_cannot_be_overridden(self):
        self.assertIn("did you mean 'width'", self.refusal("v.yaml", "vars.widht=6"))
        self.netkiln("check", "v.yaml", "vars.more=6", "model.layers.hidden.units=$(more)")

    def test_mistakes(self):
        for override, *parts in (
                ("vars.wide=$(2 * widht)", "'widht' is not set", "did you mean 'width'"),
                ("vars.width=$(wide)", "in a circle: wide -> width -> wide"),
                ("vars.wide=$(width / 0)", "divides by zero"),
                ("vars.wide=$(width / 3)", "v.yaml:6:42", "a whole number"),
                ("model.layers=[{type: dense, units: $(max(1, 2))}]", "quotes around a formula"),
                ("model.layers=[{type: formula, forward: x[:]}]", "quotes around a formula")):
            error = self.refusal("v.yaml", override)
            for part in parts:
                self.assertIn(part, error)


class Modules(Commands):
    def test_from_nothing_to_an_exported_layer(self):
        self.netkiln("plugin", "new", "gated", "--kind", "module")
        self.assertIn("gated: ok", self.netkiln("plugin", "check", "gated.module.yaml").stdout)
        self.assertIn("units: a number, or auto (default 32)",
                      self.netkiln("describe", "gated", "--plugin", "gated.module.yaml").stdout)
        self.assertIn('"gated"', self.netkiln("schema", "--plugin", "gated.module.yaml").stdout)
        self.netkiln("run", "gated.yaml", "--out", "run")
        self.assertLess(json.loads((self.folder / "run/run.json").read_text())
                        ["metrics"]["validation"]["mae"], 0.05)
        (self.folder / "gated.module.yaml").unlink()
        self.netkiln("pack", "run", "--out", "run.tar.gz")
        self.assertIn("identical", self.netkiln("reproduce", "run.tar.gz").stdout)
        self.netkiln("export", "run", "--out", "model.onnx")

    def test_every_shipped_module_passes_its_check(self):
        for file in (SOURCE / "configs/modules").glob("*.yaml"):
            shapes = [[8, 2], [8, 1], [3, 3], [3, 9], [3, 2]] if file.stem == "forecaster" else []
            inputs = [word for shape in shapes for word in ("--input", shape)]
            self.assertIn(": ok", self.netkiln("plugin", "check", file, *inputs).stdout)

    def test_a_mistake_in_a_formula_has_its_line_and_column(self):
        for line, *parts in (
                ("y = sigmod(x)", "m.yaml:6:11", "did you mean 'sigmoid'"),
                ("y = x * scal", "m.yaml:6:15", "'scal' is not set", "did you mean 'scale'"),
                ("y = x.repeat(1, 3) + ones(2)", "m.yaml:6:26", "N×3 and 2 do not broadcast"),
                ("y = x +* 2", "m.yaml:6:14", "expected a value"),
                ("y = x.sum(0)", "first axis is the batch"),
                ("y = x[x > 0]", "a mask as an index"),
                ("y = x if x.sum() > 0 else -x", "where("),
                ("y = x.expand(-1, 10 ** 13)", "past the limit")):
            error = self.refusal(*self.with_module(
                f"  mine:\n    forward: |\n      scale = 2\n      {line}\n      return y\n"))
            for part in parts:
                self.assertIn(part, error)

    def test_a_module_that_uses_itself_is_refused(self):
        error = self.refusal(*self.with_module("  mine: {layers: [mine, mine]}\n"))
        self.assertIn("use itself", error)

    def test_check_says_what_depends_on_the_batch_and_counts_what_is_large(self):
        done = self.netkiln("check", *self.with_module("  mine: {forward: x - x.mean(0)}\n"))
        self.assertIn("predictions depend on the batch", done.stderr)
        self.assertIn("of memory", self.refusal(*self.with_module(
            "  mine:\n    forward: sin(x * arange(10 ** 11)).sum(1)\n")))

    def test_random_numbers_are_the_same_at_any_thread_count_and_wherever_they_are_read(self):
        arguments = self.with_module("""\
  mine:
    layers: [{type: linear, name: wide, units: 900}, {type: linear, name: same, units: 900}]
    forward: |
      h = wide(x)
      noise = randn_like(h)
      return 0 * same(h + noise) + (noise - noise.detach()) + h * (rand_like(h) > 0.5)
""")
        for threads in (1, 3):
            self.netkiln("run", *arguments, "optimizer=adam", "--threads", threads,
                         "--out", threads)
        self.assertEqual(run_bytes(self.folder / "1"), run_bytes(self.folder / "3"))
        self.write("noise.yaml", "model: {inputs: {x: [4000]}, layers: [{type: formula, forward: "
                   "'stack([rand_like(x).mean(1), randn_like(x).std(1)], 1)'}]}\n")
        done = self.netkiln("predict", "noise.yaml", "--feed", "x=" + json.dumps([0] * 4000))
        mean, deviation = map(float, re.findall(r"\d+\.\d+", done.stdout)[-2:])
        self.assertAlmostEqual(mean, 0.5, delta=0.02)
        self.assertAlmostEqual(deviation, 1, delta=0.04)

    def test_what_would_be_misread_is_refused(self):
        self.write("v.yaml", VARS)
        self.assertIn("x ** 2", self.refusal("v.yaml", "model.layers.scaled.forward=x ^ 2"))
        self.assertIn("N×N", self.refusal(
            "v.yaml", "loss={type: formula, forward: 'output - target[:, 0]'}"))
        self.assertIn("one output for each", self.refusal(
            "v.yaml", "loss={type: formula, outputs: 3, forward: (output - target) ** 2}",
            "metrics=[rmse]"))

    def test_a_missing_target_counts_in_no_loss(self):
        rows = [f"{i % 7},{i % 5},{i % 3 + 4 if i % 4 else ''}" for i in range(60)]
        self.write("t.csv", "\n".join(["a,y,z", *rows]))
        self.write("t.yaml", """\
dataset: {type: csv, path: t.csv, target: [y, z]}
model: {layers: [{type: dense, name: p, units: 1}, {type: dense, name: q, units: 1}]}
heads:
  y: {target: y, output: p, loss: mse}
  z: {target: z, output: q, loss: mse}
optimizer: sgd
training: {steps: 6, batch_size: 60}
""")
        losses = []
        for loss in ("mse", "{type: formula, forward: '2 * (0.5 * mse_loss(output, target))'}",
                     "{type: formula, forward: 'known = ~isnan(target); "
                     "(((output - nan_to_num(target)) * known) ** 2).sum() / known.sum()'}"):
            self.netkiln("run", "t.yaml", "heads.z.loss=" + loss, "--out", f"r{len(losses)}")
            losses.append(run_json(self.folder / f"r{len(losses)}")["metrics"]["train"]["z.loss"])
        self.assertAlmostEqual(losses[1] / losses[0], 1, places=4)
        self.assertAlmostEqual(losses[2] / losses[0], 1, places=4)

    def test_a_loss_has_its_baseline(self):
        self.netkiln("run", "a.yaml", "--out", "built_in")
        self.netkiln("run", "a.yaml", "loss={type: formula, forward: (output - target) ** 2}",
                     "--out", "written")
        built_in, written = (run_json(self.folder / run) for run in ("built_in", "written"))
        for figures in (lambda run: run["metrics"]["test"], lambda run: run["baseline"]["metrics"]):
            self.assertAlmostEqual(figures(written)["loss"], figures(built_in)["loss"], 5)


class NextTokens(Commands):
    def language(self, layer):
        self.write("song.txt", SONG)
        self.write("text.yaml", TEXT.format(modules=SOURCE / "configs/modules", layer=layer))
        return "text.yaml"

    def formula(self, text):
        return self.language(json.dumps({"type": "formula", "forward": text}))

    def test_a_penalty_can_read_a_layer_within_another(self):
        self.netkiln("run", self.language("{type: mixture_of_experts, name: mix}"), "loss=null",
                     "training.steps=3", "model.layers.linear.name=out",
                     "heads={next: {output: out, loss: softmax_cross_entropy}, "
                     "even: {output: mix, loss: {type: formula, forward: mix.router ** 2}}}")

    def test_what_may_see_ahead_is_refused(self):
        for text in ("x - x.mean(1, True)", "x.flip(1)", "roll(x, -1, 1)", MASKED.format(1),
                     "attend(*[x[:, :, None]] * 3).flatten(2)", "x + x.mean(0)", "x.sort(1).values",
                     "x.reshape(-1, 16, 13).mT", "pad(x, (0, 0, 0, 1))[:, 1:]"):
            self.assertIn("can see ahead", self.refusal(self.formula(text)), text)

    def test_generate_goes_on_as_the_whole_context_would(self):
        """The song's next letter needs the two or three before it."""
        shifted = ("y = pad(x, (0, 0, 2, 0))\n"
                   "cat([x, y[:, 1:-1], y[:, :-2], x.cumsum(1) / 99], 2)")
        for layer in ("{type: llama_block, key_heads: 2}", "{type: mamba_block, states: 4}",
                      json.dumps({"type": "block", "layers": [
                          {"type": "formula", "forward": shifted}, "mixture_of_experts",
                          {"type": "formula", "forward": MASKED.format(0)}]})):
            run = f"run{len(layer)}"
            self.netkiln("run", self.language(layer), "--out", run)
            done = self.netkiln("generate", run, "--prompt", "abca", "--tokens", 23,
                                "--temperature", 0)
            self.assertEqual(done.stdout.strip(), SONG[:27], layer)
