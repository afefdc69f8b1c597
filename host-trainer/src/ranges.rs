//! The range of each column in training, and the rows that later leave it.
//!
//! A score says nothing about such rows, so the commands that answer rows count them.

use arbusto_model::about::{ColumnInfo, ColumnRange};

use crate::dataset::Dataset;
use crate::progress::Progress;
use crate::text::{counted, number, quoted};

/// A value is far outside a range if it is further from it than this share of its width.
const FAR: f32 = 0.5;

/// The range in `rows` of each column that a model `reads`.
pub fn of_training(data: &Dataset, rows: &[u32], reads: &[bool]) -> Vec<ColumnRange> {
    let range = |column: u16| {
        let empty = ColumnRange { column, low: f32::MAX, high: f32::MIN, has_gaps: false };
        let values = &data.columns[usize::from(column)].values;
        rows.iter().map(|&row| values[row as usize]).fold(empty, |range, value| ColumnRange {
            low: if value < range.low { value } else { range.low },
            high: if value > range.high { value } else { range.high },
            has_gaps: range.has_gaps | value.is_nan(),
            column,
        })
    };
    (0..).zip(reads).filter(|(_, is_read)| **is_read).map(|(column, _)| range(column)).collect()
}

/// Counts the rows that are unlike those of training.
pub struct RangeCheck {
    /// Each column's range, its name, and the values beyond which it is far outside.
    columns: Vec<(ColumnRange, String, [f32; 2])>,
    is_windowed: bool,
    is_reported: bool,
    far: Count,
    gaps: Count,
}

/// A number of rows, with the place in [`RangeCheck::columns`] and the value of the first.
#[derive(Default)]
struct Count {
    rows: u64,
    first: Option<(usize, f32)>,
}

impl RangeCheck {
    /// Prepares for rows of `features`, of which training saw `ranges`.
    pub fn new(ranges: &[ColumnRange], features: &[ColumnInfo], is_windowed: bool) -> Self {
        let column = |&range: &ColumnRange| {
            let ColumnInfo { name, categories } = &features[usize::from(range.column)];
            // The reader counts the categories that training never saw.
            let margin =
                if categories.is_empty() { FAR * (range.high - range.low) } else { f32::INFINITY };
            (range, name.clone(), [range.low - margin, range.high + margin])
        };
        Self {
            columns: ranges.iter().map(column).collect(),
            is_windowed,
            is_reported: false,
            far: Count::default(),
            gaps: Count::default(),
        }
    }

    /// Looks at one more row.
    pub fn add(&mut self, row: &[f32]) {
        let (mut far, mut gap) = (None, None);
        for (at, (range, _, [low, high])) in self.columns.iter().enumerate().rev() {
            let value = row[usize::from(range.column)];
            if !(low..=high).contains(&&value) {
                match value.is_nan() {
                    false => far = Some((at, value)),
                    true if !range.has_gaps => gap = Some((at, value)),
                    true => {}
                }
            }
        }
        for (count, found) in [(&mut self.far, far), (&mut self.gaps, gap)] {
            count.rows += u64::from(found.is_some());
            count.first = count.first.or(found);
        }
    }

    /// The rows so far that lie far outside a range, and those with a gap where training had none.
    pub fn counts(&self) -> [u64; 2] {
        [self.far.rows, self.gaps.rows]
    }

    /// Tells what was found, once.
    pub fn report(&mut self, progress: &dyn Progress) {
        if std::mem::replace(&mut self.is_reported, true) {
            return;
        }
        let Self { far, gaps, .. } = &*self;
        let noun = if self.is_windowed { "window" } else { "row" };
        if let Some((at, value)) = far.first {
            let (ColumnRange { low, high, .. }, name, _) = &self.columns[at];
            // A window's features are stored in steps, which would mean nothing to the reader.
            let example = match self.is_windowed {
                false => format!(
                    "{} in {}, which ran from {} to {}",
                    number(value),
                    quoted(name),
                    number(*low),
                    number(*high)
                ),
                true => format!("in {}", quoted(name)),
            };
            progress.note(&format!(
                "{} far outside the training range, such as {example}",
                counted(far.rows, noun)
            ));
        }
        if let Some((at, _)) = gaps.first {
            progress.note(&format!(
                "{} with a missing value where training had none, such as in {}",
                counted(gaps.rows, noun),
                quoted(&self.columns[at].1)
            ));
        }
    }
}
