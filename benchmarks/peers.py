"""Builds a scikit-learn model with each peer, and Arbusto's exports, for `cortex_cost`.

A peer gets every advantage that a careful user would give it. Each figure is the best of its
methods and optimisation levels, and emlearn's thresholds are rounded so that its `<` agrees with
scikit-learn's `<=`. Float columns reach its integer builds through a scale, whose cost is counted.
"""

from __future__ import annotations

import copy
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import emlearn
import m2cgen
import micromlgen
import numpy as np
import pandas as pd

import cortex_cost
from cortex_cost import Measurement
from harness import Arbusto, DataSet

C_TYPES = {"u8": "uint8_t", "i16": "int16_t", "f32": "float"}
NUMPY_TYPES = {"u8": "u1", "i16": "<i2", "f32": "<f4"}
TIMED_ROWS = 300

# Importing the peers makes every underflow an error, which stops scikit-learn's solver.
np.seterr(all="warn", under="ignore")


@dataclass(frozen=True)
class Samples:
    """A data set as arrays. `input` is the narrowest type that holds every value."""

    input: str
    x: Any
    y: Any
    test_x: Any
    test_y: Any

    @staticmethod
    def read(data: DataSet, input_type: str | None = None) -> Samples:
        """Labels become indices, in the order that Arbusto gives them too."""
        frames = [pd.read_csv(path) for path in (data.train, data.test)]
        x, test_x = (frame.iloc[:, :-1].to_numpy("f4") for frame in frames)
        labels = np.unique(frames[0]["label"])
        y, test_y = (np.searchsorted(labels, frame["label"]) for frame in frames)
        both = np.concatenate([x, test_x])
        holds = (name for name, kind in NUMPY_TYPES.items() if (both.astype(kind) == both).all())
        return Samples(input_type or next(holds), x, y, test_x, test_y)

    @property
    def timed(self) -> Any:
        """The test rows that are run on a core, evenly spread."""
        return self.test_x[:: max(1, len(self.test_x) // TIMED_ROWS)]

    def rows(self, kind: str | None = None) -> list[bytes]:
        """Those rows as a program is given them."""
        return [row.tobytes() for row in self.timed.astype(kind or NUMPY_TYPES[self.input])]


@dataclass(frozen=True)
class Build:
    """Source that defines `f`, which takes rows of the NumPy type `row`."""

    name: str
    source: str
    row: str
    flags: tuple[str, ...] = ()


def emlearn_builds(forest: Any, samples: Samples) -> list[Build]:
    """A plain vote, as a table and as code."""
    x, floats = samples.x, samples.input == "f32"
    columns = x.shape[1]
    middle = (x.max(0) + x.min(0)) / 2 if floats else np.zeros(columns)
    scale = 32000 / np.maximum(x.max(0) - x.min(0), 1e-30) if floats else np.ones(columns)
    rounded = copy.deepcopy(forest)
    for tree in (estimator.tree_ for estimator in rounded.estimators_):
        at = tree.children_left >= 0
        column = tree.feature[at]
        tree.threshold[at] = np.floor((tree.threshold[at] - middle[column]) * scale[column]) + 1
    direct = f"int32_t f(const void *x) {{ return m_predict(x, {columns}); }}"
    table = ",".join(f"{{{m:.9e}f,{s:.9e}f}}" for m, s in zip(middle, scale, strict=True))
    scaled = f"""static const float t[][2] = {{{table}}};
        int32_t f(const float *x) {{ int16_t q[{columns}];
        for (int i = 0; i < {columns}; i++) q[i] = (x[i] - t[i][0]) * t[i][1];
        return m_predict(q, {columns}); }}"""

    def build(model: Any, method: str, kind: str, entry: str) -> Build:
        code = emlearn.convert(model, method=method, dtype=C_TYPES[kind]).save(name="m")
        row = NUMPY_TYPES["f32" if floats else kind]
        source = f"#include <stdint.h>\n{code}\n{entry}"
        return Build(f"emlearn {method} {kind}", source, row, (f"-I{emlearn.includedir}",))

    builds = [build(forest if floats else rounded, "inline", samples.input, direct)]
    if floats:
        builds.append(build(rounded, "inline", "i16", scaled))
    return [*builds, build(rounded, "loadable", "i16", scaled if floats else direct)]


def micromlgen_build(model: Any) -> Build:
    """A plain vote or a logistic regression. Its constants would be doubles without the flag."""
    code = micromlgen.port(model, classname="M").replace("#pragma once", "")
    code = code.replace("<cstdarg>", "<stdarg.h>")
    entry = 'extern "C" int32_t f(float *x) { return Eloquent::ML::Port::M().predict(x); }'
    # A float that is passed through `...` becomes a double either way.
    flags = ("-fsingle-precision-constant", "-fno-exceptions", "-xc++")
    return Build("micromlgen", f"#include <stdint.h>\n{code}\n{entry}", "<f4", flags)


def m2cgen_builds(model: Any) -> list[Build]:
    """A soft vote or a many-class linear model: as written, and with floats for its doubles."""
    classes = len(model.classes_)
    source = f"""{m2cgen.export_to_c(model)}
        int f(double *x) {{ double scores[{classes}]; int best = 0; score(x, scores);
        for (int i = 1; i < {classes}; i++) if (scores[i] > scores[best]) best = i;
        return best; }}"""
    single = source.replace("double", "float")
    return [
        Build("m2cgen", source, "<f8"),
        Build("m2cgen, edited to float", single, "<f4", ("-fsingle-precision-constant",)),
    ]


def measure_build(build: Build, core: str, samples: Samples) -> Measurement:
    """The least flash and the fewest cycles over `-Os` and `-O2`."""
    with tempfile.TemporaryDirectory() as name:
        source, elf = Path(name, "peer.c"), Path(name, "peer.elf")
        source.write_text(build.source)
        elves = (cortex_cost.link([o, *build.flags, source], core, elf) for o in ("-Os", "-O2"))
        return best(cortex_cost.measure(e, core, samples.rows(build.row)) for e in elves)


def best(runs: Iterable[Measurement]) -> Measurement:
    """The fastest run, with the flash of the smallest."""
    ordered = sorted(runs, key=lambda run: run.cycles)
    flash = min(run.flash for run in ordered)
    return Measurement(flash, ordered[0].instructions, ordered[0].cycles, ordered[0].answers)


def measure_export(
    arbusto: Arbusto, model: Path, language: str, goal: str, core: str, rows: Sequence[bytes]
) -> Measurement:
    """The class function of an export, built once: `-Os` or `s` for size, `-O2` or 3 for speed."""
    with tempfile.TemporaryDirectory() as name:
        folder, elf = Path(name), Path(name, "export.elf")
        file = folder / ("m.h" if language == "c" else "m.rs")
        arbusto.run("export", model, "--lang", language, "--optimize", goal, "-o", file)
        if language == "c":
            entry = '#include "m.h"\nint32_t f(const m_feature_t *x) { return m_predict(x); }'
            (folder / "f.c").write_text(entry)
            cortex_cost.link(["-Os" if goal == "size" else "-O2", folder / "f.c"], core, elf)
        else:
            entry = """mod m;
                #[no_mangle] extern "C" fn f(x: &[m::Feature; m::COLUMNS]) -> i32 {
                    m::predict(x).map_or(-1, |class| class as i32) }"""
            cortex_cost.link_rust(entry, core, "s" if goal == "size" else "3", elf)
        return cortex_cost.measure(elf, core, rows)
