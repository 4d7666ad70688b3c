"""scikit-learn estimators that train what `netkiln init` would write for their data."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import validation
from sklearn.utils.multiclass import check_classification_targets

from ._arguments import Settings, settings
from ._columns import Table, as_frame, column_names, name_key, typed_column
from ._data_files import data_files
from ._errors import InputError
from ._experiments import Pretrained, run, init_with_files
from ._saved_model import SavedModel

_Self = TypeVar("_Self", bound="_Estimator")

_ARGUMENTS_HELP = """

    X is an array of numbers, or a DataFrame, which may have texts, categories and dates. Either may
    have missing values. The model and its training are those of `netkiln init`, which holds out
    some rows to decide when to stop. Here none are held out for a test. The order of the rows
    decides nothing, and no split is by time.

    Args:
        seed: Decides the initial weights and the order of training.
        epochs, batch_size, learning_rate: In place of those that `init` chooses.
        quick: A smaller model, as with `init --quick`.
        pretrained, tune: For columns of texts or of images' paths, as in `netkiln.init`.
        overrides: Other changes to the experiment, such as {"optimizer.weight_decay": 0}.
        threads: By default all cores, or a joblib worker's share. Results do not depend on it.
        verbose: Show what `init` concluded, and the training's progress.

    Attributes:
        experiment_: The experiment that was trained, with every default filled in.
        history_: Its log, as a DataFrame.
        metrics_: Its final figures, by split and then by name.
    """


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    """What scikit-learn's checks refuse is bad input too."""
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from None


def _unused_names(count: int, frame: pd.DataFrame) -> list[str]:
    taken = {name_key(name) for name in frame.columns}
    names = (f"target{number or ''}" for number in range(len(taken) + count))
    return [name for name in names if name not in taken][:count]


def _in_own_order(table: Table) -> Table:
    """Sorts the rows by a hash of their values, which shuffles them alike from any order."""
    hashes = np.zeros(len(table.columns[0].values), np.uint64)
    for column in table.columns:
        if column.texts:
            of_texts = pd.util.hash_array(np.array(column.texts, object), categorize=False)
            bits = np.append(of_texts, np.uint64(0))[column.values]
        else:
            # Equal numbers of any type hash alike, and so does NaN in all its forms.
            values = column.values.astype(np.float64, copy=False)
            gaps = np.isnan(values)
            bits = (np.where(gaps, np.nan, values) if gaps.any() else values).view(np.uint64)
        hashes ^= bits
        hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    order = np.argsort(hashes)
    return Table([dataclasses.replace(column, values=column.values.take(order))
                  for column in table.columns])


class _Estimator(BaseEstimator):
    _task: str
    # For an estimator that was pickled before it had these.
    pretrained: Pretrained = False
    tune: str | None = None

    def __init__(self, *, seed: int = 0, epochs: int | None = None, batch_size: int | None = None,
                 learning_rate: float | None = None, quick: bool = False,
                 pretrained: Pretrained = False, tune: str | None = None,
                 overrides: Settings | None = None, threads: int | None = None,
                 verbose: bool = False):
        self.seed = seed
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.quick = quick
        self.pretrained = pretrained
        self.tune = tune
        self.overrides = overrides
        self.threads = threads
        self.verbose = verbose

    def fit(self: _Self, X: Any, y: Any) -> _Self:
        """Trains a new model."""
        self.__dict__.pop("_saved", None)
        with _refusing():
            table = self._table(X, is_training=True)
            if y is None:
                raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y "
                                 "is None")
            targets = self._targets(y)
            validation.check_consistent_length(table, targets)
        names = _unused_names(targets.shape[1], table)
        columns = Table.of(table).columns + [typed_column(name, pd.Series(values))
                                             for name, values in zip(names, targets.T)]
        with data_files() as memory:
            experiment = init_with_files(memory, _in_own_order(Table(columns)), names,
                                         task=self._task, quick=self.quick, dataset=None,
                                         pretrained=self.pretrained, tune=self.tune,
                                         threads=self.threads, quiet=not self.verbose)
            for key in ("test", "by"):
                experiment["split"].pop(key, None)
            done = run(experiment, self._overrides(), out=memory.folder / "run",
                       threads=self.threads, quiet=not self.verbose)
            self._saved = SavedModel(done.path)
        self.experiment_, self.history_, self.metrics_ = done.experiment, done.history, done.metrics
        self.experiment_["dataset"]["path"] = None
        return self

    def _overrides(self) -> dict[str, Any]:
        named = {"name": type(self).__name__.lower(), "seed": self.seed,
                 "training.epochs": self.epochs, "training.batch_size": self.batch_size,
                 "optimizer.learning_rate": self.learning_rate}
        return {**{key: value for key, value in named.items() if value is not None},
                **settings("overrides", self.overrides)}

    def _targets(self, y: Any) -> np.ndarray:
        """A column of numbers for each."""
        raise NotImplementedError

    def _table(self, X: Any, is_training: bool) -> pd.DataFrame:
        frame = None if isinstance(X, pd.Series) else as_frame(X)
        is_named = frame is not None and all(isinstance(label, str) for label in frame.columns)
        # These changed their names in scikit-learn 1.6.
        is_new = hasattr(validation, "validate_data")
        if frame is None:
            options: dict[str, Any] = {
                "ensure_all_finite" if is_new else "force_all_finite": "allow-nan"}
            X = validation.check_array(X, dtype=[np.float64, np.float32], estimator=self, **options)
            frame = pd.DataFrame(X)
        if is_new:
            validation.validate_data(self, X, reset=is_training, skip_check_array=True)
        else:
            self._check_feature_names(X, reset=is_training)
            self._check_n_features(X, reset=is_training)
        if is_training:
            if len(frame) < 2:
                raise ValueError(f"cannot learn from {len(frame)} sample: some rows are needed for "
                                 "training, and some to decide when to stop")
            self._names = (column_names(frame) if is_named
                           else [f"x{position}" for position in range(frame.shape[1])])
        return frame.set_axis(self._names, axis=1)

    def _answers(self, X: Any) -> pd.DataFrame:
        validation.check_is_fitted(self)
        with _refusing():
            table = self._table(X, is_training=False)
        answers = self._saved.model.predict(table, self.threads)
        return answers.iloc[:, 1:] if self.experiment_["dataset"].get("id") else answers

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_saved")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _more_tags(self) -> dict[str, bool]:
        """For scikit-learn before 1.6."""
        return {"allow_nan": True}


class Classifier(ClassifierMixin, _Estimator):
    __doc__ = "A neural network that tells the classes of a table's rows." + _ARGUMENTS_HELP
    __module__ = "netkiln"
    _task = "classes"

    def predict(self, X: Any) -> np.ndarray:
        """Each row's class."""
        positions = self._answers(X)["prediction"].to_numpy()
        return self.classes_[positions]

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each row, the probability of each of `classes_`."""
        answers = self._answers(X)
        headings = [f"p_{position}" for position in range(len(self.classes_))]
        return answers[headings].to_numpy(copy=True)

    def _targets(self, y: Any) -> np.ndarray:
        y = validation.column_or_1d(y, warn=True)
        if pd.isna(y).any():
            raise ValueError("Input y contains NaN: leave out the rows that have no class")
        validation.assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        # The model learns positions, so that a label such as "NA" is not read as a file's would be.
        self.classes_, positions = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class, and a classifier needs two or more")
        return positions.reshape(-1, 1)


class Regressor(RegressorMixin, _Estimator):
    __doc__ = "A neural network that predicts numbers from a table's rows." + _ARGUMENTS_HELP
    __module__ = "netkiln"
    _task = "numbers"

    def predict(self, X: Any) -> np.ndarray:
        """A number for each row, or if y had columns, one for each of those."""
        answers = self._answers(X)
        numbers = answers.loc[:, answers.columns.str.endswith("prediction")].to_numpy(copy=True)
        # scikit-learn expects 64 bits of several targets.
        return numbers.ravel() if self._is_flat else numbers.astype(np.float64)

    def _targets(self, y: Any) -> np.ndarray:
        frame = as_frame(y)
        if frame is None and isinstance(y, (np.ndarray, pd.Index)) and y.dtype.kind == "m":
            frame = pd.DataFrame(y)
        if frame is not None and any(dtype.kind == "m" for dtype in frame.dtypes):
            # scikit-learn would count durations in whatever unit they are stored in.
            frame = frame.apply(lambda c: c.dt.total_seconds() if c.dtype.kind == "m" else c)
            y = frame.iloc[:, 0] if np.ndim(y) == 1 else frame
        y = validation.check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        self._is_flat = y.ndim == 1
        return y.reshape(len(y), -1)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _more_tags(self) -> dict[str, bool]:
        return {"multioutput": True}
