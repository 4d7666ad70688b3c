"""An experiment's `model.layers` as an ordinary PyTorch module."""

import collections
import fnmatch

import torch
from torch import nn

from torch_layers import LAYERS, channel_first, component
from torch_sequence_layers import SEQUENCE_LAYERS, TiedLinear
from torch_table_layers import TABLE_LAYERS

# `inputs` are positions of earlier nodes, and `shape` is that of an output row, channel first.
Node = collections.namedtuple("Node", "name options inputs shape module frozen")
PLACEMENT = {"type", "name", "inputs", "activation", "trainable", "shares"}


def has_members(layers):
    """The cases that have an ensemble keep its members apart up to every head."""
    return any(component(layer)["type"] == "ensemble" for layer in layers)


class Model(nn.Module):
    """Its state_dict has netkiln's tensor names. `nodes` is the graph with its blocks unrolled.

    `inputs` is the one input's shape, or each one's by name. `outputs_needed` is what `auto` stands
    for, or that for each layer by name, with None for the last.
    """

    def __init__(self, layers, inputs, outputs_needed, train_only=()):
        super().__init__()
        self.outputs_needed, self.train_only = outputs_needed, train_only
        self.stateless = nn.ModuleList()
        inputs = inputs if isinstance(inputs, dict) else {"input": inputs}
        self.nodes = [Node(name, {"type": "input"}, [], channel_first(shape), None, False)
                      for name, shape in inputs.items()]
        # For a layer or a block that shares another, that one's name.
        self.owners = {}
        self.scope = collections.ChainMap({name: i for i, name in enumerate(inputs)})
        self.add_layers(layers, "", self.scope, 0, False)
        self.train()

    def values(self, *inputs):
        values = list(inputs)
        for node in self.nodes[len(inputs):]:
            values.append(node.module(*[values[i] for i in node.inputs]))
        return values

    def forward(self, *inputs):
        return self.values(*inputs)[-1]

    def results(self, *inputs):
        """What each layer gives by its name, and the last by None."""
        values = self.values(*inputs)
        return {None: values[-1], **{name: values[i] for name, i in self.scope.items()}}

    def train(self, mode=True):
        super().train(mode)
        for node in self.nodes:
            if node.frozen and node.options["type"] == "batch_norm":
                node.module.eval()
        return self

    def add_layers(self, layers, prefix, scope, above, frozen):
        written = {}
        for options in map(component, layers):
            name = options.get("name", options["type"])
            if shared := options.get("shares"):
                self.owners[prefix + name] = prefix + shared
                if options.keys() <= PLACEMENT:
                    options = {**written[shared], "inputs": None, **options}
            written[name] = options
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
        if len(after) == 2:
            options = {"type": "linear" if before[0] == after[0] else "conv1d", "units": after[1],
                       "filters": after[1], "kernel": 1, "stride": -(-before[0] // after[0]),
                       "bias": not has_norm}
        if len(after) == 3:
            stride = [-(-size // reduced) for size, reduced in zip(before[1:], after[1:])]
            options = {"type": "conv2d", "filters": after[0], "kernel": 1, "stride": stride,
                       "bias": not has_norm}
        shortcut = self.add_node(prefix + "projection", options, [entry], frozen)
        if not has_norm:
            return shortcut
        return self.add_node(prefix + "projection_norm", {"type": "batch_norm"}, [shortcut], frozen)

    def add_node(self, name, options, inputs, frozen=False):
        needed = self.outputs_needed
        if isinstance(needed, dict):
            needed = needed.get(name, needed.get(None))
        options = {key: needed if value == "auto" else value for key, value in options.items()}
        shapes = [self.nodes[i].shape for i in inputs]
        make = (LAYERS | SEQUENCE_LAYERS | TABLE_LAYERS)[options["type"]]
        module = make(options, shapes[0]).eval()
        if owner := self.owner_of(name) if module.state_dict() else None:
            module, frozen = owner.module, owner.frozen
            if (options["type"], owner.options["type"]) == ("linear", "embedding"):
                module = TiedLinear(module)
        else:
            frozen = frozen or not self.is_chosen(name)
            self.keep(name, module.requires_grad_(not frozen))
        with torch.no_grad():
            shape = tuple(module(*[torch.zeros(1, *shape) for shape in shapes]).shape[1:])
        self.nodes.append(Node(name, options, inputs, shape, module, frozen))
        return len(self.nodes) - 1

    def owner_of(self, name):
        for sharer, shared in self.owners.items():
            if f"{name}.".startswith(f"{sharer}."):
                return {node.name: node for node in self.nodes}[shared + name[len(sharer):]]
        return None

    def is_chosen(self, name):
        return not self.train_only or any(fnmatch.fnmatchcase(name, pattern + ending)
                                          for pattern in self.train_only for ending in ("", ".*"))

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
