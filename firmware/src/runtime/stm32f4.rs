//! The model slots of an STM32F4, in its sectors of 128 KiB.

use arbusto_protocol::board::Board;
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_write,
};
use stm32f4xx_hal::flash::FlashExt;
use stm32f4xx_hal::pac::FLASH;

use super::slot_bytes;
use crate::MappedFlash;

/// Four sectors of 16 KiB and one of 64 KiB come before the large ones.
const SMALL_SECTORS: usize = 5;

/// The HAL's flash driver, confined to the slots.
pub struct Flash {
    controller: FLASH,
    board: &'static Board,
}

impl Flash {
    /// Takes over the flash controller, after the clocks have been set up.
    ///
    /// # Safety
    ///
    /// The chip is `board`'s.
    pub unsafe fn new(controller: FLASH, board: &'static Board) -> Self {
        // The data cache would keep erased bytes, and at 16 MHz there are no wait states to hide.
        controller.acr().modify(|_, w| w.dcen().clear_bit());
        Self { controller, board }
    }

    /// Turns an offset in the slots into one in the whole flash.
    fn locate(&self, offset: u32) -> usize {
        (self.board.slots.start + offset) as usize - self.controller.address()
    }
}

impl MappedFlash for Flash {
    fn bytes(&self) -> &[u8] {
        // SAFETY: writing takes `&mut self`, which this borrow rules out.
        unsafe { slot_bytes(self.board) }
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.copy(offset, bytes)
    }

    fn capacity(&self) -> usize {
        self.board.slots.bytes as usize
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 128 * 1024;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        (from..to).step_by(Self::ERASE_SIZE).try_for_each(|offset| {
            let sector = SMALL_SECTORS - 1 + self.locate(offset) / Self::ERASE_SIZE;
            self.controller.unlocked().erase(sector as u8).map_err(|_| NorFlashErrorKind::Other)
        })
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        let offset = self.locate(offset);
        let result = self.controller.unlocked().program(offset, bytes.iter());
        result.map_err(|_| NorFlashErrorKind::Other)
    }
}
