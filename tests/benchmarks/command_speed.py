"""Times the commands and the Python calls on a made-up table of 15 columns, on two threads.

A command is timed from its start to its exit. Its peer is timed in a Python that has already
imported its libraries, so on the small table the start of netkiln's process counts against it.
"""

import functools
import itertools
import json
import pathlib
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
import torch

import peer_commands as peer
from peer_commands import TARGET, TableModel

THREADS, RUNS = 2, 4
ROWS = 1000, 200_000
# A model that `init` writes is trained until it stops improving, which takes far longer.
MOST_FITTED = 20_000
EXPERIMENT = {
    "dataset": {"type": "csv", "path": "table.csv", "target": TARGET},
    "split": {"validation": peer.VALIDATION},
    "model": {"layers": [*({"type": "dense", "units": width, "activation": "relu"}
                           for width in peer.WIDTHS), {"type": "dense", "units": "auto"}]},
    "loss": "softmax_cross_entropy", "metrics": ["accuracy"],
    "optimizer": {"type": "adam", "learning_rate": peer.RATE},
    "training": {"epochs": peer.EPOCHS, "batch_size": peer.BATCH}}

Work = Callable[[], object]
# netkiln's work, the peer's name, and the peer's work.
Pairs = dict[str, tuple[Work, str, Work]]


def made_up_table(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    x, kinds = random.normal(size=(rows, 12)).round(4), random.integers(0, 8, (rows, 3))
    score = x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + x[:, 3] + kinds[:, 0] % 2 - 0.5
    return pd.DataFrame({
        **{f"amount_{number}": column for number, column in enumerate(x.T)},
        **{f"kind_{number}": np.array(list("abcdefgh"))[column]
           for number, column in enumerate(kinds.T)},
        TARGET: np.where(score + random.normal(size=rows) > 0, "yes", "no")})


class Study:
    """A table, with a run and a sweep of each side."""

    def __init__(self, program: pathlib.Path, folder: pathlib.Path, rows: int) -> None:
        self.program, self.folder, self.numbers = program, folder, itertools.count()
        self.table, self.file = made_up_table(rows), folder / "table.csv"
        self.table.to_csv(self.file, index=False)
        (folder / "table.yaml").write_text(json.dumps(EXPERIMENT))
        self.call("run table.yaml --out run")
        self.call(f"sweep table.yaml --seeds {RUNS} --out sweep")
        self.peer_run, self.peer_sweep = folder / "peer_run", folder / "peer_sweep"
        self.model = TableModel(self.table).train(self.peer_run)
        peer.sweep(self.table, self.peer_sweep, RUNS)

    def new(self, ending: str = "") -> pathlib.Path:
        return self.folder / f"made{next(self.numbers)}{ending}"

    def call(self, words: str) -> None:
        """NEW in a word stands for a name that nothing has yet."""
        done = subprocess.run([self.program, *words.replace("NEW", self.new().name).split()],
                              cwd=self.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            sys.exit(f"bench: netkiln {words} failed:\n{done.stderr}")

    def resume(self) -> None:
        copy = shutil.copytree(self.folder / "run", self.new())
        self.call(f"resume {copy.name} training.epochs={peer.EPOCHS + 1} --threads {THREADS}")

    def commands(self) -> Pairs:
        def threaded(words: str) -> Work:
            return lambda: self.call(f"{words} --threads {THREADS}")

        def plain(words: str) -> Work:
            return lambda: self.call(words)

        def read() -> pd.DataFrame:
            return pd.read_csv(self.file)

        def trained(epochs: int = peer.EPOCHS) -> TableModel:
            return TableModel(read()).train(self.new(), epochs)

        stored = functools.partial(self.model.loaded, self.peer_run)
        return {
            "check": (threaded("check table.yaml"), "pandas", lambda: TableModel(read())),
            "init": (threaded(f"init table.csv --target {TARGET} --out NEW.yaml"), "pandas",
                     lambda: read().describe(include="all")),
            "run": (threaded("run table.yaml --out NEW"), "PyTorch", trained),
            "resume": (self.resume, "PyTorch", lambda: (stored(), trained(1))),
            "reproduce": (threaded("reproduce run"), "PyTorch", trained),
            "sweep": (threaded(f"sweep table.yaml --seeds {RUNS} --out NEW"), "PyTorch",
                      lambda: peer.sweep(read(), self.new(), RUNS)),
            "lr-find": (threaded("lr-find table.yaml"), "PyTorch",
                        lambda: TableModel(read()).range_test()),
            "evaluate": (threaded("evaluate run --input table.csv"), "PyTorch",
                         lambda: stored().measure(*self.model.tensors(read()))),
            "predict": (threaded("predict run --input table.csv --out NEW.csv"), "PyTorch",
                        lambda: stored().predict(read()).to_csv(self.new())),
            "explain": (threaded("explain run"), "PyTorch",
                        lambda: (read(), stored().importance())),
            "export": (plain("export run --out NEW.onnx"), "PyTorch",
                       lambda: stored().export(self.new())),
            "verify": (plain("verify run"), "hashlib",
                       lambda: peer.hashes_of([self.file, *self.peer_run.iterdir()])),
            "pack": (plain("pack sweep --out NEW.tar.gz"), "tarfile",
                     lambda: peer.pack(self.folder / "sweep", self.new())),
            "compare": (plain("compare sweep"), "pandas",
                        lambda: peer.summary_of(self.peer_sweep).to_string()),
            "plot": (plain("plot sweep --out NEW.png"), "matplotlib",
                     lambda: peer.plot(self.peer_sweep, self.new(".png"))),
            "report": (plain("report sweep --out NEW.html"), "matplotlib",
                       lambda: peer.report(self.peer_sweep, self.new(".html")))}

    def python_calls(self) -> Pairs:
        import catboost
        import netkiln

        table, run, one = self.table, netkiln.load(self.folder / "run"), self.table[:1]
        x, y = table.drop(columns=TARGET)[:MOST_FITTED], table[TARGET][:MOST_FITTED]
        ours = netkiln.Classifier(threads=THREADS)
        boosted = catboost.CatBoostClassifier(
            cat_features=list(x.select_dtypes(exclude="number")), thread_count=THREADS, verbose=0,
            allow_writing_files=False)

        @functools.cache
        def fitted() -> tuple:
            """By the first turn, which is not counted."""
            return ours.fit(x, y), boosted.fit(x, y)

        return {
            "netkiln.check": (lambda: netkiln.check(EXPERIMENT, data=table), "pandas",
                              lambda: TableModel(table)),
            "netkiln.init": (lambda: netkiln.init(table, TARGET, quiet=True), "pandas",
                             lambda: table.describe(include="all")),
            "netkiln.run": (lambda: netkiln.run(EXPERIMENT, data=table, out=self.new(), quiet=True,
                                                threads=THREADS),
                            "PyTorch", lambda: TableModel(table).train(self.new())),
            "netkiln.sweep": (lambda: netkiln.sweep(EXPERIMENT, data=table, seeds=RUNS, quiet=True,
                                                    out=self.new(), threads=THREADS),
                              "PyTorch", lambda: peer.sweep(table, self.new(), RUNS)),
            "netkiln.load": (lambda: netkiln.load(self.folder / "run").predict(one), "PyTorch",
                             lambda: self.model.loaded(self.peer_run).predict(one)),
            "Run.predict": (lambda: run.predict(table, threads=THREADS), "PyTorch",
                            lambda: self.model.predict(table)),
            "Run.explain": (lambda: run.explain(threads=THREADS), "PyTorch", self.model.importance),
            "Classifier.fit": (lambda: ours.fit(x, y), "CatBoost", lambda: boosted.fit(x, y)),
            "Classifier.predict": (lambda: fitted()[0].predict(x), "CatBoost",
                                   lambda: fitted()[1].predict(x))}


def seconds_of(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare_commands(program: pathlib.Path, only: list[str] | None, rounds: int) -> None:
    sys.path.insert(0, str(program.parent.parent / "python"))
    torch.set_num_threads(THREADS)
    warnings.simplefilter("ignore")
    times: dict[tuple[str, str], list[list[float]]] = {}
    for rows in ROWS:
        with tempfile.TemporaryDirectory(prefix="netkiln-bench-") as temporary:
            study = Study(program, pathlib.Path(temporary), rows)
            pairs = study.commands() | study.python_calls()
            for name, (ours, peer_name, theirs) in pairs.items():
                if not only or name in only:
                    _, *turns = [(seconds_of(ours), seconds_of(theirs)) for _ in range(1 + rounds)]
                    times.setdefault((name, peer_name), []).append(
                        [statistics.median(side) for side in zip(*turns)])
    print("\n| call | peer | ms, small | against it | ms, large | against it |\n"
          "|---|---|--:|--:|--:|--:|")
    for name, peer_name in sorted(times, key=lambda call: times[call][-1][1] / times[call][-1][0]):
        cells = [f"{1e3 * own:,.0f} | {other / own:.2f}" for own, other in times[name, peer_name]]
        print(f"| `{name}` | {peer_name} | {' | '.join(cells)} |")
