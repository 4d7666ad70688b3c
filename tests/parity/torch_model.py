"""An experiment's `model.layers` as an ordinary PyTorch module."""

import collections

import torch
from torch import nn

from torch_layers import LAYERS, channel_first, component

# `inputs` are positions of earlier nodes, and `shape` is that of an output row, channel first.
Node = collections.namedtuple("Node", "name options inputs shape module frozen")


class Model(nn.Module):
    """Its state_dict has netkiln's tensor names. `nodes` is the graph with its blocks unrolled."""

    def __init__(self, layers, input_shape, outputs_needed):
        super().__init__()
        self.outputs_needed = outputs_needed
        self.stateless = nn.ModuleList()
        self.nodes = [Node("input", {"type": "input"}, [], channel_first(input_shape), None, False)]
        self.add_layers(layers, "", collections.ChainMap({"input": 0}), 0, False)
        self.train()

    def forward(self, x):
        values = [x]
        for node in self.nodes[1:]:
            values.append(node.module(*[values[i] for i in node.inputs]))
        return values[-1]

    def train(self, mode=True):
        super().train(mode)
        for node in self.nodes:
            if node.frozen and node.options["type"] == "batch_norm":
                node.module.eval()
        return self

    def add_layers(self, layers, prefix, scope, above, frozen):
        for options in map(component, layers):
            name = options.get("name", options["type"])
            inputs = [scope[source] for source in options.get("inputs") or []] or [above]
            is_frozen = frozen or not options.get("trainable", True)
            if options["type"] == "block":
                above = self.add_block(prefix + name, options, scope, inputs[0], is_frozen)
            else:
                above = self.add_node(prefix + name, options, inputs, is_frozen)
                above = self.add_activation(prefix + name, options, above)
            scope[name] = above
        return above

    def add_activation(self, name, options, above):
        if "activation" not in options:
            return above
        return self.add_node(f"{name}.activation", component(options["activation"]), [above])

    def add_block(self, name, options, scope, above, frozen):
        for copy in range(options.get("repeat", 1)):
            prefix, entry, first = f"{name}.{copy}.", above, len(self.nodes)
            above = self.add_layers(options["layers"], prefix, scope.new_child(), entry, frozen)
            if options.get("residual"):
                has_norm = any(node.options["type"] == "batch_norm" for node in self.nodes[first:])
                shortcut = self.add_shortcut(prefix, entry, above, has_norm, frozen)
                above = self.add_node(prefix + "sum", {"type": "add"}, [above, shortcut])
            above = self.add_activation(prefix + "block", options, above)
        return above

    def add_shortcut(self, prefix, entry, end, has_norm, frozen):
        before, after = self.nodes[entry].shape, self.nodes[end].shape
        if before == after:
            return entry
        options = {"type": "dense", "units": after[0], "bias": not has_norm}
        if len(after) == 3:
            stride = [-(-size // reduced) for size, reduced in zip(before[1:], after[1:])]
            options = {"type": "conv2d", "filters": after[0], "kernel": 1, "stride": stride,
                       "bias": not has_norm}
        shortcut = self.add_node(prefix + "projection", options, [entry], frozen)
        if not has_norm:
            return shortcut
        return self.add_node(prefix + "projection_norm", {"type": "batch_norm"}, [shortcut], frozen)

    def add_node(self, name, options, inputs, frozen=False):
        if options.get("units") == "auto":
            options = {**options, "units": self.outputs_needed}
        shapes = [self.nodes[i].shape for i in inputs]
        module = LAYERS[options["type"]](options, shapes[0]).requires_grad_(not frozen).eval()
        with torch.no_grad():
            shape = tuple(module(*[torch.zeros(1, *shape) for shape in shapes]).shape[1:])
        self.keep(name, module)
        self.nodes.append(Node(name, options, inputs, shape, module, frozen))
        return len(self.nodes) - 1

    def keep(self, name, module):
        if not module.state_dict():
            self.stateless.append(module)
            return
        *path, leaf = name.split(".")
        owner = self
        for part in path:
            if not hasattr(owner, part):
                owner.add_module(part, nn.Module())
            owner = getattr(owner, part)
        assert not hasattr(owner, leaf), f"two layers with weights are named '{name}'"
        owner.add_module(leaf, module)
