"""Writes data from memory to the files that a run reads and keeps."""

import contextlib
import csv
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._arguments import is_path, path_text
from ._cells import as_frame, column_names, holds_numbers, plain_array, spelled_column
from ._scratch import scratch_folder

#: How `write_table` spells a table, as options of its dataset.
TABLE_SPELLING = {"header": True, "separator": ",", "decimal": "point"}
_DEEPEST_DATASET = 8


def write_table(frame: pd.DataFrame, path: Path) -> None:
    columns = {}
    for position, (_, column) in enumerate(frame.items()):
        if holds_numbers(column):
            is_sparse = isinstance(column.dtype, pd.SparseDtype)
            columns[position] = column.to_numpy() if is_sparse else column.array
        else:
            positions, texts = spelled_column(column)
            columns[position] = np.array([*texts, ""], dtype=object)[positions]
    pd.DataFrame(columns, copy=False).to_csv(
        path, header=column_names(frame), index=False, quoting=csv.QUOTE_NONNUMERIC)


def _write_arrays(data: Any, path: Path) -> None:
    if not isinstance(data, Mapping):
        data = dict(zip("xy", data)) if isinstance(data, tuple) and len(data) == 2 else {"x": data}
    arrays: dict[str, Any] = {str(name): plain_array(repr(name), data[name]) for name in data}
    np.savez(path, **arrays)


class Spool:
    def __init__(self, folder: Path):
        self.folder = folder
        #: The `path`, the dataset's `type` and the `categorical` columns of each.
        self.files: list[dict[str, Any]] = []

    def path_of(self, data: Any, stem: str = "data") -> str:
        """That of a new file with the data, unless it is a path already."""
        if data is None or is_path(data):
            return path_text(stem, data)
        frame = as_frame(data)
        kind = "npz" if frame is None else "csv"
        path = self.folder / f"{stem}.{kind}"
        if path.exists():
            path = path.with_stem(f"{stem}_{len(self.files)}")
        categorical = []
        if frame is None:
            _write_arrays(data, path)
        else:
            write_table(frame, path)
            categorical = [name for name, dtype in zip(column_names(frame), frame.dtypes)
                           if isinstance(dtype, pd.CategoricalDtype)]
        self.files.append({"path": str(path), "type": kind, "categorical": categorical})
        return str(path)

    def with_paths(self, value: Any, key: str = "") -> Any:
        """An experiment, or its overrides, with a file in place of each dataset's data."""
        option = key.rpartition(".")[2]
        if key.startswith("dataset.") and option.endswith("path") and value is not None:
            return self.path_of(value, option.removesuffix("path").strip("_") or "data")
        if not isinstance(value, Mapping) or key.count(".") > _DEEPEST_DATASET:
            return value
        return {name: self.with_paths(item, f"{key}.{name}" if key else str(name))
                for name, item in value.items()}


@contextlib.contextmanager
def open_spool() -> Iterator[Spool]:
    with scratch_folder() as folder:
        yield Spool(folder)
