"""Trains many settings of one experiment."""

import dataclasses
import io
import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._arguments import (AnyPath, Settings, path_text, plain_text, settings, whole_or_none,
                         yaml_text)
from ._data_files import data_files
from ._display import say
from ._experiments import experiment_request
from ._native import Call
from ._runs import Run, load


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Sweep:
    """A sweep's results. It prints as the table of `netkiln sweep`."""

    path: Path
    text: str
    #: A row for each setting, best first, with the columns of `netkiln compare --format csv`.
    table: pd.DataFrame
    #: The `groups` of sweep.json.
    groups: list[dict[str, Any]]

    @property
    def best(self) -> Run:
        """The best run, or its refit."""
        return load(self.path)

    def __repr__(self) -> str:
        return self.text


def _parsed_csv(text: str) -> pd.DataFrame:
    # The program puts an apostrophe before a text that a spreadsheet would take for a formula.
    guarded = r"^'(?=[=+\-@\t\r])"
    frame = pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""],
                        float_precision="round_trip")
    frame.columns = frame.columns.str.replace(guarded, "", regex=True)
    return frame.replace(guarded, "", regex=True)


def _parameter_word(key: str, values: Any) -> str:
    are_many = isinstance(values, (list, tuple, range, np.ndarray))
    return f"{key}={yaml_text(values if are_many else [values])[1:-1]}"


def sweep(experiment: AnyPath | Settings, parameters: Settings | None = None, *,
          overrides: Settings | None = None, data: Any = None, seeds: int | None = None,
          folds: int | None = None, trials: int | None = None, metric: str | None = None,
          halving: bool = False, refit: bool = False, budget: str | None = None,
          out: AnyPath | None = None, jobs: int | None = None, threads: int | None = None,
          quiet: bool = False, trust_plugins: bool = False) -> Sweep:
    """Trains many settings, as `netkiln sweep` does. After Ctrl-C, the same call goes on.

    Args:
        parameters: For each key a list of values, or with `trials` a range such as
            {"log_uniform": [1e-4, 0.1]}.
        overrides: Changes that hold for every setting.
        seeds: Runs of each setting, each with another seed.
        folds: Cross-validate each setting on so many folds.
        trials: Draw so many settings at random, in place of a grid.
        metric: What ranks them. By default "validation.loss".
        halving: Train every setting a little, and let only the better half go on, repeatedly.
        refit: Train the best run again with the validation rows added.
        budget: Stop after this long, as "10m" or "2h".
        out: The sweep's folder. By default results/<name>/sweep.
        jobs: Runs at once, each in a process of its own. By default one a core.

    The other arguments are those of `run`.
    """
    words = [_parameter_word(*each) for each in settings("parameters", parameters).items()]
    with data_files() as memory:
        request = experiment_request(memory, "sweep", experiment, overrides, data)
        request["command"] += words
        done = Call("sweep", threads=threads, quiet=quiet, parameters=words,
                    seeds=whole_or_none("seeds", seeds), folds=whole_or_none("folds", folds),
                    trials=whole_or_none("trials", trials), jobs=whole_or_none("jobs", jobs),
                    metric=plain_text("metric", metric), budget=plain_text("budget", budget),
                    halving=bool(halving), refit=bool(refit), out=path_text("out", out),
                    trust_plugins=bool(trust_plugins), **request
                    ).watched_result(lambda _: say("interrupted and saved; the same call goes on"))
    return Sweep(Path(os.path.abspath(done["folder"])), done["text"], _parsed_csv(done["table"]),
                 done["record"]["groups"])
