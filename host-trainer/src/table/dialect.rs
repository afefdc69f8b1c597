//! Tells a file's delimiter and decimal mark from its first rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::aside::is_comment;
use super::cells::{Cell, Record, Records};
use super::fault::Fault;
use super::number::{Notation, is_number};
use super::text::Chunk;
use super::words::unquote;
use super::{Decimal, Delimiter};
use crate::text::quoted;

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

/// For each column whose numbers can be read in two ways, what to say if it is needed.
pub type Doubts = BTreeMap<usize, Fault>;

/// A record and its cells.
#[derive(Clone, Debug)]
pub struct Row<'a> {
    pub record: Record<'a>,
    pub cells: Vec<Cell<'a>>,
}

impl Row<'_> {
    /// The number of cells up to the last that is not empty.
    pub fn filled(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }
}

/// The first rows that are neither empty nor comments.
pub fn sample(head: Chunk<'_>, delimiter: Delimiter) -> Vec<Row<'_>> {
    let (mut records, mut cells) = (Records::new(head.text, head.line, delimiter), Vec::new());
    let (mut rows, mut total) = (Vec::new(), 0);
    while rows.len() < FEW_ROWS || (rows.len() < SAMPLE_ROWS && total < SAMPLE_CELLS) {
        let Some(record) = records.next(&mut cells) else { break };
        if !is_comment(record, &cells) && cells.iter().any(|cell| !cell.is_empty()) {
            total += cells.len();
            rows.push(Row { record, cells: std::mem::take(&mut cells) });
        }
    }
    rows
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
                .flat_map(|row| &row.cells)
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

/// The notation of the numbers in `rows`, the text after the header.
pub fn notation(rows: Chunk<'_>, delimiter: Delimiter) -> (Notation, Doubts) {
    let commas_separate = delimiter == Delimiter::Byte(b',');
    if commas_separate && !has_quoted_comma(rows.text) {
        return (Notation::PLAIN, Doubts::new());
    }
    let mut evidence = Evidence::default();
    let (mut records, mut cells) = (Records::new(rows.text, rows.line, delimiter), Vec::new());
    while let Some(record) = records.next(&mut cells) {
        if !is_comment(record, &cells) {
            cells
                .iter()
                .enumerate()
                .for_each(|(column, cell)| evidence.weigh(record.line, column, cell));
        }
        if evidence.point.plain + evidence.comma.plain > SAMPLE_CELLS && record.start > 64 << 10 {
            break;
        }
    }
    let Evidence { point, comma, whole } = evidence;
    if point.plain + comma.plain > 0 {
        let by_point = point.plain >= comma.plain;
        let (decimal, own, other) = if by_point {
            (Decimal::Point, &point, &comma)
        } else {
            (Decimal::Comma, &comma, &point)
        };
        // Beside `2,5`, a column of `950` and `1.292` has points between thousands.
        let thousands = other.doubts.keys().any(|&column| whole[column]);
        let grouped =
            own.grouped || (other.plain == 0 && (thousands || (by_point && commas_separate)));
        return (Notation { decimal, grouped }, Doubts::new());
    }
    // Programs write points. It is spreadsheets that put them between thousands, and then they
    // use semicolons, or a column has whole numbers below 1000 too.
    let suspect = |&(column, _): &(usize, _)| {
        delimiter == Delimiter::Byte(b';') && whole.len() > 1 || !commas_separate && whole[column]
    };
    let doubts = point.doubts.into_iter().filter(suspect).chain(comma.doubts);
    let faults = doubts.map(|(column, (line, cell))| {
        let message = format!(
            "{} may have a decimal mark or a thousands separator; give --decimal . or --decimal ,",
            quoted(&unquote(cell))
        );
        (column, Fault::cell(column, message).on(line))
    });
    (Notation::PLAIN, faults.collect())
}

fn has_quoted_comma(text: &[u8]) -> bool {
    memchr::memchr(b'"', text).is_some()
        && text.split(|&byte| byte == b'"').skip(1).step_by(2).any(|inside| inside.contains(&b','))
}

/// What the cells say for one decimal mark.
#[derive(Default)]
struct Case<'a> {
    /// Cells that are numbers with this mark only.
    plain: usize,
    /// Whether one of them has the other mark between thousands.
    grouped: bool,
    /// Each column's first cell such as `1.234`, which has this mark and is a number either way,
    /// and its line.
    doubts: BTreeMap<usize, (u64, Cell<'a>)>,
}

#[derive(Default)]
struct Evidence<'a> {
    point: Case<'a>,
    comma: Case<'a>,
    /// For each column, whether it has a short number without any mark.
    whole: Vec<bool>,
}

impl<'a> Evidence<'a> {
    fn weigh(&mut self, line: u64, column: usize, cell: Cell<'a>) {
        self.whole.resize(self.whole.len().max(column + 1), false);
        let (point, comma) = (cell.contains(&b'.'), cell.contains(&b','));
        if !point && !comma {
            self.whole[column] |= cell.len() <= 3 && Notation::PLAIN.parse(cell).is_some();
            return;
        }
        let reads = |decimal| Notation::with(decimal).parse(cell).is_some();
        let (case, other_mark) = match (reads(Decimal::Point), reads(Decimal::Comma)) {
            (true, false) => (&mut self.point, comma),
            (false, true) => (&mut self.comma, point),
            (true, true) => {
                let case = if point { &mut self.point } else { &mut self.comma };
                case.doubts.entry(column).or_insert((line, cell));
                return;
            }
            (false, false) => return,
        };
        case.plain += 1;
        case.grouped |= other_mark;
    }
}
