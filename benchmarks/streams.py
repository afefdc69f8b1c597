"""The streams of the events benchmark: real occurrences, real background, and their splicing."""

from __future__ import annotations

import itertools
import wave
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

NOTHING = "nothing"


@dataclass(frozen=True)
class Recording:
    """Consecutive samples, a row for each, with their labels."""

    samples: NDArray[np.float64]
    labels: NDArray[np.str_]
    group: str = ""

    @staticmethod
    def of(samples: NDArray[np.float64], label: str, group: str = "") -> Recording:
        """A recording that has one label throughout."""
        return Recording(samples, np.full(len(samples), label), group)


# Gives the recordings of a set for training or for the test.
Reader = Callable[[str], list[Recording]]


def read(path: Path) -> list[Recording]:
    """The recordings of a CSV file, or of a folder of `LABEL/SPEAKER_*.wav`."""
    if path.is_dir():
        found = []
        for file in sorted(path.glob("*/*.wav")):
            with wave.open(str(file)) as sound:
                samples = np.frombuffer(sound.readframes(sound.getnframes()), "<i2")[:, None]
            found.append(Recording.of(samples * 1.0, file.parent.name, file.name.split("_")[0]))
        return found
    table = pd.read_csv(path)
    axes = [name for name in table if name not in ("subject", "load", "recording", "label")]
    parts = table.groupby("recording", sort=False) if "recording" in table else [(1, table)]
    return [
        Recording(
            part[axes].to_numpy(float),
            part["label"].to_numpy(str),
            str(part["subject"].iloc[0]) if "subject" in part else "",
        )
        for _, part in parts
    ]


def split(recordings: list[Recording]) -> tuple[list[Recording], list[Recording]]:
    """Holds out the last third of the groups, else of each class, else of the only recording."""
    if len(recordings) == 1:
        (only,), cut = recordings, len(recordings[0].samples) * 2 // 3
        before, after = (slice(cut), slice(cut, None))
        return (
            [Recording(only.samples[before], only.labels[before])],
            [Recording(only.samples[after], only.labels[after])],
        )
    groups = list(dict.fromkeys(it.group for it in recordings))
    if len(groups) > 1:
        held_out = groups[-max(1, len(groups) // 3) :]
        flags = [it.group in held_out for it in recordings]
    else:
        labels = [it.labels[0] for it in recordings]
        flags = [
            3 * labels[:at].count(it) >= 2 * labels.count(it) - 1 for at, it in enumerate(labels)
        ]
    kept = [not flag for flag in flags]
    return list(itertools.compress(recordings, kept)), list(itertools.compress(recordings, flags))


def only(labels: list[str], recordings: list[Recording]) -> list[Recording]:
    """Makes every other label the background."""
    return [
        Recording(it.samples, np.where(np.isin(it.labels, labels), it.labels, NOTHING), it.group)
        for it in recordings
    ]


def noise(reader: Reader) -> list[Recording]:
    """The hum of bearings, at about the level of the pauses in the recordings of digits."""
    return [Recording.of((it.samples / 10).round(), NOTHING, "hum") for it in reader("cwru_load")]


def exercise(reader: Reader) -> list[Recording]:
    """Shoulder exercises from a watch, at the rate and about the strength of the racket strokes."""
    gain = np.array([4000, 4000, 4000, 1400, 1400, 1400])
    return [Recording.of((it.samples[::5] * gain).round(), NOTHING) for it in reader("watch_raw")]


def splice(recordings: list[Recording], window: int, seed: int) -> Recording:
    """One stream of the occurrences in random order, with one to three windows of background between.

    Short recordings of background stay whole, and long ones give a random excerpt.
    """
    random = np.random.default_rng(seed)
    background = [it for it in recordings if it.labels[0] == NOTHING]
    clips = [it for it in recordings if it.labels[0] != NOTHING]
    chances = np.array([len(it.samples) for it in background], float)
    parts: list[Recording] = []
    for index in [*random.permutation(len(clips)), None]:
        wanted = int(random.integers(window, 3 * window))
        while wanted > 0:
            samples = background[random.choice(len(background), p=chances / chances.sum())].samples
            if len(samples) > 3 * window:
                start = random.integers(len(samples) - wanted)
                samples = samples[start : start + wanted]
            parts.append(Recording.of(samples, NOTHING))
            wanted -= len(samples)
        parts += [] if index is None else [clips[index]]
    labels = np.concatenate([it.labels for it in parts])
    return Recording(np.concatenate([it.samples for it in parts]), labels)


def write(recordings: list[Recording], path: Path) -> None:
    """Writes a CSV file with the columns `recording` and, if there are groups, `group`."""
    tables = []
    for number, it in enumerate(recordings):
        is_whole = bool((it.samples == it.samples.round()).all())
        table = pd.DataFrame(it.samples.astype(int) if is_whole else it.samples).add_prefix("axis")
        group = {"group": it.group} if it.group else {}
        tables.append(table.assign(recording=number, **group, label=it.labels))
    pd.concat(tables).to_csv(path, index=False)
