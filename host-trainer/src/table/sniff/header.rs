//! Finds the header among titles, comments and units, or finds that there is none.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::dialect::{Row, usual_width};
use crate::table::cell::{self, Cell, Missing, Notation, fold, is_number, words};
use crate::table::fault::Fault;
use crate::table::heading::is_label_name;

/// The most rows of units and rulers below a header.
const UNIT_ROWS: usize = 3;
/// With this many rows for each word of a column, a word that comes only once stands out.
const ROWS_PER_WORD: usize = 5;
/// What firmware and spreadsheets print instead of a reading that failed.
const FAILURES: [&str; 6] = ["err", "fail", "inf", "ovf", "timeout", "#"];

/// The first rows of a file, and which of their columns hold numbers.
pub struct Top<'a> {
    pub rows: &'a [Row<'a>],
    /// The usual number of cells, without those at the end that are always empty.
    pub width: usize,
    numeric: Vec<bool>,
    missing: &'a Missing,
}

impl<'a> Top<'a> {
    pub fn new(rows: &'a [Row<'a>], missing: &'a Missing) -> Self {
        let usual = usual_width(rows);
        let full = rows.iter().filter(|row| row.cells.len() == usual);
        let width = full.map(Row::filled).max().unwrap_or(0);
        let mut top = Self { rows, width, numeric: Vec::new(), missing };
        let table: Vec<_> = rows.iter().filter(|row| top.fits(row)).collect();
        let mostly_numbers = |column: usize, rows: &[&Row<'_>]| {
            let cells = || rows.iter().map(|row| row.cells[column]);
            let numbers = cells().filter(|cell| is_number(cell)).count();
            numbers > 0
                && (2 * numbers >= rows.len()
                    || numbers >= cells().filter(|cell| top.is_word(cell)).count())
        };
        let later = &table[table.len() / 2..];
        let numeric = (0..width).map(|at| mostly_numbers(at, later) || mostly_numbers(at, &table));
        top.numeric = numeric.collect();
        top
    }

    fn fits(&self, row: &Row<'_>) -> bool {
        (row.filled()..=row.cells.len()).contains(&self.width)
    }

    fn is_word(&self, cell: Cell<'_>) -> bool {
        !is_number(cell) && !self.missing.among_numbers(&cell::text(cell))
    }

    /// The cells of `row` in the numeric columns, or in the others.
    fn cells<'r>(
        &'r self,
        row: &'r Row<'a>,
        numeric: bool,
    ) -> impl Iterator<Item = (usize, Cell<'a>)> + 'r {
        let cells = row.cells.iter().copied().enumerate();
        cells.filter(move |&(column, _)| self.numeric.get(column) == Some(&numeric))
    }

    fn numbers(&self, row: &Row<'a>) -> usize {
        self.cells(row, true).filter(|(_, cell)| is_number(cell)).count()
    }

    /// The words of `row` that stand where numbers belong.
    fn misplaced_words(&self, row: &Row<'a>) -> usize {
        self.cells(row, true).filter(|(_, cell)| self.is_word(cell)).count()
    }

    /// Whether a later row has a word of row `at` in the same column.
    fn recurs(&self, at: usize) -> bool {
        let row = &self.rows[at];
        let others = || self.rows[at + 1..].iter().filter(|other| other.cells != row.cells);
        let mut text = self.cells(row, false).filter(|(_, cell)| self.is_word(cell));
        text.any(|(column, cell)| others().any(|other| other.cells.get(column) == Some(&cell)))
    }

    /// The index of the header, if there is one. It is likely to have the `known` names.
    pub fn header(&self, known: &[String]) -> Result<Option<usize>, Fault> {
        let is_data = |&at: &usize| {
            let row = &self.rows[at];
            self.fits(row)
                && self.numbers(row) > 0
                && self.misplaced_words(row) == 0
                && 2 * non_empty(row) > self.width
                && !self.is_setting(at)
        };
        let first_data = (0..self.rows.len()).find(is_data);
        let named = self.with_names(known, first_data.map_or(self.rows.len(), |at| at + 1));
        // A title may mention the names too, so the line that training would take comes first.
        match (self.header_by_looks(first_data), named.first()) {
            (Ok(Some(at)), _) if named.contains(&at) => Ok(Some(at)),
            (_, Some(&first)) => Ok(Some(first)),
            (found, None) => found,
        }
    }

    /// [`Top::header`] where no names are known.
    fn header_by_looks(&self, first_data: Option<usize>) -> Result<Option<usize>, Fault> {
        if !self.numeric.contains(&true) {
            return Ok(self.header_above_text());
        }
        let above = &self.rows[..first_data.unwrap_or(self.rows.len())];
        let candidates = (0..above.len()).filter(|&at| {
            let (row, words) = (&above[at], self.misplaced_words(&above[at]));
            self.fits(row)
                && words > self.numbers(row)
                && 2 * non_empty(row) >= self.width
                && !self.recurs(at)
        });
        if let Some(at) = candidates.min_by_key(|&at| Reverse(self.naming(at))) {
            return Ok(Some(at));
        }
        let Some(first) = (0..self.rows.len()).find(|&at| !self.is_title(at)) else {
            return Ok(None);
        };
        if self.is_numeric_header(first)? {
            return Ok(Some(first));
        }
        // A header that is too short or too long must not pass for a title.
        let before = first.checked_sub(1).map(|at| &self.rows[at]);
        match before
            .filter(|row| row.filled() >= 2 && !row.cells.iter().any(|cell| is_number(cell)))
        {
            Some(row) if row.record.line + 1 == self.rows[first].record.line => {
                let (names, cells) = (row.filled(), self.width);
                Err(doubt(
                    row,
                    &format!("this line has {names} names, but the rows have {cells} cells"),
                ))
            }
            _ => Ok(None),
        }
    }

    /// Whether a row that has the table's width may yet be a setting, such as `Sample rate,100,`.
    fn is_setting(&self, at: usize) -> bool {
        let has_digit = |row: &Row<'_>| row.cells[0].iter().any(u8::is_ascii_digit);
        let row = &self.rows[at];
        self.is_word(row.cells[0])
            && !has_digit(row)
            && (row.filled() < self.width || self.rows.last().is_some_and(has_digit))
            && !self.recurs(at)
    }

    /// Those of the first `rows` rows that have most of the `known` names.
    fn with_names(&self, known: &[String], rows: usize) -> Vec<usize> {
        let known: HashSet<_> = known.iter().map(|name| fold(name)).collect();
        let all_numbers = known.iter().all(|name| is_number(name.as_bytes()));
        let needed = if all_numbers { known.len().max(3) } else { known.len() / 2 + 1 };
        let has_names = |&at: &usize| {
            let row = &self.rows[at];
            let names: HashSet<_> = row.cells.iter().map(|cell| fold(&cell::text(cell))).collect();
            row.cells.len() >= self.width && names.intersection(&known).count() >= needed
        };
        (0..rows).filter(has_names).collect()
    }

    /// Where no column is numeric, a header is a row whose cells do not come up again.
    fn header_above_text(&self) -> Option<usize> {
        let full = |row: &Row<'_>| {
            row.cells.iter().skip(1).take(self.width - 1).all(|cell| !cell.is_empty())
        };
        let at = self
            .rows
            .iter()
            .position(|row| self.fits(row) && full(row) && !row.cells[0].starts_with(b"sep="))?;
        (self.names_label(at) || !self.recurs(at)).then_some(at)
    }

    fn names_label(&self, at: usize) -> bool {
        self.rows[at].cells.iter().any(|cell| cell.len() > 1 && is_label_name(&cell::text(cell)))
    }

    /// How much a row looks like names, against titles above it and units below.
    fn naming(&self, at: usize) -> (bool, usize, bool) {
        let row = &self.rows[at];
        let names = row.cells.iter().map(|cell| cell::text(cell));
        let names: HashSet<_> =
            names.filter(|name| !name.is_empty() && !name.starts_with(['[', '(', '-'])).collect();
        let adjoins =
            self.rows.get(at + 1).is_some_and(|next| next.record.line == row.record.line + 1);
        (self.names_label(at), names.len(), adjoins)
    }

    /// Whether a row above the table is plainly no part of it.
    pub fn is_title(&self, at: usize) -> bool {
        let row = &self.rows[at];
        let first = row.cells[0];
        let alone = row.filled() == 1 && first.iter().any(u8::is_ascii_lowercase);
        let starts_with_word =
            self.is_word(first) && (alone || !words::is_timestamp(&cell::text(first)));
        let sparse = 2 * row.filled() <= self.width && self.misplaced_words(row) > 0;
        !row.record.bad_quote && starts_with_word && (!self.fits(row) || sparse) && !self.recurs(at)
    }

    /// Whether a row with numbers names the columns. It does if it has a `label`, or is pandas' 0,
    /// 1, 2. Any other that stands out from the rest, as wavelengths do, leaves a doubt.
    fn is_numeric_header(&self, at: usize) -> Result<bool, Fault> {
        let values = |row: &Row<'a>| -> Vec<f32> {
            self.cells(row, true).filter_map(|(_, cell)| Notation::PLAIN.parse(cell)).collect()
        };
        let (row, rest) = (&self.rows[at], &self.rows[at + 1..]);
        let garbled = str::from_utf8(row.record.text).is_err();
        if !self.fits(row) || rest.is_empty() || garbled || self.recurs(at) {
            return Ok(false);
        }
        let own = values(row);
        let rising = own.first() < own.last();
        let ordered =
            |values: &[f32]| values.is_sorted_by(|a, b| if rising { a < b } else { a > b });
        let stands_out = ordered(&own)
            && 4 * rest.iter().filter(|row| ordered(&values(row))).count() <= rest.len();
        // pandas leaves the cell above its index empty.
        let corner = row.cells[0].is_empty() && rest.iter().all(|row| !row.cells[0].is_empty());
        let counts = (stands_out || corner)
            && own.len() >= 3
            && own.iter().zip(0..).all(|(&value, index)| value == index as f32);
        let fractions = rest.iter().flat_map(values).any(|value| value.fract() != 0.0);
        if self.names_label(at) || (counts && (fractions || own.len() >= 5)) {
            return Ok(true);
        }
        let heads_text = own.len() >= 3 && ordered(&own) && self.heads_text(at);
        if self.misplaced_words(row) > 0 || counts || (stands_out && own.len() >= 8) || heads_text {
            return Err(doubt(row, "this line could name the columns or be the first row"));
        }
        Ok(false)
    }

    /// Whether row `at` has a cell of its own above a column of a few words that keep coming back.
    fn heads_text(&self, at: usize) -> bool {
        let rest = &self.rows[at + 1..];
        self.cells(&self.rows[at], false).any(|(column, cell)| {
            let below: HashSet<_> = rest.iter().filter_map(|row| row.cells.get(column)).collect();
            !self.missing.among_numbers(&cell::text(cell))
                && !below.contains(&cell)
                && (below.len() + 1) * ROWS_PER_WORD <= rest.len()
        })
    }

    /// The number of rows of units that follow the header at `header`.
    pub fn units(&self, header: usize) -> usize {
        // One word alone is more likely a broken reading than a row of descriptions.
        let alone = self.numeric.iter().filter(|&&numeric| numeric).count() == 1;
        let is_units = |&at: &usize| {
            let row = &self.rows[at];
            let unit = |(_, cell): (usize, Cell<'_>)| {
                let text = cell::text(cell);
                let failure = |word| text.to_lowercase().contains(word);
                // A ruler of hyphens is no missing value.
                (text.starts_with('-') || !self.missing.among_numbers(&text))
                    && !FAILURES.into_iter().any(failure)
                    && (!alone || words::is_unit(&text))
            };
            let dated = row.cells.iter().any(|cell| words::is_timestamp(&cell::text(cell)));
            !row.cells.iter().any(|cell| is_number(cell))
                && !dated
                && self.cells(row, true).any(unit)
                && !self.cells(row, true).any(|(_, cell)| {
                    cell.first().is_some_and(u8::is_ascii_digit) && !cell.starts_with(b"1/")
                })
                && !self.recurs(at)
        };
        (header + 1..self.rows.len()).take(UNIT_ROWS).take_while(is_units).count()
    }
}

fn non_empty(row: &Row<'_>) -> usize {
    row.cells.iter().filter(|cell| !cell.is_empty()).count()
}

fn doubt(row: &Row<'_>, cause: &str) -> Fault {
    let line = row.record.line;
    Fault::row(format!(
        "{cause}; if it is the header give --header-line {line}, otherwise --no-header"
    ))
    .on(line)
}
