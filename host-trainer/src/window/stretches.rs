//! The stretches of samples that no window may leave, and a count of those that are too short.

use std::ops::Range;

use crate::dataset::Target;
use crate::{Dataset, Error, Progress, Result};

/// The most short stretches whose places a note gives.
const MAX_LISTED: usize = 3;

/// The runs of rows that have one recording, one group and one class.
pub(super) fn stretches(samples: &Dataset) -> Vec<Range<usize>> {
    let class = |row: usize| match &samples.target {
        Target::Classes { labels, .. } => labels[row],
        Target::Values(_) => 0,
    };
    let kind = |row: usize| (class(row), samples.groups.as_ref().map(|groups| groups.ids[row]));
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut recordings = samples.recordings.iter().peekable();
    for row in 0..samples.rows() {
        let starts = recordings.next_if_eq(&&(row as u32)).is_some();
        match found.last_mut() {
            Some(stretch) if !starts && kind(stretch.start) == kind(row) => stretch.end += 1,
            _ => found.push(row..row + 1),
        }
    }
    found
}

/// The stretches seen so far: runs of samples with one recording, one group and one label.
#[derive(Clone, Debug)]
pub(super) struct Stretches {
    window: usize,
    count: usize,
    longest: usize,
    short: usize,
    short_samples: usize,
    short_places: Vec<String>,
}

impl Stretches {
    pub(super) fn new(window: u16) -> Self {
        let (window, short_places) = (window.into(), Vec::new());
        Self { window, count: 0, longest: 0, short: 0, short_samples: 0, short_places }
    }

    /// Counts a stretch, which starts at `place`.
    pub(super) fn add(&mut self, samples: usize, place: impl FnOnce() -> String) {
        (self.count, self.longest) = (self.count + 1, self.longest.max(samples));
        if samples < self.window {
            (self.short, self.short_samples) = (self.short + 1, self.short_samples + samples);
            self.short_places.extend((self.short <= MAX_LISTED).then(place));
        }
    }

    /// Says how many were too short, and fails if all were.
    pub(super) fn report(&self, progress: &dyn Progress) -> Result<()> {
        let Self { window, count, longest, short, short_samples, .. } = *self;
        if longest < window {
            return Err(Error::Data(format!(
                "no recording is long enough for a window of {window} samples: the longest has \
                 {longest}. A change of label, a blank line, a gap in the times and a left-out row each end one"
            )));
        }
        if short > 0 {
            let verb = if short == 1 { "is" } else { "are" };
            let more = if short > MAX_LISTED { ", ..." } else { "" };
            progress.note(&format!(
                "{short} of {count} recordings {verb} too short for a window of {window} samples, \
                 which leaves out {short_samples} samples (from {}{more}).",
                self.short_places.join(", ")
            ));
        }
        Ok(())
    }
}
