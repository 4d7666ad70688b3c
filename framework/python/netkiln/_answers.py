"""The library's answers as DataFrames."""

import ctypes
import io
from typing import Any

import numpy as np
import pandas as pd

# The program puts an apostrophe before a text that a spreadsheet would take for a formula.
_GUARDED = r"^'(?=[=+\-@\t\r])"


def parsed_csv(text: str) -> pd.DataFrame:
    frame = pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""],
                        skip_blank_lines=False, low_memory=False, float_precision="round_trip",
                        dtype={"token": str})
    frame.columns = frame.columns.str.replace(_GUARDED, "", regex=True)
    return frame.replace(_GUARDED, "", regex=True)


def typed_labels(labels: list[str]) -> np.ndarray:
    """Numbers and truths as such, if that loses nothing of their spelling."""
    for convert in (int, float, {"True": True, "False": False}.get):
        try:
            values = [convert(label) for label in labels]  # type: ignore[operator]
        except ValueError:
            continue
        if None not in values and list(map(str, values)) == labels:
            return np.array(values)
    return np.array(labels, dtype=object)


def _borrowed(memory: dict[str, int], element: Any, columns: int) -> np.ndarray:
    values = (element * memory["size"]).from_address(memory["address"])
    return np.frombuffer(values, element).reshape(-1, columns)


def answer_frame(parts: list[dict[str, Any]], answers: list[dict[str, Any]]) -> pd.DataFrame:
    """`answers` point into the call that gave them, which must still be alive."""
    frames = []
    for part, answer in zip(parts, answers):
        if headings := part["label_headings"]:
            classes = _borrowed(answer["classes"], ctypes.c_int64, len(headings))
            frame = pd.DataFrame(part["labels"][classes], columns=headings)
            frames.append(frame.mask(classes < 0) if (classes < 0).any() else frame)
        if headings := part["headings"]:
            numbers = _borrowed(answer["numbers"], ctypes.c_double, len(headings))
            frames.append(pd.DataFrame(numbers.astype(part["dtype"]), columns=headings))
    return frames[0] if len(frames) == 1 else pd.concat(frames, axis=1)
