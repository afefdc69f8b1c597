//! The timer and the flash controller, which the nRF51 and nRF52 have at the same addresses.
//!
//! Their HAL has no free-running timer at 16 MHz, and no flash that can be read in place.

use arbusto_protocol::board::Board;
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_write,
};

use super::{Register, slot_bytes};
use crate::{Clock, MappedFlash};

const TIMER_START: Register = Register(0x4000_8000);
const TIMER_CAPTURE: Register = Register(0x4000_8040);
const TIMER_BITMODE: Register = Register(0x4000_8508);
const TIMER_PRESCALER: Register = Register(0x4000_8510);
const TIMER_CAPTURED: Register = Register(0x4000_8540);

const NVMC_READY: Register = Register(0x4001_e400);
const NVMC_CONFIG: Register = Register(0x4001_e504);
const NVMC_ERASE_PAGE: Register = Register(0x4001_e508);

/// Starts TIMER0 at 16 MHz. The nRF51 has no SysTick, and no other timer of 32 bits.
///
/// # Safety
///
/// The chip is an nRF51 or nRF52, and nothing else uses that timer.
pub unsafe fn clock() -> impl Clock {
    const BITS_32: u32 = 3;
    TIMER_BITMODE.write(BITS_32);
    TIMER_PRESCALER.write(0);
    TIMER_START.write(1);
    || {
        TIMER_CAPTURE.write(1);
        TIMER_CAPTURED.read()
    }
}

/// Later nRF52833 chips lock their debug port at each reset, unless both the setting in their UICR
/// and the firmware say otherwise. This passes the setting on, as Nordic's start-up code does.
///
/// # Safety
///
/// The chip is an nRF52833.
pub unsafe fn keep_debug_port_open() {
    let [_, revision, ..] = Register(0x1000_0104).read().to_le_bytes();
    if revision >= b'B' {
        Register(0x4000_0558).write(Register(0x1000_1208).read());
    }
}

/// The model slots of a chip whose flash pages have `PAGE` bytes.
pub struct Flash<const PAGE: usize>(&'static Board);

#[derive(Clone, Copy)]
enum Mode {
    Read = 0,
    Write = 1,
    Erase = 2,
}

impl<const PAGE: usize> Flash<PAGE> {
    /// Takes over the flash controller.
    ///
    /// # Safety
    ///
    /// The chip is `board`'s, an nRF51 or nRF52, and nothing else uses that controller.
    pub unsafe fn new(board: &'static Board) -> Self {
        Self(board)
    }

    /// Writes a register or a word of flash, once the controller has finished the last one.
    fn step(&mut self, target: Register, value: u32) {
        while NVMC_READY.read() & 1 == 0 {}
        target.write(value);
        cortex_m::asm::dsb();
    }
}

impl<const PAGE: usize> MappedFlash for Flash<PAGE> {
    fn bytes(&self) -> &[u8] {
        // SAFETY: writing takes `&mut self`, which this borrow rules out.
        unsafe { slot_bytes(self.0) }
    }
}

impl<const PAGE: usize> ErrorType for Flash<PAGE> {
    type Error = NorFlashErrorKind;
}

impl<const PAGE: usize> ReadNorFlash for Flash<PAGE> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.copy(offset, bytes)
    }

    fn capacity(&self) -> usize {
        self.0.slots.bytes as usize
    }
}

impl<const PAGE: usize> NorFlash for Flash<PAGE> {
    const WRITE_SIZE: usize = size_of::<u32>();
    const ERASE_SIZE: usize = PAGE;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        self.step(NVMC_CONFIG, Mode::Erase as u32);
        for page in (from..to).step_by(PAGE) {
            self.step(NVMC_ERASE_PAGE, self.0.slots.start + page);
        }
        self.step(NVMC_CONFIG, Mode::Read as u32);
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        self.step(NVMC_CONFIG, Mode::Write as u32);
        let addresses = (self.0.slots.start + offset..).step_by(Self::WRITE_SIZE);
        for (address, &word) in addresses.zip(bytes.as_chunks().0) {
            self.step(Register(address), u32::from_le_bytes(word));
        }
        self.step(NVMC_CONFIG, Mode::Read as u32);
        Ok(())
    }
}
