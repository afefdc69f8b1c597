"""Test scores against scikit-learn's, and the time that linear models take to train.

Arbusto is timed as a whole command: starting, reading the CSV file, training and saving the
model. scikit-learn is timed from `read_csv` to the end of `fit`, already imported and warmed up.
"""

from __future__ import annotations

import math
import statistics
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import StandardScaler

from harness import (
    Arbusto,
    DataSet,
    best_time,
    data_sets,
    is_regression,
    parser,
    print_table,
    processor_seconds,
    reference,
)
from synthetic import Synthetic

PARTS = ("linear", "forest", "time")
SEEDS = 5
SYNTHETIC = (Synthetic(100_000, 20), Synthetic(1_000_000, 50))

# scikit-learn's default, which stops early, and the solver that gave the reference optimum.
SOLVERS: dict[str, dict[str, object]] = {
    "lbfgs": {},
    "newton": {"solver": "newton-cholesky", "tol": 1e-8},
}


def train(arbusto: Arbusto, data: DataSet, model: Path, *options: object) -> None:
    """Trains without validation."""
    task = "regress" if is_regression(data) else "classify"
    arbusto.run("train", data.train, "-o", model, "--validate", "none", "--task", task, *options)


def train_linear(arbusto: Arbusto, data: DataSet, model: Path) -> None:
    """Trains logistic or linear regression, as the table needs."""
    train(arbusto, data, model, "--model", "linear" if is_regression(data) else "logistic")


def score(arbusto: Arbusto, data: DataSet, model: Path) -> float:
    """Accuracy on the test file, or R² for regression."""
    return float(
        arbusto.json("evaluate", model, data.test)["r2" if is_regression(data) else "accuracy"]
    )


def linear(arbusto: Arbusto, sets: list[DataSet], model: Path) -> list[str]:
    """Scores and final costs. Returns the tables that are more than one test row behind."""
    rows, behind = [], []
    for data in sets:
        known = reference("sklearn")["sets"][data.name]
        peer = known.get("logistic_regression") or known["linear_regression"]
        train_linear(arbusto, data, model)
        ours, cost = score(arbusto, data, model), arbusto.json("inspect", model)["cost_curve"][-1]
        costs = [f"{cost[1]:.8f}", f"{peer['train_objective']:.8f}"] if "classes" in known else []
        rows.append([data.name, f"{ours:.4f}", f"{peer['score']:.4f}", *(costs or ["", ""])])
        if ours < peer["score"] - 1.01 / known["test_rows"]:
            behind.append(f"linear on {data.name}")
    print_table(["table", "linear model", "scikit-learn", "cost", "scikit-learn's cost"], rows)
    return behind


def forest(arbusto: Arbusto, sets: list[DataSet], model: Path) -> list[str]:
    """Scores of 100 trees. Returns the tables that are more than three standard errors behind."""
    rows, behind = [], []
    for data in sets:
        peer, scores = reference("sklearn")["sets"][data.name]["random_forest"], []
        for seed in range(SEEDS):
            train(arbusto, data, model, "--model", "forest", "--trees", 100, "--seed", seed)
            scores.append(score(arbusto, data, model))
        mean, deviation = statistics.mean(scores), statistics.stdev(scores)
        gap, error = mean - peer["mean"], math.hypot(deviation, peer["sd"]) / math.sqrt(SEEDS)
        theirs = f"{peer['mean']:.4f} ± {peer['sd']:.4f}"
        rows.append([data.name, f"{mean:.4f} ± {deviation:.4f}", theirs, f"{gap:+.4f}"])
        if gap < -3 * error:
            behind.append(f"forest on {data.name}")
    print_table(["table", "forest", "scikit-learn", "difference"], rows)
    return behind


def fit_peer(path: Path, estimator: Any) -> None:
    """Reads a file, prepares it as the reference did, and fits."""
    frame = pd.read_csv(path)
    labels = frame.pop("label").to_numpy()
    if any(not pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes):
        frame = pd.get_dummies(frame, dummy_na=True).fillna(frame.median(numeric_only=True))
    estimator.fit(StandardScaler().fit_transform(frame.to_numpy(float)), labels)


def times(arbusto: Arbusto, sets: list[DataSet], model: Path, busy: bool) -> None:
    """Reading and training, against the faster of scikit-learn's solvers on each table."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    measure = partial(best_time, clock=processor_seconds if busy else perf_counter)
    rows, ratios = [], []
    for data in sets:
        ours = measure(partial(train_linear, arbusto, data, model))
        peers = [LogisticRegression(**settings) for settings in SOLVERS.values()]
        peers = [LinearRegression()] if is_regression(data) else peers
        theirs = [measure(partial(fit_peer, data.train, peer)) for peer in peers]
        ratios.append(min(theirs) / ours)
        cells = [f"{1000 * time:.1f}" for time in (ours, *theirs)] + [""] * (2 - len(theirs))
        rows.append([data.name, *cells, f"{ratios[-1]:.1f}"])
    print_table(["table", "Arbusto ms", "default ms", "newton-cholesky ms", "times ours"], rows)
    mean = statistics.geometric_mean(ratios)
    print(
        f"scikit-learn takes {mean:.2f} times as long (geometric mean), at least {min(ratios):.2f}"
    )


def main() -> None:
    """Runs the chosen parts, and fails if a score is behind the reference."""
    options = parser(__doc__)
    options.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options.add_argument(
        "--busy", action="store_true", help="compare processor time, not wall time"
    )
    arguments = options.parse_args()
    arbusto = Arbusto(arguments.arbusto)
    tables = [name for name in reference("sklearn")["sets"] if not name.endswith("_raw")]
    sets, behind = data_sets(arguments, tables), []
    with tempfile.TemporaryDirectory() as name:
        model = Path(name) / "model.arb"
        if "linear" in arguments.parts:
            behind += linear(arbusto, sets, model)
        if "forest" in arguments.parts:
            behind += forest(arbusto, sets, model)
        if "time" in arguments.parts:
            made = [table for table in SYNTHETIC if table.name in (arguments.only or [table.name])]
            times(
                arbusto, sets + [table.write(Path(name)) for table in made], model, arguments.busy
            )
    if behind:
        sys.exit(f"behind scikit-learn: {', '.join(behind)}")


if __name__ == "__main__":
    main()
