"""Accuracy for the flash, and cycles at equal accuracy, against scikit-learn with emlearn.

The peer's figures are those of tests/reference/emlearn.json, and those of an ideal 8-bit network are in
int8_network.json beside it. `--model auto` sees only the training file, and every model's export is
linked to check that it is within its budget.
"""

from __future__ import annotations

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, mean
from typing import Any

import matplotlib.pyplot as plt

import harness
import peers
from harness import Arbusto, DataSet

PEER_SIZES = (8192, 32768)
CORES = ("m0", "m4")
INSTRUCTION_LIMITS = (300, 450, 700, 1000, 1500, 2500, 4000, 8000, 16000)
# Accuracies count as equal within this much.
MARGIN = 0.005
# The targets for speed: a data set, and the options of its model.
TIMED = (("letter", ("--flash", 2048)), ("digits", ("--max-instructions", 8000)))

# The accuracy on each data set, for each size.
Scores = dict[int, list[float]]


@dataclass(frozen=True)
class Task:
    """A data set, and the peer's results on it."""

    arbusto: Arbusto
    data: DataSet
    peer: Any
    model: Path

    def train(self, *options: object) -> float | None:
        """The test accuracy of `auto`, or None if no model fits."""
        words = ("--input", self.peer["input"], "--validate", "none", "-o", self.model, *options)
        try:
            self.arbusto.run("train", self.data.train, *words)
        except RuntimeError as error:
            if "smallest budget" in str(error):
                return None
            raise
        return float(self.arbusto.json("evaluate", self.model, self.data.test)["accuracy"])

    def measure(self, goal: str) -> dict[str, Any]:
        """The last model's C export on each core."""
        rows = peers.Samples.read(self.data, self.peer["input"]).rows()
        return {
            core: peers.measure_export(self.arbusto, self.model, "c", goal, core, rows)
            for core in CORES
        }

    def accuracy(self, size: int, seed: int) -> float:
        """The test accuracy in `size` bytes, which the linked program must not exceed."""
        accuracy = self.train("--flash", size, "--seed", seed)
        if accuracy is None:
            raise RuntimeError(f"{self.data.name}: no model fits {size} bytes")
        linked = max(found.flash for found in self.measure("size").values())
        if linked > size:
            raise RuntimeError(f"{self.data.name}: a model for {size} bytes links into {linked}")
        return accuracy


def kib(size: int) -> str:
    """A size as a heading."""
    return f"{size / 1024:g} KiB"


def compare_accuracy(tasks: Sequence[Task], sizes: Sequence[int], seeds: int) -> dict[str, Scores]:
    """Prints and gives the accuracy of Arbusto and of both peers."""
    network, names = harness.reference("int8_network"), [task.data.name for task in tasks]
    scores = {
        "Arbusto": {
            size: [mean(task.accuracy(size, seed) for seed in range(seeds)) for task in tasks]
            for size in sizes
        },
        # It was not run on shuttle, which every model solves, and is given full marks there.
        "ideal 8-bit network": {
            size: [1.0 if name == "shuttle" else network[name][str(size)] for name in names]
            for size in sizes
            if str(size) in network["letter"]
        },
        "scikit-learn and emlearn": {
            size: [task.peer[str(size)]["accuracy"] for task in tasks] for size in PEER_SIZES
        },
    }
    harness.print_table(
        ["flash", "model", *names, "mean"],
        (
            [kib(size), model, *(f"{score:.3f}" for score in [*row[size], mean(row[size])])]
            for size in sorted({*sizes, *PEER_SIZES})
            for model, row in scores.items()
            if size in row
        ),
    )
    return scores


def time_models(tasks: Sequence[Task], seeds: int) -> None:
    """Prints the accuracy of the models of `TIMED`, and their mean instructions on a Cortex-M0."""

    def figures(task: Task, options: Sequence[object], seed: int) -> list[float]:
        accuracy = task.train(*options, "--seed", seed)
        if accuracy is None:
            raise RuntimeError(f"{task.data.name}: no model fits {options}")
        rows = peers.Samples.read(task.data, task.peer["input"]).rows()
        exports = (
            peers.measure_export(task.arbusto, task.model, language, "size", "m0", rows)
            for language in ("c", "rust")
        )
        run = task.arbusto.json("run", task.model, task.data.test, "--board", "microbit")
        return [accuracy, *(export.instructions for export in exports), run["instructions_mean"]]

    table = []
    for name, options in TIMED:
        for task in (task for task in tasks if task.data.name == name):
            runs = [figures(task, options, seed) for seed in range(seeds)]
            accuracy, *counts = map(mean, zip(*runs, strict=True))
            words = " ".join(map(str, options))
            table.append([name, f"`{words}`", f"{accuracy:.3f}", *map(round, counts)])
    harness.print_table(["set", "options", "accuracy", "C", "Rust", "firmware"], table)


def compare_cycles(tasks: Sequence[Task]) -> None:
    """Raises `--max-instructions` until a model is as accurate as the peer's in the same flash."""
    table: list[list[object]] = []
    ratios: dict[str, list[float]] = {core: [] for core in CORES}
    for task in tasks:
        peer = task.peer[str(PEER_SIZES[0])]
        for limit in INSTRUCTION_LIMITS:
            accuracy = task.train("--flash", PEER_SIZES[0], "--max-instructions", limit)
            if accuracy is not None and accuracy >= peer["accuracy"] - MARGIN:
                break
        else:
            print(f"{task.data.name} is left out: no model was as accurate as the peer's")
            continue
        table.append([task.data.name, limit, f"{accuracy:.3f}", f"{peer['accuracy']:.3f}"])
        for core, found in task.measure("speed").items():
            ratios[core].append(peer[core]["cycles_mean"] / found.cycles)
            table[-1] += [round(found.cycles), round(peer[core]["cycles_mean"])]
    header = ["set", "limit", "accuracy", "peer", "M0 cycles", "peer", "M4F cycles", "peer"]
    harness.print_table(header, table)
    for core in CORES if table else ():
        print(f"{core}: the peer takes {geometric_mean(ratios[core]):.1f} times the cycles")


def plot(scores: Mapping[str, Scores], sets: int, path: Path) -> None:
    """Draws mean accuracy against flash."""
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "arbusto"})
    figure, axes = plt.subplots(figsize=(6.4, 3.4), layout="constrained")
    # Each line has a colour, and its numbers stand this many points above it.
    styles = [("#2a7d46", 7), ("#b5651d", -14), ("#777777", -14)]
    for (label, by_size), (colour, rise) in zip(scores.items(), styles, strict=True):
        points = {size: mean(row) for size, row in by_size.items()}
        axes.plot(list(points), list(points.values()), "o-", color=colour, label=label)
        where: dict[str, Any] = {"xytext": (0, rise), "textcoords": "offset points"}
        for point in points.items():
            align = "right" if rise > 0 else "left"
            axes.annotate(f"{point[1]:.3f}", point, color=colour, ha=align, **where)
    sizes = sorted({size for by_size in scores.values() for size in by_size})
    axes.set_xscale("log", base=2)
    axes.set_xticks(sizes, [kib(size) for size in sizes])
    axes.set(xlabel="flash, code included", ylabel=f"mean test accuracy, {sets} data sets")
    axes.margins(0.08, 0.18)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    """Runs the parts that were asked for."""
    parser = harness.parser(__doc__)
    parts = ["accuracy", "instructions", "cycles"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sizes", nargs="+", type=int, default=[1024, 2048, 4096, 8192, 32768])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plot", type=Path, metavar="FILE.svg", help="where to draw the means")
    arguments = parser.parse_args()
    reference, arbusto = harness.reference("emlearn"), Arbusto(arguments.arbusto)
    with tempfile.TemporaryDirectory() as folder:
        sets = harness.data_sets(arguments, reference)
        tasks = [Task(arbusto, data, reference[data.name], Path(folder, "m.arb")) for data in sets]
        if "accuracy" in arguments.parts:
            scores = compare_accuracy(tasks, arguments.sizes, arguments.seeds)
            if arguments.plot:
                plot(scores, len(tasks), arguments.plot)
        if "instructions" in arguments.parts:
            time_models(tasks, arguments.seeds)
        if "cycles" in arguments.parts:
            compare_cycles(tasks)


if __name__ == "__main__":
    main()
