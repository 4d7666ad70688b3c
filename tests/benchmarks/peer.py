"""One peer's process: `peer.py PEER VARIANT FOLDER THREADS`. It answers each line of JSON on its
standard input with one on its standard output, and sleeps in between while the others run."""

import importlib
import json
import pathlib
import re
import sys
import time

import numpy as np
import safetensors.numpy


class Job:
    """What plan.py wrote, as arrays that are ready to train on."""

    def __init__(self, folder, threads):
        self.folder, self.threads = folder, threads
        self.plan = json.loads((folder / "plan.json").read_text())
        self.weights = ({} if self.plan["pretrained"]
                        else safetensors.numpy.load_file(folder / "start/model.safetensors"))

    def split(self, name):
        x, y = (np.load(self.folder / f"{part}_{name}.npy") for part in "xy")
        return x if self.plan["is_convolutional"] else x.reshape(len(x), -1), y

    def batches(self):
        count, rows = self.plan["steps_per_epoch"], self.plan["batch"]
        return [array[:count * rows].reshape(count, rows, *array.shape[1:])
                for array in self.split("train")]

    def channel_last_weights(self):
        """For JAX and TensorFlow: inputs before outputs, and images flattened channel last."""
        weights, nodes = dict(self.weights), self.plan["nodes"]
        for node in nodes:
            key = node["name"] + ".weight"
            if node["options"]["type"] in ("linear", "attention", "lstm"):
                weights |= {name: weight.T.copy() for name, weight in weights.items()
                            if name.startswith(node["name"] + ".")}
            if node["options"]["type"] in ("dense", "conv2d"):
                weight = weights[key]
                if weight.ndim == 2:
                    weight = weight.reshape(len(weight), *nodes[node["inputs"][0]]["shape"])
                weight = weight.transpose(2, 3, 1, 0) if weight.ndim == 4 else weight.T
                flat = node["options"]["type"] == "dense"
                weights[key] = (weight.reshape(-1, weight.shape[-1]) if flat else weight).copy()
        return weights


class Peer:
    """`trainer.train(n)` runs the next n steps, waits for them, and returns their mean loss."""

    def __init__(self, module, variant, job):
        self.version, self.job = module.VERSION, job
        self.created = time.perf_counter()
        self.prepare(module, variant)

    def prepare(self, module, variant):
        self.trainer = module.Trainer(self.job, variant)

    def run_window(self):
        return self.trainer.train(self.job.plan["window"])

    def warm_up(self, windows):
        losses = [self.run_window()]
        first_seconds = time.perf_counter() - self.created
        losses += [self.run_window() for _ in range(windows - 1)]
        return {"losses": losses, "first_window_seconds": first_seconds, "version": self.version}

    def time_steps(self, seconds):
        steps, start = 0, time.perf_counter()
        while time.perf_counter() - start < seconds:
            self.run_window()
            steps += self.job.plan["window"]
        elapsed = time.perf_counter() - start
        peak = re.search(r"VmHWM:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())
        return {"step_seconds": elapsed / steps, "peak_bytes": 1024 * int(peak[1])}

    def reach(self, accuracy, most_epochs):
        x, y = self.job.split("test")
        for epoch in range(1, most_epochs + 1):
            self.trainer.train(self.job.plan["steps_per_epoch"])
            if np.mean(np.argmax(self.trainer.outputs(x), 1) == y) >= accuracy:
                return epoch
        return None


class WritingPeer(Peer):
    """`writer.generate(prompt, n, temperature)` returns the next n tokens."""

    def prepare(self, module, variant):
        encoding = json.loads((self.job.folder / "start/encoding.json").read_text())
        self.tokens = encoding["inputs"]["columns"][0]["tokens"]
        self.writer = module.Writer(self.job, variant)

    def run_window(self, temperature=1):
        prompt, count = self.job.plan["prompt"], self.job.plan["window"]
        tokens = self.writer.generate(self.tokens.index(prompt), count, temperature)
        return prompt + "".join(self.tokens[token] for token in tokens)

    def warm_up(self, windows):
        text = self.run_window(temperature=0)
        first_seconds = time.perf_counter() - self.created
        for _ in range(windows - 1):
            self.run_window()
        return {"text": text, "first_window_seconds": first_seconds, "version": self.version}


def main(name, variant, folder, threads):
    module = importlib.import_module(f"peer_{name}")
    job = Job(pathlib.Path(folder), int(threads))
    peer = (WritingPeer if job.plan["generates"] else Peer)(module, variant, job)
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print("answer", json.dumps(getattr(peer, method)(*arguments)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
