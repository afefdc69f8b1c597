//! Streams the rows of files to a trained model, through its window if it has one.

use std::path::Path;

use crate::dataset::Batch;
use crate::ranges::RangeCheck;
use crate::table::{LabelOptions, Labels, ReadOptions, Samples};
use crate::window::Slicer;
use crate::{ModelFile, Progress, Result};

/// The rows of files, matched to a model's columns and read in bounded memory.
pub struct Rows<'a> {
    samples: Samples<'a>,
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
        let about = model.about();
        let rule = model.model().events().copied();
        let slicer = model.stream().map(|stream| Slicer::new(stream, &about.columns, rule));
        // A change of label ends a window, so every command cuts the same ones.
        let labels =
            if slicer.is_some() && labels == Labels::Ignore { Labels::Optional } else { labels };
        // Without a window, times change no answer.
        let reading = &ReadOptions {
            ignore_times: reading.ignore_times || slicer.is_none(),
            ..reading.clone()
        };
        let samples = Samples::open(
            paths,
            (about, model.model().sample_type()),
            reading,
            options,
            labels,
            progress,
        )?;
        let ranges = RangeCheck::new(&about.ranges, &model.features(), slicer.is_some());
        Ok(Self { samples, slicer, has_ended: false, has_reported: false, ranges, progress })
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
                slicer.check_rates(&self.samples.rates)?;
                batch = slicer.mark(batch, self.samples.is_clip);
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
