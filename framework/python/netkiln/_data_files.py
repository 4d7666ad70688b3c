"""Writes data from memory to the files that a run reads and keeps."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._arguments import is_path, path_text
from ._columns import Column, Table, as_frame, plain_array, telling_levels, typed_column
from ._errors import InputError
from ._scratch import scratch_folder

_DEEPEST_DATASET = 8


def _write_table(table: Table, path: Path) -> None:
    """As safetensors, for formats/typed/typed_file.cpp."""
    metadata, tensors = {"netkiln": "table"}, {}
    for position, column in [*enumerate(table.columns),
                             *((f"index.{i}", level) for i, level in enumerate(table.index))]:
        metadata |= {f"{position}.name": column.name, f"{position}.type": column.type}
        tensors[str(position)] = column.values
        if column.offsets is not None:
            tensors[f"{position}.offsets"] = column.offsets
        if column.type in ("text", "category"):
            tensors[f"{position}.texts"] = np.frombuffer(column.joined_texts(), np.uint8)
    # The widest come first, so that all are aligned.
    ordered = sorted(tensors.items(), key=lambda entry: -entry[1].itemsize)
    header: dict[str, Any] = {"__metadata__": metadata}
    end = 0
    for name, values in ordered:
        header[name] = {"dtype": f"{values.dtype.kind.upper()}{8 * values.itemsize}",
                        "shape": values.shape, "data_offsets": [end, end + values.nbytes]}
        end += values.nbytes
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    with open(path, "wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for _, values in ordered:
            file.write(np.ascontiguousarray(values).data)


def _index_columns(frame: pd.DataFrame) -> list[Column]:
    columns = []
    for name, values in telling_levels(frame):
        with contextlib.suppress(InputError):  # Any index will do for a plain table.
            columns.append(typed_column(name, values))
    return columns


def _write_arrays(data: Any, path: Path) -> None:
    if not isinstance(data, Mapping):
        data = dict(zip("xy", data)) if isinstance(data, tuple) and len(data) == 2 else {"x": data}
    arrays: dict[str, Any] = {str(name): plain_array(repr(name), data[name]) for name in data}
    np.savez(path, **arrays)


class DataFiles:
    def __init__(self, folder: Path):
        self.folder = folder
        #: The `path` and the dataset's `type` of each.
        self.files: list[dict[str, str]] = []

    def path_of(self, data: Any, stem: str = "data") -> str:
        """That of a new file with the data, unless it is a path already."""
        if data is None or is_path(data):
            return path_text(stem, data)
        if (frame := as_frame(data)) is not None:
            data = Table(Table.of(frame).columns, _index_columns(frame))
        is_table = isinstance(data, Table)
        path = self.folder / f"{stem}.{'safetensors' if is_table else 'npz'}"
        if path.exists():
            path = path.with_stem(f"{stem}_{len(self.files)}")
        (_write_table if is_table else _write_arrays)(data, path)
        self.files.append({"path": str(path), "type": "csv" if is_table else "npz"})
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
def data_files() -> Iterator[DataFiles]:
    with scratch_folder() as folder:
        yield DataFiles(folder)
