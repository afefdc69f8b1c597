//! Everything about a file that its first lines and the options settle.

use std::collections::{HashMap, HashSet};

use super::aside::{marks, starts_with_digit};
use super::cells::{Record, Records};
use super::dialect::{self, Doubts, Row};
use super::fault::Fault;
use super::header::Top;
use super::missing::Missing;
use super::number::{Notation, is_number};
use super::text::{Chunk, next_line};
use super::{Delimiter, ReadOptions, limits, words};
use crate::text::counted;

/// What to say about bytes that are not UTF-8.
pub const NOT_UTF8: &str =
    "the text is not UTF-8; name its encoding with --encoding, such as --encoding windows-1252";

/// The most lines from the top of a file that are recognised when they come again.
const REPEATABLE_LINES: usize = 32;

/// How to read a file's rows.
#[derive(Clone, Debug)]
pub struct Layout {
    pub delimiter: Delimiter,
    pub notation: Notation,
    pub doubts: Doubts,
    /// A different name for each column.
    pub names: Vec<String>,
    /// Whether the names come from the file.
    pub has_header: bool,
    /// The names that the header has more than once.
    pub repeated_names: Vec<String>,
    /// The titles, header and units, which a logger writes again when it restarts.
    pub top_lines: Vec<Box<[u8]>>,
    /// Whether rows start with a number or a date, so that a `#` before one comments it out.
    pub starts_with_digits: bool,
    /// Whether a blank line follows every row, and so means nothing.
    pub double_spaced: bool,
    /// The offset in the head of what follows the titles, header and units.
    pub start: usize,
    /// What was passed over or assumed.
    pub remarks: Vec<String>,
}

impl Layout {
    /// Looks at `head`, which starts at `--header-line` if that is given. The header is likely to
    /// have the `known` names.
    pub fn find(
        head: Chunk<'_>,
        options: &ReadOptions,
        missing: &Missing,
        known: &[String],
    ) -> Result<Self, Fault> {
        refuse_binary(head.text)?;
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
            return Err(too_wide(top.width));
        }

        let found = match options.header_line {
            Some(_) => (rows[0].record.line == head.line).then_some(0),
            None if options.no_header => None,
            None => top.header(known)?,
        };
        let units = found.map_or(0, |at| top.units(at));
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
            notation: options.decimal.map_or(Notation::PLAIN, Notation::with),
            doubts: Doubts::new(),
            names: (0..top.width).map(made_up_name).collect(),
            has_header: header.is_some(),
            repeated_names: Vec::new(),
            top_lines: above
                .iter()
                .rev()
                .take(REPEATABLE_LINES)
                .map(|row| row.record.text.into())
                .collect(),
            starts_with_digits: 2 * data
                .iter()
                .filter(|row| starts_with_digit(row.cells[0]))
                .count()
                >= data.len(),
            double_spaced: data.len() > 2
                && data.windows(2).all(|pair| pair[1].record.line > pair[0].record.line + 1),
            start,
            remarks: Vec::new(),
        };
        // A row of numbers may equal a header of numbers.
        layout.top_lines.retain(|line| line.iter().any(|&byte| byte >= b'A'));
        if let Some(header) = &header {
            layout.take_names(header, top.width)?;
        }
        if let (None, Some(first)) = (options.decimal, data.first()) {
            let rest = Chunk { text: &head.text[first_row..], line: first.record.line, ..head };
            (layout.notation, layout.doubts) = dialect::notation(rest, delimiter);
        }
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
        if let Some(message) = header.cells.iter().find_map(|cell| words::too_long(cell)) {
            return refuse(message);
        }
        let width = header.filled().max(width.min(header.cells.len()));
        if width > limits::COLUMNS {
            return Err(too_wide(width));
        }
        let mut names: Vec<_> =
            header.cells[..width].iter().map(|cell| words::text(cell)).collect();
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
                *name = if name.is_empty() { unnamed(column) } else { format!("{name}_{count}") };
                while !taken.insert(name.clone()) {
                    name.push('_');
                }
            }
        }
        self.names = names;
        Ok(())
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

/// The name of a column in a file without a header.
fn made_up_name(column: usize) -> String {
    format!("x{}", column + 1)
}

/// The name of a column that the header leaves empty.
pub fn unnamed(column: usize) -> String {
    format!("unnamed_{}", column + 1)
}

/// The offset after the record that starts at `at`.
fn after_record(text: &[u8], at: usize, delimiter: Delimiter) -> usize {
    let mut records = Records::new(&text[at..], 0, delimiter);
    records.next(&mut Vec::new());
    text.len() - records.rest().len()
}

fn too_wide(columns: usize) -> Fault {
    Fault::row(format!("{columns} columns are more than the limit of {}", limits::COLUMNS))
}

fn refuse_binary(text: &[u8]) -> Result<(), Fault> {
    let start = &text[..text.len().min(64)];
    let message = match start {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            "this is a workbook or an archive; save the sheet as CSV"
        }
        [0x1f, 0x8b, ..] => {
            "this file is compressed; unpack it, or pipe it in with zcat and the name -"
        }
        _ if start.starts_with(&arbusto_model::file::MAGIC)
            && start.iter().any(|&byte| byte < 9) =>
        {
            "this is a model, and not a table"
        }
        _ if start.len() >= 4
            && start.chunks_exact(2).filter(|pair| (pair[0] == 0) != (pair[1] == 0)).count()
                > start.len() / 3 =>
        {
            "this is not UTF-8 text; if it is UTF-16, give --encoding utf-16le or utf-16be"
        }
        _ => return Ok(()),
    };
    Err(Fault::row(message))
}

/// The line at offset `at`, without the marks that make it a comment.
fn uncommented(head: Chunk<'_>, at: usize, delimiter: Delimiter) -> Option<Row<'_>> {
    let (start, mut cells) = (at + marks(&head.text[at..]), Vec::new());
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
