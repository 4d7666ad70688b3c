"""The library's answers as DataFrames."""

import ctypes

import numpy as np
import pandas as pd

from . import _header


def _typed_labels(labels: list[str]) -> np.ndarray:
    """Numbers and truths as such, if that loses nothing of their spelling."""
    for convert in (int, float, {"True": True, "False": False}.get):
        try:
            values = [convert(label) for label in labels]  # type: ignore[operator]
        except ValueError:
            continue
        if None not in values and list(map(str, values)) == labels and "nan" not in labels:
            return np.array(values)
    return np.array(labels, dtype=object)


def _column(answers: int, position: int, field: _header.Field, rows: int) -> pd.Series:
    if field.kind == _header.KIND_NUMBER:
        numbers = np.ctypeslib.as_array(_header.numbers(answers, position), [rows])
        with np.errstate(over="ignore"):
            narrow = numbers.astype(np.float32)
        is_narrow = np.array_equal(narrow, numbers, equal_nan=True)
        return pd.Series(narrow if is_narrow else numbers.copy())
    classes = np.ctypeslib.as_array(_header.classes(answers, position), [rows])
    texts = [label.decode(errors="replace") for label in field.labels[:field.label_count]] or [""]
    is_prose = field.kind == _header.KIND_PROSE
    labels = np.array(texts, dtype=object) if is_prose else _typed_labels(texts)
    column = pd.Series(labels[classes])
    return column.mask(classes < 0) if (classes < 0).any() else column


def answer_frame(answers: int) -> pd.DataFrame:
    """A copy of a table of answers."""
    count, rows = _header.SIZE(), _header.I64()
    fields = _header.table(answers, ctypes.byref(count), ctypes.byref(rows))[:count.value]
    frame = pd.DataFrame({position: _column(answers, position, field, rows.value)
                          for position, field in enumerate(fields)}, copy=False)
    frame.columns = pd.Index([field.name.decode(errors="replace") for field in fields])
    return frame
