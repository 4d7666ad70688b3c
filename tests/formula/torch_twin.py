"""Runs the text of an experiment's modules in PyTorch itself."""

import math
import re

import torch
import torch.nn.functional as F


def attend(q, k, v, causal=False):
    group = q.size(2) // k.size(2)
    k, v = k.repeat_interleave(group, 2), v.repeat_interleave(group, 2)
    heads = (part.transpose(1, 2) for part in (q, k, v))
    return F.scaled_dot_product_attention(*heads, is_causal=causal).transpose(1, 2)


def rope(x, base=10000):
    half = x.size(-1) // 2
    angles = torch.outer(torch.arange(x.size(1)), base ** (-torch.arange(half) / half))[:, None]
    first, second = x[..., :half], x[..., half:]
    return torch.cat([first * angles.cos() - second * angles.sin(),
                      second * angles.cos() + first * angles.sin()], -1)


def either(plain, of_tensors):
    """Python's own function for numbers, and PyTorch's for tensors."""
    return lambda first, *rest, **named: (
        of_tensors if torch.is_tensor(first) else plain)(first, *rest, **named)


NAMES = {name: getattr(module, name) for module in (torch, F) for name in dir(module)
         if not name.startswith("_") and name not in ("float", "int", "bool")}
NAMES |= {name: either(getattr(math, name), getattr(torch, name))
          for name in ("sqrt", "log", "ceil")}
NAMES |= {"torch": torch, "F": F, "math": math, "attend": attend, "rope": rope,
          "max": either(max, torch.max), "min": either(min, torch.min)}


def compiled(text, assigned=()):
    """A function of the formula's names, which gives its result and then the `assigned` names."""
    *lines, last = text.strip().split("\n")
    result = ", ".join([f"({last.removeprefix('return ')})", *assigned])

    def function_of(names):
        scope = dict(NAMES)
        body = "\n    ".join([*lines, f"return {result},"])
        exec(f"def forward({', '.join(names)}):\n    {body}", scope)
        return scope["forward"]
    return function_of


def computed(value, names):
    if isinstance(value, dict):
        return {key: computed(item, names) for key, item in value.items()}
    if isinstance(value, list):
        return [computed(item, names) for item in value]
    found = isinstance(value, str) and re.fullmatch(r"\$\((.*)\)", value)
    return eval(found[1], dict(NAMES), names) if found else value


def channels_last(kind):
    class Layer(kind):
        def forward(self, x):
            return super().forward(x.movedim(-1, 1)).movedim(1, -1)
    return Layer


Conv2d, BatchNorm2d, MaxPool2d = map(
    channels_last, (torch.nn.Conv2d, torch.nn.BatchNorm2d, torch.nn.MaxPool2d))


class Dense(torch.nn.Linear):
    def forward(self, x):
        return super().forward(x.flatten(1))


def built_in(layer, x):
    kind, width, bias = layer["type"], x.size(-1), layer.get("bias", True)
    if kind == "dense" and x.ndim == 4:
        return Dense(x[0].numel(), layer["units"], bias)
    if kind in ("linear", "dense"):
        return torch.nn.Linear(width, layer["units"], bias)
    if kind == "batch_norm":
        return BatchNorm2d(width, momentum=layer.get("momentum", 0.1))
    if kind == "max_pool2d":
        return MaxPool2d(layer["kernel"])
    if kind == "conv2d":
        return Conv2d(width, layer["filters"], layer["kernel"], layer.get("stride", 1),
                      layer.get("padding", 0), groups=layer.get("groups", 1), bias=bias)
    if kind == "embedding":
        return torch.nn.Embedding(layer["count"], layer["size"])
    if kind == "layer_norm":
        return torch.nn.LayerNorm(width, layer.get("epsilon", 1e-5))
    assert kind == "rms_norm", kind
    return torch.nn.RMSNorm(width, layer.get("epsilon"))


class Module(torch.nn.Module):
    """A module's layers and parameters have netkiln's names, and are made when it first runs."""

    def __init__(self, definition, options, experiment):
        super().__init__()
        self.definition, self.options, self.experiment = definition, options, experiment
        self.names = None

    def build(self, inputs):
        definition = self.definition
        names = {**self.experiment.get("vars", {}), **inputs}
        for name, preset in definition.get("options", {}).items():
            names[name] = self.options[name] if name in self.options else computed(preset, names)
        self.written = computed(definition.get("layers", []), names)
        self.states = computed(definition.get("state", {}), names)
        for name, parameter in definition.get("parameters", {}).items():
            shape = computed(parameter["shape"], names)
            values = torch.randn(shape) / math.sqrt(shape[-1] if len(shape) > 1 else 4)
            self.register_parameter(name, torch.nn.Parameter(values))
        self.names = {name: value for name, value in names.items() if name not in inputs}
        self.names |= {layer["name"]: self.caller(layer) for layer in self.written}
        if "forward" in definition:
            everything = {**self.names, **inputs, **self.states, **self._parameters, "training": 0}
            self.function = compiled(definition["forward"], self.states)(everything)

    def caller(self, layer):
        def call(*inputs):
            if layer["name"] not in self._modules:
                self._modules[layer["name"]] = self.made(layer, inputs[0])
            result = self._modules[layer["name"]](*inputs)
            return NAMES[layer["activation"]](result) if "activation" in layer else result
        return call

    def made(self, layer, x):
        if layer["type"] == "block":
            copy = {"type": {"layers": layer["layers"]}}
            copies = [{**copy, "name": str(number)} for number in range(layer.get("repeat", 1))]
            return Module({"layers": copies}, {}, self.experiment)
        if layer["type"] == "formula":
            definition = {"inputs": layer.get("inputs") or ["x"], "forward": layer["forward"]}
            return Module(definition, {}, self.experiment)
        if isinstance(layer["type"], dict):
            return Module(layer["type"], {}, self.experiment)
        if layer["type"] in self.experiment.get("modules", {}):
            return Module(self.experiment["modules"][layer["type"]], layer, self.experiment)
        return built_in(layer, x)

    def forward(self, *given):
        inputs = dict(zip(self.definition.get("inputs", ["x"]), given))
        recurs = bool(self.definition.get("state"))
        if self.names is None:
            self.build({name: x[:, 0] if recurs else x for name, x in inputs.items()})
        names = {**self.names, **self._parameters, "training": self.training}
        if "forward" not in self.definition:
            x = given[0]
            for layer in self.written:
                read = [inputs[name] for name in layer["inputs"]] if layer.get("inputs") else [x]
                x = inputs[layer["name"]] = names[layer["name"]](*read)
            return x
        if not recurs:
            return self.function(**names, **inputs)[0]
        states = {name: given[0].new_zeros(len(given[0]), *shape)
                  for name, shape in self.states.items()}
        outputs = []
        for steps in zip(*(x.unbind(1) for x in given)):
            output, *after = self.function(**names, **dict(zip(inputs, steps)), **states)
            outputs.append(output)
            states = dict(zip(states, after))
        return torch.stack(outputs, 1)


def twin_of(experiment, example):
    """The whole model, with random weights. Each of its layers must have a name."""
    twin = Module({"inputs": ["input"], "layers": experiment["model"]["layers"]}, {}, experiment)
    twin(example)
    return twin
