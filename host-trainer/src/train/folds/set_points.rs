//! Finds the set points of a calibration: a few values that were each held for many rows.
//!
//! In use the model meets the values between them. A staircase is perfect on new rows of a set point
//! that it has seen, so only a set point that is held out whole shows its error.

use crate::dataset::{Dataset, Target};
use crate::error::Result;
use crate::train::levels::{self, Response};
use crate::train::sample::thin;

/// With more set points than this, a staircase is close to a curve.
const MOST_SET_POINTS: usize = 40;

/// The most values that are clustered.
const MOST_VALUES: usize = 400;

/// The most features that are searched for set points.
const MOST_COLUMNS: usize = 64;

/// The set points of a regression's label or of one of its features.
pub struct SetPoints {
    /// The feature, or `None` for the label.
    pub column: Option<usize>,
    pub count: usize,
    /// The middle of each, ascending.
    centres: Vec<f64>,
    /// The set point of each row, counted from the lowest.
    pub of_row: Vec<u32>,
}

impl SetPoints {
    pub fn find(data: &Dataset, rows: &[u32]) -> Result<Option<Self>> {
        let Target::Values(labels) = &data.target else { return Ok(None) };
        // A law with true steps has few labels too, but its features have no gaps.
        if let Some(found) = Self::cluster(None, labels, rows) {
            let responses = levels::responses(data, rows, labels, &found.of_row, found.count)?;
            if responses.iter().any(|it| it.is_monotonic() && it.has_gaps()) {
                return Ok(Some(found));
            }
        }
        // A feature that the label does not follow smoothly is a code, such as a mode, with nothing between.
        let effect = |found: Self| {
            let response = Response::new(
                rows.iter().map(|&row| (found.of_row[row as usize], labels[row as usize])),
                found.count,
            )?;
            (found.count > 2 && response.is_smooth(&found.centres))
                .then(|| (response.range(), found))
        };
        let columns = levels::measurements(data, rows).take(MOST_COLUMNS);
        let found = columns
            .filter_map(|at| effect(Self::cluster(Some(at), &data.columns[at].values, rows)?));
        Ok(found.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, found)| found))
    }

    /// The set points of `values`, if nearly all of `rows` lie in a few narrow clusters of like size.
    fn cluster(column: Option<usize>, values: &[f32], rows: &[u32]) -> Option<Self> {
        let mut sample: Vec<f32> =
            thin(rows, MOST_VALUES, 0).iter().map(|&row| values[row as usize]).collect();
        sample.retain(|value| !value.is_nan());
        sample.sort_unstable_by(f32::total_cmp);
        let (range, size) = (sample.last()? - sample.first()?, sample.len());
        // Evenly spread values are closer than this, and so form one cluster.
        let gap = range * (1.5 / size as f32).max(0.0075);
        let mut clusters: Vec<&[f32]> = sample.chunk_by(|a, b| b - a <= gap).collect();
        // A designed experiment spends about as long at each point. The rest are rows on the way
        // from one point to the next, or values that are merely common.
        let largest = clusters.iter().map(|cluster| cluster.len()).max()?;
        clusters.retain(|cluster| cluster.len() >= largest.div_ceil(4).max(2));
        let count = clusters.len();
        let held: usize = clusters.iter().map(|cluster| cluster.len()).sum();
        let width: f32 =
            clusters.iter().map(|cluster| cluster[cluster.len() - 1] - cluster[0]).sum();
        // A few values fall into clusters by chance, so small ones must be narrower.
        let widest = ((held as f32 / count as f32 - 1.0) / 20.0).min(0.5);
        if !(2..=MOST_SET_POINTS).contains(&count) || 5 * held < 4 * size || width > widest * range
        {
            return None;
        }
        let borders: Vec<f32> = clusters
            .array_windows()
            .map(|[low, high]| low[low.len() - 1].midpoint(high[0]))
            .collect();
        let of_row =
            values.iter().map(|value| borders.partition_point(|border| border < value) as u32);
        let centres = clusters.iter().map(|cluster| cluster[cluster.len() / 2].into()).collect();
        Some(Self { column, count, centres, of_row: of_row.collect() })
    }
}
