//! Finds the few rows with a wild value, such as the 65535 of a failed reading.
//!
//! One of them can ruin a linear model, and in a regression it would outweigh all other rows in the
//! choice of a model and in its score.

use rayon::prelude::*;

use super::polynomial;
use crate::dataset::{Dataset, Target};
use crate::error::Result;
use crate::learn::Learner;
use crate::progress::Progress;
use crate::text::{counted, number, quoted};

/// With fewer rows, nothing shows what is usual.
const FEWEST_ROWS: usize = 8;

/// The most values at one end of a column that can be wild for a narrow gap. More are a state of the
/// system, unless they are as far as a failed reading is.
const MOST_WILD: usize = 5;

/// The gaps that part wild values from the rest, in ranges of the rest. A label needs a narrower one,
/// since its error counts in the score and the features can vouch for it.
const LABEL_GAP: f64 = 0.75;
const FEATURE_GAP: f64 = 1.5;
const FAILED_READING_GAP: f64 = 20.0;

/// The most features for which a curve is fitted to tell a far value from a wrong one.
const MOST_LINE_COLUMNS: usize = 256;

/// The rows with wild values.
#[derive(Debug, Default)]
pub struct Outliers {
    /// Each row, with its column (`None` for the label) and its value, ascending by row.
    cells: Vec<(u32, Option<usize>, f32)>,
}

impl Outliers {
    /// Finds the wild values that could harm `learner`.
    pub fn find(data: &Dataset, learner: Learner) -> Result<Self> {
        // A tree only compares a feature, so its size does not matter there.
        let features =
            if learner == Learner::Auto || learner.multiplies() { &data.columns[..] } else { &[] };
        let numeric =
            features.par_iter().enumerate().filter(|(_, column)| !column.is_categorical());
        let cells = |column: Option<usize>, values: &[f32]| {
            let gap = column.map_or(LABEL_GAP, |_| FEATURE_GAP);
            Vec::from_iter(
                wild_rows(values, gap).into_iter().map(|row| (row, column, values[row as usize])),
            )
        };
        let mut found: Vec<_> =
            numeric.flat_map_iter(|(at, column)| cells(Some(at), &column.values)).collect();
        if let Target::Values(labels) = &data.target {
            found.extend(cells(None, labels));
        }
        found.sort_by_key(|&(row, ..)| row);
        found.dedup_by_key(|&mut (row, ..)| row);
        let mut outliers = Self { cells: found };
        // Where many rows have some far value, far values are what the data is like.
        if outliers.cells.len() > 2 + data.rows() / 20 {
            outliers.cells.clear();
        }
        outliers.keep_unexplained(data)?;
        Ok(outliers)
    }

    /// Forgets the rows that are far but right: those that continue the curve through the others, or
    /// that are most of their class.
    fn keep_unexplained(&mut self, data: &Dataset) -> Result<()> {
        let suspects: Vec<u32> = self.cells.iter().map(|&(row, ..)| row).collect();
        let is_right: Vec<bool> = match &data.target {
            _ if suspects.is_empty() => return Ok(()),
            Target::Values(_) if data.columns.len() > MOST_LINE_COLUMNS => return Ok(()),
            Target::Values(labels) => {
                let others = self.inliers(&Vec::from_iter(0..data.rows() as u32));
                let sum: f64 = others.iter().map(|&row| f64::from(labels[row as usize])).sum();
                let mean = (sum / others.len() as f64) as f32;
                let is_near = |(&row, predicted): (&u32, f32)| {
                    let label = labels[row as usize];
                    (predicted - label).abs() < 0.5 * (label - mean).abs()
                };
                suspects
                    .iter()
                    .zip(polynomial::predict(
                        data,
                        polynomial::low_degree(data),
                        &others,
                        &suspects,
                    )?)
                    .map(is_near)
                    .collect()
            }
            Target::Classes { names, labels } => {
                let class = |row: &u32| usize::from(labels[*row as usize]);
                let (sizes, mut wild) = (data.target.class_sizes(), vec![0; names.len()]);
                suspects.iter().for_each(|row| wild[class(row)] += 1);
                suspects.iter().map(|row| 2 * wild[class(row)] >= sizes[class(row)]).collect()
            }
        };
        let mut is_right = is_right.into_iter();
        self.cells.retain(|_| is_right.next() == Some(false));
        Ok(())
    }

    /// Those of `rows` that have no wild value.
    pub fn inliers(&self, rows: &[u32]) -> Vec<u32> {
        let is_wild = |row: &u32| self.cells.binary_search_by_key(row, |&(row, ..)| row).is_ok();
        rows.iter().copied().filter(|row| !is_wild(row)).collect()
    }

    /// Says which rows the model did not learn from.
    pub fn report(&self, data: &Dataset, progress: &dyn Progress) {
        let Some(&(row, column, value)) = self.cells.first() else { return };
        let name = column.map_or(&data.label, |column| &data.columns[column].info.name);
        let noun = data.row_noun().trim_end_matches('s');
        progress.note(&format!(
            "Left out {} with a value far from all others, such as {} in {} ({noun} {} of the data).",
            counted(self.cells.len() as u64, noun),
            number(value),
            quoted(name),
            row + 1
        ));
    }
}

/// The rows whose value a gap of this many ranges parts from nearly all others.
fn wild_rows(values: &[f32], gap: f64) -> Vec<u32> {
    let present =
        |step| Vec::from_iter(values.iter().step_by(step).copied().filter(|value| !value.is_nan()));
    // The middle of a sample is narrower than the rest, which clears most columns without sorting them.
    let mut sample = present(values.len().div_ceil(500).max(1));
    sample.sort_unstable_by(f32::total_cmp);
    let (lowest, highest) = values
        .iter()
        .fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    let trimmed = MOST_WILD + sample.len() / 25;
    if let Some([low, .., high]) = sample.get(trimmed..sample.len().saturating_sub(trimmed))
        && f64::from(highest - lowest) < (1.0 + gap) * f64::from(high - low)
    {
        return Vec::new();
    }
    let mut present = present(1);
    let count = present.len();
    if count < FEWEST_ROWS {
        return Vec::new();
    }
    // The values that are left without `ends` of them at either end.
    let mut inner = |ends: usize| {
        [ends, count - 1 - ends]
            .map(|rank| f64::from(*present.select_nth_unstable_by(rank, f32::total_cmp).1))
    };
    let [first, third] = inner(count / 4);
    let mut bounds = |ends: usize, gap: f64| {
        let [low, high] = inner(ends.min(count / 8));
        // A long tail has wide gaps of its own, and so have a few values. A normal distribution's
        // range is about four times its interquartile range.
        let tail = ((high - low) / (third - first) / 4.0).powi(2).clamp(1.0, 100.0);
        let gap = (high - low) * (gap * tail * (40.0 / count as f64).max(1.0)).min(150.0);
        if high > low { low - gap..=high + gap } else { f64::MIN..=f64::MAX }
    };
    let bounds =
        [bounds((2 + count / 200).min(MOST_WILD), gap), bounds(2 + count / 50, FAILED_READING_GAP)];
    let is_wild =
        |value: f32| !value.is_nan() && bounds.iter().any(|it| !it.contains(&value.into()));
    (0..).zip(values).filter(|&(_, &value)| is_wild(value)).map(|(row, _)| row).collect()
}
