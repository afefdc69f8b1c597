//! The compilers and emulators of chips other than a Cortex-M.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use arbusto_tests::{Folder, root};

use crate::toolchain::{WARNINGS, run, succeed};

#[derive(Clone, Copy, Debug)]
pub enum Chip {
    Host,
    /// The AVR of an Arduino Mega, which has room for every model here.
    Mega,
    /// RISC-V without an FPU, as in an ESP32-C6.
    RiscV,
    /// RISC-V with an FPU that can fuse a product with a sum, as in an ESP32-P4.
    RiscVFloat,
    /// The core of an ESP8266. Its routines for floats are in the chip's ROM, so nothing is run.
    Xtensa,
}

impl Chip {
    fn gcc(self) -> &'static str {
        match self {
            Self::Host => "gcc",
            Self::Mega => "avr-gcc -mmcu=atmega2560",
            Self::RiscV => "riscv64-unknown-elf-gcc -ffreestanding -march=rv32imac -mabi=ilp32",
            Self::RiscVFloat => {
                "riscv64-unknown-elf-gcc -ffreestanding -march=rv32imafc -mabi=ilp32f"
            }
            Self::Xtensa => "xtensa-lx106-elf-gcc -ffreestanding",
        }
    }

    /// Compiles a program that runs the self-test of `header`, whose names start with `m`.
    pub fn compile(self, header: &str, flags: &str) -> Program {
        let folder = Folder::new();
        folder.write("m.h", header);
        folder.write("program.c", include_str!("program.c"));
        let gcc = self.gcc();
        run(&folder, &format!("{gcc} -std=gnu99 {WARNINGS} {flags} -fstack-usage -c program.c"));
        Program { chip: self, folder }
    }
}

pub struct Program {
    chip: Chip,
    folder: Folder,
}

impl Program {
    /// The bytes of the largest stack frame, as the compiler reports them.
    pub fn largest_frame(&self) -> usize {
        let frames = String::from_utf8(self.folder.read("program.su")).unwrap();
        frames.lines().map(|line| line.split('\t').nth(1).unwrap().parse().unwrap()).max().unwrap()
    }

    /// Links and runs it, and gives what the self-test returned.
    pub fn wrong_answers(&self) -> u8 {
        let Self { chip, folder } = self;
        let link = |flags| {
            run(folder, &format!("{} program.o {flags} -o program", chip.gcc()));
            folder.path("program")
        };
        let printed = match chip {
            Chip::Host => succeed(&mut Command::new(link(""))),
            Chip::Mega => simulate("atmega2560", &link(""), 60_000, 0),
            Chip::RiscV | Chip::RiscVFloat => {
                link(
                    "-nostdlib -lgcc -Wl,--no-relax,--section-start=.start=0x80000000,-Ttext=0x80001000",
                );
                let options = "-M virt -bios none -display none -serial stdio -kernel program";
                run(folder, &format!("timeout 120 qemu-system-riscv32 {options}"))
            }
            Chip::Xtensa => unreachable!("it cannot be linked"),
        };
        let &[letter] = printed.as_bytes() else { panic!("{chip:?} printed {printed:?}") };
        letter - b'A'
    }
}

/// What an AVR prints within some `milliseconds`, while its inputs swing at `hertz`.
pub fn simulate(mcu: &str, program: &Path, milliseconds: u32, hertz: u32) -> String {
    static BOARD: LazyLock<&Path> = LazyLock::new(|| {
        let board = Path::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/avr_board"));
        let source = root().join("tests/tests/chips/avr_board.c");
        succeed(Command::new("gcc").arg(source).args(["-O2", "-lsimavr", "-o"]).arg(board));
        board
    });
    let numbers = [milliseconds, hertz].map(|number| number.to_string());
    succeed(Command::new(*BOARD).arg(mcu).arg(program).args(numbers))
}
