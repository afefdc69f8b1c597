//! The framing of a model file: magic, version, and two sections with a length and a CRC each.
//!
//! ```text
//! "ARBU" | version: u16 | length: u32 | device section | CRC | length: u32 | for people | CRC
//! ```
//!
//! The first CRC covers everything before it, and the second everything after the first.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

use serde::Deserialize;

#[cfg(feature = "alloc")]
use crate::error::SpecError;
use crate::error::{LoadError, ensure, load_error, require};
use crate::schema::{Confidence, EventRule, Guard, Optional, Parts};

/// The first four bytes of a model.
pub const MAGIC: [u8; 4] = *b"ARBU";
/// The format version that this release writes. It reads version 1 too, whose sections are a
/// subset of this version's.
pub const VERSION: u16 = 2;

const PREFIX_BYTES: usize = MAGIC.len() + size_of::<u16>();
const LENGTH_BYTES: usize = size_of::<u32>();
const CRC_BYTES: usize = size_of::<u32>();

/// A table would cost a microcontroller a kilobyte, for a check that runs once.
#[cfg(target_os = "none")]
type Method = crc::NoTable;
#[cfg(not(target_os = "none"))]
type Method = crc::Table<16>;

static CRC: crc::Crc<u32, Method> = crc::Crc::<u32, Method>::new(&crc::CRC_32_ISO_HDLC);

/// The CRC-32 that guards each section, as zlib computes it.
pub fn checksum(bytes: &[u8]) -> u32 {
    CRC.checksum(bytes)
}

/// Splits off the section whose length stands at `at`. Returns its payload and what follows it.
pub(crate) fn section(bytes: &[u8], at: usize) -> Result<(&[u8], &[u8]), LoadError> {
    let length = || Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let split = || {
        let (payload, tail) =
            bytes.get(at + LENGTH_BYTES..)?.split_at_checked(length()? as usize)?;
        let (stored, rest) = tail.split_first_chunk::<CRC_BYTES>()?;
        Some((bytes.get(..bytes.len() - tail.len())?, u32::from_le_bytes(*stored), payload, rest))
    };
    let Some((covered, stored, payload, rest)) = split() else {
        return Err(load_error!(
            Length,
            "expected at least {} bytes for a section, found {}",
            (at + LENGTH_BYTES + CRC_BYTES) as u64 + u64::from(length().unwrap_or(0)),
            bytes.len()
        ));
    };
    ensure!(Checksum, checksum(covered), == stored, "the CRC {}");
    Ok((payload, rest))
}

/// Checks the framing of the device section. Returns its payload and whatever follows it.
pub fn device_section(bytes: &[u8]) -> Result<(&[u8], &[u8]), LoadError> {
    require!(bytes.starts_with(&MAGIC), Magic, "expected ARBU at the start, found other bytes");
    if let Some(&[.., low, high]) = bytes.first_chunk::<PREFIX_BYTES>() {
        let version = u16::from_le_bytes([low, high]);
        ensure!(Version(version), version, in 1, VERSION, "{} to {}");
    }
    section(bytes, PREFIX_BYTES)
}

/// The length and the CRC of the device section at the start of `bytes`, without any check.
pub fn fingerprint(bytes: &[u8]) -> Option<(u32, u32)> {
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
    let covered = word(PREFIX_BYTES)?.checked_add((PREFIX_BYTES + LENGTH_BYTES) as u32)?;
    Some((covered.checked_add(CRC_BYTES as u32)?, word(covered as usize)?))
}

/// Decodes the device section's payload.
pub(crate) fn decode(payload: &[u8]) -> Result<Parts<'_>, LoadError> {
    let mut rest = payload;
    match parts(&mut rest) {
        Ok(parts) => {
            require!(
                rest.is_empty(),
                Unsupported,
                "expected a known optional stage in its order, found number {}",
                rest[0]
            );
            Ok(parts)
        }
        // Of the errors that serde itself raises, only that of an unknown variant can occur here.
        Err(postcard::Error::SerdeDeCustom) => Err(load_error!(
            Unsupported,
            "expected a known alternative at byte {} of the section, found {}",
            payload.len() - rest.len() - 1,
            payload[payload.len() - rest.len() - 1]
        )),
        Err(_) => Err(load_error!(
            Envelope,
            "expected a whole field, found none after {} of the section's {} bytes",
            payload.len() - rest.len(),
            payload.len()
        )),
    }
}

/// Takes the parts from the start of `rest`, and then each optional stage that follows them.
fn parts<'a>(rest: &mut &'a [u8]) -> postcard::Result<Parts<'a>> {
    let mut parts: Parts<'a> = take(rest)?;
    parts.optional = Optional {
        guard: stage(Guard::NUMBER, rest)?,
        events: stage(EventRule::NUMBER, rest)?,
        confidence: stage(Confidence::NUMBER, rest)?,
    };
    Ok(parts)
}

/// Takes the optional stage with this `number`, if `rest` starts with it.
fn stage<'a, T: Deserialize<'a>>(number: u8, rest: &mut &'a [u8]) -> postcard::Result<Option<T>> {
    let Some(fields) = rest.strip_prefix(&[number]) else { return Ok(None) };
    *rest = fields;
    take(rest).map(Some)
}

/// Takes a value from the start of `rest`. After an error, `rest` is what has not been read.
fn take<'a, T: Deserialize<'a>>(rest: &mut &'a [u8]) -> postcard::Result<T> {
    let mut reader = postcard::Deserializer::from_bytes(rest);
    let value = T::deserialize(&mut reader);
    *rest = reader.finalize().unwrap_or_default();
    value
}

/// Completes a section whose first bytes are `prefix`. Up to `implied` zeros at the end of the payload
/// are left out.
#[cfg(feature = "alloc")]
pub(crate) fn seal(
    mut prefix: Vec<u8>,
    payload: &impl serde::Serialize,
    implied: usize,
) -> Result<Vec<u8>, SpecError> {
    const TOO_LARGE: SpecError = SpecError::Invalid("a section of the model would exceed 4 GiB");
    let at = prefix.len();
    prefix.extend([0; LENGTH_BYTES]);
    let mut bytes = postcard::to_extend(payload, prefix).map_err(|_| TOO_LARGE)?;
    let zeros = bytes.iter().rev().take(implied).take_while(|&&byte| byte == 0).count();
    bytes.truncate(bytes.len() - zeros);
    let length = u32::try_from(bytes.len() - at - LENGTH_BYTES).map_err(|_| TOO_LARGE)?;
    bytes[at..at + LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
    let crc = checksum(&bytes);
    bytes.extend(crc.to_le_bytes());
    Ok(bytes)
}

#[cfg(feature = "alloc")]
impl Parts<'_> {
    /// Writes the magic number, the version and the device section.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SpecError> {
        seal([&MAGIC[..], &VERSION.to_le_bytes()].concat(), &(self, &self.optional), 0)
    }
}
