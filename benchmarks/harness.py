"""What the benchmarks share: their arguments, the data sets, the command, timing and result tables."""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent


def parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments that every benchmark takes."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--arbusto", type=Path, required=True, help="the release binary")
    arguments.add_argument(
        "--data", type=Path, default=ROOT / "data", help="holds NAME_train.csv and NAME_test.csv"
    )
    arguments.add_argument("--only", nargs="+", metavar="NAME", help="use just these data sets")
    return arguments


@dataclass(frozen=True)
class DataSet:
    """A pair of CSV files whose last column is `label`."""

    name: str
    train: Path
    test: Path


def data_sets(arguments: argparse.Namespace, names: Iterable[str] | None = None) -> list[DataSet]:
    """The sets under `--data` that `--only` and `names` allow; says which of `names` are absent."""
    folder: Path = arguments.data
    found = sorted(path.name.removesuffix("_train.csv") for path in folder.glob("*_train.csv"))
    wanted = [n for n in (found if names is None else names) if n in (arguments.only or [n])]
    if absent := [name for name in wanted if name not in found]:
        print(f"not in {folder}, so left out: {', '.join(absent)}")
    return [
        DataSet(name, folder / f"{name}_train.csv", folder / f"{name}_test.csv")
        for name in wanted
        if name in found
    ]


def reference(name: str) -> Any:
    """A file of reference numbers, such as `sklearn`."""
    return json.loads((ROOT / "tests" / "reference" / f"{name}.json").read_text())


@dataclass(frozen=True)
class Arbusto:
    """The command under test."""

    binary: Path

    def run(self, *words: object) -> str:
        """Standard output of a command that must succeed."""
        command = [str(word) for word in (self.binary, *words)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"{' '.join(command)}\n{done.stderr}")
        return done.stdout

    def json(self, *words: object) -> Any:
        """The object that a command prints with `--json`."""
        return json.loads(self.run(*words, "--json"))


def processor_seconds() -> float:
    """The processor time of this process and of its finished children."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def best_time(job: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    """The least seconds of up to seven runs, stopping once they have taken three seconds."""
    times: list[float] = []
    while len(times) < 7 and sum(times) < 3:
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def is_regression(data: DataSet) -> bool:
    """Whether the reference lists the table as a regression."""
    return bool(reference("sklearn")["sets"].get(data.name, {}).get("task") == "regression")


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints an aligned Markdown table."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        cells = (cell.ljust(width) for cell, width in zip(line, widths, strict=True))
        print(f"| {' | '.join(cells)} |")
    print(flush=True)
