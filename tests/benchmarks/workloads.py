"""The workloads and their data."""

import dataclasses
import gzip
import io
import os
import pathlib
import tarfile
import typing

import numpy as np
import PIL.Image

HERE = pathlib.Path(__file__).resolve().parent
EXPERIMENTS = HERE.parent.parent / "experiments"
HELD_OUT = 5000
CONTEXT = 64
CIFAR = pathlib.Path(os.environ.get("NETKILN_DATA", "$NETKILN_DATA"),
                     "images/CIFAR-10-images.tar.gz")

Arrays = dict[str, np.ndarray]


def parabola():
    x = np.linspace(-1, 1, 300, dtype=np.float32)[:, None]
    noise = np.random.default_rng(0).normal(0, 0.05, x.shape).astype(np.float32)
    return {"x_train": x, "y_train": x * x - 0.5 + noise}


def table():
    random = np.random.default_rng(0)
    x = random.normal(size=(16384, 100)).astype(np.float32)
    score = x @ random.normal(size=100) + 3 * random.normal(size=len(x))
    return {"x_train": x, "y_train": (score > 0).astype(np.int64)}


def without_zeros() -> Arrays:
    random = np.random.default_rng(0)
    x = random.normal(size=(16384, 512)).astype(np.float32)
    scores = x @ random.normal(size=(512, 10)) + 10 * random.normal(size=(len(x), 10))
    return {"x_train": x, "y_train": scores.argmax(1)}


def next_tokens() -> Arrays:
    """Windows of a text of 65 tokens, in which each is one of four that may follow the last."""
    random = np.random.default_rng(0)
    followers = np.stack([random.permutation(65) for _ in range(4)], 1)
    tokens = [0]
    for choice in random.choice(4, 384 * CONTEXT, p=[0.55, 0.25, 0.15, 0.05]):
        tokens.append(followers[tokens[-1], choice])
    return {"x_train": np.reshape(tokens[:-1], (-1, CONTEXT)),
            "y_train": np.reshape(tokens[1:], (-1, CONTEXT))}


def cifar() -> Arrays:
    """The first 160 pictures of each folder train/<class>, with the classes taking turns."""
    pictures: dict[str, list[np.ndarray]] = {}
    with tarfile.open(CIFAR, "r|gz") as archive:
        for member in archive:
            parts = pathlib.PurePath(member.name).parts
            if member.isfile() and parts[-3:-2] == ("train",):
                own = pictures.setdefault(parts[-2], [])
                if len(own) < 160 and (file := archive.extractfile(member)):
                    own.append(np.asarray(PIL.Image.open(io.BytesIO(file.read())).convert("RGB")))
    x = np.stack([pictures[name] for name in sorted(pictures)], 1).reshape(-1, 32, 32, 3)
    return {"x_train": x, "y_train": np.arange(len(x)) % len(pictures)}


def short_texts() -> Arrays:
    random = np.random.default_rng(0)
    return {"x_train": random.integers(1000, 30000, (32, 16)), "y_train": np.arange(32) % 10}


def large_images() -> Arrays:
    """Coarse noise, which outlasts a ResNet's pooling. It is normalized, so nobody resizes it."""
    coarse = np.random.default_rng(0).normal(size=(32, 14, 14, 3)).astype(np.float32)
    return {"x_train": coarse.repeat(16, 1).repeat(16, 2), "y_train": np.arange(32) % 10}


def common_words() -> Arrays:
    """One batch of GPT-2's windows. Each of the words is a token."""
    import transformers

    words = np.random.default_rng(0).choice("the of and to in is was it for on".split(),
                                            8 * CONTEXT + 1)
    text = "".join(f" {word}" for word in words)
    tokens = transformers.AutoTokenizer.from_pretrained("distilbert/distilgpt2")(text)["input_ids"]
    return {"x_train": np.reshape(tokens[:-1], (-1, CONTEXT)),
            "y_train": np.reshape(tokens[1:], (-1, CONTEXT)), "text": np.array(text)}


def read_idx(dataset, name, header):
    """Looks where netkiln does."""
    cache = pathlib.Path(os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache")
    folders = [pathlib.Path("/usr/share/datasets") / dataset.replace("_", "-"),
               cache / "netkiln/datasets" / dataset]
    if os.environ.get("NETKILN_DATA"):
        folders.insert(0, pathlib.Path(os.environ["NETKILN_DATA"]) / dataset)
    for folder in folders:
        for path, opener in ((folder / name, open), (folder / f"{name}.gz", gzip.open)):
            if path.is_file():
                with opener(path, "rb") as file:
                    return np.frombuffer(file.read(), np.uint8, offset=header)
    raise SystemExit(f"bench: {name} is in none of {', '.join(map(str, folders))}")


def images(dataset):
    arrays = {}
    for split, stem, first in (("train", "train", HELD_OUT), ("test", "t10k", 0)):
        x = read_idx(dataset, f"{stem}-images-idx3-ubyte", 16).reshape(-1, 28, 28, 1)
        y = read_idx(dataset, f"{stem}-labels-idx1-ubyte", 8).astype(np.int64)
        arrays |= {f"x_{split}": x[first:], f"y_{split}": y[first:]}
    return arrays


@dataclasses.dataclass(frozen=True)
class Workload:
    experiment: pathlib.Path
    # A built-in dataset's name, or a function that makes the arrays.
    data: str | typing.Callable
    # Steps between two readings of the loss, which a peer may run as one call.
    window: int
    # Train on so many rows alone. A run ends by measuring every row, which for a convolutional
    # model would take far longer than the steps that are timed.
    rows: int | None = None
    # A file without which the workload is left out.
    needs: pathlib.Path | None = None
    # A step is one token that the model generates, and a window fills its context.
    generates: bool = False
    # Its layers are modules, which of the peers only PyTorch can run.
    has_modules: bool = False
    # The name on the hub of the model that it tunes, which is PyTorch's alone too.
    pretrained: str | None = None

    def arrays(self):
        arrays = images(self.data) if isinstance(self.data, str) else self.data()
        if self.rows:
            return {name: arrays[name][:self.rows] for name in ("x_train", "y_train")}
        return arrays

    @property
    def uses_builtin_dataset(self):
        return isinstance(self.data, str) and not self.rows


WORKLOADS = {
    "quadratic": Workload(EXPERIMENTS / "quadratic.yaml", parabola, 500),
    "mnist_relu": Workload(EXPERIMENTS / "mnist_relu.yaml", "mnist", 200),
    "table": Workload(HERE / "workloads/table.yaml", table, 200),
    "mnist_sigmoid": Workload(EXPERIMENTS / "mnist_sigmoid.yaml", "mnist", 50),
    "wide_mlp": Workload(HERE / "workloads/wide_mlp.yaml", "mnist", 10),
    "cnn": Workload(HERE / "workloads/cnn.yaml", "mnist", 3, rows=1536),
    "fashion_resnet": Workload(EXPERIMENTS / "fashion_resnet.yaml", "fashion_mnist", 3, rows=1536),
    "resnet20": Workload(HERE / "workloads/resnet20.yaml", cifar, 3, rows=1536, needs=CIFAR),
    "wide_gelu": Workload(HERE / "workloads/wide_gelu.yaml", without_zeros, 10),
    "nanogpt": Workload(HERE / "workloads/nanogpt.yaml", next_tokens, 6),
    "lstm": Workload(HERE / "workloads/lstm.yaml", next_tokens, 3),
    "kan": Workload(HERE / "workloads/kan.yaml", "mnist", 20, rows=12800, has_modules=True),
    "mamba": Workload(HERE / "workloads/mamba.yaml", next_tokens, 6, has_modules=True),
    "mixture": Workload(HERE / "workloads/mixture.yaml", next_tokens, 6, has_modules=True),
    "llama": Workload(HERE / "workloads/llama.yaml", next_tokens, 6, has_modules=True),
    "muon_lm": Workload(HERE / "workloads/muon_lm.yaml", next_tokens, 4, has_modules=True),
    "cifar10": Workload(EXPERIMENTS / "cifar10.yaml", cifar, 1, rows=500, needs=CIFAR,
                        has_modules=True),
    "generate": Workload(HERE / "workloads/nanogpt.yaml", next_tokens, CONTEXT, generates=True),
    "minilm": Workload(HERE / "workloads/minilm.yaml", short_texts, 2,
                       pretrained="sentence-transformers/all-MiniLM-L6-v2"),
    "distilgpt2": Workload(HERE / "workloads/distilgpt2.yaml", common_words, 1,
                           pretrained="distilbert/distilgpt2"),
    "resnet18": Workload(HERE / "workloads/resnet18.yaml", large_images, 1,
                         pretrained="timm/resnet18.a1_in1k"),
    "resnet50": Workload(HERE / "workloads/resnet50.yaml", large_images, 1,
                         pretrained="timm/resnet50.a1_in1k"),
}
