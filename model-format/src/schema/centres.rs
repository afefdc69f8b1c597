//! The tables of a nearest-centre stage.

use serde::{Deserialize, Serialize};

/// The centres of the clusters in which the training rows lay.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Centres<'a> {
    /// A row for each centre, with a [`Coordinate`](crate::record::Coordinate) for each key.
    pub coordinates: &'a [u8],
    /// For each centre, the `u32` from which its distance starts.
    pub bias: &'a [u8],
}

impl Centres<'_> {
    /// A key with this value adds nothing to a distance. It stands for a gap that is normal.
    pub const SKIPPED: i16 = i16::MIN;
    /// The greatest limit of keys under which no value becomes [`Self::SKIPPED`].
    pub const KEY_LIMIT: i16 = i16::MAX - 1;
    /// What a key adds to a distance if it is one standard deviation from the centre.
    pub const UNIT: i32 = 256;

    /// The number of centres.
    #[inline(always)]
    pub const fn count(&self) -> usize {
        self.bias.len() / size_of::<u32>()
    }
}
