"""Models of raw samples: their accuracy within 8 KiB, and the cost of a window on a Cortex-M0."""

from __future__ import annotations

import csv
import itertools
import statistics
import struct
import tempfile
from pathlib import Path

import cortex_cost
from harness import Arbusto, DataSet, data_sets, parser, print_table

WINDOW, SEEDS = 128, (0, 1, 2)
OPTIONS = {
    "watch_raw": ("--group", "subject"),
    "wrist_raw": ("--input", "i16"),
    "watch_excerpt": ("--group", "subject"),
}

# Each is a bare window stage, whose state lies in the zeroed memory behind the sample.
C_PUSH = """#include "m.h"
int f(const m_sample_t *x) { return arbusto_m_advance((m_state_t *)((char *)x + 4096), x); }"""
RUST_PUSH = """mod m;
#[no_mangle]
unsafe extern "C" fn f(x: *mut [i16; 3]) -> bool {
    let state = &mut *x.byte_add(4096).cast::<[i16; m::WINDOW.state_len()]>();
    matches!(m::WINDOW.push(&*x, state), Ok(Some(_)))
}"""


def accuracy(arbusto: Arbusto, data: DataSet, folder: Path) -> list[object]:
    """Trains with each seed, and only then looks at the test file."""
    model = folder / "m.arb"
    options = ("--window", WINDOW, "--recording", "recording", *OPTIONS[data.name])
    runs, scores = [], []
    for seed in SEEDS:
        budget = ("--flash", "8KiB", "--seed", seed)
        runs.append(arbusto.json("train", data.train, *options, *budget, "-o", model))
        scores.append(arbusto.json("evaluate", model, data.test)["accuracy"])
    return [
        data.name,
        ", ".join(sorted({run["model"] for run in runs})),
        max(run["flash_bytes"] for run in runs),
        max(run["ram_bytes"] for run in runs),
        f"{statistics.fmean(run['validation_score'] for run in runs):.3f}",
        f"{statistics.fmean(scores):.3f}",
        " ".join(f"{score:.3f}" for score in scores),
    ]


def costs(arbusto: Arbusto, data: DataSet, folder: Path) -> list[list[object]]:
    """The instructions of all pushes of a window of three i16 axes, and of its features."""
    with data.train.open() as file:
        rows = list(itertools.islice(csv.DictReader(file), 7 * WINDOW))
    axes = ("ax", "ay", "az")
    samples = [struct.pack("<3h", *(int(row[axis]) for axis in axes)) for row in rows]
    kinds = ("mean", "std", "min", "max", "absdiff", "crossings")
    own = [f"{axis}_{kind}" for axis in axes for kind in kinds]
    own += [f"{a}_{b}_corr" for a, b in itertools.combinations(axes, 2)]
    choices = {
        "time domain, axes": ("--terms", ",".join(own)),
        "time domain, axes and magnitude": ("--bands", "0"),
        "everything": (),
    }
    table: list[list[object]] = []
    for name, choice in choices.items():
        model, elf = folder / "m.arb", folder / "m.elf"
        options = ("--window", WINDOW, "--recording", "recording", "--input", "i16", *choice)
        arbusto.run("train", data.train, *options, "--model", "logistic", "-o", model)
        arbusto.run("export", model, "--lang", "c", "-o", folder / "m.h")
        arbusto.run("export", model, "--lang", "rust", "-o", folder / "m.rs")
        (folder / "f.c").write_text(C_PUSH)
        state = arbusto.json("inspect", model)["window"]["state_bytes"]
        for build in ("Rust s", "Rust 3", "C s", "C 2"):
            language, level = build.split()
            if language == "C":
                cortex_cost.link([f"-O{level}", folder / "f.c"], "m0", elf)
            else:
                cortex_cost.link_rust(RUST_PUSH, "m0", level, elf)
            machine = cortex_cost.Machine(elf, "m0")
            counts = [machine.call(sample)[1] for sample in samples]
            first = sum(counts[:WINDOW])
            later = sum(counts[WINDOW:]) // (2 * (len(counts) // WINDOW - 1))
            table.append([name, f"{language}, -O{level}", first, later, machine.flash, state])
    return table


def main() -> None:
    """Prints both tables."""
    arguments = parser(__doc__).parse_args()
    arbusto, sets = Arbusto(arguments.arbusto), data_sets(arguments, OPTIONS)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for data in (data for data in sets if data.name == "wrist_raw"):
            header = ["features", "build", "first window", "each later one", "flash", "state"]
            print_table(header, costs(arbusto, data, folder))
        header = ["set", "model", "flash", "RAM", "validation", "test", "each seed"]
        print_table(header, [accuracy(arbusto, data, folder) for data in sets])


if __name__ == "__main__":
    main()
