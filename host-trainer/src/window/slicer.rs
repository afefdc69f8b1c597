//! Turns the batches of samples that the table reader gives into batches of windows.

use super::Stream;
use super::stretches::Stretches;
use crate::table::{Batch, Truth};
use crate::{ModelFile, Progress, Result};

/// Cuts the samples for a model into its windows. These may span batches.
#[derive(Clone, Debug)]
pub struct Slicer<'a> {
    stream: Stream<'a>,
    /// The class of the last sample that was marked, if it had one.
    class: Option<u32>,
    /// The first line of the stretch that is being cut, and its samples so far.
    stretch: Option<(u64, usize)>,
    /// Whether that stretch has given a window.
    begun: bool,
    stretches: Stretches,
}

impl<'a> Slicer<'a> {
    /// The slicer of a model, if it has a window.
    pub fn new(file: &'a ModelFile) -> Option<Self> {
        let stream = Stream::new(file)?;
        let stretches = Stretches::new(stream.window().length);
        Some(Self { stream, class: None, stretch: None, begun: false, stretches })
    }

    /// Starts a recording wherever the class changes. Call it on each batch in turn.
    pub fn mark(&mut self, samples: &mut Batch) {
        for (row, truth) in samples.truths.iter().enumerate() {
            let class = if let Truth::Class(class) = *truth { Some(class) } else { None };
            if std::mem::replace(&mut self.class, class) != class {
                samples.starts.push(row);
            }
        }
        samples.starts.sort_unstable();
        samples.starts.dedup();
    }

    /// The windows that marked `samples` complete, if any. Each has its last sample's label and line.
    pub fn cut(&mut self, samples: &Batch) -> Result<Option<Batch>> {
        let width = self.stream.window().features.into();
        let mut windows = Batch { width, ..Batch::default() };
        let mut starts = samples.starts.iter().peekable();
        for (row, sample) in samples.rows().enumerate() {
            if starts.next_if_eq(&&row).is_some() {
                self.end_stretch();
            }
            self.stretch.get_or_insert((samples.lines[row], 0)).1 += 1;
            if let Some(features) = self.stream.push(sample)? {
                if !std::mem::replace(&mut self.begun, true) {
                    windows.starts.push(windows.lines.len());
                }
                windows.values.extend(features.iter().map(|&feature| f32::from(feature)));
                windows.truths.push(samples.truths[row]);
                windows.lines.push(samples.lines[row]);
            }
        }
        Ok((!windows.lines.is_empty()).then_some(windows))
    }

    /// Reports the recordings that were too short, and fails if all were. Call it once.
    pub fn finish(&mut self, progress: &dyn Progress) -> Result<()> {
        self.end_stretch();
        self.stretches.report(progress)
    }

    fn end_stretch(&mut self) {
        if let Some((line, samples)) = self.stretch.take() {
            self.stretches.add(samples, || format!("line {line}"));
        }
        self.stream.restart();
        self.begun = false;
    }
}
