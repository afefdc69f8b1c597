//! WAV files: a column for each channel, and a row for each sample.
//!
//! The `hound` crate refuses or misreads several forms that recorders write: chunks of odd length,
//! 24 bits in four bytes, a longer format chunk, and a length that was never filled in.

use std::fmt::Write;
use std::io::{self, BufRead, Read};

use arbusto_model::InputType;

use super::translation::{Outcome, Writer};

/// Every depth is scaled to 16 bits, so that files of different depths agree.
const FULL_SCALE: f32 = 32_768.0;
/// A recorder that cannot go back to the header states a length of 0, or at least this.
const UNKNOWN_LENGTH: u64 = 0x7fff_0000;
const PCM: u16 = 1;
const FLOAT: u16 = 3;
const EXTENSIBLE: u16 = 0xfffe;

pub fn translate(mut bytes: impl BufRead, input: InputType, out: &mut Writer) -> Outcome {
    let cut_short = |error| format!("the WAV file is cut short: {error}");
    let (format, length) = header(&mut bytes).map_err(cut_short)?;
    let field = |at: usize| u16::from_le_bytes([format[at], format[at + 1]]);
    let (channels, frame_bytes) = (usize::from(field(2)), usize::from(field(12)));
    let encoding = if field(0) == EXTENSIBLE { field(24) } else { field(0) };
    let width = usize::from(field(14)).div_ceil(8);
    if !matches!((encoding, width), (PCM, 1..=4) | (FLOAT, 4 | 8))
        || channels == 0
        || channels * width != frame_bytes
    {
        return Err("this is no WAV file of 8 to 32-bit PCM or floats; convert it to PCM".into());
    }
    let mut row: Vec<_> = (1..=channels).map(|at| format!("channel_{at}")).collect();
    out.rate(f64::from(field(4)) + f64::from(field(6)) * 65_536.0);
    out.names(&row)?;

    let is_stated = (1..UNKNOWN_LENGTH).contains(&length);
    let mut frame = vec![0; frame_bytes];
    for _ in 0..if is_stated { length / frame_bytes as u64 } else { u64::MAX } {
        match bytes.read_exact(&mut frame) {
            Err(error) if !is_stated && error.kind() == io::ErrorKind::UnexpectedEof => break,
            result => result.map_err(cut_short)?,
        }
        for (cell, sample) in row.iter_mut().zip(frame.chunks(width)) {
            let sample = decode(encoding, sample);
            cell.clear();
            if InputType::I16.holds(sample) || (input != InputType::F32 && sample.is_finite()) {
                write!(cell, "{}", sample.round() as i16)?;
            } else {
                write!(cell, "{sample}")?;
            }
        }
        out.row(&row)?;
    }
    Ok(())
}

/// Reads up to the samples. Returns the start of the format chunk, and the samples' stated bytes.
fn header(bytes: &mut impl Read) -> io::Result<([u8; 26], u64)> {
    let (mut format, mut id, mut length) = ([0; 26], [0; 4], [0; 4]);
    bytes.read_exact(&mut [0; 12])?;
    loop {
        bytes.read_exact(&mut id).and_then(|()| bytes.read_exact(&mut length))?;
        let length = u64::from(u32::from_le_bytes(length));
        if id == *b"data" {
            return Ok((format, length));
        }
        let mut chunk = bytes.take(length.next_multiple_of(2));
        if id == *b"fmt " {
            chunk.read_exact(&mut format[..length.min(26) as usize])?;
        }
        io::copy(&mut chunk, &mut io::sink())?;
    }
}

/// The value of one sample. Its bits are the highest of its bytes, and only a single byte is unsigned.
fn decode(encoding: u16, sample: &[u8]) -> f32 {
    let bits = sample.iter().fold(0, |bits: u64, &byte| bits >> 8 | u64::from(byte) << 56);
    match (encoding, sample.len()) {
        (FLOAT, 4) => f32::from_bits((bits >> 32) as u32) * FULL_SCALE,
        (FLOAT, _) => f64::from_bits(bits) as f32 * FULL_SCALE,
        (_, 1) => (f32::from(sample[0]) - 128.0) * 256.0,
        _ => (bits >> 32) as i32 as f32 / 65_536.0,
    }
}
