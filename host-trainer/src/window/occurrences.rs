//! Follows the labels of a stream, to say which occurrences a window holds and what it is to answer.

use std::collections::VecDeque;
use std::ops::Range;

/// A window has the class of an occurrence if it holds this share of it, or if this share of the
/// window is part of it. Less of a gesture is too like another gesture.
const COVERED: f64 = 0.85;

/// The occurrences in a stream: the runs of samples with one label other than the background.
#[derive(Clone, Debug)]
pub struct Occurrences {
    /// The class of each so far.
    pub classes: Vec<u32>,
    /// The samples so far.
    pub samples: u64,
    background: u32,
    length: u64,
    hop: u64,
    /// The samples of the latest ones, as far as they reach into the last `length` samples.
    latest: VecDeque<Range<u64>>,
}

impl Occurrences {
    /// For windows of `length` samples, of which one starts after every `hop`.
    pub(super) fn new(background: u16, length: u16, hop: u16) -> Self {
        let (background, length, hop) = (background.into(), length.into(), hop.into());
        Self { classes: Vec::new(), samples: 0, background, length, hop, latest: VecDeque::new() }
    }

    /// Starts a recording.
    pub(super) fn restart(&mut self) {
        self.latest.clear();
    }

    /// Takes the class of the next sample. One without a label counts as background.
    pub(super) fn push(&mut self, class: Option<u32>) {
        let (now, class) = (self.samples, class.unwrap_or(self.background));
        self.samples += 1;
        match self.latest.back_mut() {
            _ if class == self.background => {}
            Some(last) if last.end == now && self.classes.last() == Some(&class) => last.end += 1,
            _ => {
                self.classes.push(class);
                self.latest.push_back(now..now + 1);
            }
        }
        self.latest.pop_front_if(|oldest| oldest.end + self.length <= self.samples);
    }

    /// The numbers of those that have a sample in the window that ends here.
    pub(super) fn in_window(&self) -> Range<usize> {
        self.classes.len() - self.latest.len()..self.classes.len()
    }

    /// The right answer for the window that ends here: the latest occurrence that it covers, or else
    /// the background. One that still goes on may last any time, as far as a chip can know.
    pub(super) fn label(&self) -> u32 {
        let is_covered = |samples: &Range<u64>| {
            let inside = samples.end - samples.start.max(self.samples - self.length);
            let known = if samples.end < self.samples { samples.end - samples.start } else { !0 };
            let whole = known.min(self.length);
            // With a long hop, less must do, or an occurrence could fall between two windows.
            let reachable = self.length.saturating_sub(self.hop).max(whole / 2);
            inside as f64 >= COVERED * whole as f64 || inside >= reachable
        };
        let mut latest = self.latest.iter().rev().zip(self.classes.iter().rev());
        latest.find(|(samples, _)| is_covered(samples)).map_or(self.background, |(_, &class)| class)
    }
}
