"""Measures untouched `init --pretrained` beside transformers' fine-tuning of the same model.

The data comes from the folder that NETKILN_DATA names. Each side is timed from its start to its
exit, with the models in the cache. transformers' time to netkiln's figure is that of its first
epoch which reaches the figure. The exit status is 1 if netkiln's figure is below transformers' last
by more than the noise, or if it takes more than half of that time, or of the whole where none does.
"""

import argparse
import csv
import dataclasses
import json
import os
import pathlib
import re
import subprocess
import sys
import tarfile
import tempfile
import time

from tables import cpu_seconds, print_row


@dataclasses.dataclass
class Task:
    kind: str
    # Within the data's folder, with a place for "train" and "test".
    files: str
    # About the standard error of a figure on a test set of this size.
    noise: float
    peer_epochs: int = 3
    peer_rate: float = 1e-4
    metric: str = "accuracy"


TASKS = {"banking77": Task("text", "text/banking77-{}.csv", 0.005, peer_rate=3e-4),
         "trec": Task("text", "text/TREC.{}", 0.01),
         "wnut": Task("tags", "text/wnut17-{}.conll", 0.015, metric="entity_f1"),
         "apples": Task("images", "images/grocery-apples.tar.gz", 0.025, 5, 2e-5)}


def prepared_files(name, scratch):
    """For training and for the test, in a form that both sides read."""
    parts = "train", "test"
    files = [pathlib.Path(os.environ.get("NETKILN_DATA", "."), TASKS[name].files.format(part))
             for part in parts]
    if not all(file.exists() for file in files):
        sys.exit(f"there is no {files[0]}; set NETKILN_DATA, or choose tasks with --only")
    if name == "apples":
        with tarfile.open(files[0]) as archive:
            archive.extractall(scratch, filter="data")
        return [scratch / "grocery-apples" / part for part in parts]
    if name == "trec":
        for file, part in zip(files, parts):
            with (scratch / f"{part}.csv").open("w", newline="") as table:
                csv.writer(table).writerows([("text", "category")] + [
                    (line.split(" ", 1)[1], line.split(":")[0])
                    for line in file.read_text("latin1").strip().split("\n")])
        return [scratch / f"{part}.csv" for part in parts]
    return files


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False,
                          **options)
    if done.returncode != 0:
        sys.exit(f"{command[0]} {command[1]} failed:\n{done.stderr}")
    return done.stdout


def measure_netkiln(arguments, task, files, scratch):
    def netkiln(*words):
        # Its own cache starts empty, so that no frozen outputs are left from an earlier time.
        cache = pathlib.Path(os.environ.get("XDG_CACHE_HOME", pathlib.Path.home() / ".cache"))
        return output_of(arguments.netkiln, *words, "--threads", arguments.threads,
                         env={"HF_HOME": str(cache / "huggingface"), **os.environ,
                              "XDG_CACHE_HOME": str(scratch / "cache")})

    clock = cpu_seconds if arguments.threads == 1 else time.monotonic
    start = clock()
    netkiln("init", files[0], "--test", files[1], "--out", scratch / "tuned.yaml",
            *["--target", "category"] * (task.kind == "text"), "--pretrained", *arguments.model)
    netkiln("run", scratch / "tuned.yaml", "--out", scratch / "run", "--quiet")
    return {"seconds": clock() - start,
            "model": re.findall(r"from: (\S+)", (scratch / "tuned.yaml").read_text())[0],
            "figure": json.loads((scratch / "run/run.json").read_text())
            ["metrics"]["test"][task.metric]}


def measure_peer(arguments, task, files, model):
    lines = output_of(sys.executable, pathlib.Path(__file__).with_name("peer_finetuning.py"),
                      task.kind, model, *files, "--epochs", arguments.peer_epochs or
                      task.peer_epochs, "--rate", task.peer_rate * (25 if "resnet" in model else 1),
                      *["--cpu-time"] * (arguments.threads == 1),
                      *["--steps", arguments.peer_steps] * bool(arguments.peer_steps),
                      env={**os.environ, "OMP_NUM_THREADS": str(arguments.threads)})
    return [json.loads(line) for line in lines.splitlines()]


def judge(name, ours, epochs):
    """Prints the task's row."""
    cells = [name, ours["model"].split("/")[-1], f"{ours['figure']:.3f}", f"{ours['seconds']:.0f}"]
    if "epoch_seconds" in epochs[0]:
        print_row(*cells, "", f"{epochs[0]['epoch_seconds']:.0f} an epoch", "")
        return True
    level = next((epoch for epoch in epochs if epoch["figure"] >= ours["figure"]), None)
    print_row(*cells, f"{epochs[-1]['figure']:.3f}", f"{epochs[-1]['seconds']:.0f}",
              f"{level['seconds']:.0f}" if level else "not reached")
    return (ours["figure"] >= epochs[-1]["figure"] - TASKS[name].noise
            and 2 * ours["seconds"] <= (level or epochs[-1])["seconds"])


def main():
    parser = argparse.ArgumentParser(prog="./dev bench finetuning", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--model", nargs=1, default=[], help="in place of the one `init` chooses")
    parser.add_argument("--threads", type=int, default=2, help="with 1, CPU seconds count (2)")
    parser.add_argument("--peer-epochs", type=int, metavar="N", help="(3 or 5, by the task)")
    parser.add_argument("--peer-steps", type=int, metavar="N",
                        help="only time N of transformers' steps, which judges nothing")
    parser.add_argument("--results", type=pathlib.Path, metavar="FILE",
                        help="a file of measurements, of which none is made twice")
    parser.add_argument("--netkiln", required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    kept = arguments.results
    known = json.loads(kept.read_text()) if kept and kept.exists() else {}

    def once(key, measure, *given):
        if key not in known:
            known[key] = measure(arguments, *given)
            if kept:
                kept.write_text(json.dumps(known, indent=1))
        return known[key]

    print_row("data", "model", "figure", "seconds", "transformers' figure", "its seconds",
              "to netkiln's figure")
    print("|---|---" + "|--:" * 5 + "|")
    passed = []
    for name in arguments.only:
        with tempfile.TemporaryDirectory() as scratch:
            given = TASKS[name], prepared_files(name, pathlib.Path(scratch))
            ours = once("/".join(["netkiln", name, *arguments.model]), measure_netkiln, *given,
                        pathlib.Path(scratch))
            passed.append(judge(name, ours, once(f"transformers/{name}/{ours['model']}",
                                                 measure_peer, *given, ours["model"])))
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
