"""Measures untouched `init` on the public tables in the folder that NETKILN_DATA names.

A table of 1,000 rows or more loses its copied rows, and a random quarter is kept for the test
unless it has a test file. netkiln, LightGBM and CatBoost, with every default, get the other rows.
The error is 1 - accuracy or the RMSE, and seconds are those of one thread. A smaller table is given
to `init` as it is, and the mean test figure of ten splits must reach that of a plain PyTorch
network, less its noise. The exit status is 1 if one does not, or if the errors over LightGBM's pass
the limits.
"""

import argparse
import dataclasses
import json
import os
import pathlib
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time

MOST_MEAN_RATIO, MOST_RATIO = 0.98, 1.10
PEERS = ["LightGBM", "CatBoost"]


@dataclasses.dataclass
class Table:
    file: str
    target: str
    metric: str = "accuracy"
    test: str = ""
    # What the peers must be told, and `init` finds by itself.
    has_header: bool = True
    separator: str = ","
    id_column: str = ""
    floor: float = 0


LARGE = [
    Table("ames.csv", "SalePrice", "rmse", id_column="Id"),
    Table("winequality-red.csv", "quality", separator=";"),
    Table("optdigits.tra", "last", test="optdigits.tes", has_header=False),
    Table("abalone.data", "last", "rmse", has_header=False),
    Table("bank.csv", "y", separator=";"),
    Table("winequality-white.csv", "quality", separator=";"),
    Table("phoneme.csv", "last", has_header=False),
    Table("Telco-Customer-Churn.csv", "Churn", id_column="customerID"),
    Table("housing.csv", "median_house_value", "rmse"),
    Table("adult.data", "last", test="adult.test", has_header=False),
    Table("diamonds.csv", "price", "rmse"),
]
SMALL = [
    Table("iris.data", "last", floor=0.91),
    Table("sonar.all-data", "last", floor=0.74),
    Table("penguins.csv", "species", floor=0.97),
    Table("auto-mpg.data", "1", "rmse", floor=3.1),
    Table("breast-cancer-wisconsin.data", "last", floor=0.95),
]


def divide(table, folder, split, scratch):
    """The training file and the test file, spelled as the table is."""
    if table.test:
        return folder / table.file, folder / table.test
    lines = (folder / table.file).read_text().splitlines()
    header = lines[:1] if table.has_header else []
    rows = list(dict.fromkeys(filter(None, lines[len(header):])))
    tested = set(random.Random(split).sample(rows, len(rows) // 4))
    files = scratch / "train.csv", scratch / "test.csv"
    for file, is_test in zip(files, (False, True)):
        file.write_text("\n".join(header + [row for row in rows if (row in tested) == is_test]))
    return files


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + usage.ru_utime + usage.ru_stime


def measure_netkiln(command, table, data, split, scratch):
    """`command` is the program, and then any options for `init`."""
    def netkiln(*words):
        done = subprocess.run([command[0], *words, "--threads", "1"], capture_output=True,
                              text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"netkiln failed on {table.file}:\n{done.stderr}")

    start = cpu_seconds()
    netkiln("init", *data, *command[1:], "--target", table.target, "--out", scratch / "table.yaml")
    netkiln("run", scratch / "table.yaml", f"seed={split}", f"split.seed={split}", "--out",
            scratch / "run", "--quiet")
    figure = json.loads((scratch / "run/run.json").read_text())["metrics"]["test"][table.metric]
    return figure if table.metric == "rmse" else 1 - figure, cpu_seconds() - start


def measure_peer(peer, table, files, split):
    import catboost
    import lightgbm
    import pandas

    # adult.test starts with a comment, and ends its labels with a full stop.
    parts = [pandas.read_csv(file, sep=table.separator, header=0 if table.has_header else None,
                             skipinitialspace=True, na_values="?", comment="|") for file in files]
    x = pandas.concat(parts, ignore_index=True).drop(columns=table.id_column or [])
    y = x.pop(x.columns[-1] if table.target == "last" else table.target)
    y = y if table.metric == "rmse" else y.astype(str).str.rstrip(".")
    x.columns = [f"column_{number}" for number in range(x.shape[1])]
    texts = list(x.select_dtypes(exclude="number"))
    kind = "Regressor" if table.metric == "rmse" else "Classifier"
    if peer == "LightGBM":
        x[texts] = x[texts].astype("category")
        model = getattr(lightgbm, "LGBM" + kind)(random_state=split, n_jobs=1, verbose=-1)
    else:
        x[texts] = x[texts].fillna("")
        model = getattr(catboost, peer + kind)(random_seed=split, thread_count=1, verbose=0,
                                               cat_features=texts, allow_writing_files=False)
    rows, start = len(parts[0]), cpu_seconds()
    answers = model.fit(x[:rows], y[:rows]).predict(x[rows:]).ravel()
    error = (((answers - y[rows:]) ** 2).mean() ** 0.5 if table.metric == "rmse"
             else (answers != y[rows:]).mean())
    return float(error), cpu_seconds() - start


class Results:
    """Each measurement is made once, and kept in the file if there is one."""

    def __init__(self, arguments):
        self.arguments, self.file = arguments, arguments.results
        self.known = json.loads(self.file.read_text()) if self.file and self.file.exists() else {}

    def measure(self, contestant, table, split, scratch):
        folder = self.arguments.folder
        command = [self.arguments.netkiln, *contestant.split()[1:]]
        if table in SMALL:
            return measure_netkiln(command, table, [folder / table.file], split, scratch)
        files = divide(table, folder, split, scratch)
        if contestant in PEERS:
            return measure_peer(contestant, table, files, split)
        return measure_netkiln(command, table, [files[0], "--test", files[1]], split, scratch)

    def means(self, contestant, table, splits):
        """The error and the seconds."""
        keys = [f"{contestant}/{table.file}/{split}" for split in range(splits)]
        for split, key in enumerate(keys):
            if key not in self.known:
                with tempfile.TemporaryDirectory() as scratch:
                    self.known[key] = self.measure(contestant, table, split, pathlib.Path(scratch))
                if self.file:
                    self.file.write_text(json.dumps(self.known, indent=1))
        return [statistics.mean(values) for values in zip(*map(self.known.get, keys))]


def shown(figure):
    return f"{figure:,.0f}" if figure >= 100 else f"{figure:#.4g}"


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def compare(tables, ours, results, splits):
    print_row("table", "error", *PEERS, *(f"over {peer}" for peer in PEERS), "seconds")
    print("|---" + "|--:" * 6 + "|")
    ratios = []
    for table in tables:
        errors, seconds = zip(*[results.means(contestant, table, splits)
                                for contestant in [ours, *PEERS]])
        ratios.append([errors[0] / error for error in errors[1:]])
        print_row(table.file, *map(shown, errors), *(f"{ratio:.3f}" for ratio in ratios[-1]),
                  ", ".join(f"{each:.1f}" for each in seconds))
    means = [statistics.geometric_mean(column) for column in zip(*ratios)]
    print_row("geometric mean", "", "", "", *(f"{mean:.3f}" for mean in means), "")
    return means[0] <= MOST_MEAN_RATIO and max(row[0] for row in ratios) <= MOST_RATIO


def reach_floors(tables, ours, results):
    print("\n| table | metric | figure | floor | seconds |\n|---|---|--:|--:|--:|")
    reached = True
    for table in tables:
        error, seconds = results.means(ours, table, 10)
        figure = error if table.metric == "rmse" else 1 - error
        reached &= figure <= table.floor if table.metric == "rmse" else figure >= table.floor
        print_row(table.file, table.metric, shown(figure), str(table.floor), f"{seconds:.1f}")
    return reached


def parse_arguments():
    parser = argparse.ArgumentParser(prog="./dev bench tables", description=__doc__)
    names = [table.file for table in LARGE + SMALL]
    parser.add_argument("--only", nargs="+", choices=names, default=names, metavar="FILE",
                        help=f"any of {', '.join(names)} (all)")
    parser.add_argument("--splits", type=int, default=3, help="of each larger table (3)")
    parser.add_argument("--quick", action="store_true", help="measure `init --quick`")
    parser.add_argument("--results", type=pathlib.Path, metavar="FILE",
                        help="keep each measurement there, and take those that it already has")
    parser.add_argument("--netkiln", required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    arguments.folder = pathlib.Path(os.environ.get("NETKILN_DATA", "."), "tabular")
    if arguments.splits < 1:
        parser.error("--splits must be at least 1")
    files = [file for table in LARGE + SMALL if table.file in arguments.only
             for file in (table.file, table.test) if file]
    if absent := [file for file in files if not (arguments.folder / file).exists()]:
        parser.error(f"{arguments.folder} lacks {', '.join(absent)}; set NETKILN_DATA to the "
                     "folder that holds tabular/, or choose tables with --only")
    return arguments


def main():
    arguments = parse_arguments()
    results, ours = Results(arguments), "netkiln --quick" if arguments.quick else "netkiln"
    large, small = ([table for table in tables if table.file in arguments.only]
                    for tables in (LARGE, SMALL))
    passed = [not large or compare(large, ours, results, arguments.splits),
              not small or reach_floors(small, ours, results)]
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
