"""Times a sweep of mnist_relu against a PyTorch script started for each run, two at a time.

Run it with a Python that has PyTorch, on a machine that is otherwise idle.
"""

import argparse
import concurrent.futures
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parents[1]
AT_ONCE = 2


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, text=True,
                          stdout=subprocess.PIPE).stdout


def sweep(program, runs, folder):
    """Returns the mean test accuracy."""
    output_of(program, "sweep", ROOT / "experiments/mnist_relu.yaml", "--seeds", runs, "--quiet",
              "--jobs", AT_ONCE, "--threads", AT_ONCE, "--out", folder / "sweep")
    [group] = json.loads((folder / "sweep/sweep.json").read_text())["groups"]
    return group["metrics"]["test"]["accuracy"]["mean"]


def scripts(runs, folder):
    """Returns the mean test accuracy."""
    def accuracy(seed):
        lines = output_of(sys.executable, "-B", HERE / "pytorch_mnist_relu.py", seed,
                          folder / f"{seed}.pt").splitlines()
        return float([line for line in lines if line.startswith("test")][-1].split()[-1])

    with concurrent.futures.ThreadPoolExecutor(AT_ONCE) as pool:
        return statistics.mean(pool.map(accuracy, range(runs)))


def timed(name, work, *arguments):
    before = os.times()
    accuracy = work(*arguments)
    after = os.times()
    seconds = after.elapsed - before.elapsed
    busy = sum(after[2:4]) - sum(before[2:4])
    print(f"{name:8} {seconds:7.2f} s, {busy:7.2f} s of CPU, mean test accuracy {accuracy:.4f}",
          flush=True)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="runs on each side (20)")
    parser.add_argument("--program", default=ROOT / "build/release/bin/netkiln")
    options = parser.parse_args()
    output_of(sys.executable, "-c", "import torch")  # Its files are then in the page cache.
    with tempfile.TemporaryDirectory() as scratch:
        ours = timed("netkiln", sweep, options.program, options.runs, pathlib.Path(scratch))
        theirs = timed("PyTorch", scripts, options.runs, pathlib.Path(scratch))
    print(f"netkiln finished {options.runs} runs {theirs / ours:.1f} times sooner")


if __name__ == "__main__":
    main()
