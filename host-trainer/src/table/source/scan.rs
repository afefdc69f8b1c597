//! Tells the rows of one chunk from the other lines, and gives them to a sink.

use crate::table::cell::{Cell, is_number, words};
use crate::table::fault::{Fault, NOT_UTF8};
use crate::table::format::BROKEN;
use crate::table::limits;
use crate::table::sniff::{Layout, filled};
use crate::table::text::{Chunk, Record, Records, is_banner, is_comment};
use crate::text::counted;

/// What a row of totals starts with.
const TOTALS: [&[u8]; 6] = [b"total", b"totals", b"grand total", b"sum", b"average", b"mean"];

/// Takes the rows of one chunk.
pub trait Sink<'a>: Send {
    /// Takes a row. It leaves no trace if it fails or returns `false`.
    fn row(&mut self, cells: &[Cell<'a>]) -> Result<bool, Fault>;
}

/// A line that the sink did not take.
pub enum OtherLine {
    Blank,
    /// A row of empty cells.
    Empty,
    /// A banner, or a line from the top of the file that comes again.
    Restart,
    /// A row that the sink did not want.
    Unwanted,
    /// A line of words. It is a title if the header follows again, and otherwise a broken row.
    Words(Fault),
    Broken(Fault),
    /// A comment that has a cell for each column, with its line.
    Commented(u64),
    /// The sums below the table, with their line.
    Totals(u64),
}

/// The lines of one chunk.
pub struct Scanned<S> {
    pub sink: S,
    /// The line of each row that the sink took.
    pub lines: Vec<u64>,
    /// The time of each, if the file has a clock.
    pub times: Vec<f64>,
    /// The other lines, each with the number of rows before it.
    pub other_lines: Vec<(usize, OtherLine)>,
    /// Whether the file ends within the line of the last row.
    pub unterminated: bool,
}

/// Splits a chunk, which may be of a file that was `translated` from another format.
pub fn scan<'a, S: Sink<'a>>(
    chunk: Chunk<'a>,
    layout: &Layout,
    translated: bool,
    sink: S,
) -> Scanned<S> {
    let mut part = Scanned {
        sink,
        lines: Vec::new(),
        times: Vec::new(),
        other_lines: Vec::new(),
        unterminated: false,
    };
    let (width, valid) = (layout.names.len(), str::from_utf8(chunk.text).is_ok());
    let (mut records, mut cells) =
        (Records::new(chunk.text, chunk.line, layout.delimiter), Vec::new());
    while let Some(record) = records.next(&mut cells) {
        let text = record.text;
        // In a file of one column, `""` is a missing value.
        let empty = !record.bad_quote && filled(&cells) == 0 && (width > 1 || text != b"\"\"");
        let other = if empty {
            if text.is_empty() && cells.len() < width.max(2) {
                OtherLine::Blank
            } else {
                OtherLine::Empty
            }
        } else if is_banner(text)
            || layout.top_lines.iter().any(|top| top.eq_ignore_ascii_case(text))
        {
            OtherLine::Restart
        } else if let Some(cause) = text.strip_prefix(BROKEN.as_bytes()).filter(|_| translated) {
            OtherLine::Broken(Fault::row(String::from_utf8_lossy(cause)).on(record.line))
        } else if matches!(text, [b'#' | b'/' | b'`' | 0x1a, ..])
            && !is_marked_row(record, &cells, width)
        {
            let Some(other) = comment(record, &cells, layout) else { continue };
            other
        } else if chunk.last && is_totals(&cells, &records, layout) {
            OtherLine::Totals(record.line)
        } else {
            match check(record, &cells, width, valid).and_then(|()| part.sink.row(&cells[..width]))
            {
                Ok(true) => {
                    part.lines.push(record.line);
                    if let Some(clock) = layout.clock {
                        part.times.push(clock.read(record, &cells[..width], &layout.notations));
                    }
                    part.unterminated = chunk.last
                        && records.rest().is_empty()
                        && !matches!(chunk.text, [.., b'\n' | b'\r']);
                    continue;
                }
                Ok(false) => OtherLine::Unwanted,
                Err(fault)
                    if cells.len() != width && !is_number(cells.first().unwrap_or(&text)) =>
                {
                    OtherLine::Words(fault.on(record.line))
                }
                Err(fault) => OtherLine::Broken(fault.on(record.line)),
            }
        };
        part.other_lines.push((part.lines.len(), other));
    }
    part
}

/// Whether a line has a cell for each column, and values after the first.
fn is_whole(cells: &[Cell<'_>], width: usize) -> bool {
    (filled(cells)..=cells.len()).contains(&width)
        && cells.iter().skip(1).any(|cell| has_value(cell))
}

fn has_value(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_alphanumeric)
}

/// Whether the mark that starts a line belongs to its first cell, as in `#3`, `#N/A` or `########`.
#[cold]
fn is_marked_row(record: Record<'_>, cells: &[Cell<'_>], width: usize) -> bool {
    let is_missing = |cell: &Cell<'_>| words::is_missing_number(&String::from_utf8_lossy(cell));
    !is_comment(record.text)
        && (record.text[0] != b'#'
            || is_whole(cells, width)
            || cells.first().is_some_and(is_missing))
}

/// What there is to say about a comment, if it could be a row.
#[cold]
fn comment(record: Record<'_>, cells: &[Cell<'_>], layout: &Layout) -> Option<OtherLine> {
    if !is_whole(cells, layout.names.len()) {
        return None;
    }
    if layout.starts_with_digits || !cells.iter().any(|cell| is_number(cell)) {
        return Some(OtherLine::Commented(record.line));
    }
    let cause = "this could be a comment or a row; to keep it, put its first cell in quotes";
    Some(OtherLine::Broken(Fault::row(cause).on(record.line)))
}

/// Whether a row is the sums that a spreadsheet shows below a table, with nothing but other such
/// rows among the `later` ones.
fn is_totals<'a>(cells: &[Cell<'a>], later: &Records<'a>, layout: &Layout) -> bool {
    // Which of the words a row starts with, unless that could be a label in a whole row.
    let word = |cells: &[Cell<'_>]| {
        let first = cells.first()?;
        let bare = first.strip_suffix(b":").unwrap_or(first).trim_ascii_end();
        let word = TOTALS.iter().position(|word| word.eq_ignore_ascii_case(bare))?;
        (layout.starts_with_digits || bare != *first || cells.iter().any(|cell| cell.is_empty()))
            .then_some(word)
    };
    let Some(first) = word(cells) else { return false };
    let (mut seen, mut later, mut cells) = (vec![first], later.clone(), Vec::new());
    while let Some(record) = later.next(&mut cells) {
        // A word that comes again is a label.
        match word(&cells).filter(|word| !seen.contains(word)) {
            Some(word) => seen.push(word),
            None if has_value(record.text) => return false,
            None => {}
        }
    }
    true
}

#[inline]
fn check(record: Record<'_>, cells: &[Cell<'_>], width: usize, valid: bool) -> Result<(), Fault> {
    if !valid && str::from_utf8(record.text).is_err() {
        let column = cells.iter().position(|cell| str::from_utf8(cell).is_err());
        return Err(Fault::cell(column.unwrap_or(cells.len()), NOT_UTF8));
    }
    if record.bad_quote {
        let limit = limits::CELL_BYTES >> 10;
        let message = format!(
            "the quote is not closed at the cell's end, or within the limit of {limit} KiB"
        );
        return Err(Fault::cell(cells.len(), message));
    }
    if record.text.len() > limits::CELL_BYTES {
        let long = |(column, cell): (usize, &Cell<'_>)| {
            Some(Fault::cell(column, limits::long_cell(cell)?))
        };
        cells.iter().enumerate().find_map(long).map_or(Ok(()), Err)?;
    }
    let column = match cells.get(width..) {
        None => cells.len(),
        Some(extra) if filled(extra) == 0 => return Ok(()),
        Some(_) => width,
    };
    let hint = if column < width {
        "is it cut short?"
    } else {
        "is there a decimal comma, or a delimiter in a text without quotes?"
    };
    let found = counted(cells.len() as u64, "cell");
    Err(Fault::cell(column, format!("the row has {found} instead of {width}; {hint}")))
}
