//! Converts the chunks of a file for a trained model, and joins them into batches.

use std::collections::HashMap;

use arbusto_model::InputType;
use arbusto_model::about::About;

use super::binding::Binding;
use super::cell::{Cell, Key, Missing, spelling};
use super::convert::{Converter, Value};
use super::fault::Fault;
use super::limits;
use super::sniff::Layout;
use super::source::{Part, Sink};
use crate::dataset::{Batch, Position, Task, Truth};
use crate::text::{counted, listed, quoted};
use crate::{Error, Progress, Result};

/// The number of cells with an unseen category, and the first one's feature and text.
pub type Unseen = (u64, Option<(usize, String)>);

/// What a model says about cells, whatever the file.
pub struct Converters {
    /// For each feature, with the index of a category that the model has not seen.
    pub features: Vec<(Converter, f32)>,
    label: Converter,
    task: Task,
    missing: Missing,
    /// Whether rows without a label are left out.
    needs_label: bool,
}

impl Converters {
    pub fn new(about: &About, input: InputType, missing: &Missing, needs_label: bool) -> Self {
        let reserved = Missing::new(&about.missing).reserves(input);
        let lists = about.columns.iter().map(|column| &column.categories);
        let features = lists
            .map(|names| (Converter::feature(names, missing, input, reserved), names.len() as f32));
        // To an anomaly detector, every label but the normal one is an anomaly.
        let classes = about.normal.as_ref().map_or(&about.classes[..], std::slice::from_ref);
        let label = Converter::label(classes, missing);
        Self {
            features: features.collect(),
            label,
            task: Task::of(about),
            missing: missing.clone(),
            needs_label,
        }
    }
}

/// The rows of one chunk.
pub struct ChunkValues<'a> {
    converters: &'a Converters,
    binding: &'a Binding,
    layout: &'a Layout,
    values: Vec<f32>,
    truths: Vec<Option<Truth>>,
    /// The rows whose label the model does not know, with that label.
    unseen_labels: Vec<(usize, String)>,
    unseen_categories: Unseen,
    unlabelled: u64,
    /// The first row, and each one where the cells of recording and group change, with those.
    stretches: Vec<(usize, [Option<Key>; 2])>,
    stretch: Option<[Option<Cell<'a>>; 2]>,
}

impl<'a> ChunkValues<'a> {
    pub fn new(converters: &'a Converters, binding: &'a Binding, layout: &'a Layout) -> Self {
        let (values, truths, unseen_labels, unseen_categories, unlabelled, stretches, stretch) =
            Default::default();
        Self {
            converters,
            binding,
            layout,
            values,
            truths,
            unseen_labels,
            unseen_categories,
            unlabelled,
            stretches,
            stretch,
        }
    }

    #[inline]
    fn features(&mut self, cells: &[Cell<'_>]) -> Result<(), Fault> {
        let features = self.binding.features.iter().zip(&self.converters.features);
        for (feature, (&at, (converter, unseen))) in features.enumerate() {
            self.values.push(match converter.cell(cells[at], self.layout.notations[at]) {
                Ok(Value::Known(value)) => value,
                Ok(Value::Unseen(name)) => {
                    self.unseen_categories.0 += 1;
                    self.unseen_categories.1.get_or_insert((feature, name));
                    *unseen
                }
                Err(cause) => return Err(Fault::cell(at, cause)),
            });
        }
        Ok(())
    }

    fn label(&self, cells: &[Cell<'a>]) -> Result<Value, Fault> {
        let Some(place) = &self.binding.label else { return Ok(Value::Known(f32::NAN)) };
        let cell = place.cell(cells, self.layout, &self.converters.missing)?;
        self.converters.label.cell(cell, place.notation(self.layout)).map_err(|cause| {
            match place.column() {
                Some(at) => Fault::cell(at, cause),
                None => Fault::row(cause),
            }
        })
    }
}

impl<'a> Sink<'a> for ChunkValues<'a> {
    #[inline]
    fn row(&mut self, cells: &[Cell<'a>]) -> Result<bool, Fault> {
        let (label, row) = (self.label(cells)?, self.truths.len());
        if self.converters.needs_label && matches!(label, Value::Known(value) if value.is_nan()) {
            self.unlabelled += 1;
            return Ok(false);
        }
        let length = self.values.len();
        self.features(cells).inspect_err(|_| self.values.truncate(length))?;
        let columns = [self.binding.recording, self.binding.group];
        let stretch = columns.map(|column| column.map(|at| cells[at]));
        if self.stretch.replace(stretch) != Some(stretch) {
            let key = |at: usize| Key::of(&spelling::name(cells[at], self.layout.notations[at]));
            self.stretches.push((row, columns.map(|column| column.map(key))));
        }
        self.truths.push(match (label, self.converters.task) {
            (Value::Known(value), _) if value.is_nan() => None,
            (Value::Known(_), Task::Anomaly) => Some(Truth::Class(0)),
            (Value::Unseen(_), Task::Anomaly) => Some(Truth::Class(1)),
            (Value::Known(class), Task::Classify) => Some(Truth::Class(class as u32)),
            (Value::Known(value), Task::Regress) => Some(Truth::Value(value)),
            (Value::Unseen(name), _) => {
                self.unseen_labels.push((row, name));
                None
            }
        });
        Ok(true)
    }
}

/// What is carried from one chunk to the next.
#[derive(Default)]
pub struct BatchJoiner {
    /// The model's classes, and then the labels that it does not know.
    pub classes: Vec<String>,
    pub rows: u64,
    width: usize,
    unseen_labels: HashMap<Key, u32>,
    unseen_categories: Unseen,
    stretch: Option<[Option<Key>; 2]>,
    unlabelled: u64,
    /// The current file, if several are read, and the number of its recordings so far.
    file: (Option<String>, u64),
    /// Where the next row lies.
    next: Position,
}

impl BatchJoiner {
    pub fn new(about: &About) -> Self {
        Self { classes: about.classes.clone(), width: about.columns.len(), ..Self::default() }
    }

    /// Starts a file, whose `path` is to be part of the names of its recordings.
    pub fn start_file(&mut self, path: Option<String>) {
        (self.file, self.stretch) = ((path, 0), None);
    }

    /// Joins the chunks of a block, from a file that `has_recordings` in a column or not.
    pub fn join(
        &mut self,
        parts: Vec<Part<ChunkValues<'_>>>,
        has_recordings: bool,
    ) -> Result<Batch> {
        let mut batch = Batch { width: self.width, ..Batch::default() };
        batch.values.reserve_exact(parts.iter().map(|part| part.sink.values.len()).sum());
        for Part { mut sink, lines, gaps, empty, .. } in parts {
            let (offset, mut changes) = (batch.lines.len(), sink.stretches.into_iter().peekable());
            for (row, gap) in gaps.into_iter().enumerate() {
                let change = changes.next_if(|(at, _)| *at == row);
                let changed =
                    change.is_some_and(|(_, keys)| self.stretch.replace(keys) != self.stretch);
                if changed || gap.starts_recording(has_recordings) {
                    batch.starts.push(offset + row);
                    if changed || !has_recordings {
                        self.next = Position { recording: self.next_name().into(), sample: 0 };
                    }
                    batch.positions.push((offset + row, self.next.clone()));
                }
                self.next.sample += 1;
            }
            for (row, name) in sink.unseen_labels {
                sink.truths[row] = Some(Truth::Class(self.unseen_label(name)?));
            }
            batch.empty.extend(empty.into_iter().map(|(row, count)| (offset + row, count)));
            batch.truths.extend(sink.truths);
            batch.values.extend(sink.values);
            batch.lines.extend(lines);
            self.unlabelled += sink.unlabelled;
            self.add_unseen_categories(sink.unseen_categories);
        }
        self.rows += batch.lines.len() as u64;
        Ok(batch)
    }

    /// Counts more cells with a category that the model has not seen.
    pub fn add_unseen_categories(&mut self, (cells, first): Unseen) {
        self.unseen_categories.0 += cells;
        self.unseen_categories.1 = self.unseen_categories.1.take().or(first);
    }

    /// The name of the recording that starts: its cell or else its number, after its file's path.
    fn next_name(&mut self) -> String {
        let (path, count) = &mut self.file;
        *count += 1;
        let cell = match &self.stretch {
            Some([Some(Key::Number(name) | Key::Text(name)), _]) => Some(name.clone()),
            _ => None,
        };
        match (path, cell) {
            (Some(path), None) if *count == 1 => path.clone(),
            (Some(path), cell) => format!("{path}#{}", cell.unwrap_or_else(|| count.to_string())),
            (None, cell) => cell.unwrap_or_else(|| count.to_string()),
        }
    }

    /// The index among all classes of a label that the model does not know.
    fn unseen_label(&mut self, name: String) -> Result<u32> {
        let index = *self.unseen_labels.entry(Key::of(&name)).or_insert_with(|| {
            self.classes.push(name);
            self.classes.len() as u32 - 1
        });
        if self.unseen_labels.len() > limits::CLASSES {
            let limit = limits::CLASSES;
            return Err(Error::Data(format!(
                "more than {limit} labels are unknown to the model; give the right column with --label"
            )));
        }
        Ok(index)
    }

    /// Tells what was left out or unknown. Unknown labels matter if the rows `are_scored`.
    pub fn report(&self, about: &About, are_scored: bool, progress: &dyn Progress) {
        if self.unlabelled > 0 {
            progress.note(&format!("left out {} without a label", counted(self.unlabelled, "row")));
        }
        if let (cells, Some((feature, name))) = &self.unseen_categories {
            let (cells, column) = (counted(*cells, "cell"), quoted(&about.columns[*feature].name));
            progress.note(&format!(
                "{cells} with a category that the model has not seen, such as {} in {column}",
                quoted(name)
            ));
        }
        let (known, unseen) = self.classes.split_at(about.classes.len());
        if are_scored && !unseen.is_empty() {
            let (known, unseen) = (listed(known), listed(unseen));
            progress.note(&format!("rows labelled {unseen} count as wrong, since the model only has the classes {known}"));
        }
    }
}
