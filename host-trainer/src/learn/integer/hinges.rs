//! Keys that follow a column on one side of a knot, and are constant on the other.
//!
//! A sum of them is a table with straight lines between its entries, which is how a strongly curved
//! sensor is calibrated at a few set points.

use arbusto_model::kernel::keys::step;
use arbusto_model::record::{KeyKind, NarrowKey};

use super::terms::Formula;
use crate::learn::Training;

/// Where the keys saturate. A hinge has its knot at one end of this range.
pub const HINGE_LIMIT: i16 = 16_383;

/// The most knots in one column.
const MOST_KNOTS: usize = 48;

/// Values belong to one knot unless a gap of this share of the column's range parts them.
const KNOT_GAP: f32 = 1e-3;

/// Both hinges at each inner cluster of each numeric column.
pub(super) fn hinges(training: Training<'_>) -> Vec<Formula> {
    let (mut hinges, limit) = (Vec::new(), i32::from(HINGE_LIMIT));
    for (column, values) in (0..).zip(&training.data.columns).filter(|(_, it)| !it.is_categorical())
    {
        let mut values =
            Vec::from_iter(training.rows.iter().map(|&row| values.values[row as usize]));
        values.retain(|value| !value.is_nan());
        values.sort_unstable_by(f32::total_cmp);
        let [low, .., high] = values[..] else { continue };
        // The clusters that have most rows are the set points, and the rest is their noise.
        let mut clusters = Vec::from_iter(values.chunk_by(|a, b| b - a <= KNOT_GAP * (high - low)));
        let outer = |cluster: &[f32]| cluster[0] == low || cluster[cluster.len() - 1] == high;
        clusters.retain(|cluster| !outer(cluster));
        clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.len()));
        // Each hinge reaches half the range beyond the data.
        let reaches = |&shift: &i8| {
            f64::from(shift).exp2() * f64::from(2 * limit) >= 1.5 * f64::from(high - low)
        };
        let Some(shift) = NarrowKey::shifts(training.data.input).find(reaches) else { continue };
        for cluster in clusters.into_iter().take(MOST_KNOTS) {
            let knot = step(cluster[cluster.len() / 2], shift);
            let offsets = [knot.saturating_add(limit + 1), knot.saturating_sub(limit)];
            for offset in offsets.into_iter().filter(|offset| NarrowKey::OFFSETS.contains(offset)) {
                let key = NarrowKey { column, kind: KeyKind::Value, shift, offset, missing: 0 };
                let missing = key.apply(values[values.len() / 2], HINGE_LIMIT);
                hinges.push(Formula::Ramp(NarrowKey { missing, ..key }));
            }
        }
    }
    hinges
}
