//! The envelope of a network.

use serde::{Deserialize, Serialize};

use crate::record::layers::BIAS_ROWS;

/// Layers of 4-bit weights. Each is given the sums of the one before, and the first the terms.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layers<'a> {
    /// A [`Scale`](crate::record::layers::Scale) for each term. With none, each step is 1 and each
    /// offset 0.
    pub scales: &'a [u8],
    /// What the first layer is given for a term that is NaN.
    pub missing: u8,
    /// The layers, and then three zeros.
    pub table: &'a [u8],
    /// The most inputs or units of any layer. It is stored so that no call has to look for it.
    pub widest: u16,
    /// What is added to each sum of the last layer to give a score.
    pub base: i32,
}

impl Layers<'_> {
    /// The units whose sums the evaluator computes at once.
    pub const GROUP: usize = 8;

    /// The words of scratch memory for one layer's sums, which are two to a word.
    #[inline(always)]
    pub(crate) const fn sum_words(&self) -> usize {
        (self.widest as usize).next_multiple_of(Self::GROUP) / 2
    }

    /// The words of scratch memory: the sums, and a list of the rows of a layer with its end.
    #[inline(always)]
    pub(crate) const fn scratch_words(&self) -> usize {
        self.sum_words() + 2 * (BIAS_ROWS + self.widest as usize + 1)
    }
}
