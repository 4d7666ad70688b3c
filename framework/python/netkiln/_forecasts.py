"""A DataFrame of series for the library, and its forecast in that frame's index and time zone."""

import contextlib
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from ._columns import Column, column_names, name_key, telling_levels, typed_column
from ._errors import InputError

# pandas 1 has no name for it, and reads it unasked.
_ISO_FORMAT = None if pd.__version__.startswith("1.") else "ISO8601"


def _has_dates(values: pd.Series) -> bool:
    return typed_column("", values.iloc[:1]).type == "date"


def _for_library(name: str, values: pd.Series) -> Column:
    """Times with a zone go as texts, which keep its offsets."""
    if not isinstance(values.dtype, pd.DatetimeTZDtype):
        return typed_column(name, values)
    positions, different = pd.factorize(values)
    return Column(name, "text", positions.astype(np.int32),
                  [each.isoformat(" ", "milliseconds") for each in different])


def _in_zone(texts: pd.Series, history: pd.Series) -> pd.Series:
    """The library may not have seen the clocks change, and so have written an old offset."""
    instants = pd.to_datetime(texts, utc=True, format=_ISO_FORMAT).dt.tz_convert(history.dt.tz)
    if history.dt.hour.nunique() == 24:
        return instants
    bare = texts.str.replace(r"(Z|[+-]\d\d:\d\d)$", "", regex=True)
    clock = pd.to_datetime(bare, format=_ISO_FORMAT)
    local = clock.dt.tz_localize(history.dt.tz, ambiguous="NaT", nonexistent="shift_forward")
    return local.fillna(instants)


def _like(answers: pd.Series, history: pd.Series) -> pd.Series:
    """Times or ids, of the type that they have in the history."""
    dtype = history.dtype
    if isinstance(dtype, pd.DatetimeTZDtype):
        return _in_zone(answers, history).astype(dtype)
    if isinstance(dtype, pd.PeriodDtype):
        return pd.to_datetime(answers, format=_ISO_FORMAT).dt.to_period(dtype.freq)
    if _has_dates(history):
        times = pd.to_datetime(answers, format=_ISO_FORMAT)
        return times.astype(dtype) if dtype.kind == "M" else times
    if dtype.kind in "iuf":
        numbers = pd.to_numeric(answers, errors="coerce")
        return numbers if numbers.notna().all() else answers
    own = {str(value): value for value in history.unique()}
    return answers.map(lambda value: own.get(str(value), value))


def forecast_frame(frame: pd.DataFrame, inputs: Sequence[str], time: str | None,
                   predict: Callable[[list[Column]], pd.DataFrame]) -> pd.DataFrame:
    """`inputs` are the model's, and `time` is the one of them that has dates."""
    names = inputs[:1] if list(frame.columns) == [0] else column_names(frame)
    given = [(name, values) for name, (_, values) in zip(names, frame.items())]
    levels = telling_levels(frame)
    if time and name_key(time) not in [name_key(name) for name, _ in levels + given]:
        levels = [(time if _has_dates(values) else name, values) for name, values in levels]
    needed = {name_key(name) for name in inputs}
    columns = []
    for name, values in levels + given:
        with contextlib.suppress(*() if name_key(name) in needed else (InputError,)):
            columns.append(_for_library(name, values))
    answers = predict(columns)

    history = {name_key(name): values for name, values in levels + given}
    if isinstance(frame.columns, (pd.DatetimeIndex, pd.PeriodIndex)):
        history[name_key(time or "time")] = frame.columns.to_series()
    in_index: list[str] = []
    for name in answers.columns:
        if answers[name].dtype.kind == "f" and name_key(name) not in needed:
            continue
        if name_key(name) in history:
            answers[name] = _like(answers[name], history[name_key(name)])
        if name_key(name) in [name_key(level) for level, _ in levels] or (
                in_index and name == "time"):
            in_index.append(name)
    if not in_index:
        return answers
    answers = answers.set_index(in_index)
    if len(in_index) == frame.index.nlevels == 1:
        answers.index.name = frame.index.name
    return answers
