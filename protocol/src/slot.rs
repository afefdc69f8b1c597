//! A board keeps two slots in flash. Each is a [`Header`] and then its content: a model's device
//! section, optionally followed by a section for people.

use crate::CRC;

/// Writes start at multiples of this, which the write size of a flash must divide.
pub const ALIGNMENT: usize = 32;

/// The room for a header at the start of a slot.
pub const HEADER_BYTES: usize = ALIGNMENT;

const MAGIC: [u8; 4] = *b"SLOT";

/// Says that a slot is complete. It is written last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// One more than that of the slot which it replaced, wrapping.
    pub generation: u32,
    /// The bytes of content. In the first slot, a probe may write more than one slot holds.
    pub length: u32,
}

impl Header {
    /// Magic, generation, length and the CRC-32 of those three, then erased bytes.
    pub fn to_bytes(self) -> [u8; HEADER_BYTES] {
        let mut bytes = [0xff; HEADER_BYTES];
        bytes[..4].copy_from_slice(&MAGIC);
        bytes[4..8].copy_from_slice(&self.generation.to_le_bytes());
        bytes[8..12].copy_from_slice(&self.length.to_le_bytes());
        let crc = CRC.checksum(&bytes[..12]);
        bytes[12..16].copy_from_slice(&crc.to_le_bytes());
        bytes
    }

    /// The header at the start of `slot`, if there is an intact one.
    pub fn from_bytes(slot: &[u8]) -> Option<Self> {
        let [_, generation, length, ..] = slot.as_chunks().0 else { return None };
        let [generation, length] = [*generation, *length].map(u32::from_le_bytes);
        let header = Self { generation, length };
        slot.starts_with(&header.to_bytes()).then_some(header)
    }

    /// Whether this was written after `other`.
    pub fn is_newer_than(self, other: Self) -> bool {
        self.generation.wrapping_sub(other.generation).cast_signed() > 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blank_flash_has_no_header() {
        assert_eq!(Header::from_bytes(&[0x00; 64]), None);
        assert_eq!(Header::from_bytes(&[0xff; 64]), None);
    }

    #[test]
    fn generations_wrap() {
        let [last, first] = [u32::MAX, 0].map(|generation| Header { generation, length: 1 });
        assert!(first.is_newer_than(last) && !last.is_newer_than(first));
    }
}
