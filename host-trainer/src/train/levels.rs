//! Tests of whether a label with a few levels follows the features as a quantity would.

use super::polynomial;
use super::sample::thin;
use crate::dataset::{Column, Dataset, Target};
use crate::error::Result;

/// The most rows that the tests look at.
const MOST_ROWS: usize = 2000;

/// The most features that are tested. Among many more, some would pass by chance.
const MOST_COLUMNS: usize = 32;

/// How one reading responds to the levels of a label.
pub struct Response {
    /// For each level, the least, the mean and the greatest of its middle 80% of readings.
    levels: Vec<[f64; 3]>,
}

impl Response {
    /// Takes the level and the reading of each row. `None` if one of `count` levels has no reading.
    fn new(rows: impl Iterator<Item = (u32, f32)>, count: usize) -> Option<Self> {
        let mut levels = vec![Vec::new(); count];
        rows.filter(|(_, value)| !value.is_nan())
            .for_each(|(level, value)| levels[level as usize].push(value));
        let summary = |mut values: Vec<f32>| {
            values.sort_unstable_by(f32::total_cmp);
            let inner = &values[values.len() / 10..values.len() - values.len() / 10];
            let mean = inner.iter().copied().map(f64::from).sum::<f64>() / inner.len() as f64;
            Some([(*inner.first()?).into(), mean, (*inner.last()?).into()])
        };
        Some(Self { levels: levels.into_iter().map(summary).collect::<Option<_>>()? })
    }

    /// Whether the reading moves the same way from each level to the next.
    pub fn is_monotonic(&self) -> bool {
        is_monotonic(self.means())
    }

    /// How far the reading moves from the first level to the last.
    fn range(&self) -> f64 {
        (self.levels[self.levels.len() - 1][1] - self.levels[0][1]).abs()
    }

    /// Whether most neighbouring levels have readings between them that never occur. Levels that
    /// share out an unbroken range leave a quarter of their width between their percentiles.
    pub fn has_gaps(&self) -> bool {
        let is_apart = |&&[[a_low, _, a_high], [b_low, _, b_high]]: &&[[f64; 3]; 2]| {
            (b_low - a_high).max(a_low - b_high) > 0.3 * (a_high - a_low + b_high - b_low)
        };
        2 * self.levels.array_windows().filter(is_apart).count() >= self.levels.len()
    }

    /// Whether the reading tells the level: within one it spans at most a third of its range.
    pub fn is_precise(&self) -> bool {
        let widths: f64 = self.levels.iter().map(|[low, _, high]| high - low).sum();
        3.0 * widths / self.levels.len() as f64 <= self.range()
    }

    /// Whether the levels' `values` lie on the line through the first and the last of them.
    pub fn is_straight(&self, values: &[f64]) -> bool {
        let (means, last) = (Vec::from_iter(self.means()), values.len() - 1);
        let range = values[last] - values[0];
        (1..last).all(|at| {
            let on_line = values[0] + range * (means[at] - means[0]) / (means[last] - means[0]);
            let spacing = (values[at] - values[at - 1]).min(values[at + 1] - values[at]);
            (on_line - values[at]).abs() <= 0.1 * spacing + 0.02 * range
        })
    }

    /// Whether the levels' `values` lie on a curve that bends one way.
    pub fn is_convex(&self, values: &[f64]) -> bool {
        let steps = self.levels.array_windows().zip(values.array_windows());
        is_monotonic(steps.map(|([a, b], [low, high])| (b[1] - a[1]) / (high - low)))
    }

    fn means(&self) -> impl Iterator<Item = f64> {
        self.levels.iter().map(|&[_, mean, _]| mean)
    }
}

fn is_monotonic(values: impl Iterator<Item = f64>) -> bool {
    let values = Vec::from_iter(values);
    values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b)
}

/// How each feature responds to a label, and how their best linear combination does.
///
/// Each row of `data` has one of `labels`, and one of `count` ascending `levels`. With enough
/// features a line fits any levels, so each inner level is predicted by a line that has not seen it.
pub fn responses(
    data: &Dataset,
    rows: &[u32],
    labels: &[f32],
    levels: &[u32],
    count: usize,
) -> Result<Vec<Response>> {
    let rows = thin(rows, MOST_ROWS, 0);
    let pick = |values: &[f32]| rows.iter().map(|&row| values[row as usize]).collect();
    let columns =
        measurements(data, &rows).map(|at| Column::numeric("", pick(&data.columns[at].values)));
    let columns: Vec<_> =
        columns.step_by(data.columns.len().div_ceil(MOST_COLUMNS).max(1)).collect();
    let table = Dataset::new(columns, Target::Values(pick(labels)));
    let levels: Vec<u32> = rows.iter().map(|&row| levels[row as usize]).collect();
    let alone = |column: &Column| {
        Response::new(levels.iter().copied().zip(column.values.iter().copied()), count)
    };
    let mut responses: Vec<_> = table.columns.iter().filter_map(alone).collect();
    if responses.len() > 1 {
        let mut predictions = Vec::new();
        for level in 0..count as u32 {
            let (all, is_inner) = (0..rows.len() as u32, (1..count as u32 - 1).contains(&level));
            let is_own = |row: &u32| levels[*row as usize] == level;
            let learn: Vec<u32> = all.clone().filter(|row| !(is_inner && is_own(row))).collect();
            let own = polynomial::predict(&table, 1, &learn, &Vec::from_iter(all.filter(is_own)))?;
            predictions.extend(own.into_iter().map(|value| (level, value)));
        }
        responses.extend(Response::new(predictions.into_iter(), count));
    }
    Ok(responses)
}

/// The columns that can take a value between two that they have in `rows`. Categories cannot, and
/// neither can a few whole numbers without a gap, such as a gear.
pub fn measurements<'a>(data: &'a Dataset, rows: &[u32]) -> impl Iterator<Item = usize> + use<'a> {
    let rows = thin(rows, MOST_ROWS, 0);
    let is_measurement = move |column: &Column| {
        let mut values: Vec<f32> = rows.iter().map(|&row| column.values[row as usize]).collect();
        values.retain(|value| !value.is_nan());
        values.sort_unstable_by(f32::total_cmp);
        values.dedup();
        let counts = values.array_windows().all(|[low, high]| high - low == 1.0);
        !(column.is_categorical() || (counts && values.len() <= 20))
    };
    (0..data.columns.len()).filter(move |&at| is_measurement(&data.columns[at]))
}
