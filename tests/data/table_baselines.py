"""Measures `init` and `run`, untouched, on public tables: the mean test figure of ten splits.

    python3 tests/data/table_baselines.py NETKILN FOLDER [FILE...]

It exits with 1 if a table misses its floor, which an untuned two-layer PyTorch network reaches.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

# File, target, test file, metric, floor.
TABLES = [
    ("iris.data", "last", None, "accuracy", 0.91),
    ("penguins.csv", "species", None, "accuracy", 0.97),
    ("sonar.all-data", "last", None, "accuracy", 0.74),
    ("breast-cancer-wisconsin.data", "last", None, "accuracy", 0.95),
    ("bank.csv", "y", None, "accuracy", 0.89),
    ("optdigits.tra", "last", "optdigits.tes", "accuracy", 0.958),
    ("adult.data", "last", "adult.test", "accuracy", 0.853),
    ("winequality-red.csv", "quality", None, "accuracy", 0.55),
    ("winequality-white.csv", "quality", None, "accuracy", 0.52),
    ("auto-mpg.data", "1", None, "rmse", 3.1),
    ("abalone.data", "last", None, "rmse", 2.26),
    ("housing.csv", "median_house_value", None, "rmse", 53_500),
]


def measure(program, data_arguments, metric):
    with tempfile.TemporaryDirectory() as scratch:
        experiment = Path(scratch, "table.yaml")
        subprocess.run([program, "init", *data_arguments, "--out", experiment],
                       check=True, capture_output=True)
        figures = []
        for seed in range(10):
            run = Path(scratch, str(seed))
            subprocess.run([program, "run", experiment, f"split.seed={seed}", "--out", run,
                            "--threads", "1", "--quiet"], check=True, capture_output=True)
            figures.append(json.loads((run / "run.json").read_text())["metrics"]["test"][metric])
    return statistics.mean(figures), statistics.stdev(figures)


def main(program, folder, *chosen):
    missed = False
    for name, target, test, metric, floor in TABLES:
        if chosen and name not in chosen:
            continue
        arguments = [Path(folder, name), "--target", target]
        arguments += ["--test", Path(folder, test)] if test else []
        mean, spread = measure(program, arguments, metric)
        reached = mean <= floor if metric == "rmse" else mean >= floor
        missed |= not reached
        print(f"{name:30} {metric:8} {mean:9.5g} ± {spread:<8.3g} floor {floor:<6}",
              "ok" if reached else "MISSED", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
