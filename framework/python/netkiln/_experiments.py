"""Writes, checks and trains experiments."""

import dataclasses
import os
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import pandas as pd

from ._arguments import (AnyPath, Settings, override_words, path_text, plain_text, settings,
                         whole_or_none, yaml_text)
from ._columns import column_name
from ._data_files import DataFiles, data_files
from ._errors import refusal
from ._native import Call
from ._runs import Run, trained_run
from ._scratch import without_scratch

Pretrained = bool | AnyPath


def experiment_request(memory: DataFiles, caller: str, experiment: AnyPath | Settings,
                       overrides: Settings | None, data: Any) -> dict[str, Any]:
    """What bridge/requested_tree.cpp reads, and the command that a run records."""
    overrides = settings("overrides", overrides)
    if isinstance(experiment, Mapping):
        if data is not None and isinstance(experiment.get("dataset"), Mapping):
            experiment = {**experiment, "dataset": {**experiment["dataset"], "path": None}}
        request = {"file": "experiment", "text": yaml_text(memory.with_paths(experiment), indent=1)}
    else:
        request = {"file": path_text("the experiment", experiment)}
    if not request["file"]:
        raise refusal("there is no experiment", "give a file's path, or a dict")
    if data is not None:
        overrides["dataset.path"] = data
    words = override_words(memory.with_paths(overrides))
    return {**request, "overrides": words, "files_from_memory": memory.files,
            "command": [f"netkiln.{caller}", request["file"], *map(without_scratch, words)]}


def run(experiment: AnyPath | Settings, overrides: Settings | None = None, *, data: Any = None,
        out: AnyPath | None = None, threads: int | None = None, quiet: bool = False,
        trust_plugins: bool = False) -> Run:
    """Trains, as `netkiln run` does. Ctrl-C saves a checkpoint, for `Run.resume`.

    Args:
        experiment: A YAML file, or a dict with the same keys.
        overrides: Changes to it, such as {"training.epochs": 3}.
        data: Stands for `dataset.path`: a DataFrame, a pair (x, y) of arrays, or a dict of arrays
            named as in an NPZ file. These may also stand for any other path of the dataset, in
            the experiment or in the overrides. The run keeps a copy.
        out: A new or empty folder. By default results/<name>/<id>.
        threads: By default all cores. The result does not depend on it.
        quiet: Show only warnings.
        trust_plugins: Compile and load native code that came inside a run.

    Raises:
        InputError: For a mistake in any of these. No folder is made.
        DivergenceError: If the loss or a weight is no longer finite.
    """
    with data_files() as memory:
        call = Call("run", threads=threads, quiet=quiet, out=path_text("out", out),
                    trust_plugins=bool(trust_plugins),
                    **experiment_request(memory, "run", experiment, overrides, data))
        return trained_run(call, quiet, trust_plugins)


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Check:
    """An experiment that has passed. It prints as `netkiln check` does."""

    text: str
    #: Each input's and layer's name, type, output, parameters and flops.
    layers: pd.DataFrame
    parameters: int

    def __repr__(self) -> str:
        return self.text


def check(experiment: AnyPath | Settings, overrides: Settings | None = None, *, data: Any = None,
          threads: int | None = None, trust_plugins: bool = False) -> Check:
    """Raises InputError for every mistake that `run` could find before its first step."""
    with data_files() as memory:
        found = Call("check", threads=threads, trust_plugins=bool(trust_plugins),
                     **experiment_request(memory, "check", experiment, overrides, data)
                     ).watched_result()
    return Check(without_scratch(found["text"]), pd.DataFrame(found["layers"]), found["parameters"])


def init(data: Any, target: Hashable | Sequence[Hashable] | None = None, *, test: Any = None,
         task: str | None = None, horizon: int | None = None, quick: bool = False,
         pretrained: Pretrained = False, tune: str | None = None, prompt: Hashable | None = None,
         dataset: Settings | None = None, threads: int | None = None,
         quiet: bool = False) -> dict[str, Any]:
    """Looks at the data as `netkiln init` does, and returns an experiment for `run`.

    Args:
        data: A file, a folder, or data in memory as `run` takes it.
        target: A table's column to predict, or a list of them.
        test: A separate test set.
        task: "classes", "numbers", "language", "tags", "seq2seq" or "forecast". By default as the
            data looks.
        horizon: The steps to forecast.
        quick: For a table, a smaller model that trains in less time.
        pretrained: For texts and images, a model of the Hugging Face hub or a folder to start from,
            or True for a small one that suits the data. It is downloaded if need be.
        tune: Which of its weights learn: "none", "lora" or "all". By default by the data's size.
        prompt: With the task "seq2seq", the column that the target answers.
        dataset: Options of the dataset that are not to be inferred, such as {"ignore": ["note"]}.
    """
    with data_files() as memory:
        experiment = init_with_files(memory, data, target, test=test, task=task, horizon=horizon,
                                     quick=quick, pretrained=pretrained, tune=tune, dataset=dataset,
                                     prompt=prompt, threads=threads, quiet=quiet)
        for option, given in (("path", data), ("test_path", test)):
            if any(file["path"] == experiment["dataset"].get(option) for file in memory.files):
                experiment["dataset"][option] = given
    return experiment


def _model_name(pretrained: Pretrained) -> str | None:
    """None for no model, and empty for the one that `init` chooses."""
    if pretrained is None or isinstance(pretrained, bool):
        return "" if pretrained else None
    if not isinstance(pretrained, (str, os.PathLike)):
        raise refusal(f"pretrained cannot be {pretrained!r}", "give True, a name or a folder")
    return os.fspath(pretrained)


def init_with_files(memory: DataFiles, data: Any, target: Any, *, test: Any = None,
                    task: str | None, horizon: int | None = None, quick: bool,
                    pretrained: Pretrained, tune: str | None, dataset: Settings | None,
                    prompt: Hashable | None = None, threads: int | None,
                    quiet: bool) -> dict[str, Any]:
    """The experiment, with the paths of the files in `memory`."""
    if data is None:
        raise refusal("there is no data", "give a path, a DataFrame or arrays")
    path, options = memory.path_of(data), settings("dataset", dataset)
    targets = [] if target is None else list(target) if isinstance(target, list) else [target]
    words = override_words({f"dataset.{key}": value for key, value in options.items()})
    return Call("init", threads=threads, quiet=quiet, data=path, test=memory.path_of(test, "test"),
                targets=[column_name(each) for each in targets], task=plain_text("task", task),
                horizon=whole_or_none("horizon", horizon), quick=bool(quick), settings=words,
                pretrained=_model_name(pretrained), tune=plain_text("tune", tune),
                prompt="" if prompt is None else column_name(prompt),
                files_from_memory=memory.files).watched_result()
