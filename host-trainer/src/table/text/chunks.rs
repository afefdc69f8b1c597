//! A file's text, in chunks of whole records that can be parsed side by side.

use std::io::{Cursor, Read};
use std::path::PathBuf;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr3_iter};

use super::records::{Records, line_end, line_ends};
use crate::table::fault::Fault;
use crate::table::limits;
use crate::table::options::Delimiter;
use crate::{Error, Result};

/// The text that is in memory at a time.
const BLOCK_BYTES: usize = 1 << 20;
/// One thread's share of a block; its text and numbers stay in the core's own cache.
const CHUNK_BYTES: usize = 32 << 10;
/// The least number of lines to judge a file's layout by.
const HEAD_LINES: u64 = 64;

/// Whole records.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'a> {
    pub text: &'a [u8],
    /// The number of the first line.
    pub line: u64,
    /// Whether the file ends with it, or a live stream may.
    pub last: bool,
}

/// A stream of bytes.
pub type Bytes = Box<dyn Read + Send>;

/// An open file.
pub struct Text {
    /// What messages call it.
    pub path: PathBuf,
    /// Whether lines are handed out as they arrive, without waiting for a whole block.
    pub live: bool,
    reader: Bytes,
    buffer: Vec<u8>,
    /// The bytes at the start of the buffer that have been handed out.
    used: usize,
    /// The number of the line after them.
    line: u64,
    /// Whether all of it has been read into memory.
    pub ended: bool,
}

impl Text {
    /// Takes UTF-8 text whose first line has the number `line`.
    pub fn new(path: PathBuf, reader: Bytes, line: u64, live: bool) -> Self {
        Self { path, live, reader, buffer: Vec::new(), used: 0, line, ended: false }
    }

    /// Takes text in the named encoding, or in that of its byte-order mark.
    pub fn decode(path: PathBuf, bytes: Bytes, encoding: Option<&str>, live: bool) -> Result<Self> {
        let encoding = encoding.map(named_encoding).transpose()?;
        // UTF-8 passes through unchanged, so that invalid bytes are reported and not replaced.
        let reader = DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|&encoding| encoding != UTF_8))
            .utf8_passthru(true)
            .bom_override(true)
            .strip_bom(true)
            .build(bytes);
        Ok(Self::new(path, Box::new(reader), 1, live))
    }

    /// The next bytes, which stay unread. They may end within a line.
    pub fn peek(&mut self) -> Result<&[u8]> {
        self.fill(BLOCK_BYTES).map(|()| &self.buffer[..])
    }

    /// All the unread text.
    pub fn into_reader(self) -> impl Read {
        Cursor::new(self.buffer).chain(self.reader)
    }

    /// The next whole lines, which stay unread.
    pub fn head(&mut self) -> Result<Chunk<'_>> {
        self.fill(BLOCK_BYTES)?;
        if self.buffer.len() >= BLOCK_BYTES && line_ends(&self.buffer) < HEAD_LINES {
            self.fill(limits::ROW_BYTES)?;
        }
        let end = self.whole_lines()?;
        Ok(Chunk { text: &self.buffer[..end], line: self.line, last: self.ended })
    }

    /// Waits for more of a live stream. Returns whether there was room and more to wait for.
    pub fn wait(&mut self) -> Result<bool> {
        let waits = self.live && !self.ended && self.buffer.len() < BLOCK_BYTES;
        if waits {
            self.read_once(BLOCK_BYTES)?;
        }
        Ok(waits)
    }

    /// Passes over the first `bytes` of the head.
    pub fn skip(&mut self, bytes: usize) {
        self.line += line_ends(&self.buffer[..bytes]);
        self.used = bytes;
    }

    /// Passes over all lines before number `line`.
    pub fn skip_to(&mut self, line: u64) -> Result<()> {
        while self.line < line {
            let head = self.head()?;
            if head.text.is_empty() {
                break;
            }
            let skip = (head.line..line).take(head.text.len());
            let bytes = skip.fold(0, |at, _| next_line(head.text, at));
            self.skip(bytes);
        }
        Ok(())
    }

    /// The next block's chunks; none at the end of the file.
    pub fn chunks(&mut self, delimiter: Delimiter) -> Result<Vec<Chunk<'_>>> {
        let mut wanted = BLOCK_BYTES;
        let cuts = loop {
            self.fill(wanted)?;
            if line_end(&self.buffer, 0) + 1 >= self.buffer.len() {
                self.fill(limits::ROW_BYTES)?;
            }
            let cuts = cuts(&self.buffer[..self.whole_lines()?], delimiter, self.ended);
            if !cuts.is_empty() || self.ended {
                break cuts;
            }
            if self.wait()? {
                continue;
            }
            if wanted == limits::ROW_BYTES {
                return Err(self.long_row());
            }
            wanted = limits::ROW_BYTES;
        };
        let mut chunks = Vec::with_capacity(cuts.len());
        for end in cuts {
            let text = &self.buffer[self.used..end];
            chunks.push(Chunk {
                text,
                line: self.line,
                last: (self.ended || self.live) && end == self.buffer.len(),
            });
            (self.used, self.line) = (end, self.line + line_ends(text));
        }
        Ok(chunks)
    }

    fn fill(&mut self, bytes: usize) -> Result<()> {
        self.buffer.drain(..std::mem::take(&mut self.used));
        while self.buffer.len() < bytes && !self.ended {
            if self.live && self.buffer.len() < BLOCK_BYTES && self.last_line_end().is_some() {
                break;
            }
            self.read_once(bytes)?;
        }
        Ok(())
    }

    /// Adds what one read gives, up to a total of `bytes`.
    fn read_once(&mut self, bytes: usize) -> Result<()> {
        // Growing step by step spares a small file the cost of a whole block.
        let filled = self.buffer.len();
        let step = if self.live { 2 * CHUNK_BYTES } else { filled.clamp(4 << 10, 2 * CHUNK_BYTES) };
        self.buffer.resize(bytes.min(filled + step), 0);
        let read = self.reader.read(&mut self.buffer[filled..]);
        self.buffer.truncate(filled + read.as_ref().unwrap_or(&0));
        match read {
            Ok(count) => self.ended = count == 0,
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => {}
            Err(error) => return Err(Error::io(&self.path)(error)),
        }
        Ok(())
    }

    fn last_line_end(&self) -> Option<usize> {
        // A return at the very end may be half of a line end.
        let text = self.buffer.strip_suffix(b"\r").unwrap_or(&self.buffer);
        memchr::memrchr2(b'\n', b'\r', text)
    }

    /// The length of the lines in the buffer that are complete.
    fn whole_lines(&self) -> Result<usize> {
        if self.ended {
            return Ok(self.buffer.len());
        }
        self.last_line_end().map(|at| at + 1).ok_or_else(|| self.long_row())
    }

    fn long_row(&self) -> Error {
        Fault::row(limits::long_row()).on(self.line).error(&self.path, &[])
    }
}

fn named_encoding(name: &str) -> Result<&'static Encoding> {
    // Python's names have a hyphen more than the standard's.
    let label = name.to_lowercase().replace("latin-", "latin").replace("utf-16-", "utf-16");
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::Options(format!(
            "--encoding: {name:?} is not known; try utf-8 (with or without a byte-order mark), \
             utf-16le, utf-16be, latin-1, windows-1252, shift_jis or gbk"
        ))
    })
}

/// The offset of the line after the one that `from` is in.
pub fn next_line(text: &[u8], from: usize) -> usize {
    let end = line_end(text, from);
    text.len().min(end + 1 + usize::from(text[end..].starts_with(b"\r\n")))
}

/// The lines of a text, without padding and line ends.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let starts = std::iter::successors(Some(0), |&at| Some(next_line(text, at)));
    starts.take_while(|&at| at < text.len()).map(|at| text[at..line_end(text, at)].trim_ascii())
}

/// Where chunks end. Unless the file has `ended`, a record that may go on is left for later.
fn cuts(text: &[u8], delimiter: Delimiter, ended: bool) -> Vec<usize> {
    let (mut cuts, mut last, mut end) = (Vec::new(), 0, text.len());
    if has_open_quote(text) {
        let (mut records, mut cells) = (Records::new(text, 0, delimiter), Vec::new());
        while let Some(record) = records.next(&mut cells) {
            if record.bad_quote && !ended && records.rest().len() <= limits::CELL_BYTES {
                end = record.start;
                break;
            }
            if record.start >= last + CHUNK_BYTES {
                last = record.start;
                cuts.push(last);
            }
        }
    } else {
        while last + 2 * CHUNK_BYTES < end {
            last = next_line(text, last + CHUNK_BYTES);
            cuts.push(last);
        }
    }
    cuts.extend((last < end).then_some(end));
    cuts
}

/// Whether a line has an odd number of quotes, so that a record may span lines.
fn has_open_quote(text: &[u8]) -> bool {
    let Some(first) = memchr(b'"', text) else { return false };
    let (text, mut open) = (&text[first..], false);
    memchr3_iter(b'"', b'\n', b'\r', text).any(|at| {
        open ^= text[at] == b'"';
        open && text[at] != b'"'
    })
}
