//! Flash that a model can be evaluated from.

use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_read, check_write,
};

/// Flash that the processor can also read in place.
pub trait MappedFlash: NorFlash {
    /// All of it, from offset 0.
    fn bytes(&self) -> &[u8];

    /// [`ReadNorFlash::read`], for implementations to call.
    fn copy(&self, offset: u32, bytes: &mut [u8]) -> Result<(), NorFlashErrorKind>
    where
        Self: Sized,
    {
        check_read(self, offset, bytes.len())?;
        bytes.copy_from_slice(&self.bytes()[offset as usize..][..bytes.len()]);
        Ok(())
    }
}

/// RAM in the place of flash.
pub struct RamFlash<'a>(pub &'a mut [u8]);

impl MappedFlash for RamFlash<'_> {
    fn bytes(&self) -> &[u8] {
        self.0
    }
}

impl ErrorType for RamFlash<'_> {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for RamFlash<'_> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.copy(offset, bytes)
    }

    fn capacity(&self) -> usize {
        self.0.len()
    }
}

impl NorFlash for RamFlash<'_> {
    const WRITE_SIZE: usize = 1;
    const ERASE_SIZE: usize = 256;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to)?;
        self.0[from as usize..to as usize].fill(0xff);
        Ok(())
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len())?;
        self.0[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }
}
