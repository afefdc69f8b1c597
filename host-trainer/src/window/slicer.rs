//! Turns the batches of samples that the table reader gives into batches of windows.

use arbusto_model::about::ColumnInfo;
use arbusto_model::event::EventRule;
use arbusto_model::window::Plan;

use super::filler::Filler;
use super::occurrences::Occurrences;
use super::replaced::Replaced;
use super::stretches::Stretches;
use super::{Examples, Stream};
use crate::dataset::{Batch, Position, SampleRate, Truth};
use crate::text::counted;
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
    /// For a model of events, whose windows cross changes of label.
    events: Option<(Filler, Occurrences)>,
}

impl<'a> Slicer<'a> {
    /// The slicer of a model that has this `stream`, these `columns` and perhaps a `rule` for events.
    pub fn new(stream: Stream<'a>, columns: &'a [ColumnInfo], rule: Option<EventRule>) -> Self {
        let window = stream.window();
        let events = rule.map(|rule| {
            (
                Filler::new(window, rule),
                Occurrences::new(rule.background, window.length, window.hop),
            )
        });
        let (stretches, axes) = (Stretches::new(window.length), Plan::of(window).axes);
        let kept = (0..window.axes).filter(|&at| window.reads(at)).map(usize::from);
        let replaced = kept.map(|at| (at, Replaced::new(&columns[at].name, axes[at]))).collect();
        let (class, stretch, begun, next, examples) = Default::default();
        Self { stream, class, stretch, begun, stretches, replaced, next, examples, events }
    }

    /// For a model of events, the class of each occurrence that has been cut, and the samples of the
    /// files among those that have been cut.
    pub fn occurrences(&self) -> Option<(&[u32], u64)> {
        let (filler, occurrences) = self.events.as_ref()?;
        Some((&occurrences.classes, occurrences.samples.saturating_sub(filler.added)))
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

    /// Makes the next `samples` ready to be cut, and counts what [`Slicer::finish`] reports. Call it on
    /// each batch in turn, and with `None` at the end. It may hold samples back until a later call.
    pub fn mark(&mut self, mut samples: Option<Batch>, is_clip: bool) -> Option<Batch> {
        match (&mut self.events, &mut samples) {
            (Some((filler, _)), _) => samples = Some(filler.fill(samples.as_ref())),
            (None, Some(samples)) => self.separate(samples, is_clip),
            (None, None) => {}
        }
        let samples = samples.filter(|samples| !samples.lines.is_empty())?;
        let mut starts = samples.starts.iter().peekable();
        for (row, sample) in samples.rows().enumerate() {
            if starts.next_if_eq(&&row).is_some() {
                self.end_stretch();
            }
            self.stretch.get_or_insert((samples.lines[row], 0)).1 += 1;
            self.replaced.iter_mut().for_each(|(at, replaced)| replaced.add(sample[*at]));
        }
        Some(samples)
    }

    /// Starts a recording wherever the class changes. A batch that `is_clip`, whole, is filled up to
    /// one window.
    fn separate(&mut self, samples: &mut Batch, is_clip: bool) {
        let (length, last) = (usize::from(self.stream.window().length), samples.lines.len() - 1);
        if is_clip && samples.lines.len() < length {
            samples.values.resize(length * samples.width, 0.0);
            samples.truths.resize(length, samples.truths[last]);
            samples.lines.resize(length, samples.lines[last]);
        }
        for (row, truth) in samples.truths.iter().enumerate() {
            let class = truth.and_then(class);
            if std::mem::replace(&mut self.class, class) != class {
                samples.starts.push(row);
            }
        }
        samples.starts.sort_unstable();
        samples.starts.dedup();
    }

    /// The windows that marked `samples` complete, if any. Each has its last sample's line, and its
    /// label too unless the model finds events.
    pub fn cut(&mut self, samples: &Batch) -> Result<Option<Batch>> {
        let width = self.stream.window().features.into();
        let mut windows = Batch { width, ..Batch::default() };
        let mut starts = samples.starts.iter().peekable();
        let mut positions = samples.positions.iter().peekable();
        for (row, sample) in samples.rows().enumerate() {
            if starts.next_if_eq(&&row).is_some() {
                self.stream.restart();
                self.begun = false;
                self.events.iter_mut().for_each(|(_, occurrences)| occurrences.restart());
            }
            if let Some((_, position)) = positions.next_if(|(start, _)| *start == row) {
                self.next = position.clone();
            }
            self.examples.iter_mut().for_each(|examples| examples.push(sample));
            if let Some((_, occurrences)) = &mut self.events {
                occurrences.push(samples.truths[row].and_then(class));
            }
            if let Some(features) = self.stream.push(sample)? {
                windows.values.extend(features.iter().map(|&feature| f32::from(feature)));
                self.describe(samples.truths[row], samples.lines[row], &mut windows);
            }
            self.next.sample += 1;
        }
        Ok((!windows.lines.is_empty()).then_some(windows))
    }

    /// Adds to `windows` all but the features of the one that a sample with this label and line ends.
    fn describe(&mut self, mut truth: Option<Truth>, line: u64, windows: &mut Batch) {
        if !std::mem::replace(&mut self.begun, true) {
            windows.starts.push(windows.lines.len());
        }
        if let Some((_, occurrences)) = &self.events {
            truth = truth.and(Some(Truth::Class(occurrences.label())));
            windows.occurrences.push(occurrences.in_window());
        }
        if let Some((examples, truth)) = self.examples.as_mut().zip(truth) {
            examples.offer(truth);
        }
        windows.truths.push(truth);
        windows.positions.push((windows.lines.len(), self.next.clone()));
        windows.lines.push(line);
    }

    /// Reports the values that were replaced and the recordings that were too short, and fails if
    /// all were. Call it once.
    pub fn finish(&mut self, progress: &dyn Progress) -> Result<()> {
        self.end_stretch();
        self.replaced.iter().for_each(|(_, replaced)| replaced.report(progress));
        if let Some((Filler { recordings: count @ 1.., .. }, _)) = self.events {
            progress.note(&format!(
                "In {} too short to give an event, the first and the last sample are repeated.",
                counted(count, "recording")
            ));
        }
        self.stretches.report(progress)
    }

    fn end_stretch(&mut self) {
        if let Some((line, samples)) = self.stretch.take() {
            self.stretches.add(samples, || format!("line {line}"));
        }
    }
}

fn class(truth: Truth) -> Option<u32> {
    if let Truth::Class(class) = truth { Some(class) } else { None }
}
