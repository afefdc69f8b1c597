//! Rows as a trained model takes them, a few at a time.

use std::ops::Range;
use std::sync::Arc;

use super::target::Truth;

/// Consecutive rows of one file, as a model takes them. There is at least one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// The number of values in a row.
    pub width: usize,
    /// The rows, one after another. NaN is a missing value.
    pub values: Vec<f32>,
    /// The label of each row, if it has one. A class is an index into `Rows::classes`.
    pub truths: Vec<Option<Truth>>,
    /// The line of each row in its file, from 1.
    pub lines: Vec<u64>,
    /// The rows of this batch that start a recording, ascending.
    pub starts: Vec<usize>,
    /// The rows of this batch that follow empty rows of the table, each with the number of those.
    pub empty: Vec<(usize, usize)>,
    /// The positions of some rows, ascending: of every window's last sample, or else of the first
    /// row of each recording in the file.
    pub positions: Vec<(usize, Position)>,
    /// For each window of a model of events, the numbers of the labelled occurrences in it.
    pub occurrences: Vec<Range<usize>>,
}

/// Where a sample lies. After a gap, a recording that a column names counts on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The name of its recording.
    pub recording: Arc<str>,
    /// Its number in that recording, from 0.
    pub sample: u64,
}

impl Batch {
    /// Each row's values.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width)
    }
}
