"""PyTorch with a fused optimizer, fused attention and channels-last images: `eager`, or under
`compile`."""

import itertools

import torch

import peer_formulas
import peer_pretrained
from torch_model import Model
from torch_sequence_layers import Attention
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


def by_step(loss):
    """The loss, also where each step of a sequence has a class."""
    def of(outputs, targets):
        if outputs.ndim == 3:
            return loss(outputs.flatten(0, 1), targets.flatten())
        return loss(outputs, targets)

    return of


def start_model(job, shape, example=None):
    torch.set_flush_denormal(True)
    torch.set_num_threads(job.threads)
    if job.plan["pretrained"]:
        return peer_pretrained.model_of(job.plan)
    config = job.plan["with_modules"]
    model = (peer_formulas.model_of(config, example) if config
             else Model(job.plan["layers"], shape, job.plan["outputs"]))
    model.load_state_dict({name: torch.tensor(array) for name, array in job.weights.items()})
    return model


class FusedAttention(Attention):
    forward = Attention.fused


class Trainer:
    def __init__(self, job, variant):
        plan = job.plan
        x, y = map(torch.from_numpy, job.batches())
        model = start_model(job, x.shape[2:], x[0])
        for module in model.modules():
            if isinstance(module, Attention):
                module.__class__ = FusedAttention
        if plan["is_convolutional"]:
            model.to(memory_format=torch.channels_last)
            # A module's twin takes images as netkiln does.
            x = x if plan["with_modules"] else x.movedim(4, 2)
        self.model = model if plan["with_modules"] or plan["pretrained"] else straight_line(model)
        self.batches = itertools.cycle(list(zip(x, y)))
        self.optimizer = make_optimizer(plan["optimizer"], model, fused=True)
        forward, loss = self.model.forward, by_step(make_loss(plan["loss"]))
        self.loss_of = lambda inputs, targets: loss(forward(inputs), targets)
        if variant == "compile":
            # nn.LSTM is not compiled: it stays oneDNN's one fused call.
            # A mixture's shapes depend on its router.
            is_whole = not any(isinstance(module, torch.nn.LSTM) or hasattr(module, "router")
                               for module in model.modules())
            self.loss_of = torch.compile(self.loss_of,
                                         fullgraph=is_whole and not plan["pretrained"],
                                         dynamic=False if is_whole else None)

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


class Writer:
    """Generates with a cache of keys and values that is allocated once. Compiled, a step has fixed
    shapes and a mask, and includes the draw."""

    def __init__(self, job, variant):
        self.context = job.plan["window"]
        self.nodes = start_model(job, (self.context,)).eval().requires_grad_(False).nodes[1:]
        self.caches = {
            node.name: [torch.zeros(1, node.module.num_heads, self.context, node.module.head_dim)
                        for _ in "kv"]
            for node in self.nodes if node.options["type"] == "attention"}
        self.places, self.next_token = range(self.context), self.step
        if variant == "compile":
            self.places = [torch.tensor([place]) for place in self.places]
            self.next_token = torch.compile(self.step, fullgraph=True, dynamic=False,
                                            options={"cpp_wrapper": True})

    def attend(self, node, x, place):
        query, *fresh = node.module.heads_of(x)
        seen, mask = self.caches[node.name], None
        if isinstance(place, int):
            for cache, part in zip(seen, fresh):
                cache[:, :, place:place + 1] = part
            seen = [cache[:, :, :place + 1] for cache in seen]
        else:
            seen = [cache.index_copy_(2, place, part) for cache, part in zip(seen, fresh)]
            mask = torch.arange(self.context)[None] <= place
        taken = torch.nn.functional.scaled_dot_product_attention(query, *seen, mask)
        return node.module.joined(taken)

    def step(self, token, place, noise):
        values = [token]
        for node in self.nodes:
            inputs = [values[i] for i in node.inputs]
            if node.options["type"] == "attention":
                values.append(self.attend(node, *inputs, place))
            elif node.options["type"] == "position_embedding":
                values.append(inputs[0] + node.module.weight[place])
            else:
                values.append(node.module(*inputs))
        return (values[-1] + noise).argmax(2)

    @torch.inference_mode()
    def generate(self, prompt, count, temperature):
        # The highest score after Gumbel noise is a draw from the softmax, and faster than
        # torch.multinomial. Token 0 is "unknown", which netkiln never draws.
        noise = -temperature * torch.empty(count, self.nodes[-1].shape[-1]).exponential_().log()
        noise[:, 0] = -torch.inf
        tokens = [torch.tensor([[prompt]])]
        for place, own_noise in zip(self.places, noise):
            tokens.append(self.next_token(tokens[-1], place, own_noise))
        return torch.cat(tokens[1:]).flatten().tolist()
