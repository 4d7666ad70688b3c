"""New rows as the arrays that bridge/prediction.cpp reads."""

from typing import Any

import numpy as np
import pandas as pd

from ._cells import holds_numbers, spelled_column
from ._errors import refusal

_LARGEST_EXACT = 2 ** 53


class GivenColumns:
    """It keeps alive all the memory that its arrays point to."""

    def __init__(self) -> None:
        self.columns: list[dict[str, Any]] = []
        self.arrays: list[np.ndarray] = []
        self._texts: list[np.ndarray] = []

    @property
    def rows(self) -> int:
        return len(self.arrays[0]) if self.arrays else 0

    def add_column(self, name: str, column: pd.Series) -> None:
        if column.dtype == np.float32:
            self.add_array(name, column.to_numpy())
        elif holds_numbers(column):
            numbers = column.to_numpy(np.float64, na_value=np.nan)
            if column.dtype.kind in "iu" and (np.abs(numbers) >= _LARGEST_EXACT).any():
                self._add_texts(name, column)
            else:
                self._add(name, numbers)
        else:
            self._add_texts(name, column)

    def add_array(self, name: str, array: np.ndarray) -> None:
        """Of numbers. The library matches the empty name to all its inputs."""
        self._add(name, array if array.dtype in (np.float32, np.uint8) else array.astype(float))

    def _add_texts(self, name: str, column: pd.Series) -> None:
        """Each row is the address of its text, or 0."""
        positions, texts = spelled_column(column)
        encoded = [text.encode() + b"\0" for text in texts]
        self._texts.append(np.frombuffer(b"".join(encoded), np.uint8))
        addresses = np.cumsum([self._texts[-1].ctypes.data, *map(len, encoded)], dtype=np.uint64)
        addresses[-1] = 0
        self._add(name, addresses[positions])

    def _add(self, name: str, array: np.ndarray) -> None:
        if self.arrays and len(array) != self.rows:
            raise refusal(f"{name!r} has {len(array):,} rows, but {self.columns[0]['name']!r} has "
                          f"{self.rows:,}", "give every input the same number of rows")
        if 0 in array.shape[1:]:
            raise refusal(f"rows of the shape {array.shape[1:]} have no values",
                          "give the values that the model was trained on")
        self.arrays.append(np.require(array, requirements=("C", "A")))
        self.columns.append({"name": name, "dtype": array.dtype.name, "shape": array.shape[1:]})
