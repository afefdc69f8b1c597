//! Turns the batches of samples that the table reader gives into batches of windows.

use arbusto_model::about::ColumnInfo;
use arbusto_model::window::Plan;

use super::replaced::Replaced;
use super::stretches::Stretches;
use super::{Examples, Stream};
use crate::dataset::{Batch, Position, SampleRate, Truth};
use crate::{Progress, Result};

/// Cuts the samples for a model into its windows. These may span batches.
#[derive(Clone, Debug)]
pub struct Slicer<'a> {
    stream: Stream<'a>,
    /// The class of the last sample that was marked, if it had one.
    class: Option<u32>,
    /// The first line of the stretch that is being marked, and its samples so far.
    stretch: Option<(u64, usize)>,
    /// Whether the stretch that is being cut has given a window.
    begun: bool,
    stretches: Stretches,
    /// For each axis that the model reads, with its place in a sample.
    replaced: Vec<(usize, Replaced<'a>)>,
    /// Where the next sample that is cut lies.
    next: Position,
    /// Some of the labelled windows so far, if they were asked for.
    pub examples: Option<Examples>,
}

impl<'a> Slicer<'a> {
    /// The slicer of a model that has this `stream` and these `columns`.
    pub fn new(stream: Stream<'a>, columns: &'a [ColumnInfo]) -> Self {
        let window = stream.window();
        let (stretches, axes) = (Stretches::new(window.length), Plan::of(window).axes);
        let kept = window.kept.iter().map(|&at| usize::from(at));
        let replaced = kept.map(|at| (at, Replaced::new(&columns[at].name, axes[at]))).collect();
        let (class, stretch, begun, next, examples) = Default::default();
        Self { stream, class, stretch, begun, stretches, replaced, next, examples }
    }

    /// Starts to keep [`Slicer::examples`].
    pub fn keep_examples(&mut self) {
        self.examples = Some(Examples::new(self.stream.window()));
    }

    /// Refuses recordings at another rate than the model's, if it has one.
    pub fn check_rates(&self, rates: &[SampleRate]) -> Result<()> {
        let hertz = f64::from(self.stream.window().millihertz) / 1000.0;
        let expected = SampleRate { place: "the model".to_owned(), ..SampleRate::stated(hertz) };
        rates.iter().filter(|_| hertz > 0.0).try_for_each(|rate| rate.check(&expected))
    }

    /// Starts a recording wherever the class changes, and counts what [`Slicer::finish`] reports.
    /// Call it on each batch in turn. A batch that `is_clip`, whole, is filled up to one window.
    pub fn mark(&mut self, samples: &mut Batch, is_clip: bool) {
        let (length, last) = (usize::from(self.stream.window().length), samples.lines.len() - 1);
        if is_clip && samples.lines.len() < length {
            samples.values.resize(length * samples.width, 0.0);
            samples.truths.resize(length, samples.truths[last]);
            samples.lines.resize(length, samples.lines[last]);
        }
        for (row, truth) in samples.truths.iter().enumerate() {
            let class = if let Some(Truth::Class(class)) = *truth { Some(class) } else { None };
            if std::mem::replace(&mut self.class, class) != class {
                samples.starts.push(row);
            }
        }
        samples.starts.sort_unstable();
        samples.starts.dedup();

        let mut starts = samples.starts.iter().peekable();
        for (row, sample) in samples.rows().enumerate() {
            if starts.next_if_eq(&&row).is_some() {
                self.end_stretch();
            }
            self.stretch.get_or_insert((samples.lines[row], 0)).1 += 1;
            self.replaced.iter_mut().for_each(|(at, replaced)| replaced.add(sample[*at]));
        }
    }

    /// The windows that marked `samples` complete, if any. Each has its last sample's label and line.
    pub fn cut(&mut self, samples: &Batch) -> Result<Option<Batch>> {
        let width = self.stream.window().features.into();
        let mut windows = Batch { width, ..Batch::default() };
        let mut starts = samples.starts.iter().peekable();
        let mut positions = samples.positions.iter().peekable();
        for (row, sample) in samples.rows().enumerate() {
            if starts.next_if_eq(&&row).is_some() {
                self.stream.restart();
                self.begun = false;
            }
            if let Some((_, position)) = positions.next_if(|(start, _)| *start == row) {
                self.next = position.clone();
            }
            self.examples.iter_mut().for_each(|examples| examples.push(sample));
            if let Some(features) = self.stream.push(sample)? {
                if !std::mem::replace(&mut self.begun, true) {
                    windows.starts.push(windows.lines.len());
                }
                windows.values.extend(features.iter().map(|&feature| f32::from(feature)));
                windows.truths.push(samples.truths[row]);
                windows.positions.push((windows.lines.len(), self.next.clone()));
                windows.lines.push(samples.lines[row]);
                if let Some((examples, truth)) = self.examples.as_mut().zip(samples.truths[row]) {
                    examples.offer(truth);
                }
            }
            self.next.sample += 1;
        }
        Ok((!windows.lines.is_empty()).then_some(windows))
    }

    /// Reports the values that were replaced and the recordings that were too short, and fails if
    /// all were. Call it once.
    pub fn finish(&mut self, progress: &dyn Progress) -> Result<()> {
        self.end_stretch();
        self.replaced.iter().for_each(|(_, replaced)| replaced.report(progress));
        self.stretches.report(progress)
    }

    fn end_stretch(&mut self) {
        if let Some((line, samples)) = self.stretch.take() {
            self.stretches.add(samples, || format!("line {line}"));
        }
    }
}
