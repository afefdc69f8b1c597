//! Two model slots, so that a power cut during an update never loses the model.
//!
//! An update touches only the idle slot. Its header is erased first and written last, after the
//! model has been checked where it lies. At any moment, then, the newest slot that has both an
//! intact header and an intact model holds the old model or the new one.

use arbusto_model::Model;
use arbusto_protocol::message::Refusal;
use arbusto_protocol::slot::{ALIGNMENT, HEADER_BYTES, Header};

use crate::flash::MappedFlash;

/// The two halves of a flash region. Each must be a whole number of erase units.
pub struct Slots<F> {
    flash: F,
    update: Option<Update>,
}

/// The slot that is in use.
#[derive(Clone, Copy, Debug)]
pub struct Active<'a> {
    /// Its model, which has passed every check.
    pub model: Model<'a>,
    /// All that was written to it, starting with the model.
    pub content: &'a [u8],
    start: usize,
    header: Header,
}

/// An update in progress. `erased` is a flash offset, like `start`; `written` counts content.
#[derive(Clone, Copy)]
struct Update {
    start: usize,
    header: Header,
    erased: usize,
    written: usize,
}

impl<F: MappedFlash> Slots<F> {
    /// Takes over `flash`, whatever it holds.
    pub fn new(flash: F) -> Self {
        const { assert!(ALIGNMENT.is_multiple_of(F::WRITE_SIZE)) };
        Self { flash, update: None }
    }

    /// The most content that an update can bring.
    pub fn capacity(&self) -> usize {
        self.slot_bytes().saturating_sub(HEADER_BYTES)
    }

    /// The newest valid model. Each call checks it again, so keep the result.
    pub fn active(&self) -> Option<Active<'_>> {
        let header = |start| Some((start, Header::from_bytes(self.flash.bytes().get(start..)?)?));
        let mut slots = [header(0), header(self.slot_bytes())];
        if matches!(slots, [Some((_, first)), Some((_, second))] if second.is_newer_than(first)) {
            slots.reverse();
        }
        slots.into_iter().flatten().find_map(|(start, header)| {
            let content = self.content(start, header)?;
            Some(Active { model: Model::load(content).ok()?, content, start, header })
        })
    }

    /// Starts an update of `length` bytes, giving up any earlier one. Nothing is erased yet.
    pub fn begin(&mut self, length: u32) -> Result<(), Refusal> {
        self.update = None;
        if length as usize > self.capacity() {
            return Err(Refusal::TooLarge);
        }
        let (start, generation) = match self.active() {
            None => (0, 0),
            Some(active) if active.content.len() > self.capacity() => {
                return Err(Refusal::NoIdleSlot);
            }
            Some(Active { start, header, .. }) => {
                (self.slot_bytes() - start, header.generation.wrapping_add(1))
            }
        };
        let header = Header { generation, length };
        self.update = Some(Update { start, header, erased: start, written: 0 });
        Ok(())
    }

    /// Writes the next bytes of the update, erasing as it goes. Unless they are the last, their
    /// length is a multiple of [`ALIGNMENT`]. Bytes that have been written may be given again.
    pub fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Refusal> {
        let mut update = self.update.ok_or(Refusal::OutOfOrder)?;
        let (offset, length) = (offset as usize, update.header.length as usize);
        let end = offset.checked_add(bytes.len()).ok_or(Refusal::OutOfOrder)?;
        let body = update.start + HEADER_BYTES;
        if end <= update.written && self.holds(body + offset, bytes) {
            return Ok(());
        }
        let fits = end == length || (end < length && end.is_multiple_of(ALIGNMENT));
        if offset != update.written || !fits {
            return Err(Refusal::OutOfOrder);
        }

        // After a failure the slot's state is unknown, so the update has to begin again.
        self.update = None;
        let needed = (body + end).next_multiple_of(F::ERASE_SIZE);
        if needed > update.erased {
            self.flash.erase(update.erased as u32, needed as u32).map_err(|_| Refusal::Flash)?;
            update.erased = needed;
        }
        self.program(body + offset, bytes)?;
        self.update = Some(Update { written: end, ..update });
        Ok(())
    }

    /// Ends the update. If it is a model and `accept` agrees, that becomes the active one.
    pub fn commit(
        &mut self,
        accept: impl FnOnce(&Model<'_>) -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let complete = |update: &mut Update| update.written == update.header.length as usize;
        let Update { start, header, .. } =
            self.update.take_if(complete).ok_or(Refusal::OutOfOrder)?;
        let content = self.content(start, header).ok_or(Refusal::TooLarge)?;
        accept(&Model::load(content).map_err(|error| Refusal::Invalid(error.kind()))?)?;
        self.program(start, &header.to_bytes())
    }

    fn slot_bytes(&self) -> usize {
        self.flash.capacity() / 2 / F::ERASE_SIZE * F::ERASE_SIZE
    }

    fn content(&self, start: usize, header: Header) -> Option<&[u8]> {
        self.flash.bytes().get(start + HEADER_BYTES..)?.get(..header.length as usize)
    }

    fn holds(&self, offset: usize, bytes: &[u8]) -> bool {
        self.flash.bytes().get(offset..).is_some_and(|stored| stored.starts_with(bytes))
    }

    /// Writes `bytes`, padded with erased ones, and reads them back.
    fn program(&mut self, offset: usize, bytes: &[u8]) -> Result<(), Refusal> {
        for (index, part) in bytes.chunks(ALIGNMENT).enumerate() {
            let mut block = [0xff; ALIGNMENT];
            block[..part.len()].copy_from_slice(part);
            let at = offset + index * ALIGNMENT;
            self.flash.write(at as u32, &block).map_err(|_| Refusal::Flash)?;
        }
        if self.holds(offset, bytes) { Ok(()) } else { Err(Refusal::Flash) }
    }
}
