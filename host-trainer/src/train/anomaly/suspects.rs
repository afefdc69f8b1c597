//! Finds the few faults that hide among rows which are said to be normal.
//!
//! Left in, they would get a centre of their own or raise the threshold, and the same fault would
//! never be found again.

use arbusto_model::schema::Centres;

use crate::dataset::Dataset;
use crate::error::Result;
use crate::learn::centres::{Clustering, ROWS_A_CENTRE};
use crate::train::distances::{distances, fit};

/// So few centres are each too broad to follow a few rows.
const CENTRES: usize = 8;
/// A suspect is this many times as far beyond the median distance as any row that cannot be one.
const FACTOR: i64 = 3;
/// It is also this many variances further, so that data without any spread has no suspects by chance.
const MARGIN: i64 = 9;

/// At most this share of the rows are faults, at this `rate` of false alarms. Anything more frequent
/// is a normal state, and a user who allows fewer alarms makes rarer states normal.
pub fn most_share(rate: f64) -> f64 {
    (2.0 * rate).min(0.1)
}

/// Those of `rows` that have a gap, if they are so few that gaps can raise an alarm.
pub fn with_rare_gaps(data: &Dataset, rows: &[u32], rate: f64) -> Vec<u32> {
    let has_gap = |&row: &u32| data.row(row as usize).any(f32::is_nan);
    let found = Vec::from_iter(rows.iter().copied().filter(has_gap));
    if found.len() as f64 <= rate / 2.0 * rows.len() as f64 { found } else { Vec::new() }
}

/// At most a `share` of `rows` that are far from all others, ascending.
pub fn far_rows(clustering: Clustering<'_>, rows: &[u32], share: f64) -> Result<Vec<u32>> {
    let centres = CENTRES.min(rows.len() / ROWS_A_CENTRE).max(1);
    // A cluster of faults may also take a few rows from the edge of its neighbour.
    let coarse = Clustering { centres, least_share: 1.5 * share, ..clustering };
    let kept = rows.len() - (share * rows.len() as f64).ceil() as usize;
    let ranked = |learned: &[u32]| -> Result<Vec<(i32, u32)>> {
        let scores = distances(clustering.data, &fit(&coarse, learned), rows)?;
        let mut ranked = Vec::from_iter(scores.into_iter().zip(rows.iter().copied()));
        ranked.sort_unstable();
        Ok(ranked)
    };
    // Faults widen the cluster that they join, so a second fit leaves out the furthest rows.
    let nearest = Vec::from_iter(ranked(rows)?[..kept].iter().map(|&(_, row)| row));
    let ranked = ranked(&nearest)?;
    let [median, edge] = [kept / 2, kept - 1].map(|at| i64::from(ranked[at].0));
    let limit = median + FACTOR * (edge - median) + MARGIN * i64::from(Centres::UNIT);
    let far = ranked[kept..].iter().filter(|&&(score, _)| i64::from(score) > limit);
    let mut far = Vec::from_iter(far.map(|&(_, row)| row));
    far.sort_unstable();
    Ok(far)
}
