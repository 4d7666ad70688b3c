"""TensorFlow under tf.function with its fused update operators: a plain `graph`, or with `xla`."""

import numpy as np
import tensorflow as tf

from peer_graph import STATISTICS, forward, window_of

VERSION = tf.__version__


def project(x, weight, **options):
    product = tf.matmul(tf.reshape(x, (-1, x.shape[-1])), weight, **options)
    return tf.reshape(product, (*x.shape[:-1], product.shape[-1]))


class Layers:
    def biased(self, own, y):
        return tf.nn.bias_add(y, own["bias"]) if "bias" in own else y

    def dense(self, options, own, x):
        return self.biased(own, tf.reshape(x, (x.shape[0], -1)) @ own["weight"])

    def conv2d(self, options, own, x):
        _, stride, padding = window_of(options)
        explicit = [[0, 0], *map(list, padding), [0, 0]]
        mode = "SAME" if options.get("padding") == "same" else explicit
        return self.biased(own, tf.nn.conv2d(x, own["weight"], stride, mode))

    def max_pool2d(self, options, own, x):
        return self.pool(tf.nn.max_pool2d, options, x)

    def avg_pool2d(self, options, own, x):
        return self.pool(tf.nn.avg_pool2d, options, x)

    def pool(self, operator, options, x):
        kernel, stride, padding = window_of(options)
        assert padding == [(0, 0), (0, 0)]
        return operator(x, kernel, stride, "VALID")

    def global_avg_pool2d(self, options, own, x):
        return tf.reduce_mean(x, (1, 2))

    def batch_norm(self, options, own, x):
        y, *statistics = tf.compat.v1.nn.fused_batch_norm(
            x if x.ndim == 4 else x[:, None, None], own["weight"], own["bias"],
            *[own[name] for name in STATISTICS], options.get("epsilon", 1e-5),
            exponential_avg_factor=options.get("momentum", 0.1))
        for name, value in zip(STATISTICS, statistics):
            own[name].assign(value)
        return tf.reshape(y, x.shape)

    def embedding(self, options, own, x):
        return tf.gather(tf.convert_to_tensor(own["weight"]), x)

    def position_embedding(self, options, own, x):
        return x + own["weight"]

    def linear(self, options, own, x):
        return self.biased(own, project(x, own["weight"], transpose_b=bool(options.get("shares"))))

    def layer_norm(self, options, own, x):
        centred = x - tf.reduce_mean(x, -1, keepdims=True)
        scale = tf.math.rsqrt(tf.reduce_mean(tf.square(centred), -1, True) + options["epsilon"])
        return centred * scale * own["weight"] + own["bias"]

    def attention(self, options, own, x):
        assert options["causal"] and not (options["rotary"] or options["bias"])
        parts = tf.reshape(project(x, own["in_proj_weight"]),
                           (*x.shape[:2], 3, options["heads"], -1))
        q, k, v = tf.unstack(tf.transpose(parts, (2, 0, 3, 1, 4)))
        mask = np.where(np.tri(x.shape[1]), 0, -1e30).astype(np.float32)
        shares = tf.nn.softmax(tf.matmul(q * q.shape[-1] ** -0.5, k, transpose_b=True) + mask)
        taken = tf.reshape(tf.transpose(shares @ v, (0, 2, 1, 3)), x.shape)
        return project(taken, own["out_proj.weight"])

    def lstm(self, options, own, x):
        def step(state, from_input):
            i, f, g, o = tf.split(from_input + state[0] @ own["weight_hh_l0"], 4, 1)
            memory = tf.sigmoid(f) * state[1] + tf.sigmoid(i) * tf.tanh(g)
            return tf.sigmoid(o) * tf.tanh(memory), memory

        x, bias = tf.transpose(x, (1, 0, 2)), own["bias_ih_l0"] + own["bias_hh_l0"]
        zeros = tf.zeros((x.shape[1], options["units"]))
        steps = tf.scan(step, project(x, own["weight_ih_l0"]) + bias, (zeros, zeros))[0]
        return tf.transpose(steps, (1, 0, 2))

    def dropout(self, options, own, x):
        return tf.nn.dropout(x, options["rate"])

    def add(self, options, own, x, y):
        return x + y

    def relu(self, options, own, x):
        return tf.nn.relu(x)

    def gelu(self, options, own, x):
        return tf.nn.gelu(x)

    def sigmoid(self, options, own, x):
        return tf.sigmoid(x)


def loss_of(options, outputs, targets):
    if options["type"] == "mse":
        return tf.reduce_mean(tf.math.squared_difference(outputs, targets))
    classes, smoothing = outputs.shape[-1], options["label_smoothing"]
    if not smoothing:
        return tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(targets, outputs))
    shares = tf.one_hot(targets, classes) * (1 - smoothing) + smoothing / classes
    return tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(shares, outputs))


def update(options, step, weight, gradient, moments):
    rate, decay = float(options["learning_rate"]), options["weight_decay"]
    if decay and options["type"] == "adamw":
        weight.assign(weight * (1 - rate * decay))
    elif decay:
        gradient += decay * weight
    if not moments:
        tf.raw_ops.ResourceApplyGradientDescent(var=weight.handle, alpha=rate, delta=gradient)
    elif options["type"] == "sgd":
        tf.raw_ops.ResourceApplyMomentum(
            var=weight.handle, accum=moments[0].handle, lr=rate, grad=gradient,
            momentum=options["momentum"], use_nesterov=options["nesterov"])
    else:
        beta1, beta2 = options["beta1"], options["beta2"]
        # TensorFlow adds epsilon before the bias correction, and PyTorch after.
        tf.raw_ops.ResourceApplyAdam(
            var=weight.handle, m=moments[0].handle, v=moments[1].handle, grad=gradient, lr=rate,
            beta1=beta1, beta2=beta2, beta1_power=beta1 ** step, beta2_power=beta2 ** step,
            epsilon=options["epsilon"] * tf.sqrt(1 - beta2 ** step))


class Trainer:
    def __init__(self, job, variant):
        tf.config.threading.set_intra_op_parallelism_threads(job.threads)
        tf.config.threading.set_inter_op_parallelism_threads(1)
        self.plan = job.plan
        self.data = [tf.constant(array) for array in job.batches()]
        self.done = tf.Variable(0)
        self.tensors = {name: tf.Variable(array)
                        for name, array in job.channel_last_weights().items()}
        optimizer = self.plan["optimizer"]
        count = int(optimizer["momentum"] > 0) if optimizer["type"] == "sgd" else 2
        self.moments = {name: [tf.Variable(tf.zeros_like(tensor)) for _ in range(count)]
                        for name, tensor in self.tensors.items() if not name.endswith(STATISTICS)}
        # XLA's convolutions are slow inside a loop of its own, so there it compiles one step.
        per_step = variant == "xla" and self.plan["is_convolutional"]
        self.one_step = tf.function(self.step, jit_compile=True) if per_step else self.step
        self.many_steps = tf.function(self.loop, jit_compile=variant == "xla" and not per_step)

    def step(self, x, y):
        with tf.GradientTape() as tape:
            outputs, _ = forward(Layers(), self.plan["nodes"], self.tensors, x)
            loss = loss_of(self.plan["loss"], outputs, y)
        gradients = tape.gradient(loss, {name: self.tensors[name] for name in self.moments})
        number = tf.cast(self.done.assign_add(1), tf.float32)
        for name, moments in self.moments.items():
            update(self.plan["optimizer"], number, self.tensors[name],
                   tf.convert_to_tensor(gradients[name]), moments)
        return loss

    def loop(self, x, y, steps):
        total = 0.0
        for _ in tf.range(steps):
            batch = self.done % x.shape[0]
            total += self.one_step(tf.gather(x, batch), tf.gather(y, batch))
        return total / steps

    def train(self, steps):
        return float(self.many_steps(*self.data, steps))

    def outputs(self, x):
        return forward(Layers(), self.plan["nodes"], self.tensors, tf.constant(x))[0].numpy()
