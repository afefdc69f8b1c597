//! The stretches of samples that no window may leave, and a count of those that are too short.

use std::ops::Range;

use crate::dataset::Target;
use crate::text::{first_of, quoted};
use crate::{Dataset, Error, Progress, Result};

/// The most short stretches whose places a note gives.
const MAX_LISTED: usize = 3;

/// Cuts `rows` wherever their `kind` changes.
pub(super) fn runs<T: PartialEq>(
    rows: Range<usize>,
    kind: impl Fn(usize) -> T,
) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for row in rows {
        match found.last_mut() {
            Some(run) if kind(run.start) == kind(row) => run.end += 1,
            _ => found.push(row..row + 1),
        }
    }
    found
}

/// The runs of rows that have one recording and one group.
pub(super) fn recordings(samples: &Dataset) -> Vec<Range<usize>> {
    let starts = samples.recordings.iter().map(|&start| samples.rows().min(start as usize));
    let edges = Vec::from_iter([0].into_iter().chain(starts).chain([samples.rows()]));
    let group = |row: usize| samples.groups.as_ref().map(|groups| groups.ids[row]);
    edges.array_windows().flat_map(|&[start, end]| runs(start..end, group)).collect()
}

/// The runs of rows that have one recording, one group and one class.
pub(super) fn stretches(samples: &Dataset) -> Vec<Range<usize>> {
    recordings(samples).into_iter().flat_map(|rows| runs(rows, |row| class(samples, row))).collect()
}

/// The class of a row. All rows of a regression are alike.
fn class(samples: &Dataset, row: usize) -> usize {
    match &samples.target {
        Target::Classes { labels, .. } => labels[row].into(),
        Target::Values(_) => 0,
    }
}

/// A note on the classes that have stretches too `short` for a window, beside their `long` ones.
pub(super) fn dropped_by_class(
    samples: &Dataset,
    short: &[Range<usize>],
    long: &[Range<usize>],
) -> Option<String> {
    let [short, long] = [short, long].map(|stretches| {
        let mut counts = vec![0; samples.classes().len().max(1)];
        stretches.iter().for_each(|stretch| counts[class(samples, stretch.start)] += 1);
        counts
    });
    let counts = samples.classes().iter().zip(short).zip(long).filter(|((_, short), _)| *short > 0);
    let text = |((name, short), long): ((&String, u64), u64)| {
        format!("{short} of {} of {}", short + long, quoted(name))
    };
    let classes = Vec::from_iter(counts.map(text));
    (!classes.is_empty()).then(|| {
        format!(
            "By class, that drops {}. If these are events amid another label, --background LABEL \
             keeps them.",
            first_of(&classes)
        )
    })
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
