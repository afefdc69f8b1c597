//! Tells a file's delimiter from its first rows.

use std::cmp::Reverse;

use crate::table::cell::{Cell, Notation, is_number};
use crate::table::options::{Decimal, Delimiter};
use crate::table::text::{Chunk, Record, Records, is_banner, is_comment};

/// A sample ends after this many rows, or after this many cells once it has a few rows.
const SAMPLE_ROWS: usize = 400;
const SAMPLE_CELLS: usize = 4_000;
const FEW_ROWS: usize = 24;

/// In order of preference. A comma comes late, since it is also a decimal mark.
const DELIMITERS: [Delimiter; 6] = [
    Delimiter::Byte(b'\t'),
    Delimiter::Byte(b';'),
    Delimiter::Byte(b'|'),
    Delimiter::Byte(b','),
    Delimiter::Spaces,
    Delimiter::WideSpaces,
];

/// A record and its cells.
#[derive(Clone, Debug)]
pub struct Row<'a> {
    pub record: Record<'a>,
    pub cells: Vec<Cell<'a>>,
}

impl Row<'_> {
    pub fn filled(&self) -> usize {
        filled(&self.cells)
    }
}

/// The number of cells up to the last that holds more than stray separators.
pub fn filled(cells: &[Cell<'_>]) -> usize {
    let has_value = |cell: &Cell<'_>| cell.iter().any(|byte| !b",;".contains(byte));
    cells.iter().rposition(has_value).map_or(0, |last| last + 1)
}

/// The first rows that are not empty, comments or banners.
pub fn sample(head: Chunk<'_>, delimiter: Delimiter) -> Vec<Row<'_>> {
    let (mut records, mut cells) = (Records::new(head.text, head.line, delimiter), Vec::new());
    let (mut rows, mut total) = (Vec::new(), 0);
    while rows.len() < FEW_ROWS || (rows.len() < SAMPLE_ROWS && total < SAMPLE_CELLS) {
        let Some(record) = records.next(&mut cells) else { break };
        if !is_comment(record.text) && !is_banner(record.text) && filled(&cells) > 0 {
            total += cells.len();
            rows.push(Row { record, cells: std::mem::take(&mut cells) });
        }
    }
    rows
}

/// The most rows in the [`sample`] of a table of this `width`.
pub fn sample_rows(width: usize) -> usize {
    SAMPLE_CELLS.div_ceil(width).clamp(FEW_ROWS, SAMPLE_ROWS)
}

/// The usual number of cells. Titles come first, so the later half of the rows decides.
pub fn usual_width(rows: &[Row<'_>]) -> usize {
    let mut widths: Vec<_> =
        rows[rows.len().saturating_sub(2) / 2..].iter().map(|row| row.cells.len()).collect();
    widths.sort_unstable();
    widths.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map_or(0, |run| run[0])
}

/// The delimiter that splits the rows evenly and leaves the fewest other delimiters inside cells.
pub fn delimiter(head: Chunk<'_>) -> Delimiter {
    // Excel's way to declare it.
    if let [b's', b'e', b'p', b'=', byte, b'\r' | b'\n', ..] = head.text {
        return Delimiter::Byte(*byte);
    }
    let occurs = |delimiter: &Delimiter| match *delimiter {
        Delimiter::Byte(byte) => memchr::memchr(byte, head.text).is_some(),
        _ => memchr::memchr2(b' ', b'\t', head.text).is_some(),
    };
    let mut candidates = Vec::new();
    for delimiter in DELIMITERS.into_iter().filter(occurs) {
        let mut rows = sample(head, delimiter);
        let (width, all) = (usual_width(&rows), rows.len());
        if width >= 2 && !is_one_column_with_decimal_commas(&rows) {
            rows.retain(|row| {
                (row.filled()..=row.cells.len()).contains(&width) && !row.record.bad_quote
            });
            let run_together = rows
                .iter()
                .flat_map(|row| &row.cells[..row.filled()])
                .filter(|cell| runs_together(cell, delimiter));
            let percent = |count: usize, of: usize| count * 100 / of.max(1);
            candidates.push((
                delimiter,
                percent(rows.len(), all),
                percent(run_together.count(), rows.len()),
            ));
        }
    }
    let best = candidates.iter().map(|&(_, even, _)| even).max().unwrap_or(0);
    candidates.retain(|&(_, even, _)| 2 * even >= best);
    let chosen =
        candidates.into_iter().min_by_key(|&(_, even, run_together)| (run_together, Reverse(even)));
    // One column has no delimiter, and a semicolon is in the way of no number.
    chosen.map_or(Delimiter::Byte(b';'), |(delimiter, ..)| delimiter)
}

fn is_one_column_with_decimal_commas(rows: &[Row<'_>]) -> bool {
    let number = |row: &Row<'_>| Notation::with(Decimal::Comma).parse(row.record.text).is_some();
    matches!(rows, [header, rest @ ..] if header.cells.len() == 1 && rest.iter().all(number))
}

/// Whether a cell looks like several, with another delimiter between them.
fn runs_together(cell: Cell<'_>, delimiter: Delimiter) -> bool {
    // Only quotes can have kept the delimiter itself inside.
    if matches!(delimiter, Delimiter::Byte(byte) if cell.contains(&byte)) {
        return false;
    }
    let marked = cell.iter().any(|byte| b"\t;|,".contains(byte));
    let numbers = || cell.split(|&byte| byte == b' ').filter(|part| is_number(part)).count();
    let lettered = || cell.iter().any(u8::is_ascii_alphabetic);
    (marked || (cell.contains(&b' ') && !lettered() && numbers() > 1)) && !is_number(cell)
}
