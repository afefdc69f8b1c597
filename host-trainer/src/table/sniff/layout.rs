//! Everything about a file that its first lines and the options settle.

use std::collections::{HashMap, HashSet};

use super::clock::Clock;
use super::decimal::{self, Doubts};
use super::dialect::{self, Row};
use super::header::Top;
use crate::table::cell::{self, Cell, Missing, Notation, is_number};
use crate::table::fault::{Fault, NOT_UTF8};
use crate::table::limits;
use crate::table::options::{Delimiter, ReadOptions};
use crate::table::text::{Chunk, Record, Records, next_line};
use crate::text::counted;

/// The most lines from the top of a file that are recognised when they come again.
const REPEATABLE_LINES: usize = 32;

/// How to read a file's rows.
#[derive(Clone, Debug)]
pub struct Layout {
    pub delimiter: Delimiter,
    /// How each column writes its numbers.
    pub notations: Vec<Notation>,
    pub doubts: Doubts,
    /// A different name for each column.
    pub names: Vec<String>,
    /// Whether the names come from the file.
    pub has_header: bool,
    /// The names that the header has more than once.
    pub repeated_names: Vec<String>,
    /// The titles, header and units, which a logger writes again when it restarts.
    pub top_lines: Vec<Box<[u8]>>,
    /// Whether rows start with a number or a date, and not with a word.
    pub starts_with_digits: bool,
    /// Whether a blank line follows every row, and so means nothing.
    pub double_spaced: bool,
    /// The offset in the head of what follows the titles, header and units.
    pub start: usize,
    /// The rows that it was judged by.
    pub rows: usize,
    /// Whether the last of them has a number.
    pub has_numbers: bool,
    /// Where the rows have their times.
    pub clock: Option<Clock>,
    /// What was passed over or assumed.
    pub remarks: Vec<String>,
}

impl Layout {
    /// The layout of so many columns as a program writes them, with the cells of a `header` or none.
    pub fn plain(width: usize, header: Option<&[String]>) -> Result<Self, Fault> {
        if width > limits::COLUMNS {
            return Err(Fault::row(limits::too_wide()));
        }
        let mut layout = Self {
            delimiter: Delimiter::Byte(b','),
            notations: vec![Notation::PLAIN; width],
            doubts: Doubts::new(),
            names: Vec::new(),
            has_header: false,
            repeated_names: Vec::new(),
            top_lines: Vec::new(),
            starts_with_digits: false,
            double_spaced: false,
            start: 0,
            rows: 0,
            has_numbers: false,
            clock: None,
            remarks: Vec::new(),
        };
        match header {
            Some(cells) => layout.name_columns(cells.iter().map(String::as_bytes)),
            None => layout.names = (1..=width).map(|column| format!("x{column}")).collect(),
        }
        Ok(layout)
    }

    /// Looks at `head`, which starts at `--header-line` if that is given. The header is likely to
    /// have the `known` names.
    pub fn find(
        head: Chunk<'_>,
        options: &ReadOptions,
        missing: &Missing,
        known: &[String],
    ) -> Result<Self, Fault> {
        let delimiter = options.delimiter.unwrap_or_else(|| dialect::delimiter(head));
        let mut rows = dialect::sample(head, delimiter);
        if !options.no_header && has_row_names(&rows) {
            rows[0].cells.insert(0, b"");
        }
        let top = Top::new(&rows, missing);
        if rows.is_empty() {
            return Err(Fault::row(match options.header_line {
                Some(line) => format!("there is nothing from --header-line {line} on"),
                None => "the file is empty".to_owned(),
            }));
        }
        if top.width > limits::COLUMNS {
            return Err(Fault::row(limits::too_wide()));
        }

        let found = match options.header_line {
            Some(_) => (rows[0].record.line == head.line).then_some(0),
            None if options.no_header => None,
            None => top.header(known)?,
        };
        // The header on line 0 is one that another format has declared.
        let units = found.filter(|_| head.line > 0).map_or(0, |at| top.units(at));
        let titles = || (0..rows.len()).take_while(|&at| top.is_title(at)).count();
        let (above, data) = rows.split_at(found.map_or_else(titles, |at| at + 1 + units));
        let first_row = data.first().map_or(head.text.len(), |row| row.record.start);
        let header =
            match found {
                Some(at) => Some(rows[at].clone()),
                None if options.header_line.is_some() => {
                    let row = uncommented(head, 0, delimiter)
                        .filter(|row| row.filled() > 0 || row.record.bad_quote);
                    Some(row.ok_or_else(|| {
                        Fault::row("--header-line names an empty line").on(head.line)
                    })?)
                }
                None if options.no_header => None,
                None => header_in_comment(head, first_row, delimiter, top.width),
            };
        // The sample lacks comments and broken lines, which may yet be rows.
        let top_end = above.iter().chain(&header).map(|row| row.record.start).max();
        let start = top_end.map_or(0, |at| after_record(head.text, at, delimiter));

        let mut layout = Self {
            delimiter,
            top_lines: above
                .iter()
                .rev()
                .take(REPEATABLE_LINES)
                .map(|row| row.record.text.into())
                .collect(),
            starts_with_digits: 2 * data
                .iter()
                .filter(|row| {
                    row.cells[0].first().is_some_and(u8::is_ascii_digit) || is_number(row.cells[0])
                })
                .count()
                >= data.len(),
            double_spaced: data.len() > 2
                && data.windows(2).all(|pair| pair[1].record.line > pair[0].record.line + 1),
            start,
            rows: data.len(),
            has_numbers: data
                .last()
                .is_some_and(|row| row.cells.iter().any(|cell| is_number(cell))),
            ..Self::plain(top.width, None)?
        };
        // A row of numbers may equal a header of numbers.
        layout.top_lines.retain(|line| line.iter().any(|&byte| byte >= b'A'));
        if let Some(header) = &header {
            layout.take_names(header, top.width)?;
        }
        let (width, line) = (layout.names.len(), data.first().map_or(0, |row| row.record.line));
        let rest = Chunk { text: &head.text[first_row..], line, ..head };
        (layout.notations, layout.doubts) = match options.decimal {
            Some(mark) => (vec![Notation::with(mark); width], Doubts::new()),
            None => decimal::notations(rest, delimiter, width),
        };
        let names = if layout.has_header { &layout.names[..] } else { &[] };
        layout.clock = Clock::find(names, data).filter(|_| !options.ignore_times);
        let titles = found.unwrap_or(above.len());
        if titles > 0 {
            layout
                .remarks
                .push(format!("passed over {} above the table", counted(titles as u64, "line")));
        }
        for row in &above[above.len() - units..] {
            layout.remarks.push(format!(
                "passed over line {}, which holds units and no numbers",
                row.record.line
            ));
        }
        Ok(layout)
    }

    fn take_names(&mut self, header: &Row<'_>, width: usize) -> Result<(), Fault> {
        let refuse = |message: String| Err(Fault::row(message).on(header.record.line));
        if str::from_utf8(header.record.text).is_err() {
            return refuse(NOT_UTF8.to_owned());
        }
        if header.record.bad_quote {
            return refuse("a quote in the header is not closed".to_owned());
        }
        if let Some(message) = header.cells.iter().find_map(|cell| limits::long_cell(cell)) {
            return refuse(message);
        }
        let width = header.filled().max(width.min(header.cells.len()));
        if width > limits::COLUMNS {
            return refuse(limits::too_wide());
        }
        self.name_columns(header.cells[..width].iter().copied());
        Ok(())
    }

    /// Gives each column a name of its own from the cells of a `header`.
    fn name_columns<'a>(&mut self, header: impl Iterator<Item = Cell<'a>>) {
        let mut names: Vec<_> = header.map(cell::text).collect();
        if names[0] != "#" {
            names[0] = names[0].trim_start_matches('#').trim_start().to_owned();
        }
        let mut taken: HashSet<_> = names.iter().cloned().collect();
        let mut seen = HashMap::new();
        for (column, name) in names.iter_mut().enumerate() {
            let count: &mut usize = seen.entry(name.clone()).or_default();
            *count += 1;
            if *count == 2 && !name.is_empty() {
                self.repeated_names.push(name.clone());
            }
            if *count > 1 || name.is_empty() {
                *name = if name.is_empty() {
                    format!("unnamed_{}", column + 1)
                } else {
                    format!("{name}_{count}")
                };
                while !taken.insert(name.clone()) {
                    name.push('_');
                }
            }
        }
        (self.names, self.has_header) = (names, true);
    }
}

/// Whether the rows start with their numbers in quotes, for which R's header has no cell.
fn has_row_names(rows: &[Row<'_>]) -> bool {
    let [header, data @ ..] = rows else { return false };
    let mut seen = HashSet::new();
    !data.is_empty()
        && !header.cells.iter().any(|cell| is_number(cell))
        && rows.iter().all(|row| row.record.text.starts_with(b"\""))
        && data.iter().all(|row| {
            row.cells.len() == header.cells.len() + 1
                && row.cells[0].iter().all(u8::is_ascii_digit)
                && seen.insert(row.cells[0])
        })
        && data.iter().any(|row| row.filled() == row.cells.len())
        // Where every cell has quotes, they say nothing.
        && data.iter().any(|row| memchr::memchr_iter(b'"', row.record.text).count() < 2 * row.cells.len())
}

/// The offset after the record that starts at `at`.
fn after_record(text: &[u8], at: usize, delimiter: Delimiter) -> usize {
    let mut records = Records::new(&text[at..], 0, delimiter);
    records.next(&mut Vec::new());
    text.len() - records.rest().len()
}

/// The line at offset `at`, without the marks that make it a comment.
fn uncommented(head: Chunk<'_>, at: usize, delimiter: Delimiter) -> Option<Row<'_>> {
    let marks = head.text[at..].iter().take_while(|byte| b"#/ ".contains(byte)).count();
    let (start, mut cells) = (at + marks, Vec::new());
    let record = Records::new(&head.text[start..], head.line, delimiter).next(&mut cells)?;
    Some(Row { record: Record { start, ..record }, cells })
}

/// The comment just above the first row, if it has a name for each column, as NumPy writes it.
fn header_in_comment(
    head: Chunk<'_>,
    start: usize,
    delimiter: Delimiter,
    width: usize,
) -> Option<Row<'_>> {
    let lines = std::iter::successors(Some(0), |&at| Some(next_line(head.text, at)));
    let at = lines.take_while(|&at| at < start).last().filter(|&at| head.text[at] == b'#')?;
    let row = uncommented(head, at, delimiter)?;
    (row.filled() == width && !row.cells.iter().any(|cell| is_number(cell))).then_some(row)
}
