"""The three estimators, with the conventions of scikit-learn for their answers."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, OutlierMixin, RegressorMixin

from . import _native
from ._model import Model
from ._options import LearnerOptions
from ._table import Block, beside, classes


class Supervised(LearnerOptions, Model):
    """What a classifier and a regression share."""

    def _require(self, y: Any) -> Any:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return y

    def _score(self, key: str, mixin: Any, X: Any, y: Any, weights: Any, recordings: Any) -> float:
        """The score of scikit-learn's `mixin` or, since windows are not rows, that of `evaluate`."""
        if not self._fitted().has_window:
            return float(mixin.score(self, X, y, weights))
        if weights is not None:
            raise ValueError("a model with a window takes no sample_weight")
        return float(self.evaluate(X, y, recordings=recordings)[key])


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, Supervised):
    """The most accurate classifier that fits a budget, or the learner that `model` names.

    The keywords are the options of `arbusto train --help`, such as `flash="2KiB"` or `window=64`.

    Attributes:
        classes_: The labels, sorted and in their own type.
        unknown_: What `predict` gives where `min_confidence` leaves the class open: "unknown"
            among text, and among numbers -1, or one below the least if that is taken.
        training_: The validation score, the cost and the notes, as from `arbusto train --json`.
    """

    class_weight: str | None = None
    criterion: str | None = None
    min_confidence: float | None = None
    threshold: float | None = None
    false_alarms: float | None = None
    background: object = None

    def fit(self, X: Any, y: Any, *, groups: Any = None, recordings: Any = None) -> Classifier:
        """Trains on all rows. Validation keeps the rows of each of `groups` on one side."""
        labels, different = classes(self._require(y))
        if different.dtype.kind == "f" and (np.modf(different[~np.isnan(different)])[0]).any():
            raise ValueError("Unknown label type: continuous. For a quantity, use a Regressor.")
        self._train("classify", X, labels, groups, recordings)
        index = {_native.class_name(word): at for at, word in enumerate(labels.words or ())}
        self._name_classes(different[[index[name] for name in self._file.classes]])
        return self

    def predict(self, X: Any, *, recordings: Any = None) -> NDArray[Any]:
        """The label of each row or, for a model with a window, of each window."""
        return self._labels_of(self._answers(X, recordings)[0])

    def predict_proba(self, X: Any, *, recordings: Any = None) -> NDArray[np.float64]:
        """The probability of each of `classes_`, for each answer of `predict`."""
        scores = self._answers(X, recordings, proba=True)[1]
        return scores.reshape(-1, len(self._order)).take(self._order, axis=1)

    def events(self, X: Any, *, recordings: Any = None) -> tuple[NDArray[np.intp], NDArray[Any]]:
        """For a model with a `background`, the row at which each event is told, and its label."""
        predictions, _, rows = self._answers(X, recordings, events=True)
        return rows, self._labels_of(predictions)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, recordings: Any = None) -> float:
        """The accuracy on the rows or windows. "Unknown" counts as wrong."""
        return self._score("accuracy", ClassifierMixin, X, y, sample_weight, recordings)

    def _name_classes(self, labels: NDArray[Any]) -> None:
        """Takes the label of each class, in the model's order."""
        self._labels, self._order = labels, np.argsort(labels)
        self.classes_ = labels[self._order]
        least = self.classes_[:1].tolist()[0]
        is_number = isinstance(least, int | float)
        self.unknown_ = (
            (least - 1 if -1 in labels.tolist() else -1) if is_number else self._file.unknown_label
        )

    def _labels_of(self, predictions: NDArray[np.float64]) -> NDArray[Any]:
        indices, labels = predictions.astype(np.intp), self._labels
        if indices.max(initial=0) == len(labels):
            labels = np.append(labels, self.unknown_)
        return labels[indices]


class Regressor(RegressorMixin, Supervised):
    """The most accurate regression that fits a budget, or the learner that `model` names.

    The keywords are the options of `arbusto train --help`, such as `flash="2KiB"` or `degree=2`.

    Attributes:
        training_: The validation score, the cost and the notes, as from `arbusto train --json`.
    """

    def fit(self, X: Any, y: Any, *, groups: Any = None, recordings: Any = None) -> Regressor:
        """Trains on all rows. Validation keeps the rows of each of `groups` on one side."""
        self._train("regress", X, beside(self._require(y)), groups, recordings)
        return self

    def predict(self, X: Any, *, recordings: Any = None) -> NDArray[np.float64]:
        """The value for each row or, for a model with a window, for each window."""
        return self._answers(X, recordings)[0]

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, recordings: Any = None) -> float:
        """R² on the rows or windows."""
        return self._score("r2", RegressorMixin, X, y, sample_weight, recordings)


@dataclass(kw_only=True, repr=False, eq=False)
class AnomalyDetector(OutlierMixin, Model):
    """Learns what is normal, as `arbusto train --task anomaly` does.

    The keywords are that command's options. `false_alarms` is the share of new normal rows that
    raise an alarm.

    Attributes:
        offset_: The value of `score_samples` below which a row is an anomaly.
        training_: The cost and the notes, as from `arbusto train --json`.
    """

    false_alarms: float | None = None
    background: object = None

    @property
    def offset_(self) -> float:
        """The model's threshold, negated."""
        return -float(self._fitted().anomaly_threshold or 0)

    def fit(
        self, X: Any, y: Any = None, *, groups: Any = None, recordings: Any = None
    ) -> AnomalyDetector:
        """Trains on normal rows. `y` is ignored, unless `background` names the normal label in it."""
        labels = None if self.background is None else beside(y)
        self._train("anomaly", X, labels, groups, recordings)
        return self

    def fit_predict(
        self, X: Any, y: Any = None, *, groups: Any = None, recordings: Any = None
    ) -> NDArray[np.int_]:
        """`fit`, and then `predict` on the same rows."""
        self.fit(X, y, groups=groups, recordings=recordings)
        return self.predict(X, recordings=recordings)

    def predict(self, X: Any, *, recordings: Any = None) -> NDArray[np.int_]:
        """1 for each normal row or window, and -1 for each anomaly."""
        return np.where(self._answers(X, recordings)[0], -1, 1)

    def score_samples(self, X: Any, *, recordings: Any = None) -> NDArray[np.float64]:
        """The device's score, negated: the lower, the further from normal."""
        return -self._answers(X, recordings, proba=True)[1]

    def decision_function(self, X: Any, *, recordings: Any = None) -> NDArray[np.float64]:
        """`score_samples` less `offset_`, which is negative for an anomaly."""
        return self.score_samples(X, recordings=recordings) - self.offset_

    def _true_labels(self, y: Any) -> Block | None:
        """A detector that has no normal label of its own takes 1 and -1, as `predict` gives them."""
        values = np.asarray(y)
        is_signs = values.dtype.kind in "if" and (np.abs(values) == 1).all()
        if is_signs and self._file.normal_label == "normal":
            y = np.where(values == 1, "normal", "anomaly")
        return beside(y)


def load(path: str | PathLike[str]) -> Classifier | Regressor | AnomalyDetector:
    """Opens a model file as a fitted estimator. The file does not keep the keywords."""
    return estimator_of(_native.Model.open(path))


def estimator_of(
    file: _native.Model, labels: Any = None
) -> Classifier | Regressor | AnomalyDetector:
    """The estimator for a model, whose classes have these `labels` or those that their text shows."""
    estimator: Classifier | Regressor | AnomalyDetector
    if file.anomaly_threshold is not None:
        estimator = AnomalyDetector()
    else:
        estimator = Classifier() if file.classes else Regressor()
    estimator._adopt(file, len(file.columns), file.columns if file.has_names else [])
    if isinstance(estimator, Classifier):
        estimator._name_classes(_typed(file.classes) if labels is None else np.asarray(labels))
    return estimator


def _typed(names: list[str]) -> NDArray[Any]:
    """Labels in the first type that writes them all as the file has them."""
    for parse in (int, float, "True".__eq__):
        with suppress(ValueError):
            values = [parse(name) for name in names]
            if [str(value) for value in values] == names:
                return np.array(values)
    return np.array(names, dtype=object)
