//! Finds rows that are copies of one another.
//!
//! A file that was appended twice, or a rare class that was oversampled, has rows that no reading in
//! use will repeat. A truth table has copies too, but there every reading in use is one of them.

use super::deal;
use crate::dataset::{Column, Dataset};

/// A column with at most this many different values is taken to have no others.
const FEW_LEVELS: usize = 8;

/// A table of discrete columns with at most this many different rows lists the states of a system.
const FEW_STATES: usize = 64;

/// It does so only if its columns allow at most this many rows, as a dozen switches do.
const MOST_POSSIBLE_STATES: f64 = 4096.0;

/// For each row, the row that it is a copy of, or itself. `None` if there are no copies, or if the
/// table simply has few distinct rows.
pub fn originals(data: &Dataset) -> Option<Vec<u32>> {
    let mut order: Vec<(u64, u32)> = hashes(data).into_iter().zip(0..).collect();
    order.sort_unstable();
    let sets = || order.chunk_by(|a, b| a.0 == b.0);
    let distinct: Vec<u32> = sets().map(|set| set[0].1).collect();
    if distinct.len() == order.len() || has_few_rows(data, &distinct) {
        return None;
    }
    let mut originals: Vec<u32> = (0..order.len() as u32).collect();
    let sizes = Vec::from_iter(deal::by_class(data, &originals).iter().map(Vec::len));
    for set in sets() {
        // Most of a class as one reading is a state that will come again, such as a machine at rest.
        let is_state = set.len() > FEW_LEVELS && 2 * set.len() > sizes[deal::class(data, set[0].1)];
        set.iter().filter(|_| !is_state).for_each(|&(_, row)| originals[row as usize] = set[0].1);
    }
    (0..).zip(&originals).any(|(row, &original)| row != original).then_some(originals)
}

/// Whether so many rows are copies that they could sway a learner's own validation.
pub fn are_many(originals: &[u32]) -> bool {
    let copies = (0..).zip(originals).filter(|&(row, &original)| row != original);
    10 * copies.count() > originals.len()
}

/// A 64-bit hash of each row. Two rows that only share their hash are merely held out together.
fn hashes(data: &Dataset) -> Vec<u64> {
    let mut hashes = vec![0u64; data.rows()];
    for column in &data.columns {
        for (hash, value) in hashes.iter_mut().zip(&column.values) {
            // Adding 0 makes the two zeros alike.
            let bits = u64::from((value + 0.0).to_bits());
            *hash = (hash.rotate_left(29) ^ bits).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
    hashes
}

/// Whether a new reading is likely to equal one of the `distinct` rows.
fn has_few_rows(data: &Dataset, distinct: &[u32]) -> bool {
    let mut possible = 1.0;
    let mut lists_states = distinct.len() <= FEW_STATES && data.rows() >= 4 * distinct.len();
    for column in &data.columns {
        let (seen, all) = levels(column, distinct);
        possible *= all;
        lists_states &=
            possible <= MOST_POSSIBLE_STATES && (2 * seen <= distinct.len() || seen <= 2);
        if !lists_states && possible > 2.0 * distinct.len() as f64 {
            return false;
        }
    }
    true
}

/// The number of values that a column has in `rows`, and the number that it could have: as many as
/// its finest step divides its range into.
fn levels(column: &Column, rows: &[u32]) -> (usize, f64) {
    let mut values: Vec<f32> = rows.iter().map(|&row| column.values[row as usize]).collect();
    values.retain(|value| !value.is_nan());
    values.sort_unstable_by(f32::total_cmp);
    values.dedup();
    if values.len() <= FEW_LEVELS {
        return (values.len(), values.len().max(1) as f64);
    }
    let steps = values.array_windows().map(|&[low, high]| f64::from(high) - f64::from(low));
    let (range, finest) =
        steps.fold((0.0, f64::MAX), |(sum, least), step| (sum + step, step.min(least)));
    (values.len(), range / finest + 1.0)
}
