"""A run's model, which stays loaded between predictions."""

from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ._answers import answer_frame, parsed_csv, typed_labels
from ._arguments import is_path, override_words, path_text
from ._cells import as_frame, column_name, column_names, name_key, plain_array
from ._errors import refusal
from ._given import GivenColumns
from ._native import Call
from ._spool import TABLE_SPELLING, open_spool


class Model:
    def __init__(self, run: Path, trust_plugins: bool = False, plugins: Sequence[str] = ()):
        self.opened = Call("open", run=str(run), trust_plugins=trust_plugins, plugins=plugins)
        self._facts = self.opened.result()
        self._inputs = [each["name"] for each in self._facts["inputs"]]
        self._keys = {name_key(name) for name in self._inputs}
        self._array_keys = {name_key(each["name"]) for each in self._facts["inputs"]
                            if each["is_array"]}
        self._parts = [{**part, "labels": typed_labels(part["labels"])}
                       for part in self._facts["parts"]]

    def predict(self, data: Any, threads: int | None) -> pd.DataFrame:
        if is_path(data):
            return self._predict_file(path_text("the input", data), threads)
        if self._facts["answers_tokens"]:
            return self._predict_tokens(data, threads)
        if isinstance(data, pd.Series) and len(self._inputs) > 1:
            data = data.to_frame().T.infer_objects()
        if (frame := as_frame(data)) is not None:
            return self._predict_frame(frame, threads)
        if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
            return self._predict_frame(pd.DataFrame(data), threads)
        if isinstance(data, Mapping):
            return self._predict_given(self._named(data), threads)
        return self._predict_array(plain_array("the input", data), threads)

    def _predict_array(self, array: np.ndarray, threads: int | None) -> pd.DataFrame:
        if array.dtype.kind in "US" or self._facts["is_forecast"]:
            if array.ndim > 2 or array[:1].size != 1 or len(self._inputs) != 1:
                raise refusal(f"an array of the shape {array.shape} cannot be the model's table",
                              f"give a DataFrame with the columns {self._inputs!r:.200}")
            return self._predict_frame(pd.DataFrame(array, columns=self._inputs), threads)
        given = GivenColumns()
        given.add_array("", array)
        return self._predict_given(given, threads)

    def _predict_frame(self, frame: pd.DataFrame, threads: int | None) -> pd.DataFrame:
        if self._facts["is_forecast"]:
            return self._forecast(frame, threads)
        if self._facts["is_table"] and self._array_keys:
            # Its cells name pictures. The reader would skip a row with nothing in it.
            return self._predict_table(frame.assign(**{"--row": 1}), threads).set_axis(frame.index)
        names = column_names(frame)
        keys = [name_key(name) for name in names]
        has_all = self._keys <= set(keys)
        given = GivenColumns()
        if len(self._inputs) == 1 and list(frame.columns) == [0]:  # A Series without a name.
            given.add_column(self._inputs[0], frame.iloc[:, 0])
        elif not has_all and not self._facts["is_table"]:
            given.add_array("", self._numbers("the input", frame))
        else:
            for name, key, (_, column) in zip(names, keys, frame.items()):
                if key in self._keys or not has_all:
                    given.add_column(name, column)
        answers = self._predict_given(given, threads)
        answers.index = frame.index
        if (id_name := self._facts["id"]) and name_key(id_name) in keys:
            ids = frame.iloc[:, keys.index(name_key(id_name))]
            answers.insert(0, id_name, ids.array, allow_duplicates=True)
        return answers

    @staticmethod
    def _numbers(name: str, data: Any) -> np.ndarray:
        array = plain_array(name, data)
        if array.dtype.kind in "US":
            raise refusal(f"{name} has texts, but the model takes numbers",
                          "give the values that it was trained on")
        return array

    def _named(self, data: Mapping[Any, Any]) -> GivenColumns:
        given = GivenColumns()
        for label, values in data.items():
            name = column_name(label)
            if isinstance(values, (Set, Mapping)):
                raise refusal(f"the values of {name!r} have no order", "give a list or an array")
            if getattr(values, "ndim", 0) > 1 or name_key(name) in self._array_keys:
                given.add_array(name, self._numbers(repr(name), values))
            else:
                given.add_column(name, pd.Series(values, name=name))
        return given

    def _predict_given(self, given: GivenColumns, threads: int | None) -> pd.DataFrame:
        call = Call("predict", opened=self.opened, threads=threads, arrays=given.arrays,
                    columns=given.columns, rows=given.rows)
        return answer_frame(self._parts, call.result())

    def _predict_file(self, path: str, threads: int | None, **spelling: Any) -> pd.DataFrame:
        words = override_words({f"dataset.{key}": value for key, value in spelling.items()})
        return parsed_csv(Call("predict_file", opened=self.opened, threads=threads, path=path,
                               settings=words).result())

    def _predict_table(self, frame: pd.DataFrame, threads: int | None) -> pd.DataFrame:
        with open_spool() as spool:
            return self._predict_file(spool.path_of(frame), threads, **TABLE_SPELLING)

    def _forecast(self, frame: pd.DataFrame, threads: int | None) -> pd.DataFrame:
        """Only the reader of series sorts the rows and tells the series apart."""
        answers = self._predict_table(frame, threads)
        for name in frame.select_dtypes(["datetime", "datetimetz"]).columns:
            if name in answers:
                answers[name] = pd.to_datetime(answers[name])
        return answers

    def _predict_tokens(self, lines: Any, threads: int | None) -> pd.DataFrame:
        texts = plain_array("the input", lines)
        if texts.dtype.kind != "U" or texts.ndim != 1:
            raise refusal("this model answers each token of a text",
                          "give a list of the text's lines, or a file's path")
        with open_spool() as spool:
            path = spool.folder / "text"
            path.write_text("\n".join(texts), encoding="utf-8")
            return self._predict_file(str(path), threads, encoding="utf-8")
