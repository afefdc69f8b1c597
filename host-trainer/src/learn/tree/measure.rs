//! What the search for a split needs to know about classes or values.
//!
//! A set of rows has a *score*: the most that rows of its weight could have, less their total
//! impurity. The best split has the highest sum of its two sides' scores. Total impurity never
//! falls when a row joins a set, which is what lets a histogram bound the splits inside a bin.

use super::ranked::BINS;
use super::sample::WeightedRow;

/// The histograms that one pass over the rows fills. They share the cost of reading each row.
pub(super) const LANES: usize = 4;
/// The bins that are weighed together, in vector registers.
pub(super) const GROUP: usize = 16;

/// A node's rows, taken together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    pub weight: u32,
    /// The heaviest class, or the mean.
    pub value: f32,
    /// The score of the node as it is.
    pub unsplit: f64,
    /// The score of a split into two pure sides.
    pub perfect: f64,
    /// Scores that are this close differ only by rounding.
    pub tolerance: f64,
    /// Whether all rows have the same target.
    pub pure: bool,
}

/// Scores the ways of dividing one node. Every method is about the node that was last opened.
pub(super) trait Measure {
    /// Running totals of the rows that have moved to the left.
    type Sweep;
    /// Totals for each border between occupied bins. Border 0 lies before the first.
    type Histogram: Default;

    /// Starts on a node, which has at least one row.
    fn open(&mut self, samples: &[WeightedRow]) -> Summary;

    /// How many numbers a bin holds, as a guide to the cost of a histogram.
    fn width(&self) -> usize;

    /// Puts every row on the right.
    fn start(&mut self) -> Self::Sweep;

    /// Puts the rows before a border on the left, and the rest on the right.
    fn start_at(&mut self, histogram: &Self::Histogram, border: usize) -> Self::Sweep;

    /// Moves a row to the left.
    fn shift(&mut self, sweep: &mut Self::Sweep, target: u32, weight: u32);

    /// The score of the two sides, neither of which is empty.
    fn score(&self, sweep: &Self::Sweep) -> f64;

    /// Adds up the rows by their `bins`, one in each of the first lanes.
    fn count<const N: usize>(&mut self, samples: &[WeightedRow], bins: impl Fn(u32) -> [u8; N]);

    /// Gives the weight in each of the first bins of a lane.
    fn weigh(&self, lane: usize, weights: &mut [[u32; GROUP]]);

    /// Moves a lane's counts into `histogram`, and gives the score of each inner border.
    fn accumulate(
        &mut self,
        lane: usize,
        occupied: &[u8],
        weights: &[u32; BINS],
        histogram: &mut Self::Histogram,
        scores: &mut [f64],
    );

    /// Whether a split between a border and the next could score above `bar`.
    fn could_beat(&self, histogram: &Self::Histogram, border: usize, bar: f64) -> bool;
}
