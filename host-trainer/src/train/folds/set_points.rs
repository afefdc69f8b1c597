//! Finds the set points of a calibration: a few values that were each held for many rows.
//!
//! In use the model meets the values between them. A staircase is perfect on new rows of a set point
//! that it has seen, so only a set point that is held out whole shows its error.

use std::collections::HashSet;

use crate::dataset::{Dataset, Target};
use crate::error::Result;
use crate::train::sample::thin;
use crate::train::{levels, polynomial};

/// With more set points than this, a staircase is close to a curve.
const MOST_SET_POINTS: usize = 40;

/// The most values that are clustered.
const MOST_VALUES: usize = 400;

/// The most features that are searched for set points.
const MOST_COLUMNS: usize = 16;

/// A feature has set points only if a polynomial misses the middle one by less than this share of the
/// label's variance. Otherwise its values are codes or states, with nothing to be told between them.
const INTERPOLATION_ERROR: f64 = 0.05;

/// The set points of a regression's label or of one of its features.
pub struct SetPoints {
    pub count: usize,
    /// The set point of each row, counted from the lowest.
    pub of_row: Vec<u32>,
}

impl SetPoints {
    /// The set points of the label, if it has some.
    pub fn of_label(data: &Dataset, rows: &[u32]) -> Result<Option<Self>> {
        let Target::Values(labels) = &data.target else { return Ok(None) };
        let Some(found) = Self::cluster(labels, rows) else { return Ok(None) };
        // A law with true steps has few labels too, but its features have no gaps.
        let responses = levels::responses(data, rows, labels, &found.of_row, found.count)?;
        Ok(responses.iter().any(|it| it.is_monotonic() && it.has_gaps()).then_some(found))
    }

    /// The feature with most set points, if the label follows any that has three or more.
    pub fn of_feature(data: &Dataset, rows: &[u32]) -> Result<Option<(usize, Self)>> {
        let (Target::Values(labels), ..=MOST_COLUMNS) = (&data.target, data.columns.len()) else {
            return Ok(None);
        };
        let clustered = |at: usize| Some((at, Self::cluster(&data.columns[at].values, rows)?));
        let clustered =
            levels::measurements(data, rows).filter_map(clustered).filter(|(_, it)| it.count > 2);
        let Some((column, found)) = clustered.max_by_key(|(_, it)| it.count) else {
            return Ok(None);
        };
        let is_middle = |&row: &u32| found.of_row[row as usize] as usize == found.count / 2;
        let (middle, others): (Vec<_>, Vec<_>) =
            thin(rows, 10 * MOST_VALUES, 0).into_iter().partition(is_middle);
        let label = |row: &u32| f64::from(labels[*row as usize]);
        let mean = others.iter().map(label).sum::<f64>() / others.len() as f64;
        let variance =
            others.iter().map(|row| (label(row) - mean).powi(2)).sum::<f64>() / others.len() as f64;
        let predicted = polynomial::predict(data, polynomial::low_degree(data), &others, &middle)?;
        let errors =
            middle.iter().zip(predicted).map(|(row, it)| (label(row) - f64::from(it)).powi(2));
        let follows = errors.sum::<f64>() < INTERPOLATION_ERROR * variance * middle.len() as f64;
        Ok(follows.then_some((column, found)))
    }

    /// Whether most of the `stretches` of `rows` have several set points.
    pub fn recur_in(&self, stretches: &[u32], rows: &[u32]) -> bool {
        let point = |row: &u32| self.of_row[*row as usize];
        let parts = || rows.chunk_by(|&a, &b| stretches[a as usize] == stretches[b as usize]);
        let has_several = |part: &&[u32]| part.iter().map(point).collect::<HashSet<_>>().len() > 2;
        2 * parts().filter(has_several).count() > parts().count()
    }

    /// The set points of `values`, if nearly all of `rows` lie in a few narrow clusters.
    fn cluster(values: &[f32], rows: &[u32]) -> Option<Self> {
        let mut sample: Vec<f32> =
            thin(rows, MOST_VALUES, 0).iter().map(|&row| values[row as usize]).collect();
        sample.retain(|value| !value.is_nan());
        sample.sort_unstable_by(f32::total_cmp);
        let (range, size) = (sample.last()? - sample.first()?, sample.len());
        // Evenly spread values are closer than this, and so form one cluster.
        let gap = range * (1.5 / size as f32).max(0.0075);
        let mut clusters: Vec<&[f32]> = sample.chunk_by(|a, b| b - a <= gap).collect();
        // The rest are rows on the way from one point to the next.
        clusters.retain(|cluster| cluster.len() >= (size / 100).max(2));
        let count = clusters.len();
        let held: usize = clusters.iter().map(|cluster| cluster.len()).sum();
        let width: f32 =
            clusters.iter().map(|cluster| cluster[cluster.len() - 1] - cluster[0]).sum();
        // A few values fall into clusters by chance, so small ones must be narrower.
        let mut sizes = Vec::from_iter(clusters.iter().map(|cluster| cluster.len()));
        sizes.sort_unstable();
        let widest = ((*sizes.get(count / 2)? as f32 - 1.0) / 20.0).min(0.5);
        if !(2..=MOST_SET_POINTS).contains(&count) || 5 * held < 4 * size || width > widest * range
        {
            return None;
        }
        // The dense end of a long-tailed column is one cluster too, but a wide one.
        let mut gaps = Vec::from_iter(
            clusters.array_windows().map(|[low, high]| high[0] - low[low.len() - 1]),
        );
        gaps.sort_unstable_by(f32::total_cmp);
        if clusters
            .iter()
            .any(|cluster| cluster[cluster.len() - 1] - cluster[0] > 2.0 * gaps[gaps.len() / 2])
        {
            return None;
        }
        let borders: Vec<f32> = clusters
            .array_windows()
            .map(|[low, high]| low[low.len() - 1].midpoint(high[0]))
            .collect();
        let of_row =
            values.iter().map(|value| borders.partition_point(|border| border < value) as u32);
        Some(Self { count, of_row: of_row.collect() })
    }
}
