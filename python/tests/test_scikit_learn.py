"""The estimators keep the conventions of scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import arbusto
from arbusto import AnomalyDetector, Classifier, Regressor

WORDING = "A single row is refused with the command's message, which lacks scikit-learn's phrases."
NO_OUTLIERS = (
    "The check wants alarms among the training rows. The threshold is set on held-out rows, and "
    "at the default rate no training row passes it."
)


def expected_failures(estimator):
    if isinstance(estimator, Classifier):
        weights = (
            "`class_weight` is the command's option, which takes 'balanced' but no dictionary."
        )
        return {"check_fit2d_1sample": WORDING, "check_class_weight_classifiers": weights}
    if isinstance(estimator, AnomalyDetector):
        outliers = (
            [] if estimator.false_alarms else ["check_outliers_train", "check_outliers_fit_predict"]
        )
        return {"check_fit2d_1sample": WORDING} | dict.fromkeys(outliers, NO_OUTLIERS)
    return {}


@parametrize_with_checks(
    [
        Classifier(model="forest", trees=5),
        Regressor(model="forest", trees=5),
        AnomalyDetector(),
        AnomalyDetector(false_alarms=0.1),
    ],
    expected_failed_checks=expected_failures,
    xfail_strict=True,
)
def test_check_estimator(estimator, check):
    check(estimator)


def logistic(**more):
    return Classifier(model="logistic", **more)


@pytest.mark.parametrize(
    "labels",
    [[3, -7, 10], [True, False, False], [2.0, 1.0, 0.0], ["10", "9", "8"], [" b", "a,", 'C"']],
)
def test_labels_come_back_in_their_own_type_and_order(table, labels):
    X, y = table[0], np.array(labels)[table[1].factorize()[0]]
    model = logistic(degree=2).fit(X, y)
    assert list(model.classes_) == list(np.unique(y)) and model.predict(X).dtype == y.dtype
    assert list(model.classes_[model.predict_proba(X).argmax(1)]) == list(model.predict(X))
    assert model.score(X, y) > 0.8


@pytest.mark.parametrize(
    "labels", [[3, -7, 10], [True, False, False], [2.0, 1.0, 0.0], ["07", "8", "9"]]
)
def test_a_loaded_model_has_the_type_that_its_labels_show(table, labels):
    X, y = table[0], np.array(labels)[table[1].factorize()[0]]
    model = logistic().fit(X, y)
    model.save("m.arb")
    loaded = arbusto.load("m.arb")
    assert repr(loaded.predict(X).tolist()) == repr(model.predict(X).tolist())
    assert list(loaded.feature_names_in_) == list(X)


@pytest.mark.parametrize(
    ("labels", "unknown"), [(["a", "b", "c"], "unknown"), ([0, 1, 2], -1), ([-1, 0, 1], -2)]
)
def test_unknown_is_no_class(table, labels, unknown):
    X, y = table[0], np.array(labels)[table[1].factorize()[0]]
    model = logistic(min_confidence=0.7).fit(X, y)
    answers, is_unsure = model.predict(X), model.predict_proba(X).max(1) < 0.699
    assert model.unknown_ == unknown and set(answers[is_unsure]) == {unknown}
    assert model.score(X, y) == model.evaluate(X, y)["accuracy"]


def test_columns_match_by_name_and_arrays_by_position(table):
    X, y = table
    model = logistic(features=["flow rate", "tilt"]).fit(X, y, groups=X.index % 5)
    model.save("m.arb")
    expected = model.predict_proba(X)
    for estimator in (model, arbusto.load("m.arb")):
        for form in (X.iloc[:, ::-1].assign(more="x"), X.to_numpy(), X.to_numpy().tolist()):
            assert (estimator.predict_proba(form) == expected).all()
    with pytest.raises(ValueError, match='needs the column "tilt"'):
        model.predict(X.drop(columns="tilt"))
    with pytest.raises(TypeError, match="takes names"):
        logistic(ignore=[1]).fit(X, y)


def test_a_model_of_an_array_takes_a_data_frame_by_position(table):
    X, y = table
    model = logistic(ignore="x3").fit(X.to_numpy(), y, groups=X.index % 5)
    assert not hasattr(model, "feature_names_in_")
    assert (model.predict_proba(X) == model.predict_proba(X.to_numpy())).all()


def test_columns_with_numbers_for_names_match_in_any_order(table):
    X, y = table[0].set_axis([450, 550, 650], axis=1), table[1]
    model = logistic().fit(X, y)
    assert (model.predict_proba(X[[650, 450, 550]]) == model.predict_proba(X)).all()


def test_truth_values_match_as_0_and_1(table):
    X, y = table[0].assign(tilt=table[0]["tilt"] > 0), table[1]
    model = logistic().fit(X, y)
    assert (model.predict_proba(X.to_numpy(float)) == model.predict_proba(X)).all()


def test_labels_may_be_a_bare_categorical(table):
    X, y = table[0], pd.Categorical(table[1])
    model = logistic().fit(X, y)
    assert model.evaluate(X, y)["accuracy"] == model.score(X, y) > 0.8


def test_polars_gives_the_model_of_pandas(table):
    X, y = table[0].assign(site=["a", "b", None] * 50), table[1]
    other = pl.DataFrame(
        {**{name: list(X[name]) for name in table[0]}, "site": ["a", "b", None] * 50}
    )
    models = logistic().fit(X, y), logistic().fit(other, pl.Series("label", list(y)))
    assert models[0].inspect() == models[1].inspect()


def test_rows_keep_their_places_across_batches():
    X = np.random.default_rng(0).normal(size=(2_100, 1_000)).astype("float32")
    model = Regressor(model="linear", features="x2", validate="none").fit(X[:50], 3 * X[:50, 1])
    assert model.predict(X) == pytest.approx(3 * X[:, 1], abs=1e-4)
    model = Classifier(model="tree", prune="none", validate="none").fit(X[:40], X[:40, 1] > 0)
    assert list(model.predict(X)[::-1]) == list(model.predict(X[::-1]))


def test_a_bad_cell_is_named_and_a_new_category_is_noted(table, caplog):
    X, y = table[0].assign(site=["a", "b"] * 75), table[1]
    model = logistic().fit(X, y)
    model.predict(X.assign(site=["a", "c"] * 75))
    assert '75 cells with a category that the model has not seen, such as "c"' in caplog.text
    X.loc[4, "tilt"] = np.inf
    for call in (model.predict, lambda X: model.fit(X, y)):
        with pytest.raises(
            ValueError, match=r'row index 4, column 1 \("tilt"\): "inf" is infinite'
        ):
            call(X)
    with pytest.raises(ValueError, match="does not fit --input u8"):
        logistic(input="u8").fit(*table)
    with pytest.raises(FileNotFoundError):
        arbusto.load("absent.arb")


def test_pipeline_search_and_pickle(table):
    X, y = table
    pipeline = make_pipeline(StandardScaler(), logistic())
    assert cross_val_score(pipeline, X, y, cv=3, scoring="roc_auc_ovr").min() > 0.9
    search = GridSearchCV(Regressor(model="linear"), {"degree": np.array([1, 2])}, cv=3)
    assert search.fit(X, X["tilt"] ** 2).best_params_ == {"degree": 2}
    for model in (pipeline.fit(X, y), search, AnomalyDetector().fit(X)):
        assert list(pickle.loads(pickle.dumps(model)).predict(X)) == list(model.predict(X))
    assert repr(clone(logistic(flash="2KiB"))) == "Classifier(flash='2KiB', model='logistic')"


def test_a_detector_finds_far_rows(table):
    X = table[0]
    model = AnomalyDetector(false_alarms=0.05).fit(X)
    rows, is_far = pd.concat([X, X + 8]), np.repeat([False, True], len(X))
    assert set(model.predict(X + 8)) == {-1} and (model.predict(X) == 1).mean() > 0.9
    assert list(model.decision_function(rows) < 0) == list(model.predict(rows) == -1)
    assert roc_auc_score(is_far, -model.score_samples(rows)) == 1
    assert model.evaluate(rows, np.where(is_far, -1, 1))["auc"] == 1
    model = AnomalyDetector(background=False)
    assert set(model.fit_predict(rows, is_far)[is_far]) == {-1}


def test_a_windowed_model_answers_each_window_within_a_recording(recordings):
    X, y, take = recordings
    model = logistic(window=16, hop=16, bands=2).fit(X, y, recordings=take)
    rows = model.positions(X, recordings=take)
    assert list(rows) == list(range(15, len(X), 16))
    assert list(model.predict(X, recordings=take)) == list(y[rows])
    assert list(model.positions(X[:40], recordings=[1] * 20 + [2] * 20)) == [15, 35]
    assert model.run(X, y, recordings=take)["rows"] == len(rows)
    model.set_params(recording="take")
    assert cross_val_score(model, X.assign(take=take), y, groups=take, cv=GroupKFold(3)).min() == 1
