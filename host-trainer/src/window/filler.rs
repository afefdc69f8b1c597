//! Surrounds recordings that are too short to give an event with stillness.

use std::mem::take;
use std::ops::Range;

use arbusto_model::event::EventRule;
use arbusto_model::window::Window;

use crate::dataset::{Batch, Truth};

/// Repeats the first and the last sample of a short recording, so that it passes through the whole
/// window. Training shows the model such stillness around some clips.
#[derive(Clone, Debug)]
pub(super) struct Filler {
    /// The recordings that were filled, and the samples that were added to them.
    pub recordings: u64,
    pub added: u64,
    /// The fewest samples that can give an event, and the copies on each side of fewer.
    enough: usize,
    copies: usize,
    background: Truth,
    /// The current recording so far, or `None` once it has `enough` samples.
    held: Option<Batch>,
}

impl Filler {
    pub fn new(window: &Window<'_>, rule: EventRule) -> Self {
        let length = usize::from(window.length);
        Self {
            recordings: 0,
            added: 0,
            enough: length + usize::from(rule.start - 1) * usize::from(window.hop),
            copies: length - 1,
            background: Truth::Class(rule.background.into()),
            held: None,
        }
    }

    /// Takes the next `samples`, or `None` at the end. Gives those that are ready, which may be none.
    pub fn fill(&mut self, samples: Option<&Batch>) -> Batch {
        let mut ready = Batch::default();
        let Some(samples) = samples else {
            self.end_recording(&mut ready);
            return ready;
        };
        let mut first = 0;
        for &start in &samples.starts {
            self.add(samples, first..start, &mut ready);
            self.end_recording(&mut ready);
            (self.held, first) = (Some(Batch::default()), start);
        }
        self.add(samples, first..samples.lines.len(), &mut ready);
        ready
    }

    fn add(&mut self, samples: &Batch, rows: Range<usize>, ready: &mut Batch) {
        append(self.held.as_mut().unwrap_or(ready), samples, rows);
        if let Some(held) = self.held.take_if(|held| held.lines.len() >= self.enough) {
            ready.starts.push(ready.lines.len());
            append(ready, &held, 0..held.lines.len());
        }
    }

    fn end_recording(&mut self, ready: &mut Batch) {
        let Some(held) = take(&mut self.held) else { return };
        let repeat = |row: usize, ready: &mut Batch| {
            for _ in 0..self.copies {
                ready.values.extend(held.rows().nth(row).unwrap_or_default());
                ready.truths.push(held.truths[row].and(Some(self.background)));
                ready.lines.push(held.lines[row]);
            }
        };
        ready.starts.push(ready.lines.len());
        repeat(0, ready);
        append(ready, &held, 0..held.lines.len());
        repeat(held.lines.len() - 1, ready);
        (self.recordings, self.added) = (self.recordings + 1, self.added + 2 * self.copies as u64);
    }
}

/// Copies some `rows` with their labels, lines and positions.
fn append(to: &mut Batch, from: &Batch, rows: Range<usize>) {
    let [first, end] =
        [rows.start, rows.end].map(|row| from.positions.partition_point(|it| it.0 < row));
    let moved = |(row, position): (usize, _)| (to.lines.len() + row - rows.start, position);
    to.positions.extend(from.positions[first..end].iter().cloned().map(moved));
    to.width = from.width;
    to.values.extend(&from.values[rows.start * from.width..rows.end * from.width]);
    to.truths.extend(&from.truths[rows.clone()]);
    to.lines.extend(&from.lines[rows]);
}
