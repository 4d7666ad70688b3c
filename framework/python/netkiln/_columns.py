"""A DataFrame's columns as typed arrays, in the same way for training and for prediction."""

import dataclasses
import datetime
import unicodedata
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ._errors import InputError, refusal

_MISSING_INTEGER = np.iinfo(np.int64).min
_DAY = datetime.timedelta(days=1)


@dataclasses.dataclass
class Column:
    name: str
    #: "number", "date" (days since 1970), "time" (hours since midnight), "text" or "category".
    type: str
    #: For the last two, each row's position in `texts`, or -1.
    values: np.ndarray
    texts: Sequence[str] = ()
    #: For dates that had a time zone, and are now in UTC: each one's offset in minutes.
    offsets: np.ndarray | None = None

    def joined_texts(self) -> bytes:
        """In UTF-8, each with a zero byte after it."""
        joined = "\0".join([*self.texts, ""])
        if joined.count("\0") > len(self.texts):
            joined = "".join(text.replace("\0", " ") + "\0" for text in self.texts)
        try:
            return joined.encode()
        except UnicodeEncodeError as error:
            raise _no_column(self.name, str(error)) from None


@dataclasses.dataclass
class Table:
    columns: list[Column]
    #: Only a series reads these.
    index: Sequence[Column] = ()

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Table":
        return cls([typed_column(name, values)
                    for name, (_, values) in zip(column_names(frame), frame.items())])


def telling_levels(frame: pd.DataFrame) -> list[tuple[str, pd.Series]]:
    """The levels of the index that may be a time or name a series, each with a name.

    Numbers without a name only count the rows, and a level that is also a column says nothing new.
    """
    taken = {name_key(name) for name in column_names(frame)}
    levels = []
    for number, label in enumerate(frame.index.names):
        values = pd.Series(frame.index.get_level_values(number))
        is_time = values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype)
        name = column_name(label) if label is not None else "time" if is_time else f"level_{number}"
        if name_key(name) not in taken and (label is not None or values.dtype.kind not in "iuf"):
            taken.add(name_key(name))
            levels.append((name, values))
    return levels


def as_frame(data: Any) -> pd.DataFrame | None:
    """None if it is no table. Those of Polars and Arrow convert themselves."""
    if not isinstance(data, (pd.DataFrame, pd.Series)) and hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if isinstance(data, pd.Series):
        return data.to_frame()
    return data if isinstance(data, pd.DataFrame) else None


def column_name(label: Hashable) -> str:
    name = "_".join(filter(None, map(str, label))) if isinstance(label, tuple) else str(label)
    return unicodedata.normalize("NFC", " ".join(name.replace("\0", " ").split()))


def column_names(frame: pd.DataFrame) -> list[str]:
    """As they would be read from a file."""
    return [column_name(label) or f"column_{number}"
            for number, label in enumerate(frame.columns, 1)]


def name_key(name: str) -> str:
    """Names with the same key may be taken for each other."""
    return "".join(filter(str.isalnum, name.casefold()))


def typed_column(name: str, values: pd.Series) -> Column:
    try:
        return _typed(name, values)
    except (TypeError, ValueError, OverflowError, NotImplementedError) as error:
        raise _no_column(name, str(error)) from None


def _typed(name: str, values: pd.Series) -> Column:
    if hasattr(values.dtype, "pyarrow_dtype") and values.dtype.kind not in "iuf":
        values = values.array.__arrow_array__().to_pandas(date_as_object=False)
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if isinstance(values.dtype, pd.PeriodDtype):
        values = values.dt.start_time
    if isinstance(values.dtype, pd.DatetimeTZDtype):
        universal = values.dt.tz_convert(None)
        offsets = (values.dt.tz_localize(None) - universal) / pd.Timedelta(minutes=1)
        return dataclasses.replace(_typed(name, universal),
                                   offsets=offsets.fillna(0).to_numpy(np.float32))
    kind, is_numpy = values.dtype.kind, isinstance(values.dtype, np.dtype)
    if kind == "f":
        width = np.float32 if values.dtype.itemsize <= 4 else np.float64
        return Column(name, "number", values.to_numpy(width) if is_numpy
                      else values.to_numpy(width, na_value=np.nan))
    if kind == "i" or (kind == "u" and not (values >= 2 ** 63 - 1).any()):
        return Column(name, "number", values.to_numpy(np.int64) if is_numpy
                      else values.astype("Int64").to_numpy(np.int64, na_value=_MISSING_INTEGER))
    if kind == "M" and is_numpy:
        days = (values.to_numpy() - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
        return Column(name, "date", days)
    if kind == "m" and is_numpy:
        return Column(name, "number", values.to_numpy() / np.timedelta64(1, "s"))
    try:
        positions, different = pd.factorize(values.to_numpy() if is_numpy else values)
    except TypeError:
        positions, different = pd.factorize(_joined_labels(values))
    objects = np.asarray(different.astype(object))
    if isinstance(values.dtype, pd.CategoricalDtype):
        return Column(name, "category", positions.astype(np.int32), list(map(_spelled, objects)))
    return _of_objects(name, positions, objects)


def _joined_labels(values: pd.Series) -> np.ndarray:
    """Lists of labels, spelled as those of a JSON record are."""
    lists = {row: sorted(cell) if isinstance(cell, set) else list(cell)
             for row, cell in enumerate(values) if isinstance(cell, (list, set, np.ndarray))}
    found = pd.api.types.infer_dtype([label for own in lists.values() for label in own])
    # Whole numbers are labels too, unless they are as many in each row, as a vector's are.
    are_codes = found == "integer" and len(set(map(len, lists.values()))) > 1
    if not lists or not (found in ("string", "empty") or are_codes):
        raise TypeError("its cells hold several values that are no labels")
    cells = values.to_numpy(object, copy=True)
    for row, labels in lists.items():
        if any("|" in str(label) for label in labels):
            raise ValueError(f"a label in row {row + 1} has a '|', which separates labels")
        cells[row] = "|".join(map(str, labels))
    return cells


def _of_objects(name: str, positions: np.ndarray, different: np.ndarray) -> Column:
    """Only the different values are converted, and their Python types decide how."""
    def spread(type_: str, numbers: Any, missing: Any = np.nan) -> Column:
        return Column(name, type_, np.array([*numbers, missing])[positions])

    found = pd.api.types.infer_dtype(different)
    if found in ("string", "empty"):
        return Column(name, "text", positions.astype(np.int32), different.tolist())
    if found == "integer" and all(abs(int(value)) < 2 ** 63 for value in different):
        return spread("number", map(int, different), _MISSING_INTEGER)
    if found in ("floating", "mixed-integer-float", "decimal"):
        return spread("number", map(float, different))
    if found in ("date", "datetime", "datetime64", "period"):
        return spread("date", map(_days, different))
    if found in ("timedelta", "timedelta64"):
        return spread("number", (pd.Timedelta(value).total_seconds() for value in different))
    if found == "time":
        return spread("time", (each.hour + each.minute / 60 + (each.second + each.microsecond / 1e6)
                               / 3600 for each in different))
    return Column(name, "text", positions.astype(np.int32), list(map(_spelled, different)))


def _days(value: Any) -> float:
    if isinstance(value, (pd.Period, np.datetime64)):
        value = value.start_time if isinstance(value, pd.Period) else pd.Timestamp(value)
    if not isinstance(value, datetime.datetime):
        return (value - datetime.date(1970, 1, 1)) / _DAY
    zone = datetime.timezone.utc if value.tzinfo else None
    return (value - datetime.datetime(1970, 1, 1, tzinfo=zone)) / _DAY


def _spelled(value: Any) -> str:
    if isinstance(value, pd.Period):
        value = value.start_time
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, bytes):
        value = value.decode()
    if isinstance(value, (complex, np.complexfloating, tuple)):
        raise TypeError(f"it has a {type(value).__name__}")
    return str(value)


def _no_column(name: str, cause: str) -> InputError:
    return refusal(f"column {name!r} is not of numbers, texts or dates: {cause}",
                   "drop it, or spread it over several columns")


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
