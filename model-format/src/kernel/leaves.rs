//! From leaves to scores.

use super::pairs;
use super::raw::{count_of, store};
use crate::schema::Number;

/// What to do with the leaf of each tree. It is a trait so that it can be compiled into the loop
/// of whichever walk the forest needs.
pub(super) trait Tally {
    type Output;

    /// Whether it asks for the first tree's leaf only.
    const IS_FIRST: bool = false;

    fn tally(self, leaves: impl Iterator<Item = usize>) -> Self::Output;
}

/// Copies a table of starting values into the scores.
#[inline(always)]
fn start(bias: &[u8], scores: &mut [i32]) {
    pairs::fill(scores, bias.as_chunks().0, |score, &bias| {
        store(score, i32::from_le_bytes(bias));
    });
}

/// Counts votes upwards from `start`, which is negative, and gives the first class to reach 0.
pub(super) struct Vote<'a> {
    pub(super) start: i32,
    pub(super) votes: &'a mut [i32],
}

impl Tally for Vote<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn tally(self, leaves: impl Iterator<Item = usize>) -> Option<usize> {
        for count in &mut *self.votes {
            store(count, self.start);
        }
        for class in leaves {
            let count = count_of(self.votes, class);
            *count = count.wrapping_add(1);
            if *count >= 0 {
                return Some(class);
            }
        }
        None
    }
}

/// Gives the first tree's leaf: a vote of one needs no counting.
pub(super) struct First;

impl Tally for First {
    type Output = usize;

    const IS_FIRST: bool = true;

    #[inline(always)]
    fn tally(self, mut leaves: impl Iterator<Item = usize>) -> usize {
        leaves.next().unwrap_or(0)
    }
}

/// See [`EncodedHead::WeightedVote`](crate::schema::EncodedHead::WeightedVote).
pub(super) struct WeightedVote<'a> {
    pub(super) bits: u8,
    pub(super) bias: &'a [u8],
    pub(super) scores: &'a mut [i32],
}

impl Tally for WeightedVote<'_> {
    type Output = ();

    #[inline(always)]
    fn tally(self, leaves: impl Iterator<Item = usize>) {
        start(self.bias, self.scores);
        for leaf in leaves {
            let output = leaf.wrapping_shr(self.bits.into());
            if let Some(score) = self.scores.get_mut(output) {
                *score = score.wrapping_add((leaf - output.wrapping_shl(self.bits.into())) as i32);
            }
        }
    }
}

/// See [`EncodedHead::Sum`](crate::schema::EncodedHead::Sum).
pub(super) struct Sum<'a> {
    pub(super) number: Number,
    pub(super) width: usize,
    pub(super) values: &'a [u8],
    pub(super) bias: &'a [u8],
    pub(super) scores: &'a mut [i32],
}

impl Tally for Sum<'_> {
    type Output = ();

    #[inline(always)]
    fn tally(self, leaves: impl Iterator<Item = usize>) {
        start(self.bias, self.scores);
        let values = self.values.as_chunks().0;
        let mut first = 0;
        for leaf in leaves {
            let row = values.get(leaf * self.width..).unwrap_or_default();
            let scores = self.scores.get_mut(first..first + self.width).unwrap_or_default();
            pairs::fill(scores, row, |score, &value| {
                *score = self.number.add(*score, i32::from_le_bytes(value));
            });
            first += self.width;
            if first == self.scores.len() {
                first = 0;
            }
        }
    }
}
