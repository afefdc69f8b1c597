//! Columns rounded to steps of a power of two, so that thresholds take one or two bytes.
//!
//! A learner that sees only the rounded values cannot choose a threshold that a narrow key could
//! not hold, so nothing is rounded after it has been scored.

use std::borrow::Cow;

use arbusto_model::InputType;
use arbusto_model::kernel::keys::step;
use arbusto_model::record::NarrowKey;
use arbusto_model::spec::Test;
use rayon::prelude::*;

use super::ranked::Ranked;
use crate::dataset::{Column, Dataset};

/// The values of a column from which its steps are chosen.
const SAMPLE: usize = 4096;

/// Steps that span a column's whole range are too coarse if they confuse more than this share of
/// all pairs of rows. That happens where a few values lie far out, and those then saturate.
const MOST_CONFUSION: f64 = 0.04;

/// The largest step that a key's record can hold, with room for a two-byte key's offset.
const LARGEST_STEP: i32 = NarrowKey::OFFSETS.end - (1 << 17);

/// How many bytes a threshold takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// One: 256 thresholds for each column.
    Byte,
    /// Two.
    Word,
    /// As many as the input type needs: nothing is rounded.
    Exact,
}

/// The columns of a data set, each rounded up to its own steps.
#[derive(Debug)]
pub struct Grid<'a> {
    pub resolution: Resolution,
    /// The rounded columns, for growing trees.
    pub ranked: Ranked,
    pub columns: Cow<'a, [Column]>,
    /// `None` for a column that is not rounded.
    pub steps: Vec<Option<Steps>>,
}

/// The multiples of `2^shift` from `first` to `last`.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    shift: i8,
    first: i32,
    last: i32,
    /// Where no value is missing, the rounded median, which a missing one then follows.
    stand_in: Option<f32>,
}

impl<'a> Grid<'a> {
    /// Rounds every row of `data`.
    pub fn new(data: &'a Dataset, resolution: Resolution) -> Self {
        let span = match resolution {
            Resolution::Byte => 1 << 8,
            Resolution::Word => u16::MAX.into(),
            Resolution::Exact => {
                let (columns, steps) = (&data.columns, vec![None; data.columns.len()]);
                return Self {
                    resolution,
                    ranked: Ranked::new(columns),
                    columns: columns.into(),
                    steps,
                };
            }
        };
        let round = |column: &Column| {
            let mut column = column.clone();
            let numeric = !column.is_categorical();
            let steps = numeric.then(|| Steps::choose(&column.values, data.input, span));
            if let Some(steps) = steps {
                let present = column.values.iter_mut().filter(|value| !value.is_nan());
                present.for_each(|value| *value = steps.round(*value));
            }
            (column, steps)
        };
        let (columns, steps): (Vec<_>, _) = data.columns.par_iter().map(round).unzip();
        Self { resolution, ranked: Ranked::new(&columns), columns: columns.into(), steps }
    }

    /// The test that divides the raw values of a column as `test` divides the rounded ones.
    pub fn test(&self, column: u16, test: Test) -> Test {
        match (test, self.steps[usize::from(column)]) {
            (Test::AtMost { threshold, missing_left }, Some(steps)) => {
                let threshold = (threshold / steps.size()).floor() * steps.size();
                // One key serves all of a column's splits if they agree on what is missing.
                let missing_left = steps.stand_in.map_or(missing_left, |at| at <= threshold);
                Test::AtMost { threshold, missing_left }
            }
            _ => test,
        }
    }

    pub fn value(&self, column: u16, row: u32) -> f32 {
        self.columns[usize::from(column)].values[row as usize]
    }
}

impl Steps {
    /// The coarsest steps, at most `span` of them, that tell enough of `values` apart.
    fn choose(values: &[f32], input: InputType, span: i32) -> Self {
        let present = || values.iter().copied().filter(|value| !value.is_nan());
        let low = present().reduce(f32::min).unwrap_or(0.0);
        let high = present().reduce(f32::max).unwrap_or(0.0);
        let count = present().count();
        let mut sample: Vec<f32> = present().step_by(count.div_ceil(SAMPLE).max(1)).collect();
        sample.extend([low, high]);
        sample.sort_unstable_by(f32::total_cmp);

        let (finest, coarsest) = NarrowKey::shifts(input).into_inner();
        let finest = if input == InputType::F32 { finest } else { 0 };
        let spans_all = |&shift: &i8| {
            let [first, last] = [low, high].map(|value| step(value, shift));
            first.abs().max(last.abs()) < LARGEST_STEP && last - first <= span
        };
        let widest = (finest..=coarsest).find(spans_all).unwrap_or(coarsest);

        let ties = confusion(&sample, |value| value);
        let mut best = (f64::INFINITY, Self { shift: widest, first: 0, last: 0, stand_in: None });
        for steps in (finest..=widest).rev().filter_map(|shift| Self::around(&sample, shift, span))
        {
            let confused = confusion(&sample, |value| steps.round(value)) - ties;
            if confused < best.0 {
                best = (confused, steps);
            }
            if confused <= MOST_CONFUSION {
                break;
            }
        }
        let median = best.1.round(sample[sample.len() / 2]);
        Self { stand_in: (count == values.len()).then_some(median), ..best.1 }
    }

    /// The `span` steps of `2^shift` that hold most of the ascending `sample`.
    fn around(sample: &[f32], shift: i8, span: i32) -> Option<Self> {
        let steps = sample.iter().map(|&value| step(value, shift));
        let steps: Vec<i32> = steps.filter(|step| step.abs() < LARGEST_STEP).collect();
        let held = |from: usize| steps[from..].partition_point(|&at| at <= steps[from] + span);
        let from = (0..steps.len()).rev().max_by_key(|&from| held(from))?;
        let (mut first, mut last) = (steps[from], steps[from + held(from) - 1]);
        // Values outside get steps of their own where there is room, so they stand out.
        let room = span - (last - first);
        if step(sample[0], shift) < first {
            first -= room / 2;
        }
        if step(sample[sample.len() - 1], shift) > last {
            last += room - room / 2;
        }
        Some(Self { shift, first, last, stand_in: None })
    }

    fn size(self) -> f32 {
        f32::from_bits(((127 + i32::from(self.shift)) as u32) << 23)
    }

    fn round(self, value: f32) -> f32 {
        step(value, self.shift).clamp(self.first, self.last) as f32 * self.size()
    }

    /// The number of steps.
    pub fn count(self) -> usize {
        (self.last - self.first) as usize + 1
    }

    /// Gives the place of a rounded value among the steps; [`Steps::count`] if it is missing.
    pub fn places(self) -> impl Fn(f32) -> usize {
        let (scale, missing) = (self.size().recip(), self.count());
        move |value| {
            if value.is_nan() { missing } else { ((value * scale) as i32 - self.first) as usize }
        }
    }

    /// The value at a place.
    pub fn value(self, place: usize) -> f32 {
        (self.first + place as i32) as f32 * self.size()
    }
}

/// The share of all pairs of the ascending `sample` that `round` makes equal.
fn confusion(sample: &[f32], round: impl Fn(f32) -> f32) -> f64 {
    let runs = sample.chunk_by(|&a, &b| round(a) == round(b));
    runs.map(|run| (run.len() as f64 / sample.len() as f64).powi(2)).sum()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::dataset::Target;

    fn table(values: Vec<f32>) -> Dataset {
        let target = Target::Values(vec![0.0; values.len()]);
        Dataset::new(vec![Column::numeric("x", values)], target)
    }

    #[test]
    fn a_far_outlier_does_not_blur_the_other_values() {
        let data = table((0..100).map(|x| x as f32).chain([3e38]).collect());
        let grid = Grid::new(&data, Resolution::Byte);
        let mut rounded = grid.columns[0].values.clone();
        rounded.dedup();
        assert!(rounded.len() > 20 && rounded.is_sorted(), "{rounded:?}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_test_divides_raw_values_as_it_divides_rounded_ones(
            values in prop::collection::vec(prop_oneof![-9f32..9.0, prop::num::f32::NORMAL], 2..30),
        ) {
            let data = table(values.clone());
            let grid = Grid::new(&data, Resolution::Byte);
            let rounded = &grid.columns[0].values;
            for pair in rounded.windows(2).filter(|pair| pair[0] < pair[1]) {
                let threshold = pair[0].midpoint(pair[1]);
                let test = grid.test(0, Test::AtMost { threshold, missing_left: false });
                for (&raw, &rounded) in values.iter().zip(rounded) {
                    prop_assert_eq!(test.holds(raw), rounded <= threshold);
                }
            }
        }
    }
}
