//! Messages on a serial line: `COBS(postcard(tag, message) | CRC-32)`, then a zero.
//!
//! COBS leaves no zero inside a frame, so a receiver finds its place again after any damage. A
//! reply has the tag of its request, which tells it from a late reply to an earlier one.

use postcard::ser_flavors::Flavor;
use serde::{Deserialize, Serialize};

use crate::CRC;

/// The byte that ends a frame.
pub const END: u8 = 0;

/// The tag of messages that no request asked for.
pub const UNASKED: u16 = 0;

/// The most bytes between two zeros that one COBS code can cover.
const BLOCK_BYTES: usize = 254;

/// Writes one frame. It is encoded as it goes out, so its length costs no memory.
pub fn send(tag: u16, message: &impl Serialize, mut write: impl FnMut(u8)) {
    let encoder = Encoder { write: &mut write, block: heapless::Vec::new(), crc: CRC.digest() };
    // The encoder never fails, and postcard can encode every message.
    let _ = postcard::serialize_with_flavor(&(tag, message), encoder);
}

/// Decodes what came before an [`END`] in place. Returns the length to [`parse`], if it is intact.
pub fn unpack(frame: &mut [u8]) -> Option<usize> {
    let length = cobs::decode_in_place(frame).ok()?;
    let (body, crc) = frame.get(..length)?.split_last_chunk()?;
    (CRC.checksum(body) == u32::from_le_bytes(*crc)).then_some(body.len())
}

/// The tag and the message of an unpacked frame.
pub fn parse<'a, T: Deserialize<'a>>(body: &'a [u8]) -> Option<(u16, T)> {
    match postcard::take_from_bytes(body) {
        Ok((message, [])) => Some(message),
        _ => None,
    }
}

struct Encoder<'a> {
    write: &'a mut dyn FnMut(u8),
    block: heapless::Vec<u8, BLOCK_BYTES>,
    crc: crc::Digest<'static, u32>,
}

impl Encoder<'_> {
    #[inline(never)]
    fn stuff(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if byte == END || self.block.push(byte).is_err() || self.block.is_full() {
                self.end_block();
            }
        }
    }

    fn end_block(&mut self) {
        (self.write)(self.block.len() as u8 + 1);
        self.block.iter().for_each(|&byte| (self.write)(byte));
        self.block.clear();
    }
}

impl Flavor for Encoder<'_> {
    type Output = ();

    #[inline(never)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.crc.update(bytes);
        self.stuff(bytes);
        Ok(())
    }

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.try_extend(&[byte])
    }

    fn finalize(mut self) -> postcard::Result<()> {
        self.stuff(&self.crc.clone().finalize().to_le_bytes());
        self.end_block();
        (self.write)(END);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::vec::Vec;

    use super::*;
    use crate::message::{Reply, Request};

    fn encoded(tag: u16, message: &impl Serialize) -> Vec<u8> {
        let mut line = Vec::new();
        send(tag, message, |byte| line.push(byte));
        line
    }

    #[test]
    fn hello_has_the_documented_bytes() {
        // zlib.crc32(b"\x01\x00") is 0x58c223be.
        assert_eq!(encoded(1, &Request::Hello), [2, 1, 5, 0xbe, 0x23, 0xc2, 0x58, 0]);
    }

    #[test]
    fn runs_of_every_length_around_a_block_come_back() {
        for (length, fill) in (0..600).flat_map(|length| [(length, 0), (length, 0xa5)]) {
            let bytes = std::vec![fill; length];
            let mut line = encoded(300, &Reply::Content(&bytes));
            assert_eq!(line.pop(), Some(END));
            assert!(!line.contains(&END));
            let length = unpack(&mut line).unwrap();
            assert_eq!(parse(&line[..length]), Some((300, Reply::Content(&bytes))));
        }
    }

    #[test]
    fn any_flipped_bit_is_noticed() {
        let mut line = encoded(9, &Request::Write { offset: 64, bytes: b"a\0model" });
        line.pop();
        for bit in 0..line.len() * 8 {
            let mut damaged = line.clone();
            damaged[bit / 8] ^= 1 << (bit % 8);
            assert_eq!(unpack(&mut damaged), None, "bit {bit}");
        }
    }
}
