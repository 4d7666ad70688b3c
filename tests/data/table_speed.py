"""Times `netkiln check` and pandas.read_csv on tables of 50 numeric columns. Needs pandas.

    python3 tests/data/table_speed.py NETKILN

netkiln's time and memory are the whole process's, with hashing, splitting and fitting. pandas' time
is that of the one call. It exits with 1 if netkiln is slower, or takes over twice the f32 values.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas

COLUMNS = 50
EXPERIMENT = """dataset: {type: csv, path: table.csv, target: last}
split: {validation: 0.1, test: 0.1}
model: {layers: [{type: dense, units: auto}]}
loss: mse
optimizer: sgd
training: {epochs: 1}
"""


def write_table(path, rows):
    block = pandas.DataFrame(np.random.default_rng(0).normal(size=(20_000, COLUMNS)))
    header, body = block.add_prefix("c").to_csv(index=False, float_format="%.6f").split("\n", 1)
    with open(path, "w") as file:
        file.writelines([header + "\n"] + [body] * (rows // len(block)))


def measure(program, folder):
    report = subprocess.run(["/usr/bin/time", "-f", "%e %M", program, "check", folder / "e.yaml"],
                            check=True, capture_output=True, text=True).stderr
    seconds, kibibytes = map(float, report.split()[-2:])
    start = time.perf_counter()
    pandas.read_csv(folder / "table.csv")
    return seconds, time.perf_counter() - start, kibibytes * 1024


def main(program):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "e.yaml").write_text(EXPERIMENT)
        for rows in (100_000, 1_000_000):
            write_table(folder / "table.csv", rows)
            trials = [measure(program, folder) for _ in range(3)]
            ours, theirs, memory = map(statistics.median, zip(*trials))
            print(f"{rows:9,} rows: netkiln {ours:.2f} s, pandas {theirs:.2f} s; "
                  f"{memory / 1e6:.0f} MB for {rows * COLUMNS * 4 / 1e6:.0f} MB of values")
    return int(ours > theirs or memory > 2 * rows * COLUMNS * 4)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
