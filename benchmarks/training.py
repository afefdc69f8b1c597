"""Training and prediction time against pandas with oneDAL or scikit-learn, and how training scales.

Arbusto is timed as a whole command: starting, reading the CSV file, training and saving the
model. A peer is timed from `read_csv` to the end of `fit`, already imported and warmed up.
"""

from __future__ import annotations

import argparse
import io
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn.ensemble
import sklearnex.ensemble

from harness import (
    Arbusto,
    DataSet,
    best_time,
    data_sets,
    is_regression,
    parser,
    print_table,
    processor_seconds,
)
from synthetic import Synthetic

TREES = 100
PARTS = ("training", "scaling", "predict")


@dataclass(frozen=True)
class Method:
    """How tools are timed."""

    threads: int = 2
    clock: Callable[[], float] = time.perf_counter

    @staticmethod
    def of(arguments: argparse.Namespace) -> Method:
        """The method that `--busy` chooses. This process is confined to two cores."""
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: Method.threads])
        # An idle thread of oneDAL spins, so its processor time is only fair on one.
        return Method(1, processor_seconds) if arguments.busy else Method()


def train_command(train: Path, model: Path, threads: int, regression: bool = False) -> list[object]:
    """The arguments that train a forest without validation."""
    task = "regress" if regression else "classify"
    options = f"--model forest --trees {TREES} --threads {threads} --validate none --task {task}"
    return ["train", train, "-o", model, *options.split()]


class Peer:
    """A random forest with scikit-learn's interface, fed by pandas."""

    def __init__(self, ensemble: Any, threads: int, regression: bool) -> None:
        kind = ensemble.RandomForestRegressor if regression else ensemble.RandomForestClassifier
        self.forest = kind(n_estimators=TREES, n_jobs=threads, random_state=0)
        self.columns: Any = None

    def read(self, path: Path) -> tuple[Any, Any]:
        """Features and labels. Text is one-hot encoded and gaps are filled, where there are any."""
        frame = pd.read_csv(path)
        labels = frame.pop("label")
        if any(not pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes):
            frame = pd.get_dummies(frame, dummy_na=True).fillna(frame.median(numeric_only=True))
            self.columns = frame.columns if self.columns is None else self.columns
            frame = frame.reindex(columns=self.columns, fill_value=0)
        return frame.to_numpy(np.float32), labels.to_numpy()

    def train(self, path: Path) -> None:
        """Reads a file and fits the forest."""
        self.forest.fit(*self.read(path))

    def score(self, path: Path) -> float:
        """Accuracy, or R² for regression."""
        return float(self.forest.score(*self.read(path)))

    def predict(self, path: Path) -> None:
        """Reads a file and writes a CSV column of predictions to memory."""
        predictions = pd.DataFrame({"prediction": self.forest.predict(self.read(path)[0])})
        predictions.to_csv(io.StringIO(), index=False)


def training(
    arbusto: Arbusto, sets: list[DataSet], model: Path, how: Method, with_sklearn: bool
) -> None:
    """Reading and training on each table, with each tool's score on the test file."""
    peers = {"oneDAL": sklearnex.ensemble} | ({"sklearn": sklearn.ensemble} if with_sklearn else {})
    rows: list[list[object]] = []
    ratios: dict[str, list[float]] = {name: [] for name in peers}
    for data in sets:
        regression = is_regression(data)
        command = train_command(data.train, model, how.threads, regression)
        ours = best_time(partial(arbusto.run, *command), how.clock)
        score = arbusto.json("evaluate", model, data.test)["r2" if regression else "accuracy"]
        rows.append([data.name, f"{ours:.3f}", f"{score:.4f}"])
        for name, ensemble in peers.items():
            peer = Peer(ensemble, how.threads, regression)
            theirs = best_time(partial(peer.train, data.train), how.clock)
            ratios[name].append(theirs / ours)
            rows[-1] += [f"{theirs:.3f}", f"{peer.score(data.test):.4f}", f"{theirs / ours:.1f}"]
    header = [cell for name in peers for cell in (f"{name} s", "score", "times ours")]
    print_table(["table", "Arbusto s", "score", *header], rows)
    for name, found in ratios.items():
        mean = statistics.geometric_mean(found)
        print(f"{name} takes {mean:.2f} times as long (geometric mean), at least {min(found):.2f}")
    print(flush=True)


def peak_mebibytes(command: list[object]) -> float:
    """Runs a command under GNU time, since a child of this process inherits its high-water mark."""
    words = ["/usr/bin/time", "--format=%M", *map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True, check=True)
    return int(done.stderr.split()[-1]) / 1024


def scaling(arbusto: Arbusto, folder: Path, model: Path, how: Method) -> None:
    """Time and memory at depth 12, for ten times the rows."""
    rows: list[list[object]] = []
    times: list[float] = []
    for table in (Synthetic(100_000, 50), Synthetic(1_000_000, 50)):
        command = [*train_command(table.write(folder).train, model, how.threads), "--max-depth", 12]
        peak = peak_mebibytes([arbusto.binary, *command])
        times.append(best_time(partial(arbusto.run, *command), how.clock))
        rows.append([table.name, f"{times[-1]:.2f}", f"{peak:.0f}"])
    print_table(["table", "seconds", "peak MiB"], rows)
    print(f"ten times the rows take {times[1] / times[0]:.1f} times as long\n", flush=True)


def predict(arbusto: Arbusto, sets: list[DataSet], model: Path, how: Method) -> None:
    """Predicting each test file, repeated to 200,000 rows, with a forest of 100 full trees."""
    many = model.with_name("many.csv")
    rows: list[list[object]] = []
    for data in sets:
        header, *lines = data.test.read_text().splitlines(keepends=True)
        many.write_text(header + "".join(lines[row % len(lines)] for row in range(200_000)))
        regression = is_regression(data)
        arbusto.run(*train_command(data.train, model, how.threads, regression))
        ours = best_time(partial(arbusto.run, "predict", model, many), how.clock)
        peak = peak_mebibytes([arbusto.binary, "predict", model, many])
        peer = Peer(sklearn.ensemble, how.threads, regression)
        peer.train(data.train)
        theirs = best_time(partial(peer.predict, many), how.clock)
        times = [f"{theirs:.2f}", f"{theirs / ours:.1f}"]
        rows.append([data.name, f"{ours:.2f}", f"{peak:.0f}", *times])
    print_table(["table", "Arbusto s", "peak MiB", "sklearn s", "times ours"], rows)


def options(description: str | None) -> argparse.ArgumentParser:
    """The arguments that choose the tables and the method."""
    arguments = parser(description)
    arguments.add_argument("--keep", type=Path, help="a folder that keeps the synthetic tables")
    arguments.add_argument("--busy", action="store_true", help="compare processor time on 1 thread")
    return arguments


@contextmanager
def tables(arguments: argparse.Namespace) -> Iterator[tuple[list[DataSet], Path]]:
    """The chosen tables, and a temporary folder."""
    with tempfile.TemporaryDirectory() as temporary:
        # Raw samples are for windows, and no table to train on as they are.
        sets = [
            data for data in data_sets(arguments) if not data.name.endswith(("_raw", "_excerpt"))
        ]
        synthetic = [Synthetic(100_000, 30), Synthetic(100_000, 30, integers=True)]
        wanted = [table for table in synthetic if table.name in (arguments.only or [table.name])]
        sets += [table.write(arguments.keep or Path(temporary)) for table in wanted]
        yield sets, Path(temporary)


def main() -> None:
    """Runs the chosen parts on the chosen tables."""
    own = options(__doc__)
    own.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    own.add_argument("--no-sklearn", action="store_true", help="train with oneDAL alone")
    arguments = own.parse_args()
    how, arbusto = Method.of(arguments), Arbusto(arguments.arbusto)
    with tables(arguments) as (sets, temporary):
        folder, model = arguments.keep or temporary, temporary / "model.arb"
        if "training" in arguments.parts:
            training(arbusto, sets, model, how, not arguments.no_sklearn)
        if "scaling" in arguments.parts:
            scaling(arbusto, folder, model, how)
        if "predict" in arguments.parts:
            predict(arbusto, sets, model, how)


if __name__ == "__main__":
    main()
