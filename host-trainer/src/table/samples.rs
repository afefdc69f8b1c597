//! Streams the rows of files as the values of a trained model's columns.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arbusto_model::InputType;
use arbusto_model::about::About;

use super::batch::{BatchJoiner, ChunkValues, Converters};
use super::binding::Binding;
use super::cell::Missing;
use super::convert::Place;
use super::fault::{Fault, Log};
use super::files::Listing;
use super::options::{LabelOptions, ReadOptions};
use super::paths::Naming;
use super::sniff::Layout;
use super::source::{DataFile, Reading};
use crate::dataset::{Batch, Task};
use crate::text::{listed, quoted};
use crate::timing::SampleRate;
use crate::{Progress, Result};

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

/// Rows that are matched to a model's columns, from files or from memory.
pub trait SampleSource {
    /// The next rows, or `None` after the last. Files without any row are an error.
    fn next_batch(&mut self) -> Result<Option<Batch>>;
    /// The rates that have shown since the last batch was asked for.
    fn rates(&self) -> &[SampleRate];
    /// Whether the last batch is a whole clip of sound.
    fn is_clip(&self) -> bool;
    /// The model's classes, and then the labels met so far that it does not know.
    fn classes(&self) -> &[String];
}

/// The rows of files, matched to a model's columns and read in bounded memory.
pub struct Samples<'a> {
    about: &'a About,
    waiting: VecDeque<PathBuf>,
    has_several_files: bool,
    current: Option<(DataFile, Binding)>,
    reading: Reading,
    options: LabelOptions,
    /// How paths give labels: as the options say, and as they did in training.
    namings: [Option<Naming>; 2],
    labels: Labels,
    converters: Converters,
    joiner: BatchJoiner,
    log: Log<'a>,
    progress: &'a dyn Progress,
    rates: Vec<SampleRate>,
    is_clip: bool,
}

impl<'a> Samples<'a> {
    /// Opens the first of `paths`, for a model that `about` describes and that takes this `input`.
    pub fn open(
        paths: &[impl AsRef<Path>],
        (about, input): (&'a About, InputType),
        reading: &ReadOptions,
        options: &LabelOptions,
        labels: Labels,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let listing = Listing::of(paths)?;
        listing.report(progress);
        let missing = Missing::new(about.missing.iter().chain(&reading.missing));
        let mut samples = Self {
            about,
            has_several_files: listing.files.len() > 1,
            waiting: listing.files.into(),
            current: None,
            options: options.clone(),
            namings: [
                Naming::new(options.paths.as_deref(), options.label_from_filename)?,
                Naming::new(about.paths.as_deref(), about.source.label_from_filename)?,
            ],
            labels,
            converters: Converters::new(about, input, &missing, labels == Labels::Required),
            reading: Reading { options: reading.clone(), missing, input },
            joiner: BatchJoiner::new(about),
            log: Log::new(reading.skip_bad_rows, progress),
            progress,
            rates: Vec::new(),
            is_clip: false,
        };
        samples.current = samples.open_next()?;
        Ok(samples)
    }

    fn open_next(&mut self) -> Result<Option<(DataFile, Binding)>> {
        let Some(path) = self.waiting.pop_front() else { return Ok(None) };
        self.joiner.start_file(self.has_several_files.then(|| path.display().to_string()));
        let about = self.about;
        let named = about.columns.iter().filter(|_| !about.by_position && !about.source.headerless);
        let known: Vec<_> = named.map(|column| column.name.clone()).collect();
        let suits = |layout: &Layout| {
            (layout.has_header || layout.has_numbers)
                && Binding::new(layout, about, &self.options).is_ok()
        };
        let source = DataFile::open(&path, &self.reading, &known, Some(&suits), &mut self.log)?;
        let (layout, mut note) =
            (&source.layout, |text: String| self.log.note(&source.path, &text));
        let mut binding =
            Binding::new(layout, about, &self.options).map_err(|fault| source.error(fault))?;
        if binding.by_position && !known.is_empty() {
            note(format!(
                "there is no header, so the columns are taken for {}",
                listed(&binding.names)
            ));
        }
        if binding.label_assumed && known.is_empty() {
            let features = listed(binding.features.iter().map(|&at| &layout.names[at]));
            let label = quoted(&layout.names[layout.names.len() - 1]);
            note(format!(
                "the features are taken to be {features}, and the label {label}; --label names another"
            ));
        }
        if let (Some(name), None) = (&about.source.recording, binding.recording) {
            note(format!(
                "there is no column {}, so a blank line or the end ends a recording",
                quoted(name)
            ));
        }
        binding.label = self.label(&path, binding.label.take())?;
        if let (None, Some(normal), Labels::Required) = (&binding.label, &about.normal, self.labels)
        {
            self.log.note(&source.path, "there is no label, so every row is taken for normal");
            binding.label = Some(Place::Path(normal.clone()));
        }
        source.require_notation(
            binding.features.iter().copied().chain(binding.label.iter().flat_map(Place::columns)),
        )?;
        let cause = match (&binding.label, Task::of(about)) {
            (Some(Place::OneHot(_)), Task::Regress) => {
                "a regression model needs one column of labels; give it with --label".to_owned()
            }
            (Some(Place::Column(at)), Task::Anomaly) if binding.features.contains(at) => format!(
                "the model reads {}, so that cannot be the label; train with it as --label",
                quoted(&layout.names[*at])
            ),
            (None, _) if self.labels == Labels::Required => format!(
                "there is no label column {} among {}; give --label, --label-from-filename or --paths",
                quoted(&about.label),
                listed(&layout.names)
            ),
            _ => return Ok(Some((source, binding))),
        };
        Err(source.error(Fault::row(cause)))
    }

    /// Where the file at `path` has its labels, if its own `columns` may have them.
    fn label(&self, path: &Path, columns: Option<Place>) -> Result<Option<Place>> {
        let [given, trained] = &self.namings;
        // In training, the paths then took the place of a column of labels.
        let overruled = self.options.label.is_none()
            && self.about.source.header.iter().any(|name| name.eq_ignore_ascii_case("label"));
        let naming = given.as_ref().or(trained.as_ref().filter(|_| columns.is_none() || overruled));
        match naming.map(|naming| naming.label(path)) {
            _ if self.labels == Labels::Ignore => Ok(None),
            Some(Ok(label)) => Ok(Some(Place::Path(label))),
            Some(Err(error))
                if self.labels == Labels::Required && (given.is_some() || columns.is_none()) =>
            {
                Err(error)
            }
            _ => Ok(columns),
        }
    }
}

impl SampleSource for Samples<'_> {
    fn next_batch(&mut self) -> Result<Option<Batch>> {
        self.rates.clear();
        while let Some((source, binding)) = &mut self.current {
            let (layout, has_recordings) =
                (Arc::clone(&source.layout), binding.recording.is_some());
            let sink = || ChunkValues::new(&self.converters, binding, &layout);
            let parts = source.next_parts(sink, &mut self.log)?;
            let (has_ended, batch) = (parts.is_empty(), self.joiner.join(parts, has_recordings)?);
            self.rates.extend(source.rates());
            if !batch.lines.is_empty() {
                self.is_clip = source.is_clip && batch.lines[0] == 1 && source.has_ended();
                return Ok(Some(batch));
            }
            if has_ended {
                let path = source.path.clone();
                self.current = self.open_next()?;
                if self.current.is_none() {
                    self.log.report();
                    self.joiner.report(self.about, self.labels == Labels::Required, self.progress);
                    if self.joiner.rows == 0 {
                        return Err(Fault::row("there are no rows").error(&path, &[]));
                    }
                }
            }
        }
        Ok(None)
    }

    fn rates(&self) -> &[SampleRate] {
        &self.rates
    }

    fn is_clip(&self) -> bool {
        self.is_clip
    }

    fn classes(&self) -> &[String] {
        &self.joiner.classes
    }
}
