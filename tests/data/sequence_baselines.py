"""Measures netkiln on public texts and series: the mean figure of five seeds.

    python3 tests/data/sequence_baselines.py NETKILN FOLDER [TASK...] [--seeds N] [--threads N]

FOLDER has the publishers' files in text/ and series/. It exits with 1 if a task misses its goal.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

EXPERIMENTS = Path(__file__).resolve().parents[2] / "experiments"
EWT = "text/en_ewt-ud-{}.conllu.gz"

# A task is either the arguments of `init` or an experiment with its overrides; then its figure, and
# its goal. Words with a slash are files in FOLDER. A goal of None is the last value's figure.
TASKS = {
    "nanogpt": ("shakespeare.yaml dataset.path=text/tinyshakespeare.txt", "validation.loss", 1.90),
    "shakespeare": ("text/tinyshakespeare.txt --task language", "test.loss", 1.85),
    "sms": ("text/SMSSpamCollection.txt --target 1", "test.accuracy", 0.978),
    "trec": ("trec.train --test trec.test --target class", "test.accuracy", 0.87),
    "trec_fine": ("fine.train --test fine.test --target class", "test.accuracy", 0.802),
    "banking": ("text/banking77-train.csv --test text/banking77-test.csv --target category",
                "test.accuracy", 0.885),
    "news": ("text/ag_news.csv --target 1", "test.accuracy", 0.872),
    "reviews": ("reviews.tsv --target class", "test.accuracy", 0.776),
    "ewt": (f"ewt_tags.yaml dataset.path={EWT.format('train')} "
            f"dataset.validation_path={EWT.format('dev')} dataset.test_path={EWT.format('test')}",
            "test.accuracy", 0.91),
    "etth1": ("etth1.yaml dataset.path=series/ETTh1.csv", "test.loss", 0.385),
    "airline": ("series/airline-passengers.csv --target 2 --task forecast --horizon 12",
                "test.rmse", 40),
    "temperatures": ("series/daily-min-temperatures.csv --target 2 --task forecast --horizon 7",
                     "test.rmse", 2.65),
    "pollution": ("series/pollution.csv --target pm2.5 --task forecast --horizon 24",
                  "test.rmse", None),
    "gunpoint": ("series/GunPoint_TRAIN.ts --test series/GunPoint_TEST.ts", "test.accuracy", 0.97),
    "vowels": ("series/JapaneseVowels_TRAIN.ts --test series/JapaneseVowels_TEST.ts",
               "test.accuracy", 0.96),
}


def write_trec_tables(folder, scratch):
    """Its lines are `CLASS:detail question`, in Latin-1."""
    for part in ("train", "test"):
        lines = Path(folder, f"text/TREC.{part}").read_text("latin1").strip().split("\n")
        for name, mark in (("trec", ":"), ("fine", " ")):
            rows = [f"{line.split(mark)[0]}\t{line.split(' ', 1)[1]}\n" for line in lines]
            Path(scratch, f"{name}.{part}").write_text("class\tquestion\n" + "".join(rows), "utf-8")


def write_reviews(folder, scratch):
    """Each class has a file with a review on each line."""
    rows = [f"{side}\t{line.replace(chr(34), chr(39))}\n" for side in ("neg", "pos") for line in
            Path(folder, f"text/rt-polarity.{side}").read_text("cp1252").strip().split("\n")]
    Path(scratch, "reviews.tsv").write_text("class\treview\n" + "".join(rows), "utf-8")


def located(word, folder):
    key, equals, value = word.rpartition("=")
    return f"{key}{equals}{Path(folder, value).resolve()}" if "/" in value else word


def measure(options, name):
    """Returns each seed's run.json."""
    words = [located(word, options.folder) for word in TASKS[name][0].split()]
    with tempfile.TemporaryDirectory() as scratch:
        def netkiln(*arguments):
            subprocess.run([options.program.resolve(), *arguments], cwd=scratch, check=True,
                           capture_output=True)

        def run(seed):
            netkiln("run", *experiment, f"seed={seed}", f"split.seed={seed}", "--out", str(seed),
                    "--threads", options.threads, "--quiet")
            return json.loads(Path(scratch, str(seed), "run.json").read_text())

        if name.startswith("trec"):
            write_trec_tables(options.folder, scratch)
        if name == "reviews":
            write_reviews(options.folder, scratch)
        experiment = [EXPERIMENTS / words[0], *words[1:]]
        if not words[0].endswith(".yaml"):
            netkiln("init", *words, "--out", "untouched.yaml")
            experiment = ["untouched.yaml"]
        return [run(seed) for seed in range(options.seeds)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("folder")
    parser.add_argument("tasks", nargs="*", help=", ".join(TASKS))
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--threads", default="2")
    options = parser.parse_args()
    missed = False
    for name in options.tasks or TASKS:
        _, figure, goal = TASKS[name]
        split, metric = figure.split(".")
        runs = measure(options, name)
        figures = [run["metrics"][split][metric] for run in runs]
        baseline = runs[0]["baseline"]
        others = {"baseline": baseline["metrics"], **baseline.get("guesses", {})}
        goal = others["last_value"][metric] if goal is None else goal
        mean = statistics.mean(figures)
        reached = mean >= goal if metric == "accuracy" else mean <= goal
        missed |= not reached
        seconds = math.ceil(max(run["timing"]["total_seconds"] for run in runs))
        spread = statistics.stdev(figures) if len(figures) > 1 else math.nan
        print(f"{name:13}{figure:16}{mean:8.4g} ± {spread:<8.2g} goal {goal:<7.4g}",
              "ok    " if reached else "MISSED", f"{seconds:4} s ",
              *(f"{key} {each[metric]:.4g}" for key, each in others.items()), flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
