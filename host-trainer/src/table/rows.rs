//! Streams the rows of files to a trained model.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use super::convert::{Converter, Rules};
use super::fault::{BadRows, Fault};
use super::matching::Binding;
use super::roles::LabelPlace;
use super::source::{Part, Source};
use super::spelling::Key;
use super::{LabelOptions, ReadOptions, label, limits};
use crate::dataset::Truth;
use crate::text::{counted, listed, quoted};
use crate::window::Slicer;
use crate::{Error, ModelFile, Progress, Result};

/// Whether the rows' labels are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Labels {
    /// Never.
    Ignore,
    /// If the file has them. Every row is kept; one without a label has `None`.
    Optional,
    /// Always. Rows without a label are counted and left out.
    Required,
}

/// Consecutive rows of one file, as a model takes them. There is at least one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// The number of values in a row.
    pub width: usize,
    /// The rows, one after another. NaN is a missing value.
    pub values: Vec<f32>,
    /// The label of each row, if it has one. A class is an index into [`Rows::classes`].
    pub truths: Vec<Option<Truth>>,
    /// The line of each row in its file, from 1.
    pub lines: Vec<u64>,
    /// The rows of this batch that start a recording, ascending.
    pub starts: Vec<usize>,
}

impl Batch {
    /// Each row's values.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width)
    }
}

/// The rows of files, matched to a model's columns and read in bounded memory.
pub struct Rows<'a> {
    waiting: VecDeque<PathBuf>,
    current: Option<OpenFile>,
    reading: ReadOptions,
    options: LabelOptions,
    rules: Rules<'a>,
    bad_rows: BadRows,
    tally: Tally,
    /// For a model with a window.
    slicer: Option<Slicer<'a>>,
    progress: &'a dyn Progress,
}

struct OpenFile {
    source: Source,
    binding: Binding,
    /// The label that its name gives, if that is used.
    label: String,
}

/// What is carried from one chunk to the next.
#[derive(Default)]
struct Tally {
    classes: Vec<String>,
    unseen_labels: HashMap<Key, u32>,
    unseen_categories: (u64, Option<(usize, String)>),
    stretch: [Option<Key>; 2],
    rows: u64,
    unlabelled: u64,
}

impl<'a> Rows<'a> {
    /// Prepares to read `paths`; `-` is standard input. Notes go to `progress`.
    pub fn open(
        paths: &[impl AsRef<Path>],
        model: &'a ModelFile,
        reading: &ReadOptions,
        options: &LabelOptions,
        labels: Labels,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let (about, slicer) = (model.about(), Slicer::new(model));
        // A change of label ends a window, so every command cuts the same ones.
        let labels =
            if slicer.is_some() && labels == Labels::Ignore { Labels::Optional } else { labels };
        let mut rows = Self {
            waiting: paths.iter().map(|path| path.as_ref().to_owned()).collect(),
            current: None,
            reading: reading.clone(),
            options: options.clone(),
            rules: Rules::new(about, model.model().sample_type(), &reading.missing, labels),
            bad_rows: BadRows::new(reading.skip_bad_rows),
            tally: Tally { classes: about.classes.clone(), ..Tally::default() },
            slicer,
            progress,
        };
        let first = rows.open_next()?;
        rows.current =
            Some(first.ok_or_else(|| Error::Options("there is no file to read".to_owned()))?);
        Ok(rows)
    }

    /// The next rows, or `None` after the last. Files without any row are an error. For a model
    /// with a window, each row holds the features of a window.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        while let Some(samples) = self.next_samples()? {
            let Some(slicer) = &mut self.slicer else { return Ok(Some(samples)) };
            if let Some(windows) = slicer.cut(&samples)? {
                return Ok(Some(windows));
            }
        }
        Ok(None)
    }

    /// As [`Rows::next_batch`], but with the files' own rows even for a model with a window.
    pub fn next_samples(&mut self) -> Result<Option<Batch>> {
        while let Some(OpenFile { source, binding, label }) = &mut self.current {
            let notation = source.layout.notation;
            let sink = || Converter::new(&self.rules, binding, notation, label);
            let parts = source.next_parts(sink, &mut self.bad_rows, self.progress)?;
            if !parts.is_empty() {
                let mut batch = self.tally.join(parts, binding, self.rules.about.classes.len())?;
                if batch.lines.is_empty() {
                    continue;
                }
                if let Some(slicer) = &mut self.slicer {
                    slicer.mark(&mut batch);
                }
                return Ok(Some(batch));
            }
            drop(parts);
            let path = source.path().to_owned();
            self.current = self.open_next()?;
            if self.current.is_none() {
                self.finish(&path)?;
            }
        }
        self.slicer.take().map_or(Ok(()), |mut slicer| slicer.finish(self.progress))?;
        Ok(None)
    }

    /// The model's classes, and then the labels met so far that it does not know.
    pub fn classes(&self) -> &[String] {
        &self.tally.classes
    }

    fn open_next(&mut self) -> Result<Option<OpenFile>> {
        let Some(path) = self.waiting.pop_front() else { return Ok(None) };
        let Rules { about, missing, labels, .. } = &self.rules;
        let named = about.columns.iter().filter(|_| !about.by_position && !about.source.headerless);
        let known: Vec<_> = named.map(|column| column.name.clone()).collect();
        let source = Source::open(&path, &self.reading, missing, &known, self.progress)?;
        let mut binding = Binding::new(&source.layout, about, &self.options)
            .map_err(|fault| source.error(fault))?;
        let note = |text: &str| self.progress.note(&format!("{}: {text}", source.path().display()));
        if binding.by_position && !known.is_empty() {
            note(&format!(
                "there is no header, so the columns are taken for {}",
                listed(&binding.names)
            ));
        }
        if binding.label_assumed && known.is_empty() {
            let (last, features) = (binding.names.len() - 1, binding.features.iter());
            note(&format!(
                "the features are taken to be {}, and the label {}; --label names another",
                listed(features.map(|&at| &source.layout.names[at])),
                quoted(&source.layout.names[last])
            ));
        }
        let label = binding.label.iter().filter(|_| *labels != Labels::Ignore);
        source.require_notation(&binding.features)?;
        label.map(LabelPlace::columns).try_for_each(|columns| source.require_notation(columns))?;
        if let (Some(name), None) = (&about.source.recording, binding.recording) {
            note(&format!(
                "there is no column {}, so a blank line or the end ends a recording",
                quoted(name)
            ));
        }
        let unnamed = *labels != Labels::Required && path == Path::new("-");
        binding.label.take_if(|place| *place == LabelPlace::FileName && unnamed);
        let label = match &binding.label {
            Some(LabelPlace::FileName | LabelPlace::OneHot(_)) if about.classes.is_empty() => {
                return Err(source.error(Fault::row(
                    "a regression model needs one column of labels; give it with --label",
                )));
            }
            Some(LabelPlace::FileName) => label::from_file_name(&path)?,
            None if *labels == Labels::Required => {
                let (label, names) = (quoted(&about.label), listed(&source.layout.names));
                let message = format!(
                    "there is no label column {label} among {names}; give --label or --label-from-filename"
                );
                return Err(source.error(Fault::row(message)));
            }
            _ => String::new(),
        };
        Ok(Some(OpenFile { source, binding, label }))
    }

    /// Tells what was left out, after the file at `path`, which is the last.
    fn finish(&self, path: &Path) -> Result<()> {
        let Tally { rows, unlabelled, unseen_categories, classes, .. } = &self.tally;
        self.bad_rows.report(self.progress);
        if *unlabelled > 0 {
            self.progress
                .note(&format!("left out {} without a label", counted(*unlabelled, "row")));
        }
        if let (cells, Some((feature, name))) = unseen_categories {
            let (cells, column) =
                (counted(*cells, "cell"), quoted(&self.rules.about.columns[*feature].name));
            self.progress.note(&format!(
                "{cells} with a category that the model has not seen, such as {} in {column}",
                quoted(name)
            ));
        }
        let (known, unseen) = classes.split_at(self.rules.about.classes.len());
        if self.rules.labels == Labels::Required && !unseen.is_empty() {
            self.progress.note(&format!(
                "rows labelled {} count as wrong, since the model only has the classes {}",
                listed(unseen),
                listed(known)
            ));
        }
        if *rows == 0 { Err(Fault::row("there are no rows").error(path, &[])) } else { Ok(()) }
    }
}

impl Tally {
    /// Joins the chunks of a block, for a model with `known` classes.
    fn join(
        &mut self,
        parts: Vec<Part<Converter<'_>>>,
        binding: &Binding,
        known: usize,
    ) -> Result<Batch> {
        let mut batch = Batch { width: binding.features.len(), ..Batch::default() };
        batch.values.reserve_exact(parts.iter().map(|part| part.sink.values.len()).sum());
        for Part { sink, lines, gaps, .. } in parts {
            let (offset, mut changes) = (batch.lines.len(), sink.stretches.into_iter().peekable());
            for (row, gap) in gaps.into_iter().enumerate() {
                let change = changes.next_if(|(at, _)| *at == row);
                let changed = change.is_some_and(|(_, keys)| {
                    std::mem::replace(&mut self.stretch, keys) != self.stretch
                });
                if changed || gap.starts_recording(binding.recording.is_some()) {
                    batch.starts.push(offset + row);
                }
            }
            let unseen = self.number_unseen(sink.unseen_labels)?;
            batch.truths.extend(sink.truths.into_iter().map(|truth| match truth {
                Some(Truth::Class(class)) if class as usize >= known => {
                    Some(Truth::Class(unseen[class as usize - known]))
                }
                other => other,
            }));
            batch.values.extend(sink.values);
            batch.lines.extend(lines);
            self.unlabelled += sink.unlabelled;
            self.unseen_categories.0 += sink.unseen_categories.0;
            self.unseen_categories.1 = self.unseen_categories.1.take().or(sink.unseen_categories.1);
        }
        self.rows += batch.lines.len() as u64;
        Ok(batch)
    }

    /// The index among all classes of each of a chunk's unseen labels.
    fn number_unseen(&mut self, labels: HashMap<String, u32>) -> Result<Vec<u32>> {
        let mut labels: Vec<_> = labels.into_iter().collect();
        labels.sort_unstable_by_key(|&(_, index)| index);
        let number = |(name, _): (String, u32)| {
            *self.unseen_labels.entry(Key::of(&name)).or_insert_with(|| {
                self.classes.push(name);
                self.classes.len() as u32 - 1
            })
        };
        let indices = labels.into_iter().map(number).collect();
        if self.unseen_labels.len() > limits::CLASSES {
            let limit = limits::CLASSES;
            return Err(Error::Data(format!(
                "more than {limit} labels are unknown to the model; give the right column with --label"
            )));
        }
        Ok(indices)
    }
}
