"""Builds a function for a Cortex-M0 or M4F, and measures what one call of it costs.

The function is `int32_t f(const void *row)`, linked as the only root and run under Unicorn.
Instructions and flash are exact. Cycles are an estimate from the timing tables of the Cortex-M0
(DDI 0432) and Cortex-M4 (DDI 0439) manuals, with no wait states, and 1 for anything not listed:

  m0  load or store 2; N registers moved 1+N; taken branch +2 (BL and POP {pc} +3); the
      single-cycle multiplier.
  m4  load or store 2, or 1 straight after a load that does not feed its address; store with an
      immediate offset 1; LDRD/STRD 3; N registers 1+N; taken branch +2; divide 7; VLDR/VSTR 2;
      VFMA/VMLA 3; VDIV/VSQRT 14; +1 when the next instruction uses an FPU result. What IT skips
      is charged in full.
"""

from __future__ import annotations

import json
import statistics
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import capstone
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const

from harness import ROOT


class Core(NamedTuple):
    """How each tool names a core."""

    gcc: str
    rust: str
    unicorn: int


CORES = {
    "m0": Core("-mcpu=cortex-m0", "thumbv6m-none-eabi", arm_const.UC_CPU_ARM_CORTEX_M0),
    "m4": Core(
        "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16",
        "thumbv7em-none-eabihf",
        arm_const.UC_CPU_ARM_CORTEX_M4,
    ),
}
PAGE, AREA, SHF_ALLOC = 0x1000, 0x20000, 2
RETURN, STACK, ROW = 0x3000_0000, 0x3010_0000, 0x3020_0000
MOVES_MANY = ("push", "pop", "ldm", "stm", "vpush", "vpop", "vldm", "vstm")
FPU_MAC = ("vfma", "vfms", "vfnm", "vmla", "vmls", "vnml")
FPU_ARITHMETIC = (*FPU_MAC, "vadd", "vsub", "vmul", "vnmul", "vdiv", "vsqrt", "vcvt")
SLOW = {"sdiv": 7, "udiv": 7, "vdiv": 14, "vsqrt": 14, "tbb": 2, "tbh": 2}


def link(inputs: Sequence[object], core: str, elf: Path) -> Path:
    """Compiles and links C sources, libraries and flags, with `f` as the only root."""
    flags = f"-mthumb {CORES[core].gcc} -w -ffunction-sections -fdata-sections -nostartfiles"
    flags += " --specs=nano.specs -Wl,--gc-sections,-e,f,-u,f,-z,noexecstack"
    command = ["arm-none-eabi-gcc", *flags.split(), *map(str, inputs), "-lm", "-o", str(elf)]
    subprocess.run(command, check=True)
    return elf


@cache
def evaluator(core: str) -> list[str]:
    """Builds `arbusto-model`, and gives the flags with which rustc finds it."""
    command = "cargo build -q --profile firmware -p arbusto-model --message-format=json --target"
    words = [*command.split(), CORES[core].rust]
    lines = subprocess.check_output(words, cwd=ROOT, text=True).splitlines()
    library = Path([m for m in map(json.loads, lines) if "filenames" in m][-1]["filenames"][0])
    folders = (library.parent / "deps", library.parents[2] / "firmware" / "deps")
    return [f"--extern=arbusto_model={library}", *(f"-L{folder}" for folder in folders)]


def link_rust(source: str, core: str, level: str, elf: Path) -> Path:
    """Builds a `no_std` crate that defines `f`, in the folder of `elf`."""
    crate, library = elf.parent / "lib.rs", elf.with_suffix(".a")
    handler = "#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }"
    crate.write_text(f"#![no_std]\n{handler}\n{source}")
    flags = f"--edition 2021 --crate-type staticlib -Clto -Ccodegen-units=1 -Copt-level={level}"
    command = ["rustc", *flags.split(), "--target", CORES[core].rust, *evaluator(core)]
    subprocess.run([*command, str(crate), "-o", str(library)], check=True)
    return link([library], core, elf)


def cycles_of(this: Any, previous: Any, core: str) -> int:
    """The cycles of one instruction, without the refill after a taken branch."""
    name = this.insn_name()
    if name.startswith(MOVES_MANY):
        moved = this.op_str.partition("{")[2].split(", ")
        return 1 + sum(2 if register.startswith("d") else 1 for register in moved)
    if core == "m0":
        return 2 if name.startswith(("ldr", "str")) else 1
    before = previous.insn_name() if previous else ""
    produced = previous.operands[0].reg if previous and previous.operands else None
    if name in ("ldrd", "strd"):
        return 3
    if name.startswith(("ldr", "str")):
        address = this.operands[1].mem
        pipelined = before.startswith("ldr") and produced not in (address.base, address.index)
        return 1 if pipelined or (name.startswith("str") and not address.index) else 2
    stall = int(before.startswith(FPU_ARITHMETIC) and produced in this.regs_access()[0])
    if name in ("vldr", "vstr"):
        return stall + (3 if this.op_str.startswith("d") else 2)
    return stall + (3 if name.startswith(FPU_MAC) else SLOW.get(name, 1))


class Block(NamedTuple):
    """A straight run of code. `refill` is charged unless execution goes on at `end`."""

    instructions: int = 0
    cycles: int = 0
    refill: int = 0
    end: int = 0


class Machine:
    """An emulated core with a program loaded."""

    def __init__(self, path: Path, core: str) -> None:
        self.core, self.flash = core, 0
        self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self.cpu.ctl_set_cpu_model(CORES[core].unicorn)
        mode = capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS
        self.decoder = capstone.Cs(capstone.CS_ARCH_ARM, mode)
        self.decoder.detail = True
        self.blocks: dict[tuple[int, int], Block] = {}
        with path.open("rb") as file:
            elf = ELFFile(file)
            self.entry: int = elf["e_entry"] | 1
            sections = [s for s in elf.iter_sections() if s["sh_flags"] & SHF_ALLOC]
            spans = [(s["sh_addr"], s["sh_addr"] + s["sh_size"]) for s in sections]
            for page in {p for low, high in spans for p in range(low // PAGE, high // PAGE + 1)}:
                self.cpu.mem_map(page * PAGE, PAGE)
            for section in sections:
                if section["sh_type"] != "SHT_NOBITS":
                    self.cpu.mem_write(section["sh_addr"], section.data())
                    self.flash += section["sh_size"]
        for base in (RETURN, STACK, ROW):
            self.cpu.mem_map(base, AREA)
        self.cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._enter)
        self.instructions, self.cycles, self.last = 0, 0, Block()

    def _decode(self, address: int, size: int) -> Block:
        code = list(self.decoder.disasm(bytes(self.cpu.mem_read(address, size)), address))
        if sum(this.size for this in code) != size:
            raise ValueError(f"cannot decode the code at {address:#x}")
        pairs = zip(code, [None, *code], strict=False)
        cycles = sum(cycles_of(this, previous, self.core) for this, previous in pairs)
        refill = 3 if self.core == "m0" and code[-1].insn_name() in ("bl", "pop") else 2
        return Block(len(code), cycles, refill, address + size)

    def _enter(self, _cpu: Any, address: int, size: int, _data: object) -> None:
        block = self.blocks.get((address, size))
        if block is None:
            block = self.blocks[address, size] = self._decode(address, size)
        self.cycles += block.cycles + (self.last.refill if address != self.last.end else 0)
        self.instructions += block.instructions
        self.last = block

    def call(self, row: bytes) -> tuple[int, int, int]:
        """The answer, the instructions and the cycles of one call, its return included."""
        self.instructions, self.cycles, self.last = 0, 0, Block()
        self.cpu.mem_write(ROW, row)
        self.cpu.reg_write(arm_const.UC_ARM_REG_R0, ROW)
        self.cpu.reg_write(arm_const.UC_ARM_REG_SP, STACK + AREA)
        self.cpu.reg_write(arm_const.UC_ARM_REG_LR, RETURN | 1)
        self.cpu.emu_start(self.entry, RETURN)
        answer = (self.cpu.reg_read(arm_const.UC_ARM_REG_R0) ^ 2**31) - 2**31
        return answer, self.instructions, self.cycles + self.last.refill


@dataclass(frozen=True)
class Measurement:
    """One program's flash, its mean cost for a row, and its answer to each."""

    flash: int
    instructions: float
    cycles: float
    answers: tuple[int, ...]


def measure(elf: Path, core: str, rows: Sequence[bytes]) -> Measurement:
    """Calls the program on each row of packed little-endian values."""
    machine = Machine(elf, core)
    answers, instructions, cycles = zip(*map(machine.call, rows), strict=True)
    mean = statistics.fmean
    return Measurement(machine.flash, mean(instructions), mean(cycles), answers)
