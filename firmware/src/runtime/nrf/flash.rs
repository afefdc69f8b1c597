//! The flash controller. The HALs have no flash that can be read in place.

use arbusto_protocol::board::Board;
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_write,
};

use crate::MappedFlash;
use crate::runtime::{Register, slot_bytes};

const NVMC_READY: Register = Register(0x4001_e400);
const NVMC_CONFIG: Register = Register(0x4001_e504);
const NVMC_ERASE_PAGE: Register = Register(0x4001_e508);

#[derive(Clone, Copy)]
enum Mode {
    Read = 0,
    Write = 1,
    Erase = 2,
}

/// Writes a register or a word of flash, once the controller has finished the last one.
fn step(target: Register, value: u32) {
    while NVMC_READY.read() & 1 == 0 {}
    target.write(value);
    cortex_m::asm::dsb();
}

/// Writes whole words into erased flash.
pub(super) fn program(start: u32, bytes: &[u8]) {
    step(NVMC_CONFIG, Mode::Write as u32);
    for (address, &word) in (start..).step_by(size_of::<u32>()).zip(bytes.as_chunks().0) {
        step(Register(address), u32::from_le_bytes(word));
    }
    step(NVMC_CONFIG, Mode::Read as u32);
}

/// The model slots of a chip whose flash pages have `PAGE` bytes.
pub struct Flash<const PAGE: usize>(&'static Board);

impl<const PAGE: usize> Flash<PAGE> {
    /// Takes over the flash controller.
    ///
    /// # Safety
    ///
    /// The chip is `board`'s, an nRF51 or nRF52, and nothing else uses that controller.
    pub unsafe fn new(board: &'static Board) -> Self {
        Self(board)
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
        step(NVMC_CONFIG, Mode::Erase as u32);
        for page in (from..to).step_by(PAGE) {
            step(NVMC_ERASE_PAGE, self.0.slots.start + page);
        }
        step(NVMC_CONFIG, Mode::Read as u32);
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        program(self.0.slots.start + offset, bytes);
        Ok(())
    }
}
