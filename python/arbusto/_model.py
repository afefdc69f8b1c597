"""What all three estimators can do with their model."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from . import _native
from ._options import Options, keywords
from ._progress import Listener
from ._report import Report
from ._table import Block, Table, beside, columns, in_order


class Call(NamedTuple):
    """The rows for a call of the library, and how it is to run."""

    table: Table
    threads: int | None
    listener: Listener


class Model(Options, BaseEstimator):
    """An estimator around a model file.

    Wherever a method takes `recordings`, that has a value for each row of `X` which changes when a
    new recording starts. No window spans two recordings.
    """

    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    training_: dict[str, Any]
    # The headings of the training frame, if they are no names for the model file, such as numbers.
    _headings: Sequence[object] = ()

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file, for `arbusto.load` and for the command."""
        self._fitted().save(path)

    def export(
        self,
        path: str | PathLike[str],
        *,
        lang: str,
        optimize: str | None = None,
        name: str | None = None,
        self_test: Any = None,
        recordings: Any = None,
    ) -> None:
        """Writes `lang` "c", "rust" or "arduino", as `arbusto export` does.

        With rows for a `self_test`, the export can check its answers to a few of them on the chip.
        """
        options = keywords({"lang": lang, "optimize": optimize, "name": name})
        rows = nullcontext() if self_test is None else self._call(self_test, None, recordings)
        with rows as call, Listener() as listener:
            self._fitted().export(path, options, call, listener)

    def inspect(self) -> dict[str, Any]:
        """The model's structure and its cost on a chip, as from `arbusto inspect --json`."""
        return dict(json.loads(self._fitted().inspect()))

    def evaluate(self, X: Any, y: Any = None, *, recordings: Any = None) -> dict[str, Any]:
        """The scores on labelled rows, as from `arbusto evaluate --json`."""
        with self._call(X, y, recordings) as call:
            return dict(json.loads(self._file.evaluate(call)))

    def run(
        self, X: Any, y: Any = None, *, board: str = "microbit", recordings: Any = None
    ) -> dict[str, Any]:
        """Replays rows through the firmware in QEMU, and returns what `arbusto run --json` prints.

        Raises `RuntimeError` if the board gives any other answer than this computer.
        """
        with self._call(X, y, recordings) as call:
            found = dict(json.loads(self._file.run(call, board)))
        if found["mismatches"]:
            count = f"{found['mismatches']} of {found['rows']} rows"
            raise RuntimeError(f"the device and this computer disagree on {count}")
        return found

    def report(
        self,
        X: Any,
        y: Any = None,
        *,
        plot: Sequence[str] = (),
        title: str | None = None,
        recordings: Any = None,
    ) -> Report:
        """Draws the model and its answers to labelled rows; `plot` names two columns to show."""
        with self._call(X, y, recordings) as call:
            names = plot.split(",") if isinstance(plot, str) else list(plot)
            return Report(self._file.report(call, names, title))

    def positions(self, X: Any, *, recordings: Any = None) -> NDArray[np.intp]:
        """For a model with a window, the row of `X` at which each answer of `predict` is given."""
        return self._answers(X, recordings, positions=True)[2]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_file")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _train(self, task: str, X: Any, labels: Block | None, groups: Any, recordings: Any) -> None:
        table = Table(columns(X), beside(groups), beside(recordings), labels, False)
        options = keywords({**self.get_params(deep=False), "task": task})
        with Listener() as listener:
            file, training = _native.train(table, options, listener)
        self._adopt(file, table.width, table.names)
        self._headings = () if table.names else list(getattr(X, "columns", ()))
        self.training_ = {**json.loads(training), "notes": listener.notes}

    def _adopt(self, file: _native.Model, width: int, names: Sequence[str]) -> None:
        self._file, self.n_features_in_ = file, width
        self.__dict__.pop("feature_names_in_", None)
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _fitted(self) -> _native.Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self._file

    def _true_labels(self, y: Any) -> Block | None:
        return beside(y)

    @contextmanager
    def _call(self, X: Any, y: Any, recordings: Any) -> Iterator[Call]:
        file = self._fitted()
        X, labels = in_order(X, self._headings), self._true_labels(y)
        table = Table(columns(X), None, beside(recordings), labels, bool(self.ignore_times))
        by_name = file.has_names and table.names
        if not by_name and table.width not in (self.n_features_in_, file.feature_count):
            raise ValueError(
                f"X has {table.width} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        with Listener() as listener:
            yield Call(table, self.threads, listener)

    def _answers(
        self, X: Any, recordings: Any, **wanted: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.intp]]:
        """The predictions and, as far as they are `wanted`, the scores and the rows of windows."""
        with self._call(X, None, recordings) as call:
            predictions, scores, lines = self._file.answers(call, **wanted)
        return predictions, scores, lines.astype(np.intp) - 1
