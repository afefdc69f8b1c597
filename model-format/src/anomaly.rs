//! What an anomaly detector finds in a row, and a threshold from a unit's own readings.

/// How far a row is from normal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Anomaly {
    /// The distance from the nearest centre. Above the threshold, the row is an anomaly.
    pub score: i32,
    /// The column that adds most to the score. With a window, it is one of its features.
    pub furthest: u16,
}

/// Finds the threshold for an installed unit from the scores of its normal readings. It keeps only
/// the `N` highest, so it takes fixed memory.
///
/// ```
/// use arbusto_model::Calibration;
///
/// let mut calibration = Calibration::<16>::new();
/// (1..=999).for_each(|score| calibration.add(score));
/// // One new normal reading in 100 will score higher than this.
/// assert_eq!(calibration.threshold(100), Some(990));
/// ```
#[derive(Clone, Debug)]
pub struct Calibration<const N: usize = 32> {
    /// The highest scores, descending. No score is below 0.
    highest: [i32; N],
    count: u32,
}

impl<const N: usize> Calibration<N> {
    /// A calibration that has seen no reading.
    pub const fn new() -> Self {
        Self { highest: [0; N], count: 0 }
    }

    /// Takes the score of a normal reading.
    #[inline]
    pub fn add(&mut self, mut score: i32) {
        self.count = self.count.saturating_add(1);
        for kept in &mut self.highest {
            if score > *kept {
                core::mem::swap(kept, &mut score);
            }
        }
    }

    /// The score that one new normal reading in `one_in` will exceed, or `None` until `one_in - 1`
    /// readings have been added.
    ///
    /// After `N * one_in` readings it stays the `N`th highest score, so false alarms get rarer.
    #[inline]
    pub fn threshold(&self, one_in: u32) -> Option<i32> {
        // A new score exceeds the `k`th highest of `n` with a probability of `k / (n + 1)`.
        let rank = self.count.saturating_add(1).checked_div(one_in)?.min(N as u32);
        self.highest.get(rank.checked_sub(1)? as usize).copied()
    }
}

impl<const N: usize> Default for Calibration<N> {
    fn default() -> Self {
        Self::new()
    }
}
