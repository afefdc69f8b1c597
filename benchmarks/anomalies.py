"""Anomaly detectors in 3 KiB against an isolation forest, and "unknown" for new exercises."""

from __future__ import annotations

import statistics
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

from harness import Arbusto, DataSet, data_sets, parser, print_table

WINDOW, SEEDS, CONFIDENCES = 128, (0, 1, 2), (0.5, 0.8)
WATCH = ("--window", WINDOW, "--recording", "recording", "--group", "subject")
OPTIONS: dict[str, tuple[object, ...]] = {
    "odds_cardio": (),
    "odds_satimage2": (),
    "odds_shuttle": (),
    "skab": ("--recording", "recording"),
    "watch_novel": WATCH,
}


def peer_rows(path: Path, is_windowed: bool) -> tuple[Any, Any]:
    """A file's rows, or five statistics of each axis of its windows, and which are anomalies."""
    table = pd.read_csv(path)
    axes = [name for name in table if name not in ("subject", "recording", "label")]
    if not is_windowed:
        return table[axes].to_numpy(), (table["label"] != "normal").to_numpy()
    rows, labels = [], []
    for _, run in table.groupby(["subject", "recording", "label"], sort=False):
        for start in range(0, len(run) - WINDOW + 1, WINDOW // 2):
            x = run[axes].to_numpy()[start : start + WINDOW]
            steps = np.abs(np.diff(x, axis=0)).mean(0)
            rows.append(np.concatenate([x.mean(0), x.std(0), x.min(0), x.max(0), steps]))
            labels.append(run["label"].iloc[0] != "normal")
    return np.array(rows), np.array(labels)


def detector(arbusto: Arbusto, data: DataSet, folder: Path) -> list[float]:
    """The most flash, and the means of the AUC, the peer's, the false alarms and the recall."""
    model, options = folder / "m.arb", OPTIONS[data.name]
    normal, _ = peer_rows(data.train, options == WATCH)
    rows, labels = peer_rows(data.test, options == WATCH)
    sizes, scores = [], []
    for seed in SEEDS:
        budget = ("--task", "anomaly", "--flash", "3KiB", "--seed", seed)
        trained = arbusto.json("train", data.train, *options, *budget, "-o", model)
        sizes.append(trained["flash_bytes"])
        found = arbusto.json("evaluate", model, data.test)
        peer = -IsolationForest(random_state=seed).fit(normal).score_samples(rows)
        scores.append(
            [found["auc"], roc_auc_score(labels, peer), found["false_alarm_rate"], found["recall"]]
        )
    return [max(sizes), *np.mean(scores, axis=0)]


def left_out(arbusto: Arbusto, data: DataSet, folder: Path, pair: tuple[str, str]) -> list[float]:
    """Trains without two exercises. Gives the accuracy on the others without a minimum confidence,
    and for each confidence that accuracy and the two's share of unknown windows."""
    train, test = pd.read_csv(data.train), pd.read_csv(data.test)
    parts = {
        "train": train[~train["label"].isin(pair)],
        "known": test[~test["label"].isin(pair)],
        "new": test[test["label"].isin(pair)],
    }
    for name, part in parts.items():
        part.to_csv(folder / f"{name}.csv", index=False)
    model, figures = folder / "m.arb", []
    command = ("train", folder / "train.csv", *WATCH, "--flash", "8KiB", "-o", model)
    for confidence in (0, *CONFIDENCES):
        arbusto.run(*command, "--min-confidence", confidence)
        figures.append(arbusto.json("evaluate", model, folder / "known.csv")["accuracy"])
        if confidence:
            figures.append(arbusto.json("evaluate", model, folder / "new.csv")["unknown"])
    return figures


def with_mean(names: list[str], rows: list[list[float]]) -> list[list[object]]:
    """The rows under their names, and their mean. Shares get three decimals."""
    mean = [statistics.fmean(column) for column in zip(*rows, strict=True)]
    return [
        [name, *(f"{value:.3f}" if value <= 1 else round(value) for value in row)]
        for name, row in zip([*names, "mean"], [*rows, mean], strict=True)
    ]


def main() -> None:
    """Prints the tables for which `--data` has the sets."""
    arguments = parser(__doc__).parse_args()
    arbusto = Arbusto(arguments.arbusto)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if sets := data_sets(arguments, OPTIONS):
            rows = [detector(arbusto, data, folder) for data in sets]
            header = ["set", "flash", "AUC", "isolation forest", "false alarms", "recall"]
            print_table(header, with_mean([data.name for data in sets], rows))
        for data in data_sets(arguments, ["watch_raw"]):
            # The exercises are paired in the order of the alphabet.
            labels = sorted(set(pd.read_csv(data.train)["label"]))
            pairs = list(zip(labels[::2], labels[1::2], strict=False))
            rows = [left_out(arbusto, data, folder, pair) for pair in pairs]
            header = ["left out", "accuracy"]
            header += [f"{name} at {it}" for it in CONFIDENCES for name in ("accuracy", "unknown")]
            print_table(header, with_mean([", ".join(pair) for pair in pairs], rows))


if __name__ == "__main__":
    main()
