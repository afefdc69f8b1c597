//! The framing of a model file: magic, version, and two sections with a length and a CRC each.
//!
//! ```text
//! "ARBU" | version: u16 | length: u32 | device section | CRC | length: u32 | for people | CRC
//! ```
//!
//! The first CRC covers everything before it, and the second everything after the first.

use crate::error::LoadError;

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
fn section(bytes: &[u8], at: usize) -> Result<(&[u8], &[u8]), LoadError> {
    let split = || {
        let (length, body) = bytes.get(at..)?.split_first_chunk::<LENGTH_BYTES>()?;
        let (payload, tail) = body.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        let (stored, rest) = tail.split_first_chunk::<CRC_BYTES>()?;
        Some((bytes.get(..bytes.len() - tail.len())?, u32::from_le_bytes(*stored), payload, rest))
    };
    let (covered, stored, payload, rest) = split().ok_or(LoadError::Length)?;
    if checksum(covered) == stored { Ok((payload, rest)) } else { Err(LoadError::Checksum) }
}

/// Checks the framing of the device section. Returns its payload and whatever follows it.
pub fn device_section(bytes: &[u8]) -> Result<(&[u8], &[u8]), LoadError> {
    let after_magic = bytes.strip_prefix(&MAGIC).ok_or(LoadError::Magic)?;
    let version = u16::from_le_bytes(*after_magic.first_chunk().ok_or(LoadError::Length)?);
    if !matches!(version, 1..=VERSION) {
        return Err(LoadError::Version(version));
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
///
/// Optional stages follow the parts, each starting with its number. This release knows none.
pub(crate) fn decode<'a, T: serde::Deserialize<'a>>(payload: &'a [u8]) -> Result<T, LoadError> {
    match postcard::take_from_bytes(payload) {
        Ok((value, [])) => Ok(value),
        // Of the errors that serde itself raises, only that of an unknown variant can occur here.
        Ok(_) | Err(postcard::Error::SerdeDeCustom) => Err(LoadError::Unsupported),
        Err(_) => Err(LoadError::Envelope),
    }
}

#[cfg(feature = "alloc")]
mod owned {
    use alloc::vec::Vec;

    use super::{LENGTH_BYTES, MAGIC, VERSION, checksum, section};
    use crate::{LoadError, SpecError, about::About, schema::Parts};

    /// Completes a section whose first bytes are `prefix`.
    fn seal(mut prefix: Vec<u8>, payload: &impl serde::Serialize) -> Result<Vec<u8>, SpecError> {
        const TOO_LARGE: SpecError = SpecError("a section of the model would exceed 4 GiB");
        let at = prefix.len();
        prefix.extend([0; LENGTH_BYTES]);
        let mut bytes = postcard::to_extend(payload, prefix).map_err(|_| TOO_LARGE)?;
        let length = u32::try_from(bytes.len() - at - LENGTH_BYTES).map_err(|_| TOO_LARGE)?;
        bytes[at..at + LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
        let crc = checksum(&bytes);
        bytes.extend(crc.to_le_bytes());
        Ok(bytes)
    }

    impl Parts<'_> {
        /// Writes the magic number, the version and the device section.
        pub fn to_bytes(&self) -> Result<Vec<u8>, SpecError> {
            seal([&MAGIC[..], &VERSION.to_le_bytes()].concat(), self)
        }
    }

    impl About {
        /// Writes the section that follows the device section in a file.
        pub fn to_bytes(&self) -> Result<Vec<u8>, SpecError> {
            seal(Vec::new(), self)
        }

        /// Reads what follows the device section in a file.
        ///
        /// Releases add fields only at the end of [`About`], and only of types whose empty value
        /// is one zero byte. So fields that this release does not know are skipped, and fields that
        /// the file lacks are read from zeros.
        pub fn from_bytes(bytes: &[u8]) -> Result<Self, LoadError> {
            const ABSENT_FIELDS: [u8; 16] = [0; 16];
            match section(bytes, 0)? {
                (payload, []) => postcard::from_bytes(&[payload, &ABSENT_FIELDS].concat())
                    .map_err(|_| LoadError::Envelope),
                _ => Err(LoadError::Length),
            }
        }
    }
}
