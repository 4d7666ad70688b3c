"""Spells a DataFrame's values, in the same way for training and for prediction."""

import datetime
import unicodedata
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from ._errors import InputError, refusal


def as_frame(data: Any) -> pd.DataFrame | None:
    """None if it is no table. Those of Polars and Arrow convert themselves."""
    if not isinstance(data, (pd.DataFrame, pd.Series)) and hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if isinstance(data, pd.Series):
        return data.to_frame()
    return data if isinstance(data, pd.DataFrame) else None


def column_name(label: Hashable) -> str:
    name = "_".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
    return unicodedata.normalize("NFC", " ".join(name.split()))


def column_names(frame: pd.DataFrame) -> list[str]:
    """As they would be read from a file."""
    return [column_name(label) or f"column_{number}"
            for number, label in enumerate(frame.columns, 1)]


def name_key(name: str) -> str:
    """Names with the same key may be taken for each other."""
    return "".join(filter(str.isalnum, name.casefold()))


def holds_numbers(column: pd.Series) -> bool:
    types = pd.api.types
    return types.is_integer_dtype(column.dtype) or types.is_float_dtype(column.dtype)


def _spelled(value: Any) -> str:
    if isinstance(value, pd.Period):
        value = value.start_time
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, (complex, np.complexfloating, tuple)):
        raise TypeError(f"it has a {type(value).__name__}")
    return str(value).replace("\0", " ").encode().decode()


def spelled_column(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the different texts, or -1 if its value is missing; and those."""
    try:
        positions, values = pd.factorize(column)
        return positions, [_spelled(value) for value in values]
    except (TypeError, ValueError, NotImplementedError) as error:
        raise refusal(f"column {column_name(column.name)!r} is not of numbers, texts or dates: "
                      f"{error}", "drop it, or spread it over several columns") from None


def plain_array(name: str, data: Any) -> np.ndarray:
    """An array of numbers or of texts, and never of objects."""
    try:
        array = np.asarray(data)
        if array.dtype == object:
            are_texts = array.size > 0 and all(isinstance(each, str) for each in array.flat)
            array = array.astype(str if are_texts else float)
    except (TypeError, ValueError, RuntimeError) as error:
        raise _no_array(name, str(error)) from None
    if array.dtype.kind not in "biufUS" or array.ndim == 0:
        raise _no_array(name, f"it is a {type(data).__name__} of {array.dtype}")
    return array


def _no_array(name: str, cause: str) -> InputError:
    return refusal(f"{name} is not an array of numbers: {cause}",
                   "give rows of the same shape, or a DataFrame")
