//! The cells of training files, kept column by column until all are known.
//!
//! What a column is can only be told from all its cells, and standard input cannot be read twice.
//! So every cell takes four bytes: a number, or a NaN whose payload points at a word.

use std::collections::HashMap;
use std::path::PathBuf;

use rayon::prelude::*;

use super::cells::Cell;
use super::fault::{BadRows, Fault};
use super::missing::Missing;
use super::number::Notation;
use super::source::{Gap, Part, Sink, Source};
use super::{limits, spelling, words};
use crate::{Error, Progress, Result};

/// The words kept for a feature or a label: enough for several spellings of every class.
const WORDS: usize = 2 * limits::CLASSES;
const FIRST_WORD: u32 = 0x7fc0_0001;
/// Stands for every word that was not kept.
const SURPLUS: f32 = f32::from_bits(0x7fff_ffff);
/// Columns that one thread fills side by side: a cache line of each row.
const COLUMNS_AT_ONCE: usize = 16;

fn boxed(word: usize) -> f32 {
    f32::from_bits(FIRST_WORD + word as u32)
}

/// The index of the word that a value stands for. It is past all words for one that was not kept.
#[inline]
pub fn word(value: f32) -> Option<usize> {
    let index = value.to_bits().wrapping_sub(FIRST_WORD);
    (index <= SURPLUS.to_bits() - FIRST_WORD).then_some(index as usize)
}

/// How a column's cells are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// Numbers by their value.
    Values,
    /// Numbers as words too, with all their digits.
    Names,
    /// As `Names`, with room for many more.
    Groups,
}

/// One column's cells.
#[derive(Clone, Debug)]
pub struct Cells {
    /// Its index in the first file.
    pub column: usize,
    /// For each row a number, a word, or plain NaN for an empty cell.
    pub values: Vec<f32>,
    /// Whether there were too many different words to keep.
    pub overflowed: bool,
    keep: Keep,
    words: HashMap<String, usize>,
}

impl Cells {
    pub fn new(column: usize, keep: Keep) -> Self {
        Self { column, values: Vec::new(), overflowed: false, keep, words: HashMap::new() }
    }

    /// Each word with its number of rows.
    pub fn spellings(&self) -> Vec<(String, u64)> {
        let mut spellings = vec![(String::new(), 0); self.words.len()];
        self.words.iter().for_each(|(text, &index)| spellings[index].0.clone_from(text));
        if !spellings.is_empty() {
            for index in self.values.iter().filter_map(|&value| word(value)) {
                if let Some((_, rows)) = spellings.get_mut(index) {
                    *rows += 1;
                }
            }
        }
        spellings
    }

    /// Whether any two rows differ.
    pub fn varies(&self) -> bool {
        self.values.windows(2).any(|pair| pair[0].to_bits() != pair[1].to_bits())
    }

    /// The number of rows that differ from the one before.
    pub fn changes(&self) -> usize {
        self.values.windows(2).filter(|pair| pair[0].to_bits() != pair[1].to_bits()).count()
    }

    /// The value that stands for `text`.
    pub fn intern(&mut self, text: String) -> f32 {
        let (next, room) =
            (self.words.len(), if self.keep == Keep::Groups { limits::GROUPS } else { WORDS });
        if next < room {
            return boxed(*self.words.entry(text).or_insert(next));
        }
        let known = self.words.get(&text).map(|&index| boxed(index));
        self.overflowed |= known.is_none();
        known.unwrap_or(SURPLUS)
    }
}

/// A file that has been read.
#[derive(Clone, Debug)]
pub struct File {
    pub path: PathBuf,
    pub notation: Notation,
    names: Vec<String>,
    /// Where it has each column of the first file.
    columns: HashMap<usize, usize>,
}

/// Where a row came from.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    line: u64,
    pub file: u32,
    pub gap: Gap,
    /// Whether the file ends within its line.
    pub unterminated: bool,
}

/// The rows of all files so far.
#[derive(Debug)]
pub struct Gathered {
    pub columns: Vec<Cells>,
    pub origins: Vec<Origin>,
    pub files: Vec<File>,
}

impl Gathered {
    pub fn new(columns: Vec<Cells>) -> Self {
        Self { columns, origins: Vec::new(), files: Vec::new() }
    }

    /// Reads a file that has each of the columns at these `positions`.
    pub fn read(
        &mut self,
        mut source: Source,
        positions: &[usize],
        missing: &Missing,
        bad_rows: &mut BadRows,
        progress: &dyn Progress,
    ) -> Result<()> {
        source.require_notation(positions)?;
        let notation = source.layout.notation;
        loop {
            let slots = self.columns.iter().zip(positions);
            let slots: Vec<_> = slots
                .map(|(cells, &at)| Slot { at, keep: cells.keep, full: cells.overflowed })
                .collect();
            let sink = || Tray {
                slots: &slots,
                notation,
                missing,
                values: Vec::new(),
                words: HashMap::new(),
            };
            let parts = source.next_parts(sink, bad_rows, progress)?;
            if parts.is_empty() {
                break;
            }
            self.append(&parts, notation);
            if self.origins.len() > limits::ROWS {
                return Err(Error::Data(format!(
                    "there are more rows than the limit of {}",
                    limits::ROWS
                )));
            }
        }
        let columns =
            self.columns.iter().map(|cells| cells.column).zip(positions.iter().copied()).collect();
        self.files.push(File {
            path: source.path().to_owned(),
            notation,
            names: source.layout.names,
            columns,
        });
        Ok(())
    }

    fn append(&mut self, parts: &[Part<Tray<'_>>], notation: Notation) {
        let (file, width) = (self.files.len() as u32, self.columns.len());
        let mut meanings = Vec::with_capacity(parts.len());
        for part in parts {
            // In the file's order, so that which words are kept does not depend on hashing.
            let mut found: Vec<_> = part.sink.words.iter().collect();
            found.sort_unstable_by_key(|&(_, index)| index);
            let intern = |(&(slot, cell), _): (&(usize, Cell<'_>), _)| match &mut self.columns[slot]
            {
                cells if cells.keep == Keep::Values => cells.intern(words::text(cell)),
                cells => cells.intern(spelling::name(cell, notation)),
            };
            meanings.push(found.into_iter().map(intern).collect::<Vec<_>>());
            let rows = part.lines.iter().zip(&part.gaps);
            self.origins.extend(rows.map(|(&line, &gap)| Origin {
                line,
                file,
                gap,
                unterminated: false,
            }));
            if let Some(last) = self.origins.last_mut().filter(|_| part.unterminated) {
                last.unterminated = true;
            }
        }
        self.columns.par_chunks_mut(COLUMNS_AT_ONCE).enumerate().for_each(|(group, columns)| {
            for (part, meanings) in parts.iter().zip(&meanings) {
                let meaning = |value: f32| {
                    word(value).and_then(|index| meanings.get(index)).map_or(value, |&word| word)
                };
                for (cells, slot) in columns.iter_mut().zip(group * COLUMNS_AT_ONCE..) {
                    cells
                        .values
                        .extend(part.sink.values.chunks_exact(width).map(|row| meaning(row[slot])));
                }
            }
        });
    }

    /// The file that a row came from.
    pub fn file(&self, row: usize) -> &File {
        &self.files[self.origins[row].file as usize]
    }

    /// The error for a cell, whose column is an index in the first file.
    pub fn error(&self, row: usize, column: usize, message: String) -> Error {
        let file = self.file(row);
        let column = file.columns.get(&column).copied().unwrap_or(column);
        Fault::cell(column, message).on(self.origins[row].line).error(&file.path, &file.names)
    }

    /// Removes `rows`, which ends the recordings that they were in.
    pub fn remove(&mut self, rows: impl IntoIterator<Item = usize>) {
        let mut rows = rows.into_iter().peekable();
        if rows.peek().is_none() {
            return;
        }
        let mut kept = vec![true; self.origins.len()];
        for row in rows {
            kept[row] = false;
            if let Some(next) = self.origins.get_mut(row + 1) {
                next.gap = Gap::Break;
            }
        }
        retain(&mut self.origins, &kept);
        self.columns.par_iter_mut().for_each(|cells| retain(&mut cells.values, &kept));
    }
}

fn retain<T>(items: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    items.retain(|_| kept.next() == Some(&true));
}

#[derive(Clone, Copy)]
struct Slot {
    at: usize,
    keep: Keep,
    /// No more words are kept.
    full: bool,
}

/// The cells of one chunk, row after row, with words numbered within the chunk.
struct Tray<'a> {
    slots: &'a [Slot],
    notation: Notation,
    missing: &'a Missing,
    values: Vec<f32>,
    words: HashMap<(usize, Cell<'a>), usize>,
}

impl<'a> Sink<'a> for Tray<'a> {
    #[inline]
    fn row(&mut self, cells: &[Cell<'a>]) -> Result<bool, Fault> {
        let Self { slots, notation, missing, values, words } = self;
        values.extend(slots.iter().enumerate().map(|(index, slot)| {
            let cell = cells[slot.at];
            match (slot.keep == Keep::Values).then(|| notation.parse(cell)).flatten() {
                Some(value) => missing.mask(value),
                None if cell.is_empty() => f32::NAN,
                None if slot.full => SURPLUS,
                None => {
                    let next = words.len();
                    boxed(*words.entry((index, cell)).or_insert(next))
                }
            }
        }));
        Ok(true)
    }
}
