"""Writes tests/onnx: small models from the real converters, and onnxruntime's answers.

NAME.csv has a row of inputs, then the label or value, then each probability. Its rows include
pairs of adjacent floats between which a tree's answer changes. The data is synthetic.
"""

from __future__ import annotations

import argparse
import csv
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
import onnxmltools
import onnxruntime
import pandas
import skl2onnx
import xgboost
from numpy.typing import NDArray
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import compose, ensemble, impute, linear_model, multiclass, preprocessing, svm, tree
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

from harness import ROOT

Rows = NDArray[np.float32]
COLUMNS = ["tilt", "level", "strain", "pressure"]


@dataclass(frozen=True)
class Case:
    """A model, and the data and converter options that it is made with."""

    name: str
    model: Any
    target: str
    data: str = "floats"
    options: dict[str, Any] = field(default_factory=dict)
    fit: dict[str, Any] = field(default_factory=dict)


def tree_cases() -> Iterator[Case]:
    """Trees and their ensembles."""
    small: dict[str, Any] = {"n_estimators": 4, "max_depth": 3, "random_state": 0}
    leafy = {**small, "verbose": -1}
    forest = ensemble.RandomForestClassifier
    for target in ("two", "three"):
        yield Case(f"tree_{target}", tree.DecisionTreeClassifier(max_depth=3), target)
        yield Case(f"forest_{target}", forest(**small), target)
        yield Case(f"grown_forest_{target}", forest(3), target, "bytes")
        yield Case(f"boosting_{target}", ensemble.GradientBoostingClassifier(**small), target)
        yield Case(f"lightgbm_{target}", lightgbm.LGBMClassifier(**leafy), target, "gaps")
    yield Case("extra_trees", ensemble.ExtraTreesClassifier(**small), "words")
    yield Case("forest_no_zipmap", forest(**small), "words", options={"zipmap": False})
    by_name = compose.ColumnTransformer([("kept", "passthrough", COLUMNS[::-1])])
    yield Case("forest_frame", make_pipeline(by_name, forest(**small)), "three", "frame")
    stump = tree.DecisionTreeClassifier(max_depth=2)
    yield Case("bagging", ensemble.BaggingClassifier(stump, 3, max_features=3), "three")
    histogram = ensemble.HistGradientBoostingClassifier(max_iter=3, max_depth=3)
    yield Case("histogram", histogram, "two", "gaps")
    yield Case("xgboost_two", xgboost.XGBClassifier(**small), "bit", "gaps")
    yield Case("xgboost_three", xgboost.XGBClassifier(**small), "index", "gaps")
    yield Case("xgboost_bytes", xgboost.XGBClassifier(**small), "bit", "bytes")
    categorical = lightgbm.LGBMClassifier(**leafy, min_data_per_group=5, cat_smooth=1)
    yield Case("lightgbm_categories", categorical, "two", "codes", fit={"categorical_feature": [1]})
    yield Case("tree_value", tree.DecisionTreeRegressor(max_depth=4), "value")
    yield Case("forest_value", ensemble.RandomForestRegressor(**small), "value")
    yield Case(
        "bagging_value", ensemble.BaggingRegressor(tree.ExtraTreeRegressor(max_depth=3), 3), "value"
    )
    yield Case("boosting_value", ensemble.GradientBoostingRegressor(**small), "large")
    yield Case("xgboost_value", xgboost.XGBRegressor(**small), "value", "gaps")
    yield Case("lightgbm_value", lightgbm.LGBMRegressor(**leafy), "value", "gaps")
    plain = {"zipmap": False}
    yield Case("lightgbm_no_zipmap", lightgbm.LGBMClassifier(**leafy), "three", options=plain)
    yield Case("lightgbm_split", lightgbm.LGBMRegressor(**leafy), "value", options={"split": 2})
    clipped = make_pipeline(preprocessing.MinMaxScaler(clip=True), forest(**small))
    yield Case("clipped_forest", clipped, "three")
    for division in ("div", "div_cast"):
        scaler = preprocessing.StandardScaler()
        options = {"standardscaler__div": division}
        yield Case(
            f"{division}_forest", make_pipeline(scaler, forest(**small)), "two", options=options
        )


def linear_cases() -> Iterator[Case]:
    """Linear models."""
    logistic = linear_model.LogisticRegression

    def scaled(model: Any) -> Any:
        return make_pipeline(preprocessing.StandardScaler(), model)

    for target in ("two", "three"):
        yield Case(f"logistic_{target}", scaled(logistic()), target)
        yield Case(
            f"sgd_{target}", scaled(linear_model.SGDClassifier("log_loss", alpha=0.1)), target
        )
        yield Case(f"rest_{target}", scaled(multiclass.OneVsRestClassifier(logistic())), target)
        yield Case(f"scores_svc_{target}", svm.LinearSVC(), target)
        yield Case(f"scores_hinge_{target}", scaled(linear_model.SGDClassifier(alpha=0.1)), target)
    yield Case("logistic_unscaled", logistic(max_iter=1000), "words", "bytes")
    for name in ("StandardScaler", "MinMaxScaler"):
        pipeline = make_pipeline(getattr(preprocessing, name)(), logistic(C=100))
        yield Case(f"offset_{name.removesuffix('Scaler').lower()}", pipeline, "three", "offset")
    yield Case("discriminant", scaled(LinearDiscriminantAnalysis()), "two")
    yield Case("linear_value", linear_model.LinearRegression(), "value", "bytes")
    yield Case("ridge_value", scaled(linear_model.Ridge()), "large")


def pipeline_cases() -> Iterator[Case]:
    """Each kind of preprocessing, before a forest and before a linear model."""
    chosen = [("scaled", preprocessing.StandardScaler(), [3, 0]), ("kept", "passthrough", [1])]
    for kind, model in {
        "forest": ensemble.RandomForestClassifier(3, max_depth=3),
        "logistic": linear_model.LogisticRegression(max_iter=1000),
    }.items():
        for name, steps in {
            "standard": [preprocessing.StandardScaler()],
            "min_max": [preprocessing.MinMaxScaler()],
            "robust": [preprocessing.RobustScaler()],
            "max_abs": [preprocessing.MaxAbsScaler()],
            "imputed": [impute.SimpleImputer(), preprocessing.StandardScaler()],
            "chosen": [compose.ColumnTransformer(chosen)],
        }.items():
            data = "gaps" if name == "imputed" else "floats"
            yield Case(f"{name}_{kind}", make_pipeline(*steps, model), "three", data)


def refused_cases() -> Iterator[Case]:
    """Models that cannot be imported."""
    logistic = linear_model.LogisticRegression
    yield Case("float64", logistic(), "two", "doubles")
    yield Case("normalizer", make_pipeline(preprocessing.Normalizer(), logistic()), "two")
    yield Case("pca", make_pipeline(PCA(2), logistic()), "two")
    yield Case("naive_bayes", GaussianNB(), "two")
    yield Case("kernel_svm", svm.SVR(epsilon=3), "value")
    yield Case("two_targets", linear_model.LinearRegression(), "pair")
    poisson = lightgbm.LGBMRegressor(n_estimators=1, max_depth=1, objective="poisson", verbose=-1)
    yield Case("poisson", poisson, "large")


def sample(kind: str, count: int, seed: int) -> tuple[Rows, dict[str, Any]]:
    """Rows of one kind, and every target for them."""
    random = np.random.default_rng(seed)
    z = random.normal(size=(count, 4))
    value = z[:, 0] + 0.7 * z[:, 1] + z[:, 2] * z[:, 3] + 0.3 * random.normal(size=count)
    rows = z * [1, 10, 0.001, 100] + [0, 50, 0, 1000]
    if kind == "bytes":
        rows = np.clip(np.round(z * 30 + 128), 0, 255)
    elif kind == "offset":
        rows[:, 1] += 101325
    elif kind == "codes":
        rows[:, 1] = np.clip(np.round(z[:, 1] * 2 + 4), 0, 8) * 4 % 9
    elif kind == "gaps":
        rows[random.random(rows.shape) < 0.15] = np.nan
    index = np.digitize(value, [-0.5, 0.5])
    return rows.astype(np.float32), {
        "bit": (value > 0).astype(int),
        "two": np.where(value > 0, 7, 3),
        "index": index,
        "three": np.array([3, 7, 10])[index],
        "words": np.array(["arrêt", "idle", "walk"])[index],
        "value": value,
        "large": 101325 + 10 * value,
        "pair": np.column_stack([value, -value]),
    }


def convert(case: Case) -> bytes:
    """Trains a model and converts it as its library's users do."""
    np.random.seed(0)  # scikit-learn draws from this generator.
    rows, targets = sample(case.data, 150, seed=0)
    table: Any = rows.astype(np.float64) if case.data == "doubles" else rows
    if case.data == "frame":
        table = pandas.DataFrame(rows, columns=COLUMNS)
    model = case.model.fit(table, targets[case.target], **case.fit)
    types = [("X", FloatTensorType([None, len(COLUMNS)]))]
    if isinstance(model, xgboost.XGBModel):
        converted = onnxmltools.convert_xgboost(model, case.name, types)
    elif isinstance(model, lightgbm.LGBMModel):
        converted = onnxmltools.convert_lightgbm(model, case.name, types, **case.options)
    else:
        converted = skl2onnx.to_onnx(model, table[:1], case.name, options=case.options or None)
    return bytes(converted.SerializeToString())


def answers(session: Any, rows: Rows) -> list[list[Any]]:
    """For each row, onnxruntime's label and probabilities, or its value."""
    names = [entry.name for entry in session.get_inputs()]
    first, *rest = session.run(None, dict(zip(names, np.hsplit(rows, len(names)), strict=True)))
    scores = rest[0] if rest else [[]] * len(rows)
    return [
        [answer, *map(np.float32, row.values() if isinstance(row, dict) else row)]
        for answer, row in zip(np.ravel(first), scores, strict=True)
    ]


def boundaries(session: Any, rows: Rows) -> Iterator[Rows]:
    """Pairs of rows with different answers, in which one column has adjacent floats."""
    for index, (row, other) in enumerate(zip(rows, rows[::-1], strict=True)):
        column = index % len(COLUMNS)
        pair = np.array([row, row])
        pair[1, column] = other[column]
        first, second = answers(session, pair)
        if first == second or np.isnan(pair[:, column]).any():
            continue
        while (middle := pair[:, column].mean()) not in pair[:, column]:
            probe = pair[:1].copy()
            probe[0, column] = middle
            pair[int(answers(session, probe)[0] != first)] = probe[0]
        yield pair


def test_rows(case: Case, session: Any, has_trees: bool, count: int) -> Rows:
    """Unseen rows and, for trees, rows at thresholds and with extreme or missing values."""
    rows, _ = sample(case.data, count, seed=1)
    if not has_trees or case.data in ("bytes", "codes"):
        return rows
    odd = np.repeat([np.nan, np.inf, -np.inf, -0.0], len(COLUMNS))
    extremes = rows[: len(odd)].copy()
    extremes[np.arange(len(odd)), np.arange(len(odd)) % len(COLUMNS)] = odd
    return np.vstack([rows, extremes, *boundaries(session, rows)])


def main() -> None:
    """Writes every file."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "tests" / "onnx")
    parser.add_argument("--rows", type=int, default=24, help="unseen rows for each model")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(3)
    (arguments.output / "refused").mkdir(parents=True, exist_ok=True)
    for case in refused_cases():
        (arguments.output / "refused" / f"{case.name}.onnx").write_bytes(convert(case))
    for case in (*tree_cases(), *linear_cases(), *pipeline_cases()):
        model = convert(case)
        (arguments.output / f"{case.name}.onnx").write_bytes(model)
        session = onnxruntime.InferenceSession(model)
        rows = test_rows(case, session, b"TreeEnsemble" in model, arguments.rows)
        with (arguments.output / f"{case.name}.csv").open("w", encoding="utf-8") as file:
            lines = zip(rows, answers(session, rows), strict=True)
            csv.writer(file, lineterminator="\n").writerows([*row, *rest] for row, rest in lines)


if __name__ == "__main__":
    main()
