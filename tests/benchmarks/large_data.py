"""Trains on an array, a table and a text that are far larger than the memory that is allowed.

Usage: large_data.py PROGRAM FOLDER [KIND...]. The folder needs 20 GB, and keeps the data. Each kind
runs with no cache and no limit, then twice with the cache and 500 MB.
"""

import json
import os
import pathlib
import shutil
import subprocess
import sys
import time

import numpy as np

ROWS = """\
split: {validation: 20000, test: 20000}
model: {layers: [{type: dense, units: 128, activation: relu}, {type: dense, units: auto}]}
loss: softmax_cross_entropy
metrics: [accuracy, auc]
optimizer: adam
training: {steps: 10000, batch_size: 256}
logging: {every: 5000 steps, evaluate_every: 5000 steps}
"""
LANGUAGE = """\
split: {validation: 100000}
model: {layers: [{type: embedding, size: 32}, {type: gru, units: 64}, {type: linear, units: auto}]}
loss: softmax_cross_entropy
optimizer: adam
training: {steps: 500, batch_size: 32}
logging: {every: 250 steps, evaluate_every: 250 steps}
"""
CHANCE = np.random.default_rng(0)


def write_array(folder: pathlib.Path) -> str:
    """A million rows of 1,000 floats."""
    x = np.lib.format.open_memmap(folder / "x.npy", "w+", np.float32, (1_000_000, 1000))
    for first in range(0, len(x), 50_000):
        x[first:first + 50_000] = CHANCE.random((50_000, 1000), np.float32) - 0.5
    np.save(folder / "y.npy", x[:, 0] * x[:, 1] > 0)
    return "dataset: {type: npy, inputs: x.npy, targets: y.npy}\n" + ROWS


def write_table(folder: pathlib.Path) -> str:
    """Ten million rows of 50 numbers such as 0.12345, and a class."""
    with open(folder / "t.csv", "wb") as table:
        table.write(("".join(f"x{i}," for i in range(50)) + "y\n").encode())
        for _ in range(100):
            cells = CHANCE.integers(ord("0"), ord("9") + 1, (100_000, 402), np.uint8)
            cells[:, 0:400:8], cells[:, 1:400:8], cells[:, 7:400:8], cells[:, 401] = b"0.,\n"
            cells[:, 400] = np.where(cells[:, 2] > cells[:, 10], ord("a"), ord("b"))
            table.write(cells.tobytes())
    return "dataset: {type: csv, path: t.csv, target: y}\n" + ROWS


def write_text(folder: pathlib.Path) -> str:
    """A thousand million letters and spaces."""
    letters = np.frombuffer(b"abcdefghijklmnopqrstuvwxyz     \n", np.uint8)
    with open(folder / "t.txt", "wb") as text:
        for _ in range(100):
            text.write(letters[CHANCE.integers(0, 32, 10_000_000, np.uint8)].tobytes())
    return "dataset: {type: text, path: t.txt, context: 64}\n" + LANGUAGE


def train(command: list[str], out: pathlib.Path, **variables: str) -> bytes:
    shutil.rmtree(out, ignore_errors=True)
    start = time.monotonic()
    subprocess.run([*command, "--out", str(out), "--quiet"], check=True, stdout=subprocess.DEVNULL,
                   env={**os.environ, **variables})
    run = json.loads((out / "run.json").read_text())
    training = run["timing"]["train_seconds"]
    print(f"  {out.name:10} {time.monotonic() - start - training:5.1f} s beside training, "
          f"{training / run['steps'] * 1e6:.0f} µs a step", flush=True)
    return (out / "model.safetensors").read_bytes() + (out / "metrics.jsonl").read_bytes()


def main(program: str, root: pathlib.Path, kinds: list[str]) -> None:
    writers = {"array": write_array, "table": write_table, "text": write_text}
    for kind in kinds or writers:
        print(kind)
        folder = root / kind
        if not (folder / "a.yaml").exists():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "a.yaml").write_text(writers[kind](folder))
        shutil.rmtree(folder / "cache", ignore_errors=True)
        run = [program, "run", str(folder / "a.yaml")]
        results = {train(run, folder / "in_memory", NETKILN_CACHE_GB="0")}
        for name in ("first", "second"):
            results.add(train(["prlimit", "--data=500000000", *run], folder / name,
                              XDG_CACHE_HOME=str(folder / "cache")))
        if len(results) > 1:
            sys.exit("the runs have different bytes")


if __name__ == "__main__":
    main(sys.argv[1], pathlib.Path(sys.argv[2]).resolve(), sys.argv[3:])
