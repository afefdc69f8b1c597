//! NOR flash whose power fails in the middle of an operation.

use arbusto_firmware::MappedFlash;
use embedded_storage::nor_flash::{
    ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash, check_erase, check_write,
};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

pub const BYTES: usize = 2048;

/// How much of the interrupted operation takes effect.
#[derive(Clone, Copy, Debug)]
pub enum Tear {
    Nothing,
    FirstHalf,
    SecondHalf,
    SomeBits,
    OneBit,
    All,
}

pub struct Flash<'a> {
    pub cells: &'a mut [u8],
    /// The page erases and word writes that complete before the cut.
    pub power: Option<usize>,
    pub tear: Tear,
}

impl<'a> Flash<'a> {
    pub fn powered(cells: &'a mut [u8]) -> Self {
        Self { cells, power: Some(usize::MAX), tear: Tear::Nothing }
    }

    fn change(&mut self, at: usize, wanted: &[u8]) -> Result<(), NorFlashErrorKind> {
        self.power = self.power.ok_or(NorFlashErrorKind::Other)?.checked_sub(1);
        let (mut random, half) = (SmallRng::seed_from_u64(at as u64), wanted.len() / 2);
        for (index, (cell, wanted)) in self.cells[at..].iter_mut().zip(wanted).enumerate() {
            let done: u8 = match self.power.map_or(self.tear, |_| Tear::All) {
                Tear::All => 0xff,
                Tear::FirstHalf if index < half => 0xff,
                Tear::SecondHalf if index >= half => 0xff,
                Tear::SomeBits => random.random(),
                Tear::OneBit if index == half => 1,
                _ => 0,
            };
            *cell = *cell & !done | wanted & done;
        }
        self.power.map(drop).ok_or(NorFlashErrorKind::Other)
    }
}

impl MappedFlash for Flash<'_> {
    fn bytes(&self) -> &[u8] {
        self.cells
    }
}

impl ErrorType for Flash<'_> {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash<'_> {
    const READ_SIZE: usize = 1;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.copy(offset, bytes)
    }

    fn capacity(&self) -> usize {
        self.cells.len()
    }
}

impl NorFlash for Flash<'_> {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 128;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        check_erase(self, from, to).unwrap();
        let mut pages = (from as usize..to as usize).step_by(Self::ERASE_SIZE);
        pages.try_for_each(|page| self.change(page, &[0xff; Self::ERASE_SIZE]))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        check_write(self, offset, bytes.len()).unwrap();
        (offset as usize..).step_by(4).zip(bytes.chunks(4)).try_for_each(|(at, word)| {
            assert_eq!(self.cells[at..at + 4], [0xff; 4], "a word was written without an erase");
            self.change(at, word)
        })
    }
}
