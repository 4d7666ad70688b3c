"""Stored runs."""

import functools
import numbers
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ._arguments import (AnyPath, Settings, is_path, override_words, path_text, plain_text, whole,
                         whole_or_none)
from ._display import say
from ._errors import DivergenceError, refusal, warn
from ._model import Model
from ._native import Call
from ._scratch import without_scratch


class Run:
    """A run as it was when `run` ended or `load` read it.

    Attributes:
        path: Its folder, or its archive.
        info: The content of run.json.
        experiment: The content of config.yaml, which has every default filled in.
        history: The log, with a row for each line of metrics.jsonl.
    """

    __module__ = "netkiln"
    # For a pickle that has none.
    _precision = "f32"

    def __init__(self, path: AnyPath, *, trust_plugins: bool = False,
                 plugins: Sequence[AnyPath] = (), precision: str = "f32"):
        if precision not in ("f32", "int16"):
            raise refusal(f"predictions cannot have the precision {precision!r:.60}",
                          "choose f32 or int16")
        self._precision = precision
        stored = Call("load", run=path_text("the run", path)).result()
        self.path = Path(os.path.abspath(stored["path"]))
        # A sweep's refit has no validation rows, so the library explains another of its runs.
        self._given_path = os.path.abspath(path_text("the run", path))
        self.info: dict[str, Any] = stored["info"]
        self.experiment: dict[str, Any] = stored["experiment"]
        lines = stored["history"]
        self.history: pd.DataFrame = pd.DataFrame(
            lines, columns=None if lines else ["step", "epoch", "split", "loss"])
        files: Any = [plugins] if is_path(plugins) else plugins
        self._loading: dict[str, Any] = {
            "trust_plugins": bool(trust_plugins),
            "plugins": [os.path.abspath(path_text("a plugin", file)) for file in files]}

    @property
    def status(self) -> str:
        """"running", "completed", "interrupted", "diverged" or "failed"."""
        return self.info["status"]

    @property
    def metrics(self) -> dict[str, dict[str, float]]:
        """The saved model's figures, by split and then by name. Empty until it is completed."""
        return self.info["metrics"]

    def predict(self, data: Any, *, threads: int | None = None) -> pd.DataFrame:
        """The columns of `netkiln predict`. Several threads may call it at once.

        Args:
            data: A DataFrame, whose columns are matched by name and whose index the result keeps;
                an array of rows; a dict with an array for each input; a list of texts; or the path
                of any file that the program reads.
        """
        return self._model.predict(data, threads)

    def generate(self, prompt: str = "", *, tokens: int = 300, temperature: float = 1,
                 top_k: int | None = None, seed: int = 0, threads: int | None = None) -> str:
        """The prompt and a language model's continuation of it, as `netkiln generate` prints them.

        Args:
            tokens: How many to add.
            temperature: Lower is less random, and 0 is greedy decoding.
            top_k: Sample only from this many of the most likely tokens.
            seed: The same seed gives the same text.
        """
        if not isinstance(temperature, numbers.Real) or not 0 <= float(temperature) < float("inf"):
            raise refusal(f"temperature must be a number from 0 up, not {temperature!r:.60}",
                          "write it as in 0.8")
        return Call("generate", model=self._model.handle, threads=threads,
                    prompt=plain_text("prompt", prompt), tokens=whole("tokens", tokens),
                    temperature=float(temperature), top_k=whole_or_none("top_k", top_k) or 0,
                    seed=whole("seed", seed, 0, 2 ** 63 - 1)).watched_result()

    def explain(self, *, split: str = "validation", metric: str = "loss", repeats: int = 5,
                rows: int = 5000, data_folder: AnyPath | None = None,
                threads: int | None = None) -> pd.DataFrame:
        """Each original `column`'s importance as a `mean` and a `std`, largest first.

        As in `netkiln explain`, that is how much worse the metric gets when the column is shuffled.

        Args:
            repeats: How often each column is shuffled.
            rows: The most rows of the split to use.
            data_folder: Where to look for the run's data, if it has moved.
        """
        return pd.DataFrame(
            Call("explain", run=self._given_path, threads=threads, split=plain_text("split", split),
                 metric=plain_text("metric", metric), repeats=whole("repeats", repeats),
                 rows=whole("rows", rows), data_folder=path_text("data_folder", data_folder),
                 **self._loading).watched_result())

    def resume(self, overrides: Settings | None = None, *, data_folder: AnyPath | None = None,
               threads: int | None = None, quiet: bool = False) -> "Run":
        """Goes on from the last checkpoint, as `netkiln resume` does, and returns the run anew.

        Args:
            overrides: "training.epochs", "training.steps" or "logging.checkpoint_every".
            data_folder: Where to look for the run's data, if it has moved.
        """
        words = override_words(overrides)
        call = Call("resume", run=str(self.path), overrides=words, threads=threads, quiet=quiet,
                    data_folder=path_text("data_folder", data_folder),
                    command=["netkiln.Run.resume", str(self.path), *words], **self._loading)
        return trained_run(call, quiet, **self._loading)

    @functools.cached_property
    def _model(self) -> Model:
        return Model(self.path, **self._loading, precision=self._precision)

    def __getstate__(self) -> dict[str, Any]:
        # Whoever unpickles it has not said that they trust its plugins.
        state = {name: value for name, value in vars(self).items() if name != "_model"}
        return {**state, "_loading": {**self._loading, "trust_plugins": False}}

    def __repr__(self) -> str:
        heading = f"{without_scratch(str(self.path))}: {self.status}, {self.info['steps']:,} steps"
        lines = dict(self.metrics)
        if not lines:
            return heading
        if baseline := self.info.get("baseline"):
            lines["baseline"] = baseline["metrics"]
        table = pd.DataFrame.from_dict(lines, orient="index")
        return f"{heading}\n{table.to_string(float_format='{:.4g}'.format, na_rep='-')}"


def load(path: AnyPath, *, trust_plugins: bool = False, plugins: Sequence[AnyPath] = (),
         precision: str = "f32") -> Run:
    """Opens a run's folder or archive. A sweep stands for its best run.

    Args:
        trust_plugins: Compile and load native code that came inside the run. Without it, only
            plugins that you have run before are loaded. Reading the figures loads none.
        plugins: Libraries or sources to load in place of the run's plugins of the same names.
        precision: Of `predict` and `generate`: "f32", or "int16" for faster matmuls with rounded
            factors.
    """
    return Run(path, trust_plugins=trust_plugins, plugins=plugins, precision=precision)


def _tell_of_checkpoint(folder: str) -> None:
    # An estimator's run is removed.
    if without_scratch(folder) == folder:
        say(f"interrupted and saved; go on with: netkiln.load({folder!r}).resume()")


def trained_run(call: Call, quiet: bool, trust_plugins: bool, plugins: Sequence[str] = ()) -> Run:
    """Performs a call that trains, and says how it ended."""
    folder = call.watched_result(_tell_of_checkpoint)
    run = Run(folder, trust_plugins=trust_plugins, plugins=plugins)
    found = run.info.get("diagnosis")
    diagnosis = f"diagnosis: {found['cause']}\n  {found['remedy']}" if found else ""
    if run.status == "diverged":
        lines = [run.info["error"], diagnosis, f"run: {without_scratch(str(run.path))}"]
        raise DivergenceError("\n".join(filter(None, lines)))
    if diagnosis:
        warn(diagnosis)
    if not quiet:
        say("\n".join([repr(run), *run.info.get("remarks", [])]))
    return run
