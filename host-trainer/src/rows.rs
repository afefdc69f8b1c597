//! Streams the rows of files to a trained model, through its window if it has one.

use std::path::Path;

use arbusto_model::about::ColumnRange;

use crate::dataset::Batch;
use crate::ranges::RangeCheck;
use crate::table::{Frame, FrameSamples, LabelOptions, Labels, ReadOptions, SampleSource, Samples};
use crate::window::Slicer;
use crate::{ModelFile, Progress, Result};

/// The rows of files, matched to a model's columns and read in bounded memory.
pub struct Rows<'a> {
    samples: Box<dyn SampleSource + 'a>,
    /// For a model with a window.
    pub(crate) slicer: Option<Slicer<'a>>,
    has_ended: bool,
    has_reported: bool,
    /// Counts the rows that are unlike those of training.
    pub(crate) ranges: RangeCheck,
    progress: &'a dyn Progress,
}

impl<'a> Rows<'a> {
    /// Prepares to read files, folders and patterns; `-` is standard input. A pipe or a port gives
    /// its rows as they arrive. Notes go to `progress`.
    pub fn open(
        paths: &[impl AsRef<Path>],
        model: &'a ModelFile,
        reading: &ReadOptions,
        options: &LabelOptions,
        labels: Labels,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let (labels, ignore_times) = needs(model, labels);
        let reading =
            &ReadOptions { ignore_times: reading.ignore_times || ignore_times, ..reading.clone() };
        let about = (model.about(), model.model().sample_type());
        let samples = Samples::open(paths, about, reading, options, labels, progress)?;
        Ok(Self::new(Box::new(samples), model, &model.about().ranges, progress))
    }

    /// As [`Rows::open`], for a table in memory. The line of a row is its index plus one. With
    /// [`Labels::Ignore`], the rows are not compared with the ranges of training.
    pub fn of_frame(
        frame: &'a Frame<'a>,
        model: &'a ModelFile,
        reading: &ReadOptions,
        labels: Labels,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let ranges = if labels == Labels::Ignore { &[] } else { &model.about().ranges[..] };
        let (labels, ignore_times) = needs(model, labels);
        let about = (model.about(), model.model().sample_type());
        let samples = FrameSamples::new(
            frame,
            about,
            reading.ignore_times || ignore_times,
            labels,
            progress,
        )?;
        Ok(Self::new(Box::new(samples), model, ranges, progress))
    }

    fn new(
        samples: Box<dyn SampleSource + 'a>,
        model: &'a ModelFile,
        ranges: &[ColumnRange],
        progress: &'a dyn Progress,
    ) -> Self {
        let rule = model.model().events().copied();
        let slicer = model.stream().map(|stream| Slicer::new(stream, &model.about().columns, rule));
        let ranges = RangeCheck::new(ranges, &model.features(), slicer.is_some());
        Self { samples, slicer, has_ended: false, has_reported: false, ranges, progress }
    }

    /// The next rows, or `None` after the last. Files without any row are an error. For a model
    /// with a window, each row holds the features of a window.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        while let Some(samples) = self.next_samples()? {
            let batch = match &mut self.slicer {
                Some(slicer) => slicer.cut(&samples)?,
                None => Some(samples),
            };
            if let Some(batch) = batch {
                batch.rows().for_each(|row| self.ranges.add(row));
                return Ok(Some(batch));
            }
        }
        Ok(None)
    }

    /// As [`Rows::next_batch`], but with the files' own rows even for a model with a window.
    pub fn next_samples(&mut self) -> Result<Option<Batch>> {
        while !self.has_ended {
            let mut batch = self.samples.next_batch()?;
            self.has_ended = batch.is_none();
            if let Some(slicer) = &mut self.slicer {
                slicer.check_rates(self.samples.rates())?;
                batch = slicer.mark(batch, self.samples.is_clip());
            }
            if batch.is_some() {
                return Ok(batch);
            }
        }
        if !std::mem::replace(&mut self.has_reported, true) {
            self.ranges.report(self.progress);
            self.slicer.as_mut().map_or(Ok(()), |slicer| slicer.finish(self.progress))?;
        }
        Ok(None)
    }

    /// For a model of events, the class of each occurrence so far, and the number of samples.
    pub(crate) fn occurrences(&self) -> Option<(&[u32], u64)> {
        self.slicer.as_ref()?.occurrences()
    }

    /// The model's classes, and then the labels met so far that it does not know.
    pub fn classes(&self) -> &[String] {
        self.samples.classes()
    }
}

/// The labels that `model` must be given if these are `wanted`, and whether times can be ignored.
fn needs(model: &ModelFile, wanted: Labels) -> (Labels, bool) {
    match (model.model().window(), wanted) {
        // A change of label ends a window, so every command cuts the same ones.
        (Some(_), Labels::Ignore) => (Labels::Optional, false),
        // Without a window, times change no answer.
        (window, _) => (wanted, window.is_none()),
    }
}
