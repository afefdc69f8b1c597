//! Arm's MPS2 boards, which have no HAL: the CMSDK UART, the FPGA's counter, LEDs and two-wire
//! port.

use core::convert::Infallible;

use arbusto_protocol::BAUD;
use arbusto_protocol::board::Board;
use embedded_hal::digital::{self, OutputPin, PinState};

use super::i2c::{Line, SoftwareI2c};
use super::{Register, reset, sleep, start};
use crate::sensor::Lsm303dlhcMagnetometer;
use crate::{Firmware, Leds, RamFlash, Serial};

/// Where an FPGA image has its peripherals.
pub struct Map {
    /// The first UART.
    pub uart: u32,
    /// The number of its receive interrupt.
    pub uart_interrupt: u16,
    /// The FPGA's own registers.
    pub fpga: u32,
    /// The serial configuration controller, which drives eight LEDs.
    pub scc: u32,
    /// The two-wire port of the second shield.
    pub i2c: u32,
}

/// Runs the firmware.
///
/// # Safety
///
/// `board` and `map` describe the machine that this runs on.
#[inline(always)]
pub unsafe fn run(board: &'static Board, map: Map) -> ! {
    let memory = start();
    // SAFETY: the table of boards keeps this RAM for the slots, and this function never returns.
    let slots = unsafe {
        core::slice::from_raw_parts_mut(board.slots.start as _, board.slots.bytes as usize)
    };
    let (counter, leds) = (Register(map.fpga + 0x18), Register(map.scc + 0x04));
    let clock = move || counter.read();
    let [scl, sda] = [0, 1].map(|bit| Wire { base: map.i2c, bit });
    Firmware {
        board,
        serial: Uart::new(map.uart, map.uart_interrupt, board.tick_hertz),
        clock,
        flash: RamFlash(slots),
        sensor: Lsm303dlhcMagnetometer(SoftwareI2c { scl, sda, clock, hertz: board.tick_hertz }),
        leds: Leds {
            pins: [0, 1, 2, 3, 4, 5, 6, 7].map(|bit| Led(leds, bit)),
            lit: PinState::High,
        },
        memory,
    }
    .run();
    reset()
}

struct Uart {
    base: u32,
    interrupt: u16,
}

impl Uart {
    const DATA: u32 = 0x00;
    const STATE: u32 = 0x04;
    const CONTROL: u32 = 0x08;
    const INTERRUPT_CLEAR: u32 = 0x0c;
    const BAUD_DIVIDER: u32 = 0x10;

    /// The bits for each direction in the state, control and interrupt registers.
    const TRANSMIT: u32 = 1 << 0;
    const RECEIVE: u32 = 1 << 1;
    const RECEIVE_INTERRUPT: u32 = 1 << 3;

    fn new(base: u32, interrupt: u16, hertz: u32) -> Self {
        let uart = Self { base, interrupt };
        uart.at(Self::BAUD_DIVIDER).write((hertz + BAUD / 2) / BAUD);
        uart.at(Self::CONTROL).write(Self::TRANSMIT | Self::RECEIVE | Self::RECEIVE_INTERRUPT);
        // QEMU offers no input until this register has been read once.
        uart.at(Self::DATA).read();
        uart
    }

    fn at(&self, offset: u32) -> Register {
        Register(self.base + offset)
    }

    fn is_full(&self, direction: u32) -> bool {
        self.at(Self::STATE).read() & direction != 0
    }
}

impl Serial for Uart {
    fn read(&mut self) -> Option<u8> {
        self.is_full(Self::RECEIVE).then(|| self.at(Self::DATA).read() as u8)
    }

    fn write(&mut self, byte: u8) {
        while self.is_full(Self::TRANSMIT) {}
        self.at(Self::DATA).write(byte.into());
    }

    fn wait(&mut self) {
        self.at(Self::INTERRUPT_CLEAR).write(Self::RECEIVE);
        sleep(self.interrupt, || self.is_full(Self::RECEIVE));
    }
}

/// One bit of a register.
struct Led(Register, u8);

impl digital::ErrorType for Led {
    type Error = Infallible;
}

impl OutputPin for Led {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.0.write(self.0.read() & !(1 << self.1));
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.0.write(self.0.read() | 1 << self.1);
        Ok(())
    }
}

/// A line of a two-wire port, whose first register reads and releases it, and whose second pulls it
/// low.
struct Wire {
    base: u32,
    bit: u8,
}

impl Line for Wire {
    fn set(&self, is_high: bool) {
        Register(self.base + if is_high { 0 } else { 4 }).write(1 << self.bit);
    }

    fn is_high(&self) -> bool {
        Register(self.base).read() >> self.bit & 1 == 1
    }
}
