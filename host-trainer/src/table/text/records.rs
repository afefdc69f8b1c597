//! Splits text into records and cells, without copying.
//!
//! This is RFC 4180 with what the `csv` crate does not offer: runs of spaces as the delimiter,
//! padding around quotes, blank lines that are reported, and a stray quote that spoils one line
//! instead of swallowing the following ones.

use memchr::{memchr, memchr_iter, memchr2, memchr3};

use super::monitor;
use crate::table::cell::{Cell, is_number};
use crate::table::limits;
use crate::table::options::Delimiter;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A line, or several if a quoted cell has line breaks.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// Its text, without padding and the line end.
    pub text: &'a [u8],
    /// The time that a serial monitor wrote before it, or nothing.
    pub stamp: &'a [u8],
    /// Its offset in the whole text.
    pub start: usize,
    /// The number of its first line.
    pub line: u64,
    /// Whether a quoted cell does not end as it should.
    pub bad_quote: bool,
}

/// The records of a text.
#[derive(Clone, Debug)]
pub struct Records<'a> {
    text: &'a [u8],
    at: usize,
    line: u64,
    delimiter: Delimiter,
}

impl<'a> Records<'a> {
    /// Starts at the beginning of `text`, which is on line number `line`.
    pub fn new(text: &'a [u8], line: u64, delimiter: Delimiter) -> Self {
        Self { text, at: 0, line, delimiter }
    }

    /// The text that has not been split yet.
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// The next record, whose cells replace those in `cells`.
    #[inline]
    pub fn next(&mut self, cells: &mut Vec<Cell<'a>>) -> Option<Record<'a>> {
        let (start, line) = (self.at, self.line);
        if self.rest().is_empty() {
            return None;
        }
        // Files that were joined keep their byte-order marks.
        if self.rest().starts_with(BYTE_ORDER_MARK) {
            self.at += BYTE_ORDER_MARK.len();
        }
        let stamp = &self.rest()[..monitor::stamp(self.rest(), self.delimiter)];
        self.at += stamp.len();
        let rest = self.rest();
        cells.clear();
        let mut end = memchr3(b'\n', b'\r', b'"', rest).unwrap_or(rest.len());
        let mut bad_quote = false;
        match self.delimiter {
            Delimiter::Byte(byte) if rest.get(end) != Some(&b'"') => {
                split(&rest[..end], byte, cells)
            }
            delimiter => {
                (end, bad_quote) = split_any(rest, delimiter, cells);
                self.line += line_ends(&rest[..end]);
            }
        }
        // Some firmware ends each row of commas with a semicolon.
        if let (Delimiter::Byte(b','), Some(last)) = (self.delimiter, cells.last_mut()) {
            *last = last.strip_suffix(b";").filter(|bare| is_number(bare)).unwrap_or(last);
        }
        self.at += (end + 1 + usize::from(rest[end..].starts_with(b"\r\n"))).min(rest.len());
        self.line += 1;
        Some(Record { text: rest[..end].trim_ascii(), stamp, start, line, bad_quote })
    }
}

/// The number of line ends of any kind.
pub fn line_ends(text: &[u8]) -> u64 {
    let lone_returns = memchr_iter(b'\r', text).filter(|&at| text.get(at + 1) != Some(&b'\n'));
    (memchr_iter(b'\n', text).count() + lone_returns.count()) as u64
}

/// The offset of the first line end from `from` on, or of the end of the text.
pub fn line_end(text: &[u8], from: usize) -> usize {
    memchr2(b'\n', b'\r', &text[from..]).map_or(text.len(), |offset| from + offset)
}

/// Splits a line without quotes. Cells are too short for `memchr` to pay, so this looks at eight
/// bytes at a time.
#[inline]
fn split<'a>(line: &'a [u8], delimiter: u8, cells: &mut Vec<Cell<'a>>) {
    const LOW_BITS: u64 = u64::from_le_bytes([0x7f; 8]);
    let (words, tail) = line.as_chunks::<8>();
    let mut start = 0;
    let mut cut = |end: usize| {
        cells.push(trim(&line[start..end]));
        start = end + 1;
    };
    for (index, word) in words.iter().enumerate() {
        let difference = u64::from_le_bytes(*word) ^ u64::from_le_bytes([delimiter; 8]);
        let mut hits = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
        while hits != 0 {
            cut(index * 8 + hits.trailing_zeros() as usize / 8);
            hits &= hits - 1;
        }
    }
    (line.len() - tail.len()..line.len()).filter(|&at| line[at] == delimiter).for_each(&mut cut);
    cut(line.len());
}

/// Removes spaces, tabs, and the NULs that fixed-width exports pad with.
#[inline]
fn trim(mut cell: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | 0, rest @ ..] | [rest @ .., b' ' | b'\t' | 0] = cell {
        cell = rest;
    }
    cell
}

/// Splits the record at the start of `text`. Returns where it ends, and whether a quote is bad.
fn split_any<'a>(text: &'a [u8], delimiter: Delimiter, cells: &mut Vec<Cell<'a>>) -> (usize, bool) {
    let blank = |at: usize| matches!(text.get(at), Some(&byte @ (b' ' | b'\t')) if delimiter != Delimiter::Byte(byte));
    let past_blanks = |from: usize| (from..text.len()).find(|&at| !blank(at)).unwrap_or(text.len());
    let ends_line = |at: usize| matches!(text.get(at), None | Some(b'\n' | b'\r'));
    let separates = |at: usize| match delimiter {
        Delimiter::Byte(byte) => text[at] == byte,
        Delimiter::Spaces => blank(at),
        Delimiter::WideSpaces => text[at] == b'\t' || (blank(at) && blank(at + 1)),
    };
    let mut at = 0;
    loop {
        let start = past_blanks(at);
        let end;
        if text.get(start) == Some(&b'"') {
            let Some((close, doubled)) = closing_quote(text, start) else {
                return (line_end(text, start), true);
            };
            end = close + 1;
            let next = past_blanks(end);
            if !(ends_line(next) || separates(end) || separates(next)) {
                return (line_end(text, start), true);
            }
            cells.push(if doubled { &text[start..end] } else { trim(&text[start + 1..close]) });
        } else {
            end = (start..).find(|&at| ends_line(at) || separates(at)).unwrap_or(start);
            cells.push(trim(&text[start..end]));
        }
        at = past_blanks(end);
        if ends_line(at) {
            return (at, false);
        }
        at += usize::from(matches!(delimiter, Delimiter::Byte(_)));
    }
}

/// Where the quote that opens at `open` closes, and whether there are doubled quotes on the way.
fn closing_quote(text: &[u8], open: usize) -> Option<(usize, bool)> {
    let limit = text.len().min(open + limits::CELL_BYTES + 2);
    let (mut at, mut doubled) = (open + 1, false);
    loop {
        at += memchr(b'"', text.get(at..limit)?)?;
        if text.get(at + 1) != Some(&b'"') {
            return Some((at, doubled));
        }
        (at, doubled) = (at + 2, true);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::table::cell::unquote;

    fn records(text: &str, delimiter: Delimiter) -> Vec<(u64, Option<Vec<String>>)> {
        let (mut records, mut cells) = (Records::new(text.as_bytes(), 1, delimiter), Vec::new());
        let next = || {
            let record = records.next(&mut cells)?;
            let cells = cells.iter().map(|cell| unquote(cell).into_owned()).collect();
            Some((record.line, (!record.bad_quote).then_some(cells)))
        };
        std::iter::from_fn(next).collect()
    }

    fn row(line: u64, cells: &[&str]) -> (u64, Option<Vec<String>>) {
        (line, Some(cells.iter().map(|&cell| cell.to_owned()).collect()))
    }

    #[test]
    fn lines_are_counted_through_every_kind_of_line_end_and_through_quotes() {
        let found = records("a\r\nb\r\"c\nd\" , \"e,f\"\n\ng", Delimiter::Byte(b','));
        let rows = [row(1, &["a"]), row(2, &["b"]), row(3, &["c\nd", "e,f"]), row(5, &[""])];
        assert_eq!(found, [&rows[..], &[row(6, &["g"])]].concat());
    }

    #[test]
    fn a_stray_quote_spoils_only_its_own_line() {
        let found = records("1,\"a\n2,b\n3,\"c\"\n4,5\" pipe", Delimiter::Byte(b','));
        assert_eq!(
            found,
            [(1, None), row(2, &["2", "b"]), row(3, &["3", "c"]), row(4, &["4", "5\" pipe"])]
        );
    }

    #[test]
    fn runs_of_spaces_separate_aligned_cells() {
        assert_eq!(records("  1 \t2  \"a b\" ", Delimiter::Spaces), [row(1, &["1", "2", "a b"])]);
        assert_eq!(records("1   grey soil", Delimiter::WideSpaces), [row(1, &["1", "grey soil"])]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn what_the_csv_crate_writes_is_split_into_the_same_cells(
            rows in prop::collection::vec(prop::collection::vec("[a1é,;\"\n\r-]{0,12}", 3), 1..6),
        ) {
            let mut writer = csv::Writer::from_writer(Vec::new());
            rows.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let found = records(&text, Delimiter::Byte(b',')).into_iter();
            prop_assert_eq!(found.filter_map(|(_, cells)| cells).collect::<Vec<_>>(), rows);
        }
    }
}
