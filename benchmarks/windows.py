"""Models of raw samples: their accuracy within a budget, and the cost of a window on a Cortex-M0."""

from __future__ import annotations

import csv
import itertools
import statistics
import struct
import tempfile
from pathlib import Path

import cortex_cost
from harness import Arbusto, DataSet, parser, print_table, processor_seconds

WINDOW, SEEDS = 128, (0, 1, 2)
MOTION = "--recording recording --flash 8KiB"
BEARINGS = "--recording recording --window 2048 --hop 512 --flash 5KiB --ram 3KiB"
OPTIONS = {
    "midair": f"{MOTION} --window 64 --hop 64 --group subject",
    "racket": f"{MOTION} --window 30 --hop 30",
    "pebble": f"{MOTION} --window 152 --hop 152",
    "epilepsy": f"{MOTION} --window 206 --hop 206",
    "watch_raw": f"{MOTION} --window {WINDOW} --group subject",
    "wrist_raw": f"{MOTION} --window {WINDOW} --input i16",
    "cwru_load": f"{BEARINGS} --group load",
    "cwru_size": f"{BEARINGS} --group size",
    "fsdd": "--paths {label}/{group}_*.wav --flash 8KiB --ram 4KiB",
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
    runs, scores, seconds = [], [], []
    for seed in SEEDS:
        options, start = (*OPTIONS[data.name].split(), "--seed", seed), processor_seconds()
        runs.append(arbusto.json("train", data.train, *options, "-o", model))
        seconds.append(processor_seconds() - start)
        scores.append(arbusto.json("evaluate", model, data.test)["accuracy"])
    return [
        data.name,
        ", ".join(sorted({run["model"] for run in runs})),
        max(run["flash_bytes"] for run in runs),
        max(run["ram_bytes"] for run in runs),
        max(run["max_instructions"] for run in runs),
        f"{statistics.fmean(run['validation_score'] for run in runs):.3f}",
        f"{statistics.fmean(scores):.3f}",
        " ".join(f"{score:.3f}" for score in scores),
        f"{max(seconds):.0f}",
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
        "all standard features": ("--bands", "6"),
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


def find(name: str, folders: list[Path]) -> DataSet | None:
    """A pair of CSV files or of folders of clips, in the first of `folders` that has it."""
    for folder, suffix in itertools.product(folders, (".csv", "")):
        train, test = (folder / f"{name}_{part}{suffix}" for part in ("train", "test"))
        if train.exists():
            return DataSet(name, train, test)
    print(f"not found, so left out: {name}")
    return None


def main() -> None:
    """Prints both tables."""
    options = parser(__doc__)
    options.add_argument("--signals", type=Path, help="a second folder of data sets")
    arguments = options.parse_args()
    arbusto = Arbusto(arguments.arbusto)
    folders = [folder for folder in (arguments.data, arguments.signals) if folder]
    sets = [data for name in arguments.only or OPTIONS if (data := find(name, folders))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for data in (data for data in sets if data.name == "wrist_raw"):
            header = ["features", "build", "first window", "each later one", "flash", "state"]
            print_table(header, costs(arbusto, data, folder))
        header = ["set", "model", "flash", "RAM", "instructions", "validation", "test"]
        header += ["each seed", "CPU seconds"]
        print_table(header, [accuracy(arbusto, data, folder) for data in sets])


if __name__ == "__main__":
    main()
