"""Imports a model of another library, and checks that it still gives the same answers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._estimators import AnomalyDetector, Classifier, Regressor, estimator_of
from ._options import keywords
from ._progress import Listener
from ._table import Block, columns, in_order, names_of

# Two probabilities as close as this are a tie that `float32` may break either way.
TIE = 1e-5
# Rounding moves a value by less than these shares of its size and of the spread of all values.
OF_SIZE, OF_SPREAD = 1e-5, 1e-3
# A probability that moves by more than this gets a note; on most rows, it shows another model.
PROBABILITY_ERROR = 1e-3


def convert(
    estimator: Any,
    X: Any,
    *,
    input: str | None = None,
    missing: float | Sequence[float] | None = None,
) -> Classifier | Regressor | AnomalyDetector:
    """Converts a fitted model or pipeline of scikit-learn, XGBoost, LightGBM or CatBoost.

    The result must give the answers of `estimator.predict` on `X`, so let those rows be many, and
    have gaps if real ones will. `input` and `missing` are the options of `arbusto import`.

    Raises `ValueError` with the cause if the model cannot be imported, or if its answers change.
    """
    from ._onnx import last_step, library, to_onnx

    if not hasattr(estimator, "fit"):
        raise ValueError(
            "convert takes a model with scikit-learn's interface, such as XGBClassifier"
        )
    model = last_step(estimator)
    check_is_fitted(model)
    X, names = _in_order(estimator, X)
    if other := [at for at, block in enumerate(columns(X)) if _has_categories(block)]:
        name = names[other[0]] if names else f"x{other[0] + 1}"
        raise ValueError(f"the column {name!r} holds text or categories; train on it as numbers")
    try:
        row = X[:1] if names_of(X) else np.asarray(X)[:1]
        onnx = to_onnx(estimator, row).SerializeToString()
    except Exception as error:
        raise ValueError(f"{type(model).__name__} cannot be written as ONNX: {error}") from error
    labels = getattr(model, "classes_", None)
    classes = [] if labels is None else [str(label) for label in labels]
    with Listener() as listener:
        options = keywords({"input": input, "missing": missing})
        file = _native.import_onnx(onnx, names, classes, options, listener)
        converted = estimator_of(file, labels)
        given = X if missing is None else _with_gaps(X, missing)
        if change := _change(estimator, given, converted, X, listener):
            raise ValueError(
                f"the converted model {change}: {_cause(estimator, model, library(model), given)}"
            )
    return converted


def _in_order(estimator: Any, X: Any) -> tuple[Any, list[str]]:
    """`X` with its columns in the estimator's order, and their names if either has any."""
    known = list(getattr(estimator, "feature_names_in_", getattr(estimator, "feature_names_", ())))
    # LightGBM writes the spaces in a name as underscores.
    spelled = {name.replace(" ", "_"): name for name in names_of(X)} | {
        name: name for name in names_of(X)
    }
    X = in_order(X, [spelled.get(name, name) for name in known])
    names = names_of(X)
    # LightGBM and CatBoost make up names for the columns of an array.
    return X, names or ([] if known[:1] in (["Column_0"], ["0"]) else known)


def _has_categories(block: Block) -> bool:
    try:
        [float(word) for word in block.words or () if word not in ("", "False", "True", "<NA>")]
    except ValueError:
        return True
    return block.is_categorical


def _with_gaps(X: Any, missing: float | Sequence[float]) -> Any:
    """`X` as its estimator is to see it, with NaN for the numbers that stand for a gap."""
    is_gap = np.isin(X, missing)
    return X.mask(is_gap) if hasattr(X, "mask") else np.where(is_gap, np.nan, X)


def _change(estimator: Any, given: Any, converted: Any, X: Any, listener: Listener) -> str | None:
    """How the answers to the rows differ, if they do. The `estimator` is `given` its own form of `X`."""
    expected, found = np.ravel(estimator.predict(given)), converted.predict(X)
    if isinstance(converted, Regressor):
        differs = ~np.isclose(found, expected, OF_SIZE, OF_SPREAD * np.std(expected))
    else:
        differs = found != expected
        if hasattr(estimator, "predict_proba"):
            shares = np.asarray(estimator.predict_proba(given))[:, converted._order]
            differs &= ~_is_tie(
                shares, np.searchsorted(converted.classes_, found), differs, listener
            )
            errors = np.abs(shares - converted.predict_proba(X)).max(axis=1)
            if (error := errors.max()) > PROBABILITY_ERROR and not differs.any():
                if np.median(errors) > PROBABILITY_ERROR:
                    return f"gives other probabilities on most rows, by up to {error:.3f}"
                listener.note(f"the labels are the same, but a probability differs by {error:.3f}")
    if not differs.any():
        return None
    row = int(differs.argmax())
    return (
        f"gives another answer on {differs.sum()} of {len(found)} rows, such as {found[row]} for "
        f"{expected[row]} at index {row}"
    )


def _is_tie(
    shares: NDArray[Any], chosen: NDArray[np.intp], differs: NDArray[np.bool_], listener: Listener
) -> NDArray[np.bool_]:
    """The rows that differ only because the `chosen` class is as probable as the estimator's own."""
    is_tie: NDArray[np.bool_] = differs & (
        shares.max(1) - shares[np.arange(len(chosen)), chosen] < TIE
    )
    if is_tie.any():
        listener.note(
            f"two classes tie on {is_tie.sum()} of the rows, and this model picks the other"
        )
    return is_tie


def _cause(estimator: Any, model: Any, library: str, X: Any) -> str:
    """What the converter is known to change in such a model."""
    kind, settings = type(model).__name__, model.get_params()
    objective = str(
        settings.get("objective") or settings.get("loss") or settings.get("loss_function")
    )
    has_link = any(
        link in objective.lower() for link in ("logistic", "poisson", "gamma", "tweedie")
    )
    has_categories = getattr(model, "is_categorical_", None) is not None
    causes = [
        (has_categories, "its converter loses the categories; train on them as numbers"),
        (
            has_link and kind.endswith("Regressor"),
            f"its converter drops the link function of {objective}; train with the squared error",
        ),
        (kind == "XGBRFClassifier", "its converter mixes up the trees; train an XGBClassifier"),
        *(
            (settings.get(name), f"its converter ignores {name}; train without that")
            for name in ("zero_as_missing", "linear_tree", "sigmoid")
        ),
        (
            settings.get("boosting_type") == "rf",
            "its converter does not average the trees; train with gbdt",
        ),
        ("ova" in objective, f"its converter gets {objective} wrong; train with multiclass"),
        (
            library == "sklearn" and np.isnan(np.asarray(X, np.float32)).any(),
            "skl2onnx drops the way that missing values go; put a SimpleImputer before the model",
        ),
        (
            isinstance(estimator, Pipeline) and not hasattr(model, "coef_"),
            "in float32, a scaler may round a value to the other side of a split; trees need no scaler",
        ),
    ]
    unknown = f"the converter changes this {kind}, or the rows need more digits than float32 has"
    return next((cause for applies, cause in causes if applies), unknown)
