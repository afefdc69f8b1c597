//! An open file as a series of rows that all have the header's width.

use std::path::Path;

use rayon::prelude::*;

use super::aside::{Line, Shape};
use super::cells::{Cell, Record, Records};
use super::fault::{BadRows, Fault};
use super::layout::{Layout, NOT_UTF8};
use super::missing::Missing;
use super::text::{Chunk, Text};
use super::{ReadOptions, limits, words};
use crate::text::counted;
use crate::{Error, Progress, Result};

/// What came between a row and the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    /// A blank line or a repeated header, which ends a recording unless a column tells them apart.
    Blank,
    /// The start of the file, or a row that was left out: a recording cannot go on.
    Break,
}

impl Gap {
    /// Whether a recording starts here, whatever the column of recordings says if there is one.
    pub fn starts_recording(self, has_column: bool) -> bool {
        self == Self::Break || (self == Self::Blank && !has_column)
    }
}

/// Takes the rows of one chunk.
pub trait Sink<'a>: Send {
    /// Takes a row. It leaves no trace if it fails or returns `false`.
    fn row(&mut self, cells: &[Cell<'a>]) -> Result<bool, Fault>;
}

/// The rows that a sink took.
pub struct Part<S> {
    pub sink: S,
    /// The line of each.
    pub lines: Vec<u64>,
    /// What came before each.
    pub gaps: Vec<Gap>,
    /// Whether the file ends within the last one's line.
    pub unterminated: bool,
    /// What came after the last.
    gap: Gap,
    faults: u64,
    first_fault: Option<Fault>,
    /// The lines of totals.
    totals: Vec<u64>,
    /// The lines of comments that could be rows.
    commented: Vec<u64>,
}

/// A file whose layout is known.
pub struct Source {
    text: Text,
    pub layout: Layout,
    skip_bad_rows: bool,
    gap: Gap,
    /// The first line of a comment that could be a row, and the number of such.
    commented: Option<(u64, u64)>,
}

impl Source {
    /// Opens a file, whose header is likely to have the `known` names.
    pub fn open(
        path: &Path,
        options: &ReadOptions,
        missing: &Missing,
        known: &[String],
        progress: &dyn Progress,
    ) -> Result<Self> {
        if options.header_line == Some(0) {
            return Err(Error::Options("--header-line counts from 1".to_owned()));
        }
        let mut text = Text::open(path, options.encoding.as_deref())?;
        text.skip_to(options.header_line.unwrap_or(1))?;
        let layout = Layout::find(text.head()?, options, missing, known);
        let layout = layout.map_err(|fault| fault.error(&text.path, &[]))?;
        text.skip(layout.start);
        for remark in &layout.remarks {
            progress.note(&format!("{}: {remark}", text.path.display()));
        }
        Ok(Self {
            text,
            layout,
            skip_bad_rows: options.skip_bad_rows,
            gap: Gap::Break,
            commented: None,
        })
    }

    /// What messages call the file.
    pub fn path(&self) -> &Path {
        &self.text.path
    }

    /// The error for a fault in this file.
    pub fn error(&self, fault: Fault) -> Error {
        fault.error(self.path(), &self.layout.names)
    }

    /// Refuses the file if the numbers in one of these `columns` can be read in two ways.
    pub fn require_notation(&self, columns: &[usize]) -> Result<()> {
        let doubt = columns.iter().find_map(|column| self.layout.doubts.get(column));
        doubt.map_or(Ok(()), |fault| Err(self.error(fault.clone())))
    }

    /// Gives the next block's rows to sinks, in parallel. There are no parts at the file's end.
    pub fn next_parts<'a, S: Sink<'a>>(
        &'a mut self,
        sink: impl Fn() -> S + Sync,
        bad_rows: &mut BadRows,
        progress: &dyn Progress,
    ) -> Result<Vec<Part<S>>> {
        let (layout, skip, path) = (&self.layout, self.skip_bad_rows, self.text.path.clone());
        let chunks = self.text.chunks(layout.delimiter)?;
        let scan = |chunk| scan(chunk, layout, skip, sink());
        // A small file is read before a pool of threads would have started.
        let mut parts: Vec<_> = match chunks[..] {
            [] | [_] => chunks.into_iter().map(scan).collect(),
            _ => chunks.into_par_iter().map(scan).collect(),
        };
        for part in &mut parts {
            if let Some(fault) = part.first_fault.take() {
                bad_rows.add(part.faults, || fault.error(&path, &layout.names))?;
            }
            for line in &part.totals {
                progress
                    .note(&format!("{}: passed over the totals on line {line}", path.display()));
            }
            for &line in &part.commented {
                self.commented.get_or_insert((line, 0)).1 += 1;
            }
            if let Some(first) = part.gaps.first_mut() {
                *first = std::mem::take(&mut self.gap).max(*first);
            }
            self.gap = self.gap.max(part.gap);
        }
        if let Some((line, count)) = self.commented.take_if(|_| parts.is_empty()) {
            progress.note(&format!(
                "{}: passed over {} commented out with # or //, from line {line} on; to keep such \
                 a row, put its first cell in quotes",
                path.display(),
                counted(count, "row")
            ));
        }
        Ok(parts)
    }
}

fn scan<'a, S: Sink<'a>>(chunk: Chunk<'a>, layout: &Layout, skip: bool, sink: S) -> Part<S> {
    let mut part = Part {
        sink,
        lines: Vec::new(),
        gaps: Vec::new(),
        unterminated: false,
        gap: Gap::None,
        faults: 0,
        first_fault: None,
        totals: Vec::new(),
        commented: Vec::new(),
    };
    let (width, valid) = (layout.names.len(), str::from_utf8(chunk.text).is_ok());
    let (mut records, mut cells) =
        (Records::new(chunk.text, chunk.line, layout.delimiter), Vec::new());
    let shape = Shape { width, starts_with_digits: layout.starts_with_digits };
    let mut after_blank = false;
    while let Some(record) = records.next(&mut cells) {
        // In a file of one column, `""` is a missing value.
        let blank = !record.bad_quote
            && cells.iter().all(|cell| cell.is_empty())
            && (width > 1 || record.text != b"\"\"");
        let follows_blank = std::mem::replace(&mut after_blank, blank);
        if blank || repeats_top(record.text, layout) {
            if !blank || follows_blank || !layout.double_spaced {
                part.gap = part.gap.max(Gap::Blank);
            }
            continue;
        }
        let line = shape.judge(record, &cells);
        if line != Line::Row {
            part.commented.extend((line == Line::RowInComment).then_some(record.line));
            continue;
        }
        if chunk.last && shape.is_totals(&cells, &records) {
            part.totals.push(record.line);
            continue;
        }
        let at_end =
            chunk.last && records.rest().is_empty() && !matches!(chunk.text, [.., b'\n' | b'\r']);
        match check(record, &cells, width, valid).and_then(|()| part.sink.row(&cells[..width])) {
            Ok(true) => {
                part.lines.push(record.line);
                part.gaps.push(std::mem::take(&mut part.gap));
                part.unterminated = at_end;
            }
            Ok(false) => part.gap = Gap::Break,
            Err(fault) => {
                (part.gap, part.faults) = (Gap::Break, part.faults + 1);
                part.first_fault.get_or_insert(fault.on(record.line));
                if !skip {
                    break;
                }
            }
        }
    }
    part
}

#[inline]
fn repeats_top(line: &[u8], layout: &Layout) -> bool {
    layout.top_lines.iter().any(|top| top.eq_ignore_ascii_case(line))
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
        let long =
            |(column, cell): (usize, &Cell<'_>)| Some(Fault::cell(column, words::too_long(cell)?));
        cells.iter().enumerate().find_map(long).map_or(Ok(()), Err)?;
    }
    let column = match cells.get(width..) {
        None => cells.len(),
        Some(extra) if extra.iter().all(|cell| cell.is_empty()) => return Ok(()),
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
