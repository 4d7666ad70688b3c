"""Times a step on one process and on two, of one thread each, over TCP on loopback.

Usage: mpi_speed.py PROGRAM. From the bytes that a step sends on more processes, it also prints what
a simple model expects of a cluster.
"""

import json
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile

import numpy as np

HERE = pathlib.Path(__file__).resolve().parent
MPIRUN = ["mpirun", "--allow-run-as-root", "--mca", "pml", "ob1", "--mca", "btl", "self,tcp",
          "--mca", "btl_tcp_if_include", "lo"]
PICTURES = ["dataset={type: npy, inputs: x.npy, targets: y.npy, scale: 0.004}"]
TEXT = ["dataset={type: text, path: t.txt, context: 64}"]
# Each has its batch, its arguments, its timed steps, and how often in a step the processes wait.
MODELS = [("resnet20", 128, PICTURES, 8, 46), ("nanogpt", 12, TEXT, 60, 4),
          ("nanogpt", 96, TEXT, 6, 4)]
ROUNDS = 3
GIGABITS_AND_LATENCIES = ((10, 50e-6), (100, 5e-6))
UNITS = {"B": 1, "bytes": 1, "kB": 1e3, "MB": 1e6, "GB": 1e9}


def write_data(folder: pathlib.Path) -> None:
    chance = np.random.default_rng(0)
    np.save(folder / "x.npy", chance.integers(0, 256, (128, 32, 32, 3), np.uint8))
    np.save(folder / "y.npy", np.arange(128) % 10)
    (folder / "t.txt").write_bytes(chance.integers(48, 112, 64 * 96 + 1, np.uint8).tobytes())


def train(command: list[str], folder: pathlib.Path, processes: int, steps: int,
          *more: str) -> tuple[float, str]:
    """Returns the seconds of a step, and what the program printed."""
    out = pathlib.Path(tempfile.mkdtemp(dir=folder))
    printed = subprocess.run(
        [*MPIRUN, *["--oversubscribe"] * (processes > 2), "-np", str(processes), *command,
         f"training.steps={steps}", "--threads", "1", "--out", str(out), *more],
        cwd=folder, check=True, capture_output=True, text=True).stdout
    return json.loads((out / "run.json").read_text())["timing"]["train_seconds"] / steps, printed


def bytes_a_step(printed: str) -> float:
    """The more of what the first process sent and received."""
    [amounts] = re.findall(r"sent ([\d.]+) (\w+) and received ([\d.]+) (\w+)", printed)
    return max(float(amounts[i]) * UNITS[amounts[i + 1]] for i in (0, 2))


def main(program: str, folder: pathlib.Path) -> None:
    write_data(folder)
    for model, batch, data, steps, waits in MODELS:
        arguments = [str(HERE / "workloads" / f"{model}.yaml"), *data, "training.epochs=null",
                     f"training.batch_size={batch}"]
        run = [program, "run", *arguments]
        rounds = [[train(run, folder, processes, steps)[0] for processes in (1, 2)]
                  for _ in range(ROUNDS)]
        one, two = (statistics.median(times) for times in zip(*rounds))
        print(f"{model}, batch {batch}: {one * 1e3:.1f} ms on one, {two * 1e3:.1f} ms on two, "
              f"{one / two:.2f}×")
        checked = subprocess.check_output([program, "check", *arguments, "training.steps=1"],
                                          cwd=folder, text=True)
        shards = int(re.findall(r"shards: +(\d+)", checked)[0])
        for nodes in sorted({min(count, shards) for count in (2, 4, 8, 16)}):
            sent = bytes_a_step(train(run, folder, nodes, 2, "--profile")[1])
            computing = one * -(-shards // nodes) / shards
            expected = [one / (computing + 8 * sent / (gigabits * 1e9) + waits * latency)
                        for gigabits, latency in GIGABITS_AND_LATENCIES]
            print(f"  {nodes} nodes: {sent / 1e6:.2f} MB a step; modelled speed-up "
                  f"{expected[0]:.1f} at 10 Gbit/s and {expected[1]:.1f} at 100", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(str(pathlib.Path(sys.argv[1]).resolve()), pathlib.Path(scratch))
