//! Arm's MPS2 boards, which have no HAL: the CMSDK UART, the FPGA's counter, LEDs and two-wire
//! port.

use core::convert::Infallible;

use arbusto_protocol::BAUD;
use arbusto_protocol::board::Board;
use embedded_hal::digital::{self, OutputPin, PinState};
use embedded_hal::i2c::{self, ErrorKind, I2c, NoAcknowledgeSource, Operation};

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
    Firmware {
        board,
        serial: Uart::new(map.uart, map.uart_interrupt, board.tick_hertz),
        clock: move || counter.read(),
        flash: RamFlash(slots),
        sensor: Lsm303dlhcMagnetometer(TwoWire { base: map.i2c }),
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

/// I2C on two lines that software drives: offset 0 reads and releases them, and 4 pulls them low.
struct TwoWire {
    base: u32,
}

impl TwoWire {
    const CLOCK: u32 = 1 << 0;
    const DATA: u32 = 1 << 1;

    fn set(&self, line: u32, is_high: bool) {
        Register(self.base + if is_high { 0 } else { 4 }).write(line);
        // At least 1.3 µs at 25 MHz, as fast-mode I2C asks.
        cortex_m::asm::delay(33);
    }

    /// Data that changes while the clock is high starts a transfer if it falls, or stops it.
    fn signal(&self, rises: bool) {
        self.set(Self::DATA, !rises);
        self.set(Self::CLOCK, true);
        self.set(Self::DATA, rises);
        self.set(Self::CLOCK, rises);
    }

    /// Sends a bit and returns the line's level. Sending 1 lets the other side speak.
    fn exchange_bit(&self, bit: bool) -> bool {
        self.set(Self::DATA, bit);
        self.set(Self::CLOCK, true);
        let level = Register(self.base).read() & Self::DATA != 0;
        self.set(Self::CLOCK, false);
        level
    }

    fn exchange(&self, byte: u8) -> u8 {
        let bits = (0..8).rev().map(|bit| self.exchange_bit(byte >> bit & 1 == 1));
        bits.fold(0, |byte, bit| byte << 1 | u8::from(bit))
    }

    fn send(&self, byte: u8) -> Result<(), ErrorKind> {
        self.exchange(byte);
        match self.exchange_bit(true) {
            false => Ok(()),
            true => Err(ErrorKind::NoAcknowledge(NoAcknowledgeSource::Unknown)),
        }
    }

    fn transfer(&self, address: u8, operations: &mut [Operation<'_>]) -> Result<(), ErrorKind> {
        let reads = |operation: &Operation<'_>| matches!(operation, Operation::Read(_));
        // Neighbours of one kind share a start and an address.
        for run in operations.chunk_by_mut(|one, next| reads(one) == reads(next)) {
            self.signal(false);
            self.send(address << 1 | u8::from(run.iter().any(reads)))?;
            let mut has_read = false;
            for operation in run {
                match operation {
                    Operation::Write(bytes) => bytes.iter().try_for_each(|&it| self.send(it))?,
                    Operation::Read(bytes) => bytes.iter_mut().for_each(|byte| {
                        // Acknowledging the byte before asks for this one.
                        if core::mem::replace(&mut has_read, true) {
                            self.exchange_bit(false);
                        }
                        *byte = self.exchange(0xff);
                    }),
                }
            }
            if has_read {
                self.exchange_bit(true);
            }
        }
        Ok(())
    }
}

impl i2c::ErrorType for TwoWire {
    type Error = ErrorKind;
}

impl I2c for TwoWire {
    fn transaction(&mut self, address: u8, steps: &mut [Operation<'_>]) -> Result<(), ErrorKind> {
        let result = self.transfer(address, steps);
        self.signal(true);
        result
    }
}
