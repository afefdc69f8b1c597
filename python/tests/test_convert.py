"""`convert` gives a model with its source's answers, or says why it cannot."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier, XGBRegressor, XGBRFClassifier

import arbusto

SMALL = {"n_estimators": 8, "max_depth": 3, "random_state": 0}
XGBOOST = {**SMALL, "n_jobs": 1}
LIGHTGBM = {**XGBOOST, "verbose": -1}
CATBOOST = {**SMALL, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
BY_NAME = ColumnTransformer(
    [("a", StandardScaler(), ["flow rate"]), ("b", "passthrough", ["tilt"])]
)


@pytest.fixture
def targets(table):
    X, y = table
    level = X["tilt"] + X["flow rate"] * X["größe"]
    return {
        "words": y,
        "indices": y.factorize()[0],
        "truth": level > 0,
        "value": level,
        "count": np.exp(level / 2),
        "share": 1 / (1 + np.exp(-level)),
    }


@pytest.mark.parametrize("as_frame", [True, False])
@pytest.mark.parametrize(
    ("source", "target"),
    [
        (ensemble.RandomForestClassifier(**SMALL), "words"),
        (ensemble.GradientBoostingRegressor(**SMALL), "value"),
        (make_pipeline(StandardScaler(), LogisticRegression()), "truth"),
        (GridSearchCV(Ridge(), {"alpha": [1, 2]}, cv=2), "value"),
        (make_pipeline(StandardScaler(), LinearDiscriminantAnalysis()), "truth"),
        (OneVsRestClassifier(LogisticRegression()), "words"),
        (LinearSVC(), "words"),
        (make_pipeline(StandardScaler(), LinearSVC()), "words"),
        (XGBClassifier(**XGBOOST), "indices"),
        (XGBRegressor(**XGBOOST), "value"),
        (make_pipeline(SimpleImputer(), XGBClassifier(**XGBOOST)), "truth"),
        (make_pipeline(StandardScaler(), LGBMClassifier(**LIGHTGBM)), "words"),
        (LGBMClassifier(**LIGHTGBM), "words"),
        (LGBMClassifier(**LIGHTGBM), "truth"),
        (LGBMRegressor(**LIGHTGBM), "value"),
        (CatBoostClassifier(**CATBOOST), "words"),
        (CatBoostClassifier(**CATBOOST, boost_from_average=True), "truth"),
        (CatBoostClassifier(**CATBOOST, loss_function="MultiClass"), "truth"),
        (CatBoostRegressor(**CATBOOST), "value"),
    ],
)
def test_a_saved_model_gives_its_sources_answers_on_other_rows(
    table, targets, source, target, as_frame
):
    X = table[0] if as_frame else table[0].to_numpy()
    source = clone(source).fit(X, targets[target])
    arbusto.convert(source, X).save("m.arb")
    model, other = arbusto.load("m.arb"), X * 1.1
    found = model.predict(other.iloc[:, ::-1] if as_frame else other)
    if target == "value":
        assert found == pytest.approx(source.predict(other), abs=1e-5)
    else:
        assert list(found) == list(np.ravel(source.predict(other)))
    if hasattr(source, "predict_proba"):
        assert model.predict_proba(other) == pytest.approx(source.predict_proba(other), abs=1e-5)
    assert is_classifier(model) == (target != "value")


@pytest.mark.parametrize(
    "source", [make_pipeline(BY_NAME, LogisticRegression()), LGBMClassifier(**LIGHTGBM)]
)
def test_columns_in_another_order_are_found_by_name(table, source):
    X, y = table
    source = clone(source).fit(X, y)
    assert list(arbusto.convert(source, X.iloc[:, ::-1]).predict(X)) == list(source.predict(X))


def test_integer_input_with_a_number_for_gaps(table, targets):
    X = (table[0] * 20 + 100).round().mask(table[0] > 1)
    source = XGBClassifier(**XGBOOST).fit(X, targets["indices"])
    model = arbusto.convert(source, X, input="u8", missing=255)
    assert model.inspect()["input"] == "u8"
    assert list(model.predict(X.fillna(255))) == list(source.predict(X))


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        (
            ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=5),
            "count",
            "link function",
        ),
        (XGBRFClassifier(**XGBOOST), "indices", "XGBClassifier"),
        (XGBRegressor(**XGBOOST, objective="reg:logistic"), "share", "link function"),
        (LGBMRegressor(**LIGHTGBM, linear_tree=True), "value", "linear_tree"),
        (LGBMClassifier(**LIGHTGBM, objective="multiclassova"), "words", "with multiclass"),
        (LGBMClassifier(**LIGHTGBM, boosting_type="rf", colsample_bytree=0.7), "truth", "average"),
        (make_pipeline(PCA(2), LogisticRegression()), "words", "such as PCA"),
        (make_pipeline(StandardScaler(), XGBClassifier(**XGBOOST)), "truth", "no scaler"),
        (GaussianNB(), "words", "naive Bayes"),
        (ensemble.IsolationForest(n_estimators=2), "words", "isolation forest"),
    ],
)
def test_a_model_that_would_change_is_refused_with_the_cause(table, targets, source, target, cause):
    with pytest.raises(ValueError, match=cause):
        arbusto.convert(source.fit(table[0], targets[target]), table[0])


@pytest.mark.parametrize(
    ("source", "values", "cause"),
    [
        (DecisionTreeClassifier(), [1, np.nan, 2, 3], "SimpleImputer"),
        (LGBMClassifier(**LIGHTGBM, zero_as_missing=True), [-2, -1, 0, 1], "zero_as_missing"),
        (
            ensemble.HistGradientBoostingClassifier(categorical_features=[0]),
            [0, 2, 1, 3],
            "categories",
        ),
        (LGBMClassifier(**LIGHTGBM), pd.Categorical(list("acbd")), "categories"),
    ],
)
def test_gaps_and_categories_that_a_converter_loses(source, values, cause):
    X = pd.concat([pd.DataFrame({"a": values, "b": 1.0})] * 50)
    y = [1, 0, 1, 0] * 50 if cause == "zero_as_missing" else [1, 1, 0, 0] * 50
    with pytest.raises(ValueError, match=cause):
        arbusto.convert(source.fit(X, y), X)
