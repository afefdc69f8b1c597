"""Events in streams: how many are found, each once, and the false alarms, against LightGBM."""

from __future__ import annotations

import csv
import functools
import itertools
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import numpy as np
from numpy.typing import NDArray

import streams
from harness import Arbusto, parser, print_table
from streams import NOTHING, Reader, Recording, only

# An event is its recording, the last sample of its window and its label.
Event = tuple[int, int, str]


@dataclass(frozen=True)
class Task:
    """Occurrences amid a background."""

    recordings: Callable[[Reader], list[Recording]]
    window: int
    hertz: int
    is_continuous: bool = False


GESTURES = ["arc3Dleft", "circle", "left-swipe", "poly3Dyxz", "rectangle", "star", "zig-zag"]
TURNS = ["Sharp-Right-Turn", "Slight-Left-Turn", "Slight-Right-Turn"]
TASKS = {
    "gestures": Task(lambda read: only(GESTURES, read("midair")), 64, 32),
    "strokes": Task(lambda read: read("racket") + streams.exercise(read), 30, 10),
    "seizures": Task(lambda read: only(["c1"], read("epilepsy")), 206, 16),
    "exercises": Task(
        lambda read: only(["jumpingjack", "lunge", "squat"], read("wrist_raw")), 128, 100
    ),
    "keywords": Task(lambda read: only(["0", "1"], read("fsdd")) + streams.noise(read), 5600, 8000),
    "digits": Task(lambda read: read("fsdd") + streams.noise(read), 5600, 8000),
    "turns": Task(lambda read: only(TURNS, read("wall_robot")), 4, 9, is_continuous=True),
}


def occurrences(recording: Recording) -> list[tuple[int, int, str]]:
    """The first sample, the end and the label of each run that is not the background."""
    labels = recording.labels
    edges = [0, *(np.flatnonzero(labels[1:] != labels[:-1]) + 1), len(labels)]
    runs = [(int(start), int(end), str(labels[start])) for start, end in itertools.pairwise(edges)]
    return [run for run in runs if run[2] != NOTHING]


def score(events: list[Event], test: list[Recording], window: int) -> tuple[int, int, int]:
    """The occurrences, those that an event finds, and the other events."""
    missing = [occurrences(it) for it in test]
    count, found = sum(map(len, missing)), 0
    for recording, sample, label in events:
        for start, end, own in missing[recording]:
            if own == label and start <= sample < end + window - 1:
                missing[recording].remove((start, end, own))
                found += 1
                break
    return count, found, len(events) - found


def plain_features(recording: Recording, window: int, hop: int) -> NDArray[np.float64]:
    """Each axis's mean, deviation, least and greatest value and mean step, in every window."""
    rows = []
    for start in range(0, len(recording.samples) - window + 1, hop):
        part = recording.samples[start : start + window]
        step = np.abs(np.diff(part, axis=0)).mean(0)
        rows.append(np.concatenate([part.mean(0), part.std(0), part.min(0), part.max(0), step]))
    return np.array(rows)


def peer(train: list[Recording], test: list[Recording], window: int, hop: int) -> list[Event]:
    """LightGBM learns the label at the middle of each window. A run of one answer is one event."""
    rows = [plain_features(it, window, hop) for it in train]
    labels = [it.labels[window // 2 :: hop][: len(x)] for it, x in zip(train, rows, strict=True)]
    model = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1)
    model.fit(np.concatenate(rows), np.concatenate(labels))
    events = []
    for number, recording in enumerate(test):
        answers = [NOTHING, *model.predict(plain_features(recording, window, hop))]
        for at, (before, answer) in enumerate(itertools.pairwise(answers)):
            if answer not in (before, NOTHING):
                events.append((number, at * hop + window - 1, str(answer)))
    return events


def own_events(arbusto: Arbusto, model: Path, stream: Path) -> list[Event]:
    """The lines of `predict --events`."""
    lines = csv.DictReader(arbusto.run("predict", model, stream, "--events").splitlines())
    return [(int(it["recording"]), int(it["sample"]), it["prediction"]) for it in lines]


def measure(
    arbusto: Arbusto, task: Task, readers: list[Reader], seeds: int, folder: Path
) -> list[object]:
    """Trains on the recordings as they are, and scores on a stream that is spliced here."""
    train, test = (task.recordings(reader) for reader in readers)
    model, train_file, test_file = folder / "m.arb", folder / "train.csv", folder / "test.csv"
    streams.write(train, train_file)
    options: list[object] = ["--window", task.window, "--sample-rate", task.hertz]
    options += ["--background", NOTHING, "--recording", "recording", "--task", "classify"]
    options += ["--group", "group"] if train[0].group else []
    if not task.is_continuous:
        train = [streams.splice(train, task.window, 0)]
        test = [streams.splice(test, task.window, seed) for seed in (1, 2)]
    streams.write(test, test_file)
    runs, scores = [], []
    for seed in range(seeds):
        runs.append(arbusto.json("train", train_file, *options, "--seed", seed, "-o", model))
        scores.append(score(own_events(arbusto, model, test_file), test, task.window))
        counted = arbusto.json("evaluate", model, test_file)
        assert scores[-1] == (counted["events"], counted["found"], counted["false_alarms"])
    hop = arbusto.json("inspect", model)["window"]["hop"]
    count, found, false_alarms = score(peer(train, test, task.window, hop), test, task.window)
    minutes = sum(len(it.samples) for it in test) / task.hertz / 60
    return [
        count,
        f"{minutes:.0f}",
        f"{statistics.fmean(it['validation_found'] / it['validation_events'] for it in runs):.3f}",
        f"{statistics.fmean(it[1] for it in scores) / count:.3f}",
        f"{statistics.fmean(it[2] for it in scores):.1f}",
        f"{found / count:.3f}",
        false_alarms,
    ]


def main() -> None:
    """Prints the table."""
    arguments = parser(__doc__)
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--development", action="store_true", help="open no test file")
    given = arguments.parse_args()

    def read(side: int, name: str) -> list[Recording]:
        stem = f"{name}_{'test' if side and not given.development else 'train'}"
        folders = (given.data, given.data.parent / "signals")
        paths = [it / f"{stem}{end}" for it in folders for end in (".csv", "")]
        recordings = streams.read(next((it for it in paths if it.exists()), paths[0]))
        return streams.split(recordings)[side] if given.development else recordings

    readers: list[Reader] = [functools.partial(read, side) for side in (0, 1)]
    table = []
    for name in (name for name in TASKS if name in (given.only or TASKS)):
        with tempfile.TemporaryDirectory() as folder:
            try:
                row = measure(
                    Arbusto(given.arbusto), TASKS[name], readers, given.seeds, Path(folder)
                )
                table.append([name, *row])
            except FileNotFoundError as error:
                print(f"{error.filename} is missing, so left out: {name}")
    ours = ["validation", "found", "false alarms"]
    print_table(["task", "events", "minutes", *ours, "LightGBM found", "its false alarms"], table)


if __name__ == "__main__":
    main()
