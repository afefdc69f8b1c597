"""Writes the models of other libraries as ONNX, each with its own converter."""

from __future__ import annotations

import copy
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline

try:
    import onnx
    import onnxmltools
    import skl2onnx
    from onnxmltools.convert.common.data_types import FloatTensorType
except ImportError as error:
    raise ImportError("arbusto.convert needs: pip install skl2onnx onnxmltools") from error

# The newest operators that the importer reads.
OPSETS = {"": 22, "ai.onnx.ml": 3}


def last_step(estimator: Any) -> Any:
    """The model itself, within any searches and pipelines."""
    if isinstance(estimator, Pipeline):
        return last_step(estimator[-1])
    best = getattr(estimator, "best_estimator_", None)
    return estimator if best is None else last_step(best)


def library(model: Any) -> str:
    """The package that a model's class, or the class that it extends, comes from."""
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((it for it in packages if it in ("xgboost", "lightgbm", "catboost")), "sklearn")


def to_onnx(estimator: Any, row: Any) -> Any:
    """The ONNX model of an `estimator` that takes rows like this one."""
    estimator, width = getattr(estimator, "best_estimator_", estimator), np.shape(row)[1]
    if library(last_step(estimator)) == "sklearn":
        return _scikit_learn(_without_discriminant(estimator), row)
    if isinstance(estimator, Pipeline):
        return _joined(estimator, row)
    inputs = [("X", FloatTensorType([None, width]))]
    if library(estimator) == "lightgbm":
        # The booster numbers its classes, which spares the converter labels that it cannot write.
        return onnxmltools.convert_lightgbm(estimator.booster_, initial_types=inputs)
    estimator = copy.deepcopy(estimator)
    if library(estimator) == "catboost":
        return _catboost(estimator)
    # The converter only knows the names that XGBoost gives to an array's columns.
    estimator.get_booster().feature_names = None
    return onnxmltools.convert_xgboost(estimator, initial_types=inputs)


def _without_discriminant(model: Any) -> Any:
    """skl2onnx gets the probabilities of a two-class LDA wrong, but not those of its logistic twin."""
    if isinstance(model, Pipeline):
        name, last = model.steps[-1]
        return Pipeline([*model.steps[:-1], (name, _without_discriminant(last))])
    if not isinstance(model, LinearDiscriminantAnalysis):
        return model
    twin = LogisticRegression()
    twin.coef_, twin.intercept_, twin.classes_ = model.coef_, model.intercept_, model.classes_
    return twin


def _scikit_learn(estimator: Any, row: Any) -> Any:
    first = estimator[0] if isinstance(estimator, Pipeline) else estimator
    by_name = isinstance(first, ColumnTransformer) and hasattr(row, "columns")
    row = row.astype(np.float32) if by_name else np.asarray(row, np.float32)
    # Without options of its own, a pipeline's last step is given one that LinearSVC refuses.
    options: Any = {id(estimator[-1]): {}} if isinstance(estimator, Pipeline) else None
    return skl2onnx.to_onnx(estimator, row, target_opset=OPSETS, options=options)


def _joined(pipeline: Pipeline, row: Any) -> Any:
    """A pipeline whose last step needs another converter than the steps before it."""
    if len(pipeline) == 1:
        return to_onnx(pipeline[0], row)
    first = onnx.compose.add_prefix_graph(_scikit_learn(pipeline[:-1], row).graph, "first_")
    model = to_onnx(pipeline[-1], pipeline[:-1].transform(row))
    link = (first.output[0].name, model.graph.input[0].name)
    model.graph.CopyFrom(onnx.compose.merge_graphs(first, model.graph, [link]))
    return model


def _catboost(model: Any) -> Any:
    metadata = model.get_metadata()
    if "class_params" in metadata:
        # CatBoost writes no labels but integers and text, so the classes are numbered here.
        numbers = {"class_label_type": "Integer", "class_names": list(range(len(model.classes_)))}
        metadata["class_params"] = json.dumps(json.loads(metadata["class_params"]) | numbers)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "model.onnx"))
        model.save_model(path, format="onnx")
        return onnx.load(path)
