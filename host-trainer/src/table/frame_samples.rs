//! Gives the rows of a table in memory as the values of a trained model's columns.

use std::ops::Range;

use arbusto_model::InputType;
use arbusto_model::about::About;
use rayon::prelude::*;

use super::batch::{BatchJoiner, ChunkValues, Converters, Unseen};
use super::binding::Binding;
use super::cell::{self, Missing, Notation};
use super::convert::{Place, Value, flag};
use super::fault::Fault;
use super::frame::{self, Frame, Series};
use super::samples::{Labels, SampleSource};
use super::sniff::Layout;
use super::source::{Gap, Part, Sink};
use crate::dataset::Batch;
use crate::text::quoted;
use crate::timing::SampleRate;
use crate::{Progress, Result};

/// The most values in a batch, which bounds the memory and the time between two reports of progress.
const BATCH_VALUES: usize = 1 << 20;
/// The values that a thread converts at a time. They stay in its cache while it takes column after column.
const TASK_VALUES: usize = 1 << 13;

/// The rows of a frame, matched to a model's columns.
pub struct FrameSamples<'a> {
    about: &'a About,
    series: Vec<&'a Series<'a>>,
    layout: Layout,
    /// Where the frame has each feature. These are converted column by column.
    features: Vec<usize>,
    /// Where it has labels, recordings and groups. These are converted row by row, as a file's are.
    binding: Binding,
    labels: Labels,
    converters: Converters,
    joiner: BatchJoiner,
    gaps: Vec<Gap>,
    rates: Vec<SampleRate>,
    next_row: usize,
    progress: &'a dyn Progress,
}

impl<'a> FrameSamples<'a> {
    /// Matches `frame` to a model that `about` describes and that takes this `input`.
    pub fn new(
        frame: &'a Frame<'a>,
        (about, input): (&'a About, InputType),
        ignore_times: bool,
        labels: Labels,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let layout = frame.layout(ignore_times)?;
        let mut binding = bind(frame, &layout, about).map_err(|it| frame::error(it, &[]))?;
        binding.label = match (labels, binding.label, &about.normal) {
            (Labels::Ignore, ..) => None,
            (Labels::Required, None, Some(normal)) => Some(Place::Path(normal.clone())),
            (Labels::Required, None, None) => {
                let cause = format!("there are no labels, and no column {}", quoted(&about.label));
                return Err(frame::error(Fault::row(cause), &[]));
            }
            (_, label, _) => label,
        };
        let (gaps, rates) = frame.timing(layout.clock);
        let missing = Missing::new(&about.missing);
        progress.start("Reading", gaps.len() as u64);
        Ok(Self {
            about,
            series: frame.series(),
            layout,
            features: std::mem::take(&mut binding.features),
            binding,
            labels,
            converters: Converters::new(about, input, &missing, labels == Labels::Required),
            joiner: BatchJoiner::new(about),
            gaps,
            rates,
            next_row: 0,
            progress,
        })
    }

    /// A batch with all but the values of those `rows` that are wanted.
    fn describe(&mut self, rows: Range<usize>) -> Result<Batch> {
        let (binding, layout, series) = (&self.binding, &self.layout, &self.series);
        let columns = binding.label.iter().flat_map(Place::columns);
        let columns = columns.chain(binding.recording).chain(binding.group);
        let texts = |at: usize| (at, Vec::from_iter(rows.clone().map(|row| series[at].text(row))));
        let (texts, mut cells) = (Vec::from_iter(columns.map(texts)), vec![&[][..]; series.len()]);
        let mut part = Part {
            sink: ChunkValues::new(&self.converters, binding, layout),
            lines: Vec::with_capacity(rows.len()),
            gaps: Vec::with_capacity(rows.len()),
            empty: Vec::new(),
            unterminated: false,
        };
        for row in rows.clone() {
            texts.iter().for_each(|(at, texts)| cells[*at] = texts[row - rows.start].as_bytes());
            let line = frame::line(row);
            if part.sink.row(&cells).map_err(|it| frame::error_on(line, it, &layout.names))? {
                part.lines.push(line);
                part.gaps.push(self.gaps[row]);
            } else if let Some(next) = self.gaps.get_mut(row + 1) {
                *next = Gap::Break;
            }
        }
        self.joiner.join(vec![part], binding.recording.is_some())
    }

    /// The values of one `feature` in `rows`. Its unseen categories are added to `unseen`.
    fn column(&self, feature: usize, rows: Range<usize>, unseen: &mut Unseen) -> Result<Vec<f32>> {
        let (at, (converter, unseen_index)) =
            (self.features[feature], &self.converters.features[feature]);
        if converter.keeps_numbers()
            && let Some(values) = self.series[at].plain_numbers(rows.clone())
        {
            return Ok(values);
        }
        let is_numeric = self.about.columns[feature].categories.is_empty();
        let number = |value| is_numeric.then(|| converter.number(value).ok()).flatten();
        let word = |row, cell: &[u8]| match converter.cell(cell, Notation::PLAIN) {
            Ok(Value::Known(value)) => Ok(value),
            Ok(Value::Unseen(name)) => {
                unseen.1.get_or_insert((feature, name));
                Ok(*unseen_index)
            }
            // A model that has learned from 0 and 1 may be given truth values.
            Err(cause) => flag(&cell::text(cell), &Missing::default())
                .filter(|value| !value.is_nan())
                .ok_or_else(|| {
                    frame::error_on(frame::line(row), Fault::cell(at, cause), &self.layout.names)
                }),
        };
        let values = self.series[at].convert(rows, number, word)?;
        if !is_numeric {
            unseen.0 += values.iter().filter(|&value| value == unseen_index).count() as u64;
        }
        Ok(values)
    }

    /// Writes the features of the rows from `start` on to `out`, one row after another.
    fn convert(&self, start: usize, out: &mut [f32]) -> Result<Unseen> {
        let (width, mut unseen) = (self.features.len(), Unseen::default());
        for feature in 0..width {
            let values = self.column(feature, start..start + out.len() / width, &mut unseen)?;
            out.chunks_exact_mut(width).zip(values).for_each(|(row, value)| row[feature] = value);
        }
        Ok(unseen)
    }

    /// The features of `rows`, one row after another.
    fn values(&mut self, rows: Range<usize>) -> Result<Vec<f32>> {
        let width = self.features.len();
        // Even a wide table gives each column enough rows to pay for the start of its conversion.
        let task_rows = (TASK_VALUES / width).max(64);
        let mut values = vec![0.0; rows.len() * width];
        let tasks = values.par_chunks_mut(task_rows * width).enumerate();
        let found = tasks.map(|(task, out)| self.convert(rows.start + task * task_rows, out));
        for unseen in found.collect::<Vec<_>>() {
            self.joiner.add_unseen_categories(unseen?);
        }
        Ok(values)
    }
}

impl SampleSource for FrameSamples<'_> {
    fn next_batch(&mut self) -> Result<Option<Batch>> {
        let width = self.features.len();
        while self.next_row < self.gaps.len() {
            let rows = self.next_row..self.gaps.len().min(self.next_row + BATCH_VALUES / width);
            self.next_row = rows.end;
            let mut batch = self.describe(rows.clone())?;
            batch.values = self.values(rows.clone())?;
            if batch.lines.len() < rows.len() {
                let start = |line: u64| (line - frame::line(rows.start)) as usize * width;
                let kept = batch.lines.iter().flat_map(|&it| &batch.values[start(it)..][..width]);
                batch.values = kept.copied().collect();
            }
            self.progress.advance(rows.len() as u64);
            if !batch.lines.is_empty() {
                return Ok(Some(batch));
            }
        }
        self.joiner.report(self.about, self.labels == Labels::Required, self.progress);
        Ok(None)
    }

    fn rates(&self) -> &[SampleRate] {
        &self.rates
    }

    fn is_clip(&self) -> bool {
        false
    }

    fn classes(&self) -> &[String] {
        &self.joiner.classes
    }
}

/// Where a frame with this `layout` has what the model needs.
fn bind(frame: &Frame<'_>, layout: &Layout, about: &About) -> Result<Binding, Fault> {
    let (mut columns, expected) = (layout.clone(), Frame::columns_for(about));
    columns.names.truncate(frame.columns.len());
    if (!layout.has_header || about.source.headerless) && expected.len() == columns.names.len() {
        // Names that the model made up are in the order of the columns.
        let has_names = expected.iter().all(|name| columns.names.contains(name));
        if !(layout.has_header && has_names) {
            (columns.names, columns.has_header) = (expected, true);
        }
    }
    let found = Binding::new(&columns, about, &Default::default())?;
    let [group, recording, label] = frame.places();
    Ok(Binding {
        group: group.or(found.group),
        recording: recording.or(found.recording),
        label: label.map(Place::Column).or(found.label),
        ..found
    })
}
