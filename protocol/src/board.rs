//! The boards that have firmware. The linker, the firmware and the host all read this table.

use crate::message::Limits;
use crate::slot::HEADER_BYTES;

/// A board, and how its memory is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Board {
    /// Its name on the command line, in Cargo and, if it is emulated, in QEMU.
    pub name: &'static str,
    /// Its processor core.
    pub core: &'static str,
    /// The name of its chip in probe-rs, if a probe can flash it.
    pub chip: Option<&'static str>,
    /// How to run it in QEMU, if QEMU has it.
    pub emulation: Option<Emulation>,
    /// The flash for the firmware.
    pub code: Region,
    /// The flash for the two model slots, which are its halves.
    pub slots: Region,
    /// The RAM.
    pub ram: Region,
    /// The ticks of its clock in a second, on real hardware.
    pub tick_hertz: u32,
    /// The longest that erasing and writing one chunk can take.
    pub write_milliseconds: u32,
    /// Its sensor.
    pub sensor: Option<Sensor>,
}

/// A sensor with three axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sensor {
    /// The name of the part.
    pub name: &'static str,
    /// What it measures, and in which unit.
    pub measures: &'static str,
}

/// A range of addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The first address.
    pub start: u32,
    /// The number of addresses.
    pub bytes: u32,
}

/// What QEMU needs to know besides a board's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Emulation {
    /// Which of the machine's serial ports the firmware uses, from 0.
    pub serial: usize,
    /// An instruction takes `2^shift` ns. That must be at least four ticks of the emulated clock,
    /// for exact counts, and not many more, so that no call outlasts the clock's 32 bits.
    pub shift: u8,
}

const KIB: u32 = 1024;
const MIB: u32 = 1024 * KIB;

/// The RAM that the firmware keeps for its stack, on which its buffers also lie.
const STACK_BYTES: u32 = 5 * KIB;

/// The BBC micro:bit, version 1.
pub const MICROBIT: Board = Board {
    name: "microbit",
    core: "Cortex-M0",
    chip: Some("nRF51822_xxAA"),
    emulation: Some(Emulation { serial: 0, shift: 8 }),
    code: Region { start: 0, bytes: 88 * KIB },
    slots: Region { start: 88 * KIB, bytes: 168 * KIB },
    ram: Region { start: 0x2000_0000, bytes: 16 * KIB },
    tick_hertz: 16_000_000,
    write_milliseconds: 50,
    sensor: None,
};

/// The BBC micro:bit, version 2.
pub const MICROBIT_V2: Board = Board {
    name: "microbit-v2",
    core: "Cortex-M4F",
    chip: Some("nRF52833_xxAA"),
    emulation: None,
    code: Region { start: 0, bytes: 88 * KIB },
    slots: Region { start: 88 * KIB, bytes: 424 * KIB },
    ram: Region { start: 0x2000_0000, bytes: 128 * KIB },
    tick_hertz: 16_000_000,
    write_milliseconds: 150,
    sensor: Some(Sensor {
        name: "LSM303AGR",
        measures: "acceleration in mg (y is opposite to MakeCode's)",
    }),
};

/// Arm's MPS2 with the AN385 image. Its code and slots are in RAM.
pub const MPS2_AN385: Board = Board {
    name: "mps2-an385",
    core: "Cortex-M3",
    chip: None,
    emulation: Some(Emulation { serial: 0, shift: 8 }),
    code: Region { start: 0, bytes: 128 * KIB },
    slots: Region { start: 0x2100_0000, bytes: 16 * MIB },
    ram: Region { start: 0x2000_0000, bytes: 2 * MIB },
    tick_hertz: 25_000_000,
    write_milliseconds: 10,
    sensor: Some(Sensor { name: "LSM303DLHC", measures: "the magnetic field in counts" }),
};

/// Arm's MPS2+ with the AN505 image, in the secure state. Its code and slots are in RAM.
pub const MPS2_AN505: Board = Board {
    name: "mps2-an505",
    core: "Cortex-M33",
    code: Region { start: 0x1000_0000, bytes: 128 * KIB },
    slots: Region { start: 0x8000_0000, bytes: 16 * MIB },
    ram: Region { start: 0x3800_0000, bytes: 2 * MIB },
    tick_hertz: 20_000_000,
    ..MPS2_AN385
};

/// The Netduino Plus 2. Its code has the five small sectors, and each slot three of 128 KiB.
pub const NETDUINO_PLUS_2: Board = Board {
    name: "netduinoplus2",
    core: "Cortex-M4F",
    chip: Some("STM32F405RG"),
    // QEMU's TIM2 counts nanoseconds, whatever the clock tree says.
    emulation: Some(Emulation { serial: 1, shift: 2 }),
    code: Region { start: 0x0800_0000, bytes: 128 * KIB },
    slots: Region { start: 0x0802_0000, bytes: 768 * KIB },
    ram: Region { start: 0x2000_0000, bytes: 128 * KIB },
    tick_hertz: 16_000_000,
    write_milliseconds: 4100,
    sensor: None,
};

/// ST's NUCLEO-F411RE. Each slot is one sector of 128 KiB, which leaves the third unused.
pub const NUCLEO_F411RE: Board = Board {
    name: "nucleo-f411re",
    chip: Some("STM32F411RE"),
    emulation: None,
    slots: Region { start: 0x0802_0000, bytes: 256 * KIB },
    ..NETDUINO_PLUS_2
};

/// Nordic's nRF52840 DK.
pub const NRF52840_DK: Board = Board {
    name: "nrf52840-dk",
    chip: Some("nRF52840_xxAA"),
    code: Region { start: 0, bytes: 128 * KIB },
    slots: Region { start: 128 * KIB, bytes: 896 * KIB },
    ram: Region { start: 0x2000_0000, bytes: 256 * KIB },
    sensor: None,
    ..MICROBIT_V2
};

/// Every board.
pub const BOARDS: &[Board] =
    &[MICROBIT, MPS2_AN385, NETDUINO_PLUS_2, MPS2_AN505, MICROBIT_V2, NUCLEO_F411RE, NRF52840_DK];

impl Board {
    /// The board with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        BOARDS.iter().find(|board| board.name == name)
    }

    /// Its memory and timing, as the firmware reports them.
    pub const fn limits(&self) -> Limits {
        Limits {
            slot_bytes: self.slots.bytes / 2 - HEADER_BYTES as u32,
            work_bytes: self.ram.bytes - STACK_BYTES,
            tick_hertz: self.tick_hertz,
            write_milliseconds: self.write_milliseconds,
        }
    }

    /// The largest model that a probe or QEMU can place, across both slots.
    pub const fn model_bytes(&self) -> u32 {
        self.slots.bytes - HEADER_BYTES as u32
    }
}
