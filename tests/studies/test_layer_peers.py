"""logging.layers against PyTorch. It runs in the Python of the environment that PEERS names."""

import json
import unittest

try:
    import numpy as np
    import torch
    from safetensors.torch import save_file
except ImportError as error:
    raise unittest.SkipTest(f"PEERS names no Python with {error.name}")

from harness import StudyTest

EXPERIMENT = """\
dataset: {type: npz, path: data.npz}
model:
  weights: start.safetensors
  layers:
    - {type: conv2d, name: conv, filters: 8, kernel: 3, bias: false}
    - {type: batch_norm, name: norm}
    - relu
    - {type: max_pool2d, kernel: 2}
    - {type: dense, name: wide, units: 600, activation: relu}
    - {type: dense, name: twin, units: 600, activation: relu}
    - {type: dense, units: 600, activation: tanh, shares: twin}
    - {type: dense, name: out, units: auto}
loss: softmax_cross_entropy
optimizer: {type: sgd, learning_rate: 0.05, momentum: 0.9, weight_decay: 0.01}
training: {steps: 8, batch_size: 64, shuffle: false}
logging: {every: 1 step, layers: true}
"""


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = torch.nn.Conv2d(2, 8, 3, bias=False), torch.nn.BatchNorm2d(8)
        self.wide, self.twin = torch.nn.Linear(72, 600), torch.nn.Linear(600, 600)
        self.out = torch.nn.Linear(600, 3)
        self.norm.bias.data[:3] = -50

    def forward(self, pictures):
        """Returns each layer's units along the last axis."""
        conv = self.conv(pictures.permute(0, 3, 1, 2))
        norm = torch.nn.functional.max_pool2d(self.norm(conv).relu(), 2)
        wide = self.wide(norm.flatten(1)).relu()
        twin = self.twin(wide).relu()
        return {"conv": conv.movedim(1, -1), "norm": norm.movedim(1, -1), "wide": wide,
                "twin": twin, "out": self.out(self.twin(twin).tanh())}


def joined(tensors):
    return torch.cat([tensor.detach().flatten() for tensor in tensors]).double()


class AgainstPyTorch(StudyTest):
    def test_each_figure_of_each_step(self):
        torch.manual_seed(0)
        torch.set_num_threads(1)
        x, y = torch.randn(200, 8, 8, 2), torch.randint(3, (200,))
        np.savez(self.folder / "data.npz", x_train=x, y_train=y)
        self.write("a.yaml", EXPERIMENT)
        for clip in None, 0.1:
            network = Network()
            save_file(network.state_dict(), self.folder / "start.safetensors")
            self.netkiln("run", "a.yaml", f"training.clip_norm={clip or 'null'}", "--out", clip)
            log = (self.folder / str(clip) / "metrics.jsonl").read_text().splitlines()
            lines = [line for line in map(json.loads, log) if line["split"] == "layers"]
            self.assertEqual(len(lines), 8)
            optimizer = torch.optim.SGD(network.parameters(), 0.05, 0.9, weight_decay=0.01)
            for step, line in enumerate(lines):
                rows = slice(step % 4 * 64, step % 4 * 64 + 64)
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(network.train()(x[rows])["out"],
                                                  y[rows]).backward()
                before = {
                    name:
                    (joined(layer.parameters()), joined(each.grad for each in layer.parameters()))
                    for name, layer in network.named_children()
                }
                torch.nn.utils.clip_grad_norm_(network.parameters(), clip or np.inf)
                optimizer.step()
                for name, units in network.eval()(x).items():
                    weights, gradient = before[name]
                    update = joined(getattr(network, name).parameters()) - weights
                    np.testing.assert_allclose(
                        [line[name + ".gradient_norm"], line[name + ".update_size"]],
                        [gradient.norm(), update.norm() / weights.norm()], rtol=1e-3)
                    units = units.detach().flatten(0, -2)
                    dead = (units.amax(0) - units.amin(0) <= 1e-6).double().mean().item()
                    self.assertAlmostEqual(line[name + ".dead_units"], dead, delta=1.1 / 600)
            self.assertEqual(lines[-1]["norm.dead_units"], 3 / 8)
            self.assertGreater(lines[-1]["twin.dead_units"], 0.02)
