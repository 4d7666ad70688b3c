"""A run's model, which stays loaded between predictions. It is used through netkiln.h."""

import ctypes
import os
from collections.abc import Callable, Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from . import _header
from ._answers import answer_frame
from ._arguments import is_path, path_text, thread_count
from ._columns import (Column, as_frame, column_name, column_names, name_key, plain_array,
                       typed_column)
from ._errors import InputError, refusal, warn
from ._forecasts import forecast_frame
from ._native import watched
from ._scratch import without_scratch

#: So few rows are answered sooner than a thread that hears Ctrl-C is worth.
_FEW_ROWS = 64


class _Call:
    """The options of one call, and what it has warned of."""

    def __init__(self, threads: int | None):
        warnings: list[bytes] = []
        self._warnings = warnings
        self._stop = ctypes.c_int()
        self.options = _header.Options(
            threads=thread_count(threads) or -1, stop=ctypes.pointer(self._stop),
            warn=_header.Warn(lambda message, _: warnings.append(message)))

    def perform(self, function: Callable[..., int | None], *arguments: Any) -> int:
        if result := function(*arguments, ctypes.byref(self.options)):
            return result
        message = without_scratch(_header.error().decode(errors="replace"))
        if _header.error_is_input():
            raise InputError(message)
        raise (MemoryError if message.endswith("out of memory") else RuntimeError)(message)

    def answers(self, is_short: bool, function: Any, *arguments: Any) -> pd.DataFrame:
        def work() -> pd.DataFrame:
            answers = self.perform(function, *arguments)
            try:
                return answer_frame(answers)
            finally:
                _header.free(answers)

        frame = work() if is_short else watched(work, self._stop)
        self.show_warnings()
        return frame

    def show_warnings(self) -> None:
        for message in self._warnings:
            warn(without_scratch(message.decode(errors="replace")))


def _c_column(column: Column, kept: list[Any]) -> _header.Column:
    """`kept` gets the memory that it points to."""
    values, type_ = column.values, column.type
    if type_ in ("text", "category"):
        joined = np.frombuffer(column.joined_texts(), np.uint8)
        addresses = np.append(0, np.flatnonzero(joined == 0) + 1) + joined.ctypes.data
        addresses[-1] = 0
        values, type_ = addresses[values], "text"
        kept.append(joined)
    if 0 in values.shape[1:]:
        raise refusal(f"rows of the shape {values.shape[1:]} have no values",
                      "give the values that the model was trained on")
    values = np.require(values, requirements=("C", "A"))
    kept.append(values)
    return _header.Column(column.name.encode(errors="replace"),
                          _header.TYPES[values.dtype.name if type_ == "number" else type_],
                          values.ctypes.data, values.ndim - 1,
                          (_header.I64 * (values.ndim - 1))(*values.shape[1:]))


def _array_column(name: str, data: Any) -> Column:
    """The library matches the empty name to all its inputs."""
    shown = repr(name) if name else "the input"
    array = plain_array(shown, data)
    if array.dtype.kind in "US":
        raise refusal(f"{shown} has texts, but the model takes numbers",
                      "give the values that it was trained on")
    is_taken = array.dtype in (np.float32, np.float64, np.uint8)
    return Column(name, "number", array if is_taken else array.astype(float))


class Model:
    handle = None

    def __init__(self, run: Path, trust_plugins: bool = False, plugins: Sequence[str] = (),
                 precision: str = "f32"):
        call = _Call(None)
        call.options.precision = precision.encode()
        call.options.trust_plugins = trust_plugins
        call.options.plugins = (_header.TEXT * (len(plugins) + 1))(*map(os.fsencode, plugins))
        self.handle = call.perform(_header.open_model, os.fsencode(run))
        call.show_warnings()
        count = _header.SIZE()
        inputs = _header.inputs(self.handle, ctypes.byref(count))[:count.value]
        self._inputs = [field.name.decode() for field in inputs]
        self._keys = {name_key(name) for name in self._inputs}
        self._array_keys = {name_key(field.name.decode()) for field in inputs
                            if field.kind == _header.KIND_ARRAY}
        self._time = self._inputs[-1] if inputs and inputs[-1].kind == _header.KIND_DATE else None
        about = _header.describe(self.handle).contents
        self._is_table, self._id, self._lines = about.is_table, about.id.decode(), about.lines

    def __del__(self, close: Any = _header.close) -> None:
        close(self.handle)

    def predict(self, data: Any, threads: int | None) -> pd.DataFrame:
        if is_path(data):
            path = os.fsencode(path_text("the input", data))
            return _Call(threads).answers(False, _header.predict_file, self.handle, path)
        if self._lines == _header.EACH_TOKEN:
            return self._predict_tokens(data, threads)
        takes_a_row = len(self._inputs) > 1 and self._lines == _header.EACH_ROW
        if isinstance(data, pd.Series) and takes_a_row:
            data = data.to_frame().T.infer_objects()
        if (frame := as_frame(data)) is not None:
            return self._predict_frame(frame, threads)
        if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
            return self._predict_frame(pd.DataFrame(data), threads)
        if isinstance(data, Mapping):
            return self._predict_columns([self._named(*each) for each in data.items()], threads)
        return self._predict_array(plain_array("the input", data), threads)

    def _predict_array(self, array: np.ndarray, threads: int | None) -> pd.DataFrame:
        if array.dtype.kind in "US" or self._lines == _header.EACH_STEP:
            if array.ndim > 2 or array[:1].size != 1 or len(self._inputs) != 1:
                raise refusal(f"an array of the shape {array.shape} cannot be the model's table",
                              f"give a DataFrame with the columns {self._inputs!r:.200}")
            return self._predict_frame(pd.DataFrame(array, columns=self._inputs), threads)
        return self._predict_columns([_array_column("", array)], threads)

    def _predict_frame(self, frame: pd.DataFrame, threads: int | None) -> pd.DataFrame:
        if self._lines == _header.EACH_STEP:
            return forecast_frame(frame, self._inputs, self._time,
                                  lambda columns: self._predict_columns(columns, threads))
        names = column_names(frame)
        keys = [name_key(name) for name in names]
        has_all = self._keys <= set(keys)
        id_key = name_key(self._id) if self._id else None
        if len(self._inputs) == 1 and list(frame.columns) == [0]:  # A Series without a name.
            columns = [typed_column(self._inputs[0], frame.iloc[:, 0])]
        elif not has_all and not self._is_table:
            columns = [_array_column("", frame)]
        else:
            columns = [typed_column(name, values)
                       for name, key, (_, values) in zip(names, keys, frame.items())
                       if key in self._keys or not has_all]
        answers = self._predict_columns(columns, threads)
        answers.index = frame.index
        if id_key in keys:
            # The library has the id too if it names a picture.
            answers = answers.iloc[:, 1:] if answers.columns[0] == self._id else answers
            ids = frame.iloc[:, keys.index(id_key)]
            answers.insert(0, self._id, ids.array, allow_duplicates=True)
        return answers

    def _named(self, label: Any, values: Any) -> Column:
        name = column_name(label)
        if isinstance(values, (Set, Mapping)):
            raise refusal(f"the values of {name!r} have no order", "give a list or an array")
        if getattr(values, "ndim", 0) > 1 or name_key(name) in self._array_keys:
            return _array_column(name, values)
        return typed_column(name, pd.Series(values))

    def _predict_tokens(self, lines: Any, threads: int | None) -> pd.DataFrame:
        texts = plain_array("the input", lines)
        if texts.dtype.kind != "U" or texts.ndim != 1:
            raise refusal("this model answers each token of a text",
                          "give a list of the text's lines, or a file's path")
        return self._predict_columns([Column("", "text", np.arange(len(texts)), texts.tolist())],
                                     threads)

    def _predict_columns(self, columns: list[Column], threads: int | None) -> pd.DataFrame:
        rows = len(columns[0].values) if columns else 0
        for column in columns:
            if len(column.values) != rows:
                raise refusal(f"{column.name!r} has {len(column.values):,} rows, but "
                              f"{columns[0].name!r} has {rows:,}",
                              "give every input the same number of rows")
        kept: list[Any] = []
        given = (_header.Column * len(columns))(*(_c_column(each, kept) for each in columns))
        # The work may outlive this call, after a second Ctrl-C.
        given.kept = (kept, self)  # type: ignore[attr-defined]
        is_short = self._lines == _header.EACH_ROW and rows <= _FEW_ROWS
        return _Call(threads).answers(is_short, _header.predict_table, self.handle, given,
                                      len(columns), rows)
