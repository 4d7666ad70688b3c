"""Measures what --halving costs and loses against the full search, beside Optuna's pruners.

Each search draws 50 settings and trains them all, and then again with --halving. Optuna's pruners
are shown the full search's validation curves, setting by setting, until they have used the steps
that halving used. So all sides have the same settings and runs, and differ only in what they stop.

It needs a Python that has Optuna, and the public tables in $NETKILN_DATA/tabular.
"""

import argparse
import json
import math
import os
import pathlib
import statistics
import subprocess
import typing

import optuna

ROOT = pathlib.Path(__file__).resolve().parents[2]
TABLES = pathlib.Path(os.environ.get("NETKILN_DATA", ".")).resolve() / "tabular"
LAYERS = [{"type": "dense", "name": "first", "units": 64, "activation": "relu"},
          {"type": "dropout", "rate": 0},
          {"type": "dense", "name": "second", "units": 32, "activation": "relu"},
          {"type": "dense", "units": "auto"}]
SIZES = {"model.layers.first.units": {"integer": [16, 128]},
         "model.layers.dropout.rate": {"uniform": [0, 0.5]}}
# Every run logs its validation figures 32 times, so Optuna can stop it wherever halving can.
TASKS: dict[str, dict[str, typing.Any]] = {
    "housing": {
        "dataset": {"type": "csv", "path": str(TABLES / "housing.csv"),
                    "target": "median_house_value"},
        "split": {"validation": 0.2}, "loss": "mse", "metrics": ["rmse"],
        "optimizer": "adamw", "schedule": "cosine",
        "training": {"epochs": 32, "batch_size": 128, "early_stopping": {"patience": 10}},
        "sweep": {"metric": "rmse", "parameters": {
            **SIZES, "optimizer.learning_rate": {"log_uniform": [1e-4, 0.1]},
            "optimizer.weight_decay": {"log_uniform": [1e-4, 1]}}}},
    "phoneme": {
        "dataset": {"type": "csv", "path": str(TABLES / "phoneme.csv"), "target": "last"},
        "split": {"validation": 0.3}, "loss": "softmax_cross_entropy", "metrics": ["accuracy"],
        "optimizer": "sgd", "training": {"epochs": 64},
        "logging": {"evaluate_every": "2 epochs"},
        "sweep": {"metric": "accuracy", "parameters": {
            **SIZES, "optimizer.learning_rate": {"log_uniform": [1e-3, 1]},
            "optimizer.momentum": {"uniform": [0, 0.95]}, "training.batch_size": [32, 64, 128]}}},
    "fashion_mnist": {
        "dataset": "fashion_mnist", "split": {"validation": 5000},
        "loss": "softmax_cross_entropy", "metrics": ["accuracy"],
        "optimizer": "adam", "schedule": "one_cycle",
        "training": {"steps": 1280, "batch_size": 64}, "logging": {"evaluate_every": "40 steps"},
        "sweep": {"metric": "accuracy", "parameters": {
            **SIZES, "optimizer.learning_rate": {"log_uniform": [1e-4, 0.1]},
            "model.layers.*.activation": ["relu", "tanh", "gelu"]}}},
}
PRUNERS = {"median": optuna.pruners.MedianPruner,
           "successive halving": lambda: optuna.pruners.SuccessiveHalvingPruner(min_resource=1)}


def error_in(figures):
    return figures["rmse"] if "rmse" in figures else 1 - figures["accuracy"]


class Run:
    def __init__(self, folder):
        info = json.loads((folder / "run.json").read_text())
        self.steps = info["steps"]
        self.error = error_in(info["metrics"]["validation"]) if info["metrics"] else math.inf
        records = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
        self.curve = [(each["step"], error_in(each)) for each in records
                      if each["split"] == "validation"]


def sweep(program, file, out, *options):
    subprocess.run([program, "sweep", file, "--quiet", "--out", out, *options], check=True,
                   stdout=subprocess.DEVNULL)
    trials = json.loads((out / "sweep.json").read_text())["trials"]
    return [Run(out / "runs" / trial["name"]) for trial in trials]


def pruned_search(runs, pruner, budget):
    """Returns the best error of the runs that ended within the budget, and how many it began."""
    study = optuna.create_study(pruner=pruner)
    best = math.inf
    for begun, run in enumerate(runs, 1):
        trial = study.ask()
        stop = None
        for number, (step, error) in enumerate(run.curve, 1):
            trial.report(error, number)
            if step < run.steps and trial.should_prune():
                stop = step
                break
        budget -= stop or run.steps
        if budget < 0:
            break
        if stop or math.isinf(run.error):
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)
        else:
            study.tell(trial, run.error)
            best = min(best, run.error)
    return best, begun


def search(options, task, seed):
    folder = options.out / f"{task}-{seed}"
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / "search.yaml"
    file.write_text(json.dumps({**TASKS[task], "seed": seed, "model": {"layers": LAYERS}}))
    trials = ["--trials", str(options.trials)]
    full = sweep(options.program, file, folder / "full", *trials)
    halved = sweep(options.program, file, folder / "halved", *trials, "--halving")
    best = min(run.error for run in full)
    budget = sum(run.steps for run in halved)
    row = {"full search's error": best, "share of steps": budget / sum(run.steps for run in full),
           "halving": min(run.error for run in halved) / best}
    for name, make in PRUNERS.items():
        error, row[f"settings begun by {name}"] = pruned_search(full, make(), budget)
        row[f"Optuna's {name}"] = error / best
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=list(TASKS), help=", ".join(TASKS))
    parser.add_argument("--searches", type=int, default=5, help="for each task (5)")
    parser.add_argument("--trials", type=int, default=50, help="settings in a search (50)")
    parser.add_argument("--out", type=pathlib.Path, default=ROOT / "results/halving",
                        help="for the sweeps, which a second call goes on with")
    parser.add_argument("--program", default=ROOT / "build/release/bin/netkiln")
    options = parser.parse_args()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    for task in options.tasks:
        rows = [search(options, task, seed) for seed in range(options.searches)]
        print(f"{task}: the median and each search; a winner's error is over the full search's")
        for name in rows[0]:
            values = [row[name] for row in rows]
            print(f"  {name:38}{statistics.median(values):10.4g}   ",
                  " ".join(f"{value:.4g}" for value in values), flush=True)


if __name__ == "__main__":
    main()
