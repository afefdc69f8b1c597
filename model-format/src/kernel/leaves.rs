//! From leaves to scores.

use super::pairs;
use super::raw::store;
use crate::schema::Number;

/// A row's leaves, if they have been found already: a table that has one for each tree, and the
/// distance from each to the next. On a device it is always `None`, and so takes no code.
pub(crate) type Found<'a> = Option<(&'a [u32], usize)>;

/// Combines the leaves that the trees reach. It is a trait so that it can be compiled into the loop
/// of whichever walk the forest needs.
pub(crate) trait Accumulator {
    type Output;

    /// Whether it asks for the first tree's leaf only.
    const IS_FIRST: bool = false;

    fn add(self, leaves: impl Iterator<Item = usize>) -> Self::Output;
}

/// Copies a table of starting values into the scores.
#[inline(always)]
fn start(bias: &[u8], scores: &mut [i32]) {
    pairs::fill(scores, bias.as_chunks().0, |score, &bias| {
        store(score, i32::from_le_bytes(bias));
    });
}

/// Gives the first tree's leaf, which is the class where only one tree votes.
pub(crate) struct First;

impl Accumulator for First {
    type Output = usize;

    const IS_FIRST: bool = true;

    #[inline(always)]
    fn add(self, mut leaves: impl Iterator<Item = usize>) -> usize {
        leaves.next().unwrap_or(0)
    }
}

/// See [`EncodedHead::WeightedVote`](crate::schema::EncodedHead::WeightedVote).
pub(crate) struct WeightedVote<'a> {
    pub(crate) bits: u8,
    pub(crate) bias: &'a [u8],
    pub(crate) scores: &'a mut [i32],
}

impl Accumulator for WeightedVote<'_> {
    type Output = ();

    #[inline(always)]
    fn add(self, leaves: impl Iterator<Item = usize>) {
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
pub(crate) struct Sum<'a> {
    pub(crate) number: Number,
    pub(crate) width: usize,
    pub(crate) values: &'a [u8],
    pub(crate) bias: &'a [u8],
    pub(crate) scores: &'a mut [i32],
}

impl Accumulator for Sum<'_> {
    type Output = ();

    #[inline(always)]
    fn add(self, leaves: impl Iterator<Item = usize>) {
        start(self.bias, self.scores);
        let values = self.values.as_chunks().0;
        // A computer adds to a register several times as fast as to memory. A device saves the code.
        #[cfg(not(target_os = "none"))]
        if let [score] = self.scores {
            use super::number::{float, word};
            let values =
                leaves.filter_map(|leaf| values.get(leaf).copied().map(i32::from_le_bytes));
            *score = match self.number {
                Number::Integer => values.fold(*score, i32::wrapping_add),
                Number::Float => word(values.map(float).fold(float(*score), |sum, it| sum + it)),
            };
            return;
        }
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
