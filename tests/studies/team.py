"""Experiments whose batches have several shards, for the tests of MPI."""

import random
import struct

from harness import SOURCE

RESNET = f"""\
extends: {SOURCE / "tests/benchmarks/workloads/resnet20.yaml"}
dataset: {{type: npy, inputs: x.npy, targets: y.npy, scale: 0.004}}
split: {{validation: 20}}
metrics: [accuracy]
training: {{epochs: 2, batch_size: 32, augment: [random_flip], early_stopping: {{patience: 3}}}}
logging: {{every: 1 step}}
"""

TRANSFORMER = f"""\
extends: {SOURCE / "experiments/shakespeare.yaml"}
dataset: {{path: t.txt}}
schedule: {{warmup: 2 steps}}
training: {{steps: 4}}
logging: {{every: 1 step, evaluate_every: 2 steps}}
"""


def npy_header(descr, shape):
    text = f"{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}".ljust(117) + "\n"
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode()


def write_models(folder):
    chance = random.Random(0)
    rows = 90
    (folder / "x.npy").write_bytes(npy_header("|u1", (rows, 16, 16, 3))
                                   + chance.randbytes(rows * 16 * 16 * 3))
    (folder / "y.npy").write_bytes(npy_header("|u1", (rows,)) + bytes(i % 10 for i in range(rows)))
    (folder / "t.txt").write_text("".join(chance.choices("abcdefgh \n", k=4000)))
    (folder / "resnet.yaml").write_text(RESNET)
    (folder / "transformer.yaml").write_text(TRANSFORMER)
