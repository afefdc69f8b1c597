"""Accuracy for the flash, and cycles at equal accuracy, against scikit-learn with emlearn.

The peer's figures are those of tests/reference/emlearn.json. `--model auto` sees only the training
file, and every model's export is linked to check that it is within its budget.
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


def compare_accuracy(
    tasks: Sequence[Task], sizes: Sequence[int], seeds: int
) -> tuple[dict[int, float], dict[int, float]]:
    """Prints the accuracy on each set. Gives our mean and the peer's, for each size."""
    table = [
        [mean(task.accuracy(size, seed) for seed in range(seeds)) for size in sizes]
        + [task.peer[str(size)]["accuracy"] for size in PEER_SIZES]
        for task in tasks
    ]
    means = [mean(column) for column in zip(*table, strict=True)]
    names = [task.data.name for task in tasks] + ["mean"]
    harness.print_table(
        ["set", *map(kib, sizes), *(f"peer, {kib(size)}" for size in PEER_SIZES)],
        (
            [name, *(f"{score:.3f}" for score in row)]
            for name, row in zip(names, [*table, means], strict=True)
        ),
    )
    ours, theirs = means[: len(sizes)], means[len(sizes) :]
    return dict(zip(sizes, ours, strict=True)), dict(zip(PEER_SIZES, theirs, strict=True))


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


def plot(ours: Mapping[int, float], theirs: Mapping[int, float], sets: int, path: Path) -> None:
    """Draws mean accuracy against flash."""
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "arbusto"})
    figure, axes = plt.subplots(figsize=(6.4, 3.4), layout="constrained")
    lines = [("Arbusto", ours, "#2a7d46"), ("scikit-learn and emlearn", theirs, "#777777")]
    for label, points, colour in lines:
        axes.plot(list(points), list(points.values()), "o-", color=colour, label=label)
        for point in points.items():
            where: dict[str, Any] = {"xytext": (0, 7), "textcoords": "offset points", "ha": "right"}
            axes.annotate(f"{point[1]:.3f}", point, color=colour, **where)
    sizes = sorted({*ours, *theirs})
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
    parts = ["accuracy", "cycles"]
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
            ours, theirs = compare_accuracy(tasks, arguments.sizes, arguments.seeds)
            if arguments.plot:
                plot(ours, theirs, len(tasks), arguments.plot)
        if "cycles" in arguments.parts:
            compare_cycles(tasks)


if __name__ == "__main__":
    main()
