"""The cost of sound on a Cortex-M, and of one frame beside CMSIS-DSP's `arm_rfft_q15`."""

from __future__ import annotations

import random
import struct
import tempfile
from pathlib import Path

import cortex_cost
from harness import ROOT, Arbusto, parser, print_table

RATE, CLOCK, FRAME = 8000, 16_000_000, 256

# Each is a whole model, whose state lies in the zeroed memory behind the sample.
C_PUSH = """#include "m.h"
int f(const m_sample_t *x) { return m_push((m_state_t *)((char *)x + 4096), x); }"""
RUST_PUSH = """mod m;
#[no_mangle]
unsafe extern "C" fn f(x: *mut [i16; 1]) -> bool {
    matches!((*x.byte_add(4096).cast::<m::State>()).push(&*x), Some(Some(0)))
}"""
C_FRAME = """#include "m.h"
void f(uint16_t *x) { arbusto_m_frame(x, x[256], (int16_t *)x + 512, (uint8_t *)x + 2048); }"""
C_PEER = """#include "arm_math.h"
void f(q15_t *x) {
    arm_rfft_instance_q15 fft;
    arm_rfft_init_256_q15(&fft, 0, 1);
    arm_rfft_q15(&fft, x, x + 512);
}"""
PEER_SOURCES = (
    "TransformFunctions/arm_rfft*_q15.c",
    "TransformFunctions/arm_cfft*_q15.c",
    "TransformFunctions/arm_bitreversal.c",
    "TransformFunctions/arm_bitreversal2.c",
    "CommonTables/arm_common_tables.c",
    "CommonTables/arm_const_structs.c",
    "BasicMathFunctions/arm_shift_q15.c",
)


def noise(count: int) -> list[int]:
    """Samples of seeded noise, none of them negative."""
    return random.Random(0).choices(range(4000), k=count)


def stream_costs(folder: Path) -> list[list[object]]:
    """What each export takes on a Cortex-M0 for a second of sound, after its first window."""
    table: list[list[object]] = []
    for build in ("Rust s", "Rust 3", "C s", "C 2"):
        (language, level), elf = build.split(), folder / "m.elf"
        if language == "C":
            (folder / "f.c").write_text(C_PUSH)
            cortex_cost.link([f"-O{level}", folder / "f.c"], "m0", elf)
        else:
            cortex_cost.link_rust(RUST_PUSH, "m0", level, elf)
        machine = cortex_cost.Machine(elf, "m0")
        calls = [machine.call(struct.pack("<h", value)) for value in noise(2 * RATE)][RATE:]
        _, instructions, cycles = zip(*calls, strict=True)
        totals = [sum(instructions), sum(cycles), f"{sum(cycles) / CLOCK:.0%}", max(cycles)]
        table.append([f"{language}, -O{level}", machine.flash, *totals])
    return table


def frame_costs(folder: Path, cmsis: Path | None) -> list[list[object]]:
    """A whole frame of the C export, and the peer's transform alone."""
    programs: dict[str, tuple[str, list[object]]] = {"Arbusto, a whole frame": (C_FRAME, [])}
    if cmsis:
        sources = [path for pattern in PEER_SOURCES for path in cmsis.glob(f"Source/{pattern}")]
        # The definition makes CMSIS-DSP do without the headers of CMSIS-Core.
        flags = ["-D__GNUC_PYTHON__", f"-I{cmsis}/Include", f"-I{cmsis}/PrivateInclude"]
        programs["`arm_rfft_q15` alone"] = (C_PEER, [*flags, *sources])
    table: list[list[object]] = []
    for core in cortex_cost.CORES:
        for level in "s2":
            for name, (source, inputs) in programs.items():
                (folder / "f.c").write_text(source)
                elf = cortex_cost.link(
                    [f"-O{level}", folder / "f.c", *inputs], core, folder / "m.elf"
                )
                machine = cortex_cost.Machine(elf, core)
                _, instructions, cycles = machine.call(struct.pack(f"<{FRAME}h", *noise(FRAME)))
                table.append(
                    [core.upper(), f"-O{level}", name, machine.flash, instructions, cycles]
                )
    return table


def main() -> None:
    """Trains on the bundled words, and prints both tables."""
    options = parser(__doc__)
    options.add_argument("--cmsis", type=Path, help="the unpacked source of PyPI's cmsisdsp")
    arguments = options.parse_args()
    arbusto, words = Arbusto(arguments.arbusto), ROOT / "data" / "spoken_digits"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model, budget = folder / "m.arb", ("--flash", "8KiB", "--ram", "4KiB")
        clips = ("--paths", "{label}/{group}_*.wav", "--input", "i16", "--window", RATE)
        arbusto.run("train", words, *clips, *budget, "-o", model)
        for language, file in (("c", "m.h"), ("rust", "m.rs")):
            arbusto.run("export", model, "--lang", language, "-o", folder / file)
        print(
            *(line for line in arbusto.run("inspect", model).splitlines() if "bands over" in line)
        )
        header = ["build", "flash", "instructions", "cycles", "of 16 MHz", "longest push, cycles"]
        print_table(header, stream_costs(folder))
        header = ["core", "build", "program", "flash", "instructions", "cycles"]
        print_table(header, frame_costs(folder, arguments.cmsis))


if __name__ == "__main__":
    main()
