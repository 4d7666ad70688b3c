"""The shipped modules, recurrence, routing, losses and uneven rows, each beside PyTorch."""

import json

import random_formulas as formulas
from test_random_formulas import side_by_side
from twin_harness import ROWS, SOURCE, TwinTest, torch

if torch:
    import numpy as np
    import safetensors.torch
    import torch_twin
    import yaml


def shipped(name, *layers):
    experiment = yaml.safe_load((SOURCE / f"configs/modules/{name}.yaml").read_text())
    return {**experiment, "model": {"layers": [{"name": f"l{i}", **layer}
                                               for i, layer in enumerate(layers)]}}


def written(text):
    return yaml.safe_load(text)


FLAT = {"type": "formula", "forward": "x.flatten(1)"}
CELLS = """
modules:
  cell:
    options: {units: 40}
    parameters: {mix: {shape: [$(units), $(units)]}}
    layers:
      - {type: linear, name: take, units: $(2 * units)}
      - {type: linear, name: keep, units: $(units), activation: tanh}
      - {type: layer_norm, name: norm}
      - {type: dense, name: out, units: 36}
    state: {h: [$(units)], c: [1]}
    forward: |
      gate, new = take(x).chunk(2, dim=-1)
      c = 0.5 * c + h.mean(-1, keepdim=True)
      h = h + sigmoid(gate + c) * (norm(new + keep(keep(h)) + h @ mix) - h)
      return out(h * c) + gate[:, :36]
model: {layers: [{type: cell, name: first}, {type: cell, name: second, units: 37}]}
"""


class ShippedModules(TwinTest):
    def test_llama(self):
        self.compare(shipped("llama", {"type": "llama_block", "key_heads": 2},
                             {"type": "llama_block", "rope_base": 50}), torch.randn(ROWS, 37, 32))

    def test_vit(self):
        self.compare(shipped("vit", {"type": "vit", "width": 16, "depth": 2}),
                     torch.randn(ROWS, 8, 12, 3))

    def test_convnext_and_squeeze_excite(self):
        for name, kind in (("convnext", "convnext_block"), ("squeeze_excite", "squeeze_excite")):
            self.compare(shipped(name, {"type": kind}, {"type": kind}, FLAT),
                         torch.randn(ROWS, 7, 9, 8))

    def test_mixture_of_experts(self):
        layer = {"type": "mixture_of_experts"}
        self.compare(shipped("mixture_of_experts", layer, layer), torch.randn(40, 33, 24))
        self.compare(shipped("mixture_of_experts", {**layer, "chosen": 1, "experts": 70}),
                     torch.randn(ROWS, 10))

    def test_mamba(self):
        layer = {"type": "mamba_block", "states": 4}
        self.compare(shipped("mamba", layer, layer), torch.randn(ROWS, 19, 20))

    def test_kan(self):
        self.compare(shipped("kan", {"type": "kan"}, {"type": "kan", "units": 3, "grid": 5}),
                     torch.randn(48, 150))

    def test_each_is_at_most_30_lines(self):
        # The forecaster is a whole model, where the others are blocks.
        texts = [file.read_text() for file in (SOURCE / "configs/modules").glob("*.yaml")
                 if file.stem != "forecaster"]
        modules = [part for text in texts for part in text.removeprefix("modules:\n").split("\n\n")]
        self.assertGreaterEqual(len(modules), 7)
        self.assertLessEqual(max(len(part.splitlines()) for part in modules), 30)


class Formulas(TwinTest):
    def test_layers_within_a_recurrence(self):
        self.compare(written(CELLS), torch.randn(37, 6, 9))

    def test_weights_that_lie_either_way_and_serve_twice(self):
        self.compare(written("""
modules:
  tied:
    parameters: {w: {shape: [100, 90]}, experts: {shape: [3, 90, 7]}}
    forward: |
      h = tanh(x @ w) @ w.T + w[:, 0]
      return (linear(h, w.T)[:, :, None] @ experts[x[..., :3].argmax(-1)]).squeeze(2)
model: {layers: [{type: linear, name: first, units: 100}, {type: tied, name: tied}]}
"""), torch.randn(20, 9, 4))

    def test_corners_have_pytorchs_gradients(self):
        x = torch.tensor([[0.0, 0, -1, 2, 2, 0.5]]).repeat(ROWS, 1)
        corners = ["x ** 2", "x.amax(-1, keepdim=True) * x", "abs(x) + relu(x)", "x.clamp(0, 2)",
                   "maximum(x, x.flip(-1)) * arange(6)", "x.max(-1, True).values * x",
                   "x.prod(-1, True) + x[:, 1:].cumprod(1)[:, 2:3] + x",
                   "where(x < 3, x, sqrt(x.detach() - 1)) + x[:, :2].norm(dim=1)[:, None]",
                   "x + exp(logsumexp(x.detach() - torch.inf, -1, True))"]
        modules = {f"f{i}": {"parameters": {"v": {"shape": [6]}},
                             "forward": f"x = x + (v - v.detach())\nreturn {text}\n"}
                   for i, text in enumerate(corners)}
        layers = [{"type": name, "name": name, "inputs": ["input"]} for name in modules]
        layers.append({"type": "formula", "name": "all", "inputs": list(modules),
                       "forward": f"cat([{', '.join(modules)}], -1)"})
        self.compare({"modules": modules, "model": {"layers": layers}}, x,
                     dict(zip(modules, corners)))

    def loss(self, formula, targets, wanted, x=None, **options):
        experiment = written("""
model: {layers: [{type: linear, name: hidden, units: 5}, {type: linear, name: last, units: 4}]}""")
        x = torch.randn(len(targets), 3) if x is None else x
        twin = torch_twin.twin_of(experiment, x)
        loss = wanted(twin(x), targets, twin.hidden(x))
        run, gradients = self.step(
            {**experiment, "loss": {"type": "formula", "forward": formula, **options}}, twin,
            {"x_train": x.numpy(), "y_train": targets.numpy()})
        self.assert_same_gradients(gradients, twin, loss)
        first = json.loads((run / "metrics.jsonl").read_text().splitlines()[0])
        self.assertAlmostEqual(first["loss"], loss.item(), 4)

    def test_losses(self):
        functional = torch.nn.functional
        self.loss("log(cosh(output - target)).sum(1) + hidden.abs().mean(1)", torch.randn(300, 4),
                  lambda y, target, h: (y - target).cosh().log().sum(1).mean() + h.abs().mean())
        self.loss("F.cross_entropy(output, target)", torch.arange(300) % 4,
                  lambda y, target, _: functional.cross_entropy(y, target), classes=True)
        self.loss("cross_entropy(output.mT, target, reduction='none')",
                  torch.arange(70).view(10, 7) % 4,
                  lambda y, target, _: functional.cross_entropy(y.mT, target),
                  torch.randn(10, 7, 3), classes=True)
        self.loss("cross_entropy(output @ target.T, arange(output.size(0)))", torch.randn(300, 4),
                  lambda y, target, _: functional.cross_entropy(y @ target.T, torch.arange(300)))


class UnevenRows(TwinTest):
    """PyTorch takes one sequence at a time."""

    def agree(self, experiment, channels, texts=None):
        lengths = [7, 1, 4, 2, 7, 3, 5, 6] * 3
        rows = [torch.randn(1, length, channels) for length in lengths]
        experiment["model"]["layers"] += [
            {"type": "formula", "name": "pooled", "forward": "x.mean(1)"},
            {"type": "linear", "name": "score", "units": 2}]
        twin = torch_twin.twin_of(experiment, rows[0])
        self.write("rows.ts", "@problemName rows\n@univariate false\n@equalLength false\n"
                   "@classLabel true a b\n@data\n" + "".join(
                       ":".join(",".join(map(repr, channel)) for channel in row[0].T.tolist())
                       + f":{'ab'[i % 2]}\n" for i, row in enumerate(rows)))
        steps = torch.cat(rows, 1)
        scaled = [(row - steps.mean(1)) / steps.std(1, unbiased=False) for row in rows]
        run, gradients = self.step(
            {**experiment, "dataset": {"type": "ts", "path": "rows.ts"},
             "loss": "softmax_cross_entropy"}, twin, {})
        loss = torch.nn.functional.cross_entropy(torch.cat([twin(row) for row in scaled]),
                                                 torch.arange(len(rows)) % 2)
        self.assert_same_gradients(gradients, twin, loss, texts)
        twin.load_state_dict(safetensors.torch.load_file(run / "model.safetensors"))
        wanted = torch.cat([twin.eval()(row) for row in scaled]).softmax(1).detach()
        padded = np.full((len(rows), max(lengths), channels), np.nan, np.float32)
        for i, row in enumerate(scaled):
            padded[i, :lengths[i]] = row[0]
        session = self.exported(run)
        given = dict(zip((each.name for each in session.get_inputs()), (padded, np.array(lengths))))
        self.assert_close(session.run(None, given)[0], wanted, "onnxruntime")

    def test_formulas_see_no_padding(self):
        steps = formulas.patterns(formulas.OF_STEPS)
        experiment, texts = side_by_side(steps, steps + formulas.patterns(formulas.OF_VALUES), 0)
        self.agree(experiment, 6, texts)

    def test_modules(self):
        self.agree(written(CELLS), 5)
        for name, kind in (("llama", "llama_block"), ("mamba", "mamba_block"),
                           ("mixture_of_experts", "mixture_of_experts")):
            self.agree(shipped(name, {"type": kind}), 8)

    def test_a_class_token_and_keys_from_another_sequence(self):
        self.agree(written("""
modules:
  pool:
    parameters: {token: {shape: [1, 1, 6]}, queries: {shape: [1, 3, 2, 3]}}
    layers: [{type: linear, name: keys, units: 6}]
    forward: |
      y = cat([token.expand(x.size(0), -1, -1), x], 1)
      k = (y + keys(y)).unflatten(2, (2, 3))
      return attend(queries.expand(x.size(0), -1, -1, -1), k, k).flatten(2) + x[:, -1:]
model: {layers: [{type: pool, name: pool}]}
"""), 6)
