//! Opens a file, unpacks it, and tells binary formats by their first bytes.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use arbusto_model::InputType;
use flate2::bufread::MultiGzDecoder;

use super::translation::Translation;
use super::{wav, workbook};
use crate::table::fault::Fault;
use crate::table::options::ReadOptions;
use crate::table::text::{Bytes, Text};
use crate::{Error, Result};

/// The first bytes of formats that are not read, and what to call them.
const UNREAD: [(&[u8], &str); 16] = [
    (b"\xd0\xcf\x11\xe0", "an old or encrypted Excel workbook; save it as .xlsx"),
    (b"MATLAB ", "a MAT file; save its table as CSV"),
    (b"\x89HDF", "an HDF5 file; save its table as CSV"),
    (b"\x93NUMPY", "a NumPy array; save it as CSV"),
    (b"PAR1\x15", "a Parquet file; save it as CSV"),
    (b"SQLite format 3", "an SQLite database; save its table as CSV"),
    (b"%PDF-", "a PDF document, and not a table"),
    (b"\x89PNG", "a PNG image, and not a table"),
    (b"\xff\xd8\xff", "a JPEG image, and not a table"),
    (b"fLaC", "FLAC sound; convert it to WAV"),
    (b"OggS", "Ogg sound; convert it to WAV"),
    (b"ID3\x03", "MP3 sound; convert it to WAV"),
    (b"7z\xbc\xaf", "a 7z archive; unpack it"),
    (b"\xfd7zXZ", "compressed with xz; unpack it"),
    (b"BZh91AY", "compressed with bzip2; unpack it"),
    (b"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it"),
];

/// An open file.
pub enum Opened {
    Text(Text),
    Translated(Translation),
}

/// Opens a file, or standard input for `-`. With `live`, a pipe or a port gives its lines as they
/// arrive. Sound is rounded to whole numbers unless the `input` type has fractions.
pub fn open(path: &Path, options: &ReadOptions, input: InputType, live: bool) -> Result<Opened> {
    let (path, bytes, is_file): (PathBuf, Bytes, _) = if path == Path::new("-") {
        let is_file = same_file::Handle::stdin().and_then(|it| it.as_file().metadata());
        ("standard input".into(), Box::new(io::stdin()), is_file.is_ok_and(|it| it.is_file()))
    } else {
        (path.to_owned(), Box::new(File::open(path).map_err(Error::io(path))?), path.is_file())
    };
    let (mut bytes, mut live) = (BufReader::new(bytes), live && !is_file);
    if bytes.fill_buf().map_err(Error::io(&path))?.starts_with(b"\x1f\x8b") {
        (bytes, live) = (BufReader::new(Box::new(MultiGzDecoder::new(bytes)) as Bytes), false);
    }
    let start = bytes.fill_buf().map_err(Error::io(&path))?;
    if start.starts_with(b"RIFF") && start.get(8..12) == Some(b"WAVE") {
        let translate = move |out: &mut _| wav::translate(bytes, input, out);
        return Ok(Opened::Translated(Translation {
            is_clip: true,
            ..Translation::start(path, live, true, translate)?
        }));
    }
    if start.starts_with(b"PK\x03\x04") {
        let sheet = options.sheet.clone();
        let translate = move |out: &mut _| workbook::translate(bytes, sheet.as_deref(), out);
        return Translation::start(path, false, false, translate).map(Opened::Translated);
    }
    if let Some(what) = unread(start).filter(|_| options.encoding.is_none()) {
        return Err(Fault::row(format!("this is {what}")).error(&path, &[]));
    }
    Text::decode(path, Box::new(bytes), options.encoding.as_deref(), live).map(Opened::Text)
}

/// What a file with this start is, if it is neither text nor a format that is read.
fn unread(start: &[u8]) -> Option<&'static str> {
    if let Some((_, what)) = UNREAD.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Some(what);
    }
    let is_control = |byte: &u8| *byte < b' ' && !b"\t\n\r\x0c\x1b\0".contains(byte);
    let is_wide = |pair: &[u8]| matches!(pair, [0, b'\t'..=b'~'] | [b'\t'..=b'~', 0]);
    let first = &start[..start.len().min(64)];
    if start.starts_with(b"\xff\xfe") || start.starts_with(b"\xfe\xff") {
        None
    } else if start.starts_with(&arbusto_model::file::MAGIC) && first.iter().any(is_control) {
        Some("a model, and not a table")
    } else if start.get(257..262) == Some(b"ustar") {
        Some("a tar archive; unpack it")
    } else if start.iter().filter(|byte| is_control(byte)).count() > 4 + start.len() / 32 {
        Some("a binary file of an unknown kind; save its table as CSV")
    } else if first.len() >= 4
        && first.chunks_exact(2).filter(|pair| is_wide(pair)).count() > first.len() / 3
    {
        Some("not UTF-8 text; if it is UTF-16, give --encoding utf-16le or utf-16be")
    } else {
        None
    }
}
