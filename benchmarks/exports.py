"""Cycles and flash of Arbusto's exports, beside emlearn, micromlgen and m2cgen."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import harness
import peers
from cortex_cost import CORES, Measurement
from harness import Arbusto, DataSet
from peers import Build, Samples

FOREST_SETS = ["digits", "letter", "satellite", "shuttle"]
FOREST_SETS += ["breast_cancer", "sonar", "wall_robot", "watch_features"]
LOGISTIC_SETS = ["digits", "letter", "satellite", "shuttle", "wall_robot", "watch_features"]
LANGUAGES = ("c", "rust")
TREES = 10
SOFT_LEAVES = 8
# m2cgen writes a vector of doubles for each leaf. Beyond this many numbers, gcc takes many minutes
# over a build that is ten times slower and larger than the others.
M2CGEN_NUMBERS = 2000
# A peer whose answers differ from the model's more often than this is not the same model.
LEAST_AGREEMENT = 0.98


@dataclass(frozen=True)
class Result:
    """One model on one core: the best of the peers, and each language's two exports."""

    name: str
    input: str
    core: str
    peer: Measurement
    speed: dict[str, Measurement]
    size: dict[str, Measurement]

    def faster(self, language: str) -> float:
        """How many times fewer cycles the speed export takes."""
        return self.peer.cycles / self.speed[language].cycles

    def smaller(self, language: str) -> float:
        """The size export's share of the peer's flash."""
        return self.size[language].flash / self.peer.flash


def compare(
    arbusto: Arbusto, model: Path, samples: Samples, builds: Sequence[Build], expected: Any
) -> list[Result]:
    """Measures each build and each export on both cores."""
    results = []
    for core in CORES:
        runs = [peers.measure_build(build, core, samples) for build in builds]
        faithful = [run for run in runs if np.mean(expected == run.answers) >= LEAST_AGREEMENT]
        speed, size = (
            {
                language: peers.measure_export(arbusto, model, language, goal, core, samples.rows())
                for language in LANGUAGES
            }
            for goal in ("speed", "size")
        )
        if len({run.answers for run in (*speed.values(), *size.values())}) != 1:
            raise RuntimeError(f"the exports of {model.stem} disagree on {core}")
        results.append(Result(model.stem, samples.input, core, peers.best(faithful), speed, size))
    print(f"measured {model.stem}", flush=True)
    return results


def imported(arbusto: Arbusto, data: DataSet, folder: Path, soft: bool) -> list[Result]:
    """A scikit-learn forest: fully grown, which makes its vote plain, or with mixed leaves."""
    samples, leaves = Samples.read(data), SOFT_LEAVES if soft else None
    forest = RandomForestClassifier(TREES, max_leaf_nodes=leaves, random_state=0)
    forest.fit(samples.x, samples.y)
    onnx, model = folder / f"{data.name}.onnx", folder / f"{data.name}.arb"
    onnx.write_bytes(to_onnx(forest, samples.x[:1]).SerializeToString())
    arbusto.run("import", onnx, "--input", samples.input, "-o", model)
    numbers = forest.n_classes_ * sum(tree.get_n_leaves() for tree in forest.estimators_)
    builds = peers.m2cgen_builds(forest) if soft or numbers <= M2CGEN_NUMBERS else []
    if not soft:
        builds += [*peers.emlearn_builds(forest, samples), peers.micromlgen_build(forest)]
    expected = forest.predict(samples.timed)
    results = compare(arbusto, model, samples, builds, expected)
    if differing := int(np.sum(expected != results[0].size["c"].answers)):
        print(f"{data.name}: {differing} of {len(expected)} rows differ from scikit-learn")
    return results


def logistic(arbusto: Arbusto, data: DataSet, folder: Path) -> list[Result]:
    """Each side trains its own model. The peers get their scaler folded in, at no cost."""
    samples, model = Samples.read(data), folder / f"{data.name}.arb"
    scaler = StandardScaler().fit(samples.x)
    source = LogisticRegression(max_iter=2000).fit(scaler.transform(samples.x), samples.y)
    source.coef_ = source.coef_.astype("f8") / scaler.scale_
    source.intercept_ = source.intercept_ - source.coef_ @ scaler.mean_
    options = ("--model", "logistic", "--input", samples.input, "--flash", "2KiB")
    arbusto.run("train", data.train, *options, "--validate", "none", "-o", model)
    ours = arbusto.json("evaluate", model, data.test)["accuracy"]
    theirs = source.score(samples.test_x, samples.test_y)
    print(f"{data.name}: test accuracy {ours:.4f}; scikit-learn {theirs:.4f}")
    builds = [peers.micromlgen_build(source), peers.m2cgen_builds(source)[0]]
    return compare(arbusto, model, samples, builds, source.predict(samples.timed))


def report(title: str, results: Sequence[Result]) -> None:
    """A row for each model and core, and the geometric means of each kind of input."""
    print(f"\n{title}\n")
    header = ["set", "input", "core", "peer cycles", "C", "Rust", "peer flash", "C", "Rust"]
    rows: list[list[object]] = []
    for core in CORES:
        measured = [result for result in results if result.core == core]
        for r in measured:
            cycles = [f"{run.cycles:,.0f}" for run in (r.peer, *r.speed.values())]
            flash = [f"{run.flash:,}" for run in (r.peer, *r.size.values())]
            rows.append([r.name, r.input, core, *cycles, *flash])
        for inputs in ("u8", "u8 i16", "f32", "u8 i16 f32"):
            if group := [r for r in measured if r.input in inputs.split()]:
                faster = [f"{geometric_mean(r.faster(x) for r in group):.2f}×" for x in LANGUAGES]
                shares = [f"{geometric_mean(r.smaller(x) for r in group):.0%}" for x in LANGUAGES]
                rows.append(["mean", inputs, core, "", *faster, "", *shares])
    harness.print_table(header, rows)


def main() -> None:
    """Runs the parts that the arguments name."""
    parser = harness.parser(__doc__)
    names = ["forests", "soft", "logistic"]
    parser.add_argument("--parts", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    arbusto = Arbusto(arguments.arbusto)
    parts: dict[str, tuple[str, list[str], Callable[[DataSet, Path], list[Result]]]] = {
        "forests": (
            "Fully grown forests",
            FOREST_SETS,
            lambda data, folder: imported(arbusto, data, folder, soft=False),
        ),
        "soft": (
            "Soft votes, beside m2cgen",
            FOREST_SETS,
            lambda data, folder: imported(arbusto, data, folder, soft=True),
        ),
        "logistic": (
            "Many-class logistic regression",
            LOGISTIC_SETS,
            lambda data, folder: logistic(arbusto, data, folder),
        ),
    }
    for title, sets, part in (parts[name] for name in arguments.parts):
        with tempfile.TemporaryDirectory() as folder:
            data_sets = harness.data_sets(arguments, sets)
            report(title, [result for data in data_sets for result in part(data, Path(folder))])


if __name__ == "__main__":
    main()
