"""PyTorch with a fused optimizer and channels-last images: `eager`, or under `compile`."""

import itertools

import torch

from torch_model import Model
from torch_training import make_loss, make_optimizer

VERSION = torch.__version__


def straight_line(model):
    """The same layers, called as a hand-written `forward` would, with no loop over a graph."""
    graph, layers = torch.fx.Graph(), torch.nn.Module()
    values = [graph.placeholder("x")]
    for number, node in enumerate(model.nodes[1:]):
        layers.add_module(f"layer{number}", node.module)
        values.append(graph.call_module(f"layer{number}", tuple(values[i] for i in node.inputs)))
    graph.output(values[-1])
    return torch.fx.GraphModule(layers, graph)


class Trainer:
    def __init__(self, job, variant):
        torch.set_flush_denormal(True)
        torch.set_num_threads(job.threads)
        plan = job.plan
        x, y = map(torch.from_numpy, job.batches())
        model = Model(plan["layers"], x.shape[2:], plan["outputs"])
        model.load_state_dict({name: torch.tensor(array) for name, array in job.weights.items()})
        if plan["is_convolutional"]:
            model.to(memory_format=torch.channels_last)
            x = x.movedim(4, 2)
        self.model = straight_line(model)
        self.batches = itertools.cycle(list(zip(x, y)))
        self.optimizer = make_optimizer(plan["optimizer"], model, fused=True)
        forward, loss = self.model.forward, make_loss(plan["loss"])
        self.loss_of = lambda inputs, targets: loss(forward(inputs), targets)
        if variant == "compile":
            self.loss_of = torch.compile(self.loss_of, fullgraph=True, dynamic=False)

    def train(self, steps):
        losses = []
        for inputs, targets in itertools.islice(self.batches, steps):
            self.optimizer.zero_grad()
            loss = self.loss_of(inputs, targets)
            loss.backward()
            self.optimizer.step()
            losses.append(loss.detach())
        return torch.stack(losses).mean().item()

    def outputs(self, x):
        with torch.inference_mode():
            return self.model(torch.from_numpy(x)).numpy()
