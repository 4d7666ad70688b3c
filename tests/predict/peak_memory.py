"""Prints the peak memory of `netkiln predict` for each kind of input, at two numbers of rows.

Usage: peak_memory.py NETKILN. It needs NumPy, Pillow and GNU time.
"""

import os
import pathlib
import subprocess
import sys
import tempfile

import numpy as np
from PIL import Image

SIDE = 8
MODEL = """
model: {layers: [{type: dense, units: 16, activation: relu}, {type: dense, units: auto}]}
loss: softmax_cross_entropy
optimizer: adam
training: {epochs: 1}
"""
# What follows `predict`, and by how much its rows are fewer than the others'.
WAYS = {
    "table --input rows.csv": 1,
    "table --input rows.csv --loss --out answers.npy": 1,
    "table --input - <rows.csv": 1,
    "arrays --input rows.npy": 1,
    "arrays --input rows.npz --loss": 1,
    "arrays --input - <rows.npy": 1,
    "pictures --input pictures": 20,
    "pictures --input pictures --loss": 20,
}


def write_rows(count):
    block = np.random.default_rng(0).integers(0, 256, (1000, SIDE, SIDE), np.uint8)
    x, y = np.tile(block, (count // 1000, 1, 1)).astype(np.float32), np.arange(count) % 2
    np.save("rows.npy", x)
    np.savez("rows.npz", x=x, y=y)
    lines = [",".join(map(str, row.ravel())) for row in block]
    with open("rows.csv", "w") as table:
        table.write(f"id,{','.join(f'x{i}' for i in range(SIDE * SIDE))},y\n")
        table.writelines(f"r{row},{lines[row % 1000]},{row % 2}\n" for row in range(count))
    for row in range(count // 20):
        file = pathlib.Path(f"pictures/{row % 2}/{row}.png")
        file.parent.mkdir(parents=True, exist_ok=True)
        if not file.exists():
            Image.fromarray(block[row % 1000]).save(file)


def main(netkiln):
    write_rows(2000)
    for name, dataset in {"table": "csv, path: rows.csv, target: y, id: id",
                          "arrays": "npz, path: rows.npz, scale: 0.004",
                          "pictures": "image_folder, path: pictures, size: 64"}.items():
        pathlib.Path("e.yaml").write_text(f"dataset: {{type: {dataset}}}{MODEL}")
        subprocess.run([netkiln, "run", "e.yaml", "--out", name], capture_output=True, check=True)
    for count in (100_000, 1_000_000):
        write_rows(count)
        for way, fewer in WAYS.items():
            done = subprocess.run(f"env time -f %M '{netkiln}' predict {way} >/dev/null",
                                  shell=True, capture_output=True, text=True, check=True)
            megabytes = int(done.stderr.split()[-1]) * 1024 / 1e6
            print(f"{way:50} {count // fewer:>9,} rows {megabytes:5.0f} MB")


if __name__ == "__main__":
    program = pathlib.Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(program)
