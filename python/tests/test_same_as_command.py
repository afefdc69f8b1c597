"""Python and the command write the same model for the same data and options, and answer alike."""

import io
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import arbusto
from arbusto import AnomalyDetector, Classifier, Regressor

FOREST = "--model forest --trees 3"


def forest(**more):
    return Classifier(model="forest", trees=3, **more)


@pytest.fixture
def same(command):
    """Trains the command on `frame`, and expects the bytes of `estimator`."""

    def check(estimator, frame, options, header=True):
        frame.to_csv("data.csv", index=False, header=header)
        printed = json.loads(command(f"train data.csv {options} -o command.arb --json"))
        estimator.save("python.arb")
        assert Path("python.arb").read_bytes() == Path("command.arb").read_bytes()
        assert {**estimator.training_, "notes": []} == {**printed, "notes": []}
        answers = pd.read_csv(io.StringIO(command("predict command.arb data.csv")))
        return answers["prediction"].to_numpy()

    return check


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64", "int16", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_arrays_are_a_file_without_a_header(same, table, dtype, order):
    X, y = np.asarray(table[0] * 100, dtype, order), table[1].to_numpy()
    model = forest().fit(X, y)
    frame = pd.DataFrame(X.astype(X.dtype.newbyteorder("="))).assign(label=y)
    assert list(same(model, frame, FOREST, header=False)) == list(model.predict(X))


def test_a_float64_halfway_between_two_float32_is_rounded_as_its_text(same, table):
    low = table[0].astype("float32")
    X = (low.astype("float64") + np.nextafter(low, np.float32(9)).astype("float64")) / 2
    same(forest().fit(X, table[1]), X.assign(label=table[1]), FOREST)


def test_the_search_for_a_budget(same, table):
    X, y = table[0][:60], table[1][:60]
    model = Classifier(model="tree", flash="1KiB", seed=3).fit(X, y)
    same(model, X.assign(label=y), "--model tree --flash 1KiB --seed 3")
    assert model.training_["flash_bytes"] <= 1024


def test_categories_gaps_and_columns_that_are_no_readings(same, table):
    X, y = table
    random = np.random.default_rng(1)
    X = X.mask(random.random(X.shape) < 0.1).assign(
        site=random.choice(["north", ' "south", east', "Köln", None], len(X)),
        gear=pd.Categorical(random.choice([1, 2, 10], len(X))),
        code=random.choice([0.5, 7.0], len(X)),
        is_open=random.random(len(X)) < 0.5,
        pulses=pd.array(random.choice([1, 2, -999, None], len(X)), dtype="Int64"),
        id=np.arange(len(X)),
        date=pd.date_range("2024-03-01", periods=len(X), freq="min"),
    )
    y = y.mask(y.index % 20 == 7)
    model = forest(categorical=["code"], missing=-999).fit(X, y)
    options = f"{FOREST} --categorical gear,code --missing -999"
    assert list(same(model, X.assign(label=y), options)) == list(model.predict(X))
    assert set(model.inspect()["categories"]) == {"site", "gear", "code", "is_open"}
    assert [it["column"] for it in model.training_["left_out"]] == ["id", "date"]
    assert any('left out "id"' in note for note in model.training_["notes"])


def test_groups_beside_the_columns_or_among_them(same, table):
    X, y = table
    subject = pd.Series(2**60 + X.index % 6, name="subject")
    frame = X.assign(subject=subject, label=y)
    same(forest().fit(X, y, groups=subject), frame, f"{FOREST} --group subject")
    model = forest(group="subject").fit(X.assign(subject=subject), y)
    same(model, frame, f"{FOREST} --group subject")
    assert model.training_["worst_group"] in set(map(str, subject))


def test_recordings_with_a_window(same, recordings):
    X, y, take = recordings
    model = forest(window=16, bands=2).fit(X, y, recordings=take)
    options = f"{FOREST} --window 16 --bands 2 --recording recording"
    answers = same(model, X.assign(recording=take, label=y), options)
    assert list(answers) == list(model.predict(X, recordings=take))


def test_times_give_the_rate_and_the_recordings(same, recordings):
    X, y, take = recordings
    X = X.assign(time_ms=20 * X.index + 5000 * take)
    model = forest(window=16, bands=0).fit(X, y)
    assert list(same(model, X.assign(label=y), f"{FOREST} --window 16 --bands 0")) == list(
        model.predict(X)
    )
    assert model.inspect()["window"]["sample_rate"] == 50
    with pytest.raises(ValueError, match="sample rate is 25"):
        model.predict(X.assign(time_ms=2 * X["time_ms"]))


def test_events(same, command, recordings):
    X, y, _ = recordings
    model = forest(window=16, bands=0, background="slow").fit(X, y)
    same(model, X.assign(label=y), f"{FOREST} --window 16 --bands 0 --background slow")
    printed = pd.read_csv(io.StringIO(command("predict command.arb data.csv --events")))
    rows, labels = model.events(X)
    assert (list(rows), list(labels)) == (list(printed["sample"]), ["fast"] * 6)


def test_regression(same, table):
    X = table[0]
    y = (X["tilt"] ** 2).rename("load")
    model = Regressor(degree=2, no_scale=True).fit(X, y)
    answers = same(model, X.assign(load=y), "--degree 2 --no-scale")
    assert list(answers.astype("float32")) == list(model.predict(X))


def test_a_detector_with_and_without_labels(same, table):
    X, y = table
    X.iloc[5] = np.nan
    same(AnomalyDetector(false_alarms=0.1).fit(X, y), X, "--task anomaly --false-alarms 0.1")
    model = AnomalyDetector(background="mid").fit(X, y)
    answers = same(model, X.assign(label=y), "--task anomaly --background mid")
    assert list(answers == "anomaly") == list(model.predict(X) == -1)


def test_inspect_evaluate_run_report_and_export(same, command, table):
    X, y = table
    y[3] = None
    model = forest().fit(X, y)
    same(model, X.assign(label=y), FOREST)
    assert model.inspect() == json.loads(command("inspect command.arb --json"))
    printed = json.loads(command("evaluate command.arb data.csv --json"))
    assert printed.items() >= model.evaluate(X, y).items() > {("rows", len(X) - 1)}
    assert model.run(X, y) == json.loads(
        command("run command.arb data.csv --board microbit --json")
    )
    assert model.report(X, y, title="T").html == command(
        "report command.arb data.csv --title T -o -"
    )
    Path("python").mkdir()
    for lang, name in {"c": "pump.h", "rust": "pump.rs", "arduino": "pump.zip"}.items():
        command(f"export command.arb --lang {lang} --self-test data.csv -o {name}")
        model.export(Path("python", name), lang=lang, self_test=X)
        assert Path("python", name).read_bytes() == Path(name).read_bytes()
    assert zipfile.is_zipfile("python/pump.zip")


@pytest.mark.parametrize(
    ("keyword", "value"), [("flash", "lots"), ("flash", 10), ("model", "oak"), ("window", 1)]
)
def test_errors_have_the_commands_message(command, table, keyword, value):
    X, y = table[0][:30], table[1][:30]
    X.assign(label=y).to_csv("data.csv", index=False)
    with pytest.raises(ValueError) as caught:
        Classifier(**{keyword: value}).fit(X, y)
    status = 1 if value == 10 else 2
    assert f"error: {caught.value}\n" in command(
        f"train data.csv --{keyword} {value} -o m.arb", status
    )


def test_every_option_has_its_keyword(command):
    options = set(re.findall(r"^ +(?:-\w, )?--([\w-]+)", command("train -h"), re.MULTILINE))
    about_files = "output json help test label label-from-filename paths delimiter decimal encoding"
    others = {*about_files.split(), "header-line", "no-header", "sheet", "task"}
    kinds = (Classifier, Regressor, AnomalyDetector)
    keywords = {name.replace("_", "-") for kind in kinds for name in kind().get_params()}
    assert keywords == options - others


def test_the_command_has_the_packages_version(command):
    assert command("--version").split() == ["arbusto", arbusto.__version__]
