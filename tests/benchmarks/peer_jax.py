"""JAX under jit: a window of steps as one `scan`, or one call for each `step`."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from peer_graph import STATISTICS, forward, window_of

VERSION = jax.__version__


def project(x, weight):
    """As one product of two matrices, which is XLA's fastest."""
    return (x.reshape(-1, x.shape[-1]) @ weight).reshape(*x.shape[:-1], -1)


class Layers:
    def __init__(self, step):
        self.key = jax.random.fold_in(jax.random.key(0), step)

    def dense(self, options, own, x):
        return x.reshape(len(x), -1) @ own["weight"] + own.get("bias", 0)

    def conv2d(self, options, own, x):
        _, stride, padding = window_of(options)
        y = lax.conv_general_dilated(x, own["weight"], stride, padding,
                                     dimension_numbers=("NHWC", "HWIO", "NHWC"))
        return y + own.get("bias", 0)

    def max_pool2d(self, options, own, x):
        return self.pool(options, x, -jnp.inf, lax.max)

    def avg_pool2d(self, options, own, x):
        return self.pool(options, x, 0.0, lax.add) / np.prod(window_of(options)[0])

    def pool(self, options, x, start, combine):
        kernel, stride, padding = window_of(options)
        return lax.reduce_window(x, start, combine, (1, *kernel, 1), (1, *stride, 1),
                                 [(0, 0), *padding, (0, 0)])

    def global_avg_pool2d(self, options, own, x):
        return x.mean((1, 2))

    def batch_norm(self, options, own, x):
        axes, count = tuple(range(x.ndim - 1)), x.size // x.shape[-1]
        mean, variance = x.mean(axes), x.var(axes)
        for name, value in zip(STATISTICS, (mean, variance * (count / (count - 1)))):
            own[name] += options.get("momentum", 0.1) * (value - own[name])
        scale = own["weight"] * lax.rsqrt(variance + options.get("epsilon", 1e-5))
        return (x - mean) * scale + own["bias"]

    def embedding(self, options, own, x):
        return own["weight"][x]

    def position_embedding(self, options, own, x):
        return x + own["weight"]

    def linear(self, options, own, x):
        weight = own["weight"].T if options.get("shares") else own["weight"]
        return project(x, weight) + own.get("bias", 0)

    def layer_norm(self, options, own, x):
        centred = x - x.mean(-1, keepdims=True)
        variance = (centred * centred).mean(-1, keepdims=True)
        return centred * lax.rsqrt(variance + options["epsilon"]) * own["weight"] + own["bias"]

    def attention(self, options, own, x):
        assert options["causal"] and not (options["rotary"] or options["bias"])
        parts = project(x, own["in_proj_weight"]).reshape(*x.shape[:2], 3, options["heads"], -1)
        q, k, v = parts.transpose(2, 0, 3, 1, 4)
        scores = jnp.where(np.tri(x.shape[1], dtype=bool), q @ k.mT * q.shape[-1] ** -0.5, -jnp.inf)
        taken = (jax.nn.softmax(scores) @ v).swapaxes(1, 2).reshape(x.shape)
        return project(taken, own["out_proj.weight"])

    def lstm(self, options, own, x):
        def step(state, from_input):
            i, f, g, o = jnp.split(from_input + state[0] @ own["weight_hh_l0"], 4, 1)
            memory = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
            hidden = jax.nn.sigmoid(o) * jnp.tanh(memory)
            return (hidden, memory), hidden

        bias, zeros = own["bias_ih_l0"] + own["bias_hh_l0"], jnp.zeros((len(x), options["units"]))
        from_inputs = project(x.swapaxes(0, 1), own["weight_ih_l0"]) + bias
        return lax.scan(step, (zeros, zeros), from_inputs)[1].swapaxes(0, 1)

    def dropout(self, options, own, x):
        self.key, key = jax.random.split(self.key)
        kept = 1 - options["rate"]
        return jnp.where(jax.random.bernoulli(key, kept, x.shape), x / kept, 0)

    def add(self, options, own, x, y):
        return x + y

    def relu(self, options, own, x):
        return jax.nn.relu(x)

    def gelu(self, options, own, x):
        return jax.nn.gelu(x, approximate=False)

    def sigmoid(self, options, own, x):
        return jax.nn.sigmoid(x)


def loss_of(options, outputs, targets):
    if options["type"] == "mse":
        return jnp.mean((outputs - targets) ** 2)
    classes, smoothing = outputs.shape[-1], options["label_smoothing"]
    shares = jax.nn.one_hot(targets, classes) * (1 - smoothing) + smoothing / classes
    return -jnp.mean(jnp.sum(shares * jax.nn.log_softmax(outputs), -1))


def update(options, step, weight, gradient, moments):
    rate, decay = options["learning_rate"], options["weight_decay"]
    if decay and options["type"] == "adamw":
        weight = weight * (1 - rate * decay)
    elif decay:
        gradient = gradient + decay * weight
    if not moments:
        return weight - rate * gradient, ()
    if options["type"] == "sgd":
        velocity = options["momentum"] * moments[0] + gradient
        direction = gradient + options["momentum"] * velocity if options["nesterov"] else velocity
        return weight - rate * direction, (velocity,)
    beta1, beta2 = options["beta1"], options["beta2"]
    mean = beta1 * moments[0] + (1 - beta1) * gradient
    square = beta2 * moments[1] + (1 - beta2) * gradient * gradient
    root = jnp.sqrt(1 - beta2 ** step)
    size = rate * root / (1 - beta1 ** step)
    return weight - size * mean / (jnp.sqrt(square) + options["epsilon"] * root), (mean, square)


class Trainer:
    def __init__(self, job, variant):
        self.plan, self.variant = job.plan, variant
        self.data = [jnp.asarray(array) for array in job.batches()]
        tensors = {name: jnp.asarray(array) for name, array in job.channel_last_weights().items()}
        optimizer = self.plan["optimizer"]
        count = int(optimizer["momentum"] > 0) if optimizer["type"] == "sgd" else 2
        moments = {name: tuple(jnp.zeros_like(tensor) for _ in range(count))
                   for name, tensor in tensors.items() if not name.endswith(STATISTICS)}
        self.state = (jnp.int32(0), tensors, moments)
        self.one_step = jax.jit(self.step, donate_argnums=1)
        self.many_steps = jax.jit(self.scan, donate_argnums=1, static_argnums=2)

    def step(self, data, state):
        done, tensors, moments = state
        x, y = (array[done % len(array)] for array in data)

        def objective(tensors):
            outputs, after = forward(Layers(done), self.plan["nodes"], tensors, x)
            return loss_of(self.plan["loss"], outputs, y), after

        (loss, tensors), gradients = jax.value_and_grad(objective, has_aux=True)(tensors)
        moments = dict(moments)
        for name in moments:
            tensors[name], moments[name] = update(self.plan["optimizer"], done + 1, tensors[name],
                                                  gradients[name], moments[name])
        return (done + 1, tensors, moments), loss

    def scan(self, data, state, steps):
        return lax.scan(lambda state, _: self.step(data, state), state, length=steps)

    def train(self, steps):
        if self.variant == "scan":
            self.state, losses = self.many_steps(self.data, self.state, steps)
        else:
            losses = []
            for _ in range(steps):
                self.state, loss = self.one_step(self.data, self.state)
                losses.append(loss)
        jax.block_until_ready(self.state)
        return float(np.mean(np.asarray(losses)))

    @functools.cached_property
    def predict(self):
        return jax.jit(lambda tensors, x: forward(Layers(0), self.plan["nodes"], tensors, x)[0])

    def outputs(self, x):
        return np.asarray(self.predict(self.state[1], x))
