//! Carrying out a split: moving the rows, and turning ranks back into a test on values.

use std::hint::select_unpredictable;

use arbusto_model::spec::Test;

use super::best::RankSplit;
use super::ranked::{Order, RankedColumn, with_rank};
use super::sample::WeightedRow;

/// From this many rows, a node was searched by bins, and its ranks are not in the cache.
const MANY: usize = 48;

/// A node's rows after a split.
pub(super) struct Division {
    /// How many rows, now the first, went left.
    pub left_rows: usize,
    pub test: Test,
}

/// Moves the rows that go left to the front.
pub(super) fn divide(
    column: &RankedColumn,
    cut: RankSplit,
    samples: &mut [WeightedRow],
    spare: &mut [WeightedRow],
) -> Division {
    let missing_first = cut.view.missing_first;
    let order = column.order(missing_first);
    let left_rows = if column.categorical {
        with_rank!(order, rank => partition(samples, spare, |row| rank(row) == cut.rank))
    } else if order.is_coarse() && samples.len() >= MANY {
        let (bins, ranks) = (&order.bins[..], &order.ranks[..]);
        let parted = order.last_ranks.partition_point(|&last| last < cut.rank) as u8;
        partition(samples, spare, |row| match bins[row as usize] {
            bin if bin == parted => ranks[row as usize] <= cut.rank,
            bin => bin < parted,
        })
    } else {
        with_rank!(order, rank => partition(samples, spare, |row| rank(row) <= cut.rank))
    };
    Division { left_rows, test: test(column, cut, samples) }
}

/// The test on values that divides `samples` as `cut` does.
#[inline]
pub(super) fn test(column: &RankedColumn, cut: RankSplit, samples: &[WeightedRow]) -> Test {
    let missing_first = cut.view.missing_first;
    let ranks = match cut.next {
        Some(next) => [cut.rank, next],
        None if column.categorical => [cut.rank; 2],
        None => nearest(column.order(missing_first), cut.rank, samples),
    };
    let [low, high] = ranks.map(|rank| column.value(rank, missing_first));
    let between = [low.unwrap_or(f32::NAN), high.unwrap_or(f32::INFINITY)];
    match low {
        None => Test::IsMissing,
        Some(category) if column.categorical => Test::Is(category as u16),
        Some(_) => {
            let threshold = midpoint(between);
            let learned = missing_first || column.lacks_any(samples);
            let missing_left = if learned { missing_first } else { column.median <= threshold };
            Test::AtMost { threshold, missing_left }
        }
    }
}

/// Returns the number of rows that go left. The others end up reversed, so every node's rows rise
/// or fall, and columns are read in one direction.
#[inline]
fn partition(
    samples: &mut [WeightedRow],
    spare: &mut [WeightedRow],
    is_left: impl Fn(u32) -> bool,
) -> usize {
    let spare = &mut spare[..samples.len()];
    let mut left = 0;
    for (remaining, sample) in (0..samples.len()).rev().zip(samples.iter()) {
        let is_left = is_left(sample.row);
        spare[left + select_unpredictable(is_left, 0, remaining)] = *sample;
        left += usize::from(is_left);
    }
    samples.copy_from_slice(spare);
    left
}

/// The highest rank up to `last` that a row has, and the lowest above it.
fn nearest(order: &Order, last: u32, samples: &[WeightedRow]) -> [u32; 2] {
    // Only the nearest occupied bins are worth a look at the ranks.
    let border = order.last_ranks.partition_point(|&rank| rank <= last) as u32;
    let bin = |sample: &WeightedRow| u32::from(order.bins[sample.row as usize]);
    let bins = around(border, samples.iter().map(bin));
    let near = samples.iter().filter(|sample| bins.contains(&bin(sample)));
    around(last + 1, near.map(|sample| order.ranks[sample.row as usize]))
}

/// The highest of the numbers below `border`, and the lowest of the others.
#[inline]
fn around(border: u32, numbers: impl Iterator<Item = u32>) -> [u32; 2] {
    // Those below wrap around to the largest distances.
    let distances = numbers.map(|number| number.wrapping_sub(border));
    let extremes = distances.fold([0, u32::MAX], |[most, least], d| [most.max(d), least.min(d)]);
    extremes.map(|distance| distance.wrapping_add(border))
}

/// A threshold that `low` is at most and `high` is above, as near to halfway as an `f32` gets.
fn midpoint([low, high]: [f32; 2]) -> f32 {
    let middle = low.midpoint(high);
    if middle < high { middle } else { low }
}
