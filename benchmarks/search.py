"""The time, memory and score of the default `train` on long and wide tables and on many classes."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness import Arbusto, DataSet, data_sets, parser, print_table
from synthetic import Synthetic


@dataclass(frozen=True)
class Case:
    """A table, which is written into a folder when it is needed, and the options for it."""

    name: str
    write: Callable[[Path], DataSet]
    options: str = ""


def drawn(name: str, draw: Callable[[int], Any], options: str = "") -> Case:
    """The case whose training rows are drawn with the seed 1, and whose test rows with 2."""

    def write(folder: Path) -> DataSet:
        train, test = (folder / f"{name}_{part}.csv" for part in ("train", "test"))
        for seed, path in enumerate([train, test], start=1):
            if not path.exists():
                draw(seed).round(5).to_csv(path, index=False)
        return DataSet(name, train, test)

    return Case(name, write, options)


def table(it: Synthetic) -> Case:
    """A table of five classes, with 5,000 rows to test on."""
    return drawn(it.name, lambda seed: it.draw(it.rows if seed == 1 else 5_000, seed))


def given(data: DataSet) -> Case:
    """A table that is there already."""
    return Case(data.name, lambda _: data)


def clouds(centres: Any, each: int, spread: float, seed: int) -> Any:
    """A class for each centre, with `each` rows scattered around it, in random order."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat(np.arange(len(centres)), each))
    values = random.normal(centres[labels], spread)
    return pd.DataFrame(values).add_prefix("x").assign(label=[f"c{label}" for label in labels])


def grid(side: int) -> Case:
    """Classes of three rows each, far apart on a square grid."""
    centres = np.indices((side, side)).reshape(2, -1).T
    return drawn(f"grid_{side * side}_classes", lambda seed: clouds(centres, 3, 0.05, seed))


def tones(seed: int) -> Any:
    """140,000 samples of a noisy tone, whose pitch changes half-way."""
    at = np.arange(140_000)
    noise = np.random.default_rng(seed).normal(size=len(at))
    return pd.DataFrame({"x": np.sin(at * (0.1 + at // 70_000)) + noise, "label": at // 70_000})


def made_up() -> list[Case]:
    """The cases that need no data set."""
    sizes = [(5_000, 20), (500_000, 20), (5_000, 200), (5_000, 2_000)]
    tables = [Synthetic(rows, columns) for rows, columns in sizes]
    centres = np.random.default_rng(0).normal(size=(500, 20))
    return [
        *map(table, tables),
        drawn("clouds_500_classes", lambda seed: clouds(centres, 10, 0.6, seed)),
        grid(32),
        grid(64),
        drawn("long_window", tones, "--window 32767 --hop 1"),
    ]


def measure(arbusto: Arbusto, case: Case, folder: Path, threads: int) -> list[object]:
    """One line of the results. GNU time measures, since a child inherits this process's peak."""
    data, model = case.write(folder), folder / "model.arb"
    words: list[object] = [
        "/usr/bin/time",
        "--format=%e %U %S %M",
        arbusto.binary,
        "train",
        data.train,
    ]
    words += ["-o", model, "--threads", threads, *case.options.split()]
    done = subprocess.run(
        [str(word) for word in words], capture_output=True, text=True, check=False
    )
    wall, user, system, peak = map(float, done.stderr.split()[-4:])
    line: list[object] = [case.name, f"{wall:.1f}", f"{user + system:.1f}", f"{peak / 1000:.0f}"]
    if done.returncode:
        return [*line, "refused", "", ""]
    found, tested = arbusto.json("inspect", model), arbusto.json("evaluate", model, data.test)
    return [*line, found["model"], found["flash_bytes"], f"{tested['accuracy']:.3f}"]


def main() -> None:
    """Trains once on each table."""
    options = parser(__doc__)
    options.add_argument("--keep", type=Path, help="a folder that keeps the made-up tables")
    options.add_argument("--threads", type=int, default=2)
    arguments = options.parse_args()
    cases = [given(data) for data in data_sets(arguments, ["letter"])]
    cases += [case for case in made_up() if case.name in (arguments.only or [case.name])]
    with tempfile.TemporaryDirectory() as temporary:
        arbusto, folder = Arbusto(arguments.arbusto), arguments.keep or Path(temporary)
        rows = [measure(arbusto, case, folder, arguments.threads) for case in cases]
    print_table(["table", "wall s", "CPU s", "peak MB", "model", "flash", "accuracy"], rows)


if __name__ == "__main__":
    main()
