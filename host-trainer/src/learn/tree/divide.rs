//! Carrying out a split: moving the rows, and turning ranks back into a test on values.

use arbusto_model::spec::Test;

use super::leader::Cut;
use super::measure::Sample;
use super::ranked::{RankedColumn, with_rank};

/// A node's rows after a split.
pub(super) struct Division {
    /// How many rows, now the first, went left.
    pub left_rows: usize,
    pub test: Test,
    /// The values on either side of a threshold.
    pub between: [f32; 2],
}

/// Moves the rows that go left to the front. Each side stays in the order of its rows, so that
/// columns are always read forwards. `drawn` says that the cut's own rank is the threshold.
pub(super) fn divide(
    column: &RankedColumn,
    cut: Cut,
    drawn: bool,
    samples: &mut [Sample],
    spare: &mut [Sample],
) -> Division {
    let missing_first = cut.view.missing_first;
    let first = if column.categorical { cut.rank } else { 0 };
    let (left_rows, nearest) = with_rank!(column.order(missing_first), rank => {
        partition(samples, spare, cut.rank - first, |row| rank(row).wrapping_sub(first))
    });
    let ranks = if drawn || column.categorical { [cut.rank, cut.rank + 1] } else { nearest };
    let [low, high] = ranks.map(|rank| column.value(rank, missing_first));
    let between = [low.unwrap_or(f32::NAN), high.unwrap_or(f32::INFINITY)];
    let test = match low {
        None => Test::IsMissing,
        Some(category) if column.categorical => Test::Is(category as u16),
        Some(_) => {
            let threshold = midpoint(between);
            let learned = missing_first || column.lacks_any(samples);
            let missing_left = if learned { missing_first } else { column.median <= threshold };
            Test::AtMost { threshold, missing_left }
        }
    };
    Division { left_rows, test, between }
}

/// Returns the number of rows with a rank up to `last`, and the ranks nearest to that cut.
#[inline]
fn partition(
    samples: &mut [Sample],
    spare: &mut [Sample],
    last: u32,
    rank: impl Fn(u32) -> u32,
) -> (usize, [u32; 2]) {
    let spare = &mut spare[..samples.len()];
    let (mut left, mut below, mut above) = (0, 0, u32::MAX);
    for index in 0..samples.len() {
        let sample = samples[index];
        // Writing to both sides and keeping one costs less than a mispredicted branch.
        samples[left] = sample;
        spare[index - left] = sample;
        let rank = rank(sample.row);
        left += usize::from(rank <= last);
        // Ranks on the left wrap around to the largest distances.
        let distance = rank.wrapping_sub(last + 1);
        (below, above) = (below.max(distance), above.min(distance));
    }
    let right = samples.len() - left;
    samples[left..].copy_from_slice(&spare[..right]);
    (left, [below, above].map(|distance| distance.wrapping_add(last + 1)))
}

/// A threshold that `low` is at most and `high` is above, as near to halfway as an `f32` gets.
fn midpoint([low, high]: [f32; 2]) -> f32 {
    let middle = low.midpoint(high);
    if middle < high { middle } else { low }
}
