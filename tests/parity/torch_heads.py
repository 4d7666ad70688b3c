"""An experiment's heads: which arrays they read, and what their losses and metrics see."""

import torch

import sklearn_metrics
from torch_layers import component
from torch_model import has_members
from torch_table_layers import average_members
from torch_training import make_loss, outputs_needed

CLASS_LOSSES = ("softmax_cross_entropy", "hinge", "perceptron")
# The label of a row or a pixel that has no class.
IGNORED = -100


def channels_last(tensor):
    return tensor.movedim(1, -1) if tensor.ndim == 4 else tensor


class Head:
    """`arrays` has a split's inputs and targets by name, with an image's channels last."""

    def __init__(self, name, options, arrays, scale, is_ensemble):
        self.options, self.output, self.is_ensemble = options, options.get("output"), is_ensemble
        self.prefix = f"{name}." if name else ""
        self.target = options.get("target", name if name in arrays else "y")
        # Outputs and metrics are in the data's own units, and the loss in the scaled ones.
        self.scale = scale if self.target == "input" else 1
        whole, loss = arrays[self.target], component(options["loss"])["type"]
        self.has_classes = loss in CLASS_LOSSES or (loss == "sigmoid_cross_entropy"
                                                    and not whole.is_floating_point())
        # What `auto` stands for: the channels of a picture, or else all the outputs.
        self.needed = (whole.shape[-1] if whole.ndim == 4
                       else outputs_needed(options["loss"], self.targets(arrays)))

    def targets(self, arrays):
        whole = arrays[self.target]
        if self.has_classes:
            return whole.nan_to_num(IGNORED).long().flatten()
        return whole.reshape(len(whole), -1)

    def rows(self, results, arrays, member=None):
        """The outputs and the targets of every position, and which positions have a target."""
        targets, outputs = self.targets(arrays), results[self.output]
        if self.is_ensemble:
            outputs = (average_members(outputs, component(self.options["loss"])["type"])
                       if member is None else outputs[:, member])
        outputs = channels_last(outputs).reshape(len(targets), -1)
        return outputs, targets, targets != IGNORED if self.has_classes else ~targets.isnan().any(1)

    def loss(self, results, arrays, member=None):
        outputs, targets, real = self.rows(results, arrays, member)
        if not real.any():
            return 0 * outputs.sum()
        return make_loss(self.options["loss"], outputs.dtype)(outputs[real], targets[real])

    def learned_loss(self, results, arrays):
        members = range(results[self.output].shape[1]) if self.is_ensemble else [None]
        return sum(self.loss(results, arrays, member) for member in members) / len(members)

    def figures(self, results, arrays):
        outputs, targets, real = self.rows(results, arrays)
        if outputs.shape[1] == 1 and self.has_classes:
            outputs = torch.cat([torch.zeros_like(outputs), outputs], 1)
        if not self.has_classes:
            outputs, targets = outputs / self.scale, targets / self.scale
        figures = {"loss": self.loss(results, arrays).item(), "outputs": outputs}
        for metric in self.options.get("metrics", []):
            figures[component(metric)["type"]] = sklearn_metrics.score(
                metric, outputs[real].numpy(), targets[real].numpy())
        return {self.prefix + key: value for key, value in figures.items()}


def heads_of(case, arrays):
    alone = {"": {key: case[key] for key in ("loss", "metrics") if key in case}}
    return [Head(name, options, arrays, case["dataset"].get("scale", 1),
                 has_members(case["model"]["layers"]))
            for name, options in case.get("heads", alone).items()]


def total_loss(heads, results, arrays, loss=Head.loss):
    return sum(head.options.get("weight", 1) * loss(head, results, arrays) for head in heads)
