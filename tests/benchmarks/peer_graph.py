"""What JAX's and TensorFlow's models share: the walk through the plan's nodes."""

STATISTICS = ("running_mean", "running_var")


def pair(value):
    return tuple(value) if isinstance(value, list) else (value, value)


def window_of(options):
    """The kernel, stride and (before, after) padding of a convolution or pool, for each axis."""
    kernel = pair(options["kernel"])
    stride = pair(options.get("stride", 1 if options["type"] == "conv2d" else options["kernel"]))
    assert pair(options.get("dilation", 1)) == (1, 1) and options.get("groups", 1) == 1
    if options.get("padding") == "same":
        return kernel, stride, [((size - 1) // 2, size // 2) for size in kernel]
    return kernel, stride, [(size, size) for size in pair(options.get("padding", 0))]


def forward(layers, nodes, tensors, x):
    """`layers` has a method for each type. It receives the options, the layer's own tensors and
    its inputs. Returns the output, and the tensors as the layers left them."""
    values, after = [x], {}
    for node in nodes[1:]:
        prefix = (node["options"].get("shares") or node["name"]) + "."
        own = {name.removeprefix(prefix): tensor for name, tensor in tensors.items()
               if name.startswith(prefix)}
        layer = getattr(layers, node["options"]["type"])
        values.append(layer(node["options"], own, *[values[i] for i in node["inputs"]]))
        after |= {prefix + name: tensor for name, tensor in own.items()}
    return values[-1], after
