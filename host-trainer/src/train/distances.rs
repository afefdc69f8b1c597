//! Fits clusters to rows of any number, and gives the device's distances from them.

use arbusto_model::Model;
use arbusto_model::spec::Clusters;

use super::sample::thin;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::learn::centres::{Clustering, detector};
use crate::score::for_each_row;

/// About how many keys, of all rows together, clusters learn from. More change them little.
const MOST_KEYS: usize = 500_000;
/// They always get this many rows, which is some 60 for each of the most centres.
const FEWEST_ROWS: usize = 4000;

/// The clusters of `rows`, or of a sample of them.
pub fn fit(clustering: &Clustering<'_>, rows: &[u32]) -> Clusters {
    let most = (MOST_KEYS / clustering.dimensions.len()).max(FEWEST_ROWS);
    clustering.fit(&thin(rows, most, clustering.seed))
}

/// The distance of each of `rows` from the nearest of `clusters`.
pub fn distances(data: &Dataset, clusters: &Clusters, rows: &[u32]) -> Result<Vec<i32>> {
    let device = detector(data, clusters.clone(), 0)?;
    for_each_row(Model::load(&device)?, data, rows, |_, evaluator| {
        Ok(evaluator.anomaly()?.map_or(0, |found| found.score))
    })
}

/// The score that a new one exceeds at this `rate`, or the highest if they are too few to show it.
pub fn exceeded_at(rate: f64, scores: &[i32]) -> Option<i32> {
    let scores = scores.iter().map(|&score| score.into()).collect();
    super::threshold::highest_passed(scores, rate).map(|score| score as i32)
}
