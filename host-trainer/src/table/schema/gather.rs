//! Collects the cells of all training files, column by column.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::cells::{Cells, Keep, SURPLUS, boxed, word};
use crate::memory;
use crate::table::cell::{Cell, Missing, Notation};
use crate::table::convert::{Converter, Place, Value};
use crate::table::fault::{Fault, Log};
use crate::table::sniff::Layout;
use crate::table::source::{DataFile, Gap, Part, Sink};
use crate::table::{frame, limits};
use crate::timing::Timing;
use crate::{Error, Result};

/// Columns that one thread fills side by side: a cache line of each row.
const COLUMNS_AT_ONCE: usize = 16;

/// A file that has been read.
struct File {
    /// A frame has none.
    path: Option<PathBuf>,
    layout: Arc<Layout>,
    /// Where it has each of the gathered columns.
    places: Vec<Place>,
}

/// Where a row came from.
#[derive(Clone, Copy)]
pub struct Origin {
    line: u64,
    file: u32,
    pub gap: Gap,
}

/// The rows of all files so far.
#[derive(Default)]
pub struct Gathered {
    pub columns: Vec<Cells>,
    pub origins: Vec<Origin>,
    pub timing: Timing,
    /// The rows within whose line a file ends, until rows are first removed.
    pub unterminated: Vec<usize>,
    files: Vec<File>,
}

impl Gathered {
    /// A table without rows, for the `wanted` columns of a first file with this `layout`.
    pub fn new(wanted: &[(Place, Keep)], layout: &Layout) -> Self {
        let name = |place: &Place| place.column().map_or("label", |at| &layout.names[at]);
        let columns = wanted.iter().map(|(place, keep)| Cells::new(name(place), *keep));
        Self { columns: columns.collect(), ..Self::default() }
    }

    /// Records that the columns were filled from these `places` of a frame, whose rows have these `gaps`.
    pub fn set_frame(&mut self, layout: Arc<Layout>, places: Vec<Place>, gaps: Vec<Gap>) {
        let origin = |(row, gap)| Origin { line: frame::line(row), file: 0, gap };
        self.origins = gaps.into_iter().enumerate().map(origin).collect();
        self.files = vec![File { path: None, layout, places }];
    }

    /// Reads a file that has each of the columns in these `places`.
    pub fn read(
        &mut self,
        mut source: DataFile,
        places: Vec<Place>,
        missing: &Missing,
        log: &mut Log<'_>,
    ) -> Result<()> {
        source.require_notation(places.iter().flat_map(Place::columns))?;
        let (layout, rows) = (Arc::clone(&source.layout), self.origins.len());
        loop {
            let slot = |(cells, place): (&Cells, _)| Slot {
                place,
                notation: Place::notation(place, &layout),
                keep: cells.keep,
                full: cells.overflowed,
            };
            let slots: Vec<_> = self.columns.iter().zip(&places).map(slot).collect();
            let sink = || ChunkCells {
                slots: &slots,
                layout: &layout,
                missing,
                values: Vec::new(),
                words: HashMap::new(),
                last_words: vec![(&[], f32::NAN); slots.len()],
            };
            let parts = source.next_parts(sink, log)?;
            if parts.is_empty() {
                break;
            }
            self.append(&parts);
            // Columns double their memory as they grow, and are converted once they are whole.
            let (bytes, advice) =
                (self.origins.len() * (8 * slots.len() + 32), memory::FEWER_CELLS);
            memory::require(bytes as u64, "reading the table", advice)?;
            if self.origins.len() > limits::ROWS {
                return Err(Error::Data(format!(
                    "there are more rows than the limit of {}",
                    limits::ROWS
                )));
            }
        }
        if self.origins.len() == rows && !self.files.is_empty() {
            log.note(&source.path, "there are no rows");
        }
        self.timing.rates.extend(source.rates());
        self.timing.are_clips = source.is_clip && (self.files.is_empty() || self.timing.are_clips);
        self.files.push(File { path: Some(source.path), layout, places });
        Ok(())
    }

    fn append(&mut self, parts: &[Part<ChunkCells<'_>>]) {
        let (file, width) = (self.files.len() as u32, self.columns.len());
        let mut meanings = Vec::with_capacity(parts.len());
        for part in parts {
            // In the file's order, so that which words are kept does not depend on hashing.
            let mut found: Vec<_> = part.sink.words.iter().collect();
            found.sort_unstable_by_key(|&(_, index)| index);
            let intern = |(&(slot, cell), _): (&(usize, Cell<'_>), _)| {
                self.columns[slot].intern(cell, part.sink.slots[slot].notation)
            };
            meanings.push(found.into_iter().map(intern).collect::<Vec<_>>());
            self.origins.extend(part.lines.iter().zip(&part.gaps).map(|(&line, &gap)| Origin {
                line,
                file,
                gap,
            }));
            self.unterminated.extend(part.unterminated.then(|| self.origins.len() - 1));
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

    /// The error for a cell of the gathered column `slot`.
    pub fn error(&self, row: usize, slot: usize, message: String) -> Error {
        let Origin { line, file, .. } = self.origins[row];
        let File { path, layout, places } = &self.files[file as usize];
        let fault = match places[slot].column() {
            Some(column) => Fault::cell(column, message),
            None => Fault::row(message),
        };
        match (path, places[slot].column()) {
            (Some(path), Some(_)) => fault.on(line).error(path, &layout.names),
            (Some(path), None) => fault.error(path, &layout.names),
            (None, _) => frame::error_on(line, fault, &layout.names),
        }
    }

    /// The error for a cell that `converter` refuses. That for a word ends in `advice`.
    pub fn refusal(&self, row: usize, slot: usize, converter: &Converter, advice: &str) -> Error {
        let (cells, file) = (&self.columns[slot], &self.files[self.origins[row].file as usize]);
        let cause = match word(cells.values[row]) {
            None => converter.number(cells.values[row]).err(),
            Some(index) => {
                let text =
                    cells.spellings().into_iter().nth(index).map_or("...".to_owned(), |it| it.0);
                let refused = converter.word(text, file.places[slot].notation(&file.layout)).err();
                refused.map(|cause| cause + advice)
            }
        };
        self.error(row, slot, cause.unwrap_or_default())
    }

    /// Removes the rows that are marked, which ends the recordings that they were in.
    pub fn remove(&mut self, marked: &[bool]) {
        if !marked.contains(&true) {
            return;
        }
        for (next, _) in self.origins.iter_mut().skip(1).zip(marked).filter(|(_, marked)| **marked)
        {
            next.gap = Gap::Break;
        }
        fn retain<T>(items: &mut Vec<T>, marked: &[bool]) {
            let mut marked = marked.iter();
            items.retain(|_| marked.next() == Some(&false));
        }
        retain(&mut self.origins, marked);
        self.columns.par_iter_mut().for_each(|cells| retain(&mut cells.values, marked));
    }
}

/// What `converter` makes of each of a column's values; `None` where it refuses. Each different word
/// is converted once.
pub fn conversion<'a>(
    cells: &Cells,
    converter: &'a Converter,
) -> impl Fn(f32) -> Option<f32> + use<'a> {
    let convert = |(text, _)| match converter.word(text, Notation::PLAIN) {
        Ok(Value::Known(value)) => Some(value),
        Ok(Value::Unseen(_)) | Err(_) => None,
    };
    let words: Vec<_> = cells.spellings().into_iter().map(convert).collect();
    move |value| {
        word(value).map_or_else(|| converter.number(value).ok(), |index| *words.get(index)?)
    }
}

struct Slot<'a> {
    place: &'a Place,
    notation: Notation,
    keep: Keep,
    /// No more words are kept.
    full: bool,
}

/// The cells of one chunk, row after row, with words numbered within the chunk.
struct ChunkCells<'a> {
    slots: &'a [Slot<'a>],
    layout: &'a Layout,
    missing: &'a Missing,
    values: Vec<f32>,
    words: HashMap<(usize, Cell<'a>), usize>,
    /// Each slot's last word and its value. Labels come in runs, so this spares most hashing.
    last_words: Vec<(Cell<'a>, f32)>,
}

impl<'a> Sink<'a> for ChunkCells<'a> {
    #[inline]
    fn row(&mut self, cells: &[Cell<'a>]) -> Result<bool, Fault> {
        let Self { slots, layout, missing, values, words, last_words } = self;
        let (start, mut fault) = (values.len(), None);
        values.extend(slots.iter().enumerate().map(|(index, slot)| {
            let cell = slot.place.cell(cells, layout, missing).unwrap_or_else(|found| {
                fault = Some(found);
                &[]
            });
            match (slot.keep == Keep::Values).then(|| slot.notation.parse(cell)).flatten() {
                Some(value) => missing.mask(value),
                None if cell.is_empty() => f32::NAN,
                None if slot.full => SURPLUS,
                None if last_words[index].0 == cell => last_words[index].1,
                None => {
                    let next = words.len();
                    last_words[index] = (cell, boxed(*words.entry((index, cell)).or_insert(next)));
                    last_words[index].1
                }
            }
        }));
        fault.inspect(|_| values.truncate(start)).map_or(Ok(true), Err)
    }
}
