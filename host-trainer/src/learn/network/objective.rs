//! The loss that a network lowers: cross-entropy for classes, and the squared error for a quantity.

use super::matrix::Matrix;
use crate::dataset::Target;
use crate::learn::Training;
use crate::learn::linear::{scores, vectorised};
use crate::learn::moments::standardised;

/// What each row of a training should be answered.
pub(super) struct Objective {
    /// The number of scores. Two classes share one.
    pub outputs: usize,
    /// For a quantity, its mean and its standard deviation.
    pub units: Option<(f64, f64)>,
    /// The index of each row's class, or its standardised value.
    targets: Vec<f32>,
    weights: Vec<f32>,
}

impl Objective {
    pub fn new(training: Training<'_>) -> Self {
        let rows = || training.rows.iter().map(|&row| row as usize);
        let weights = training.rows.iter().map(|&row| training.weight(row)).collect();
        match &training.data.target {
            Target::Values(values) => {
                let (targets, units) = standardised(&Vec::from_iter(rows().map(|row| values[row])));
                Self { outputs: 1, units: Some(units), targets, weights }
            }
            Target::Classes { names, labels } => {
                let targets = rows().map(|row| labels[row].into()).collect();
                Self { outputs: scores(names.len()), units: None, targets, weights }
            }
        }
    }

    /// The value of each row, if the target is a quantity.
    pub fn quantities(&self) -> Option<impl Iterator<Item = f64>> {
        let (mean, spread) = self.units?;
        Some(self.targets.iter().map(move |&target| mean + spread * f64::from(target)))
    }

    /// Replaces the `scores` of the rows at `places` by the slopes of their loss.
    pub fn differentiate(&self, scores: &mut Matrix, places: &[u32]) {
        if self.outputs > 1 {
            return self.softmax_slopes(scores, places);
        }
        for (row, &place) in scores.rows_mut().zip(places) {
            let answer = match self.units {
                Some(_) => row[0],
                None if row[0] < 0.0 => 1.0 - (1.0 + exponential(row[0])).recip(),
                None => (1.0 + exponential(-row[0])).recip(),
            };
            row[0] = self.weights[place as usize] * (answer - self.targets[place as usize]);
        }
    }

    fn softmax_slopes(&self, scores: &mut Matrix, places: &[u32]) {
        vectorised(
            #[inline(always)]
            || {
                for row in scores.rows_mut() {
                    row[self.outputs..].fill(f32::MIN);
                    let top = fold(row, |a, b| if a > b { a } else { b });
                    row.iter_mut().for_each(|score| *score -= top);
                }
                scores.values.iter_mut().for_each(|score| *score = exponential(*score));
                for (row, &place) in scores.rows_mut().zip(places) {
                    let weight = self.weights[place as usize];
                    let factor = weight / fold(row, |a, b| a + b);
                    row.iter_mut().for_each(|share| *share *= factor);
                    row[self.targets[place as usize] as usize] -= weight;
                }
            },
        );
    }
}

/// Combines a padded row, in a fixed order that vectors can follow.
#[inline(always)]
fn fold(row: &[f32], combine: impl Fn(f32, f32) -> f32) -> f32 {
    let chunks = row.as_chunks::<8>().0;
    let mut lanes = chunks[0];
    for chunk in &chunks[1..] {
        (0..8).for_each(|at| lanes[at] = combine(lanes[at], chunk[at]));
    }
    let [a, b, c, d] = [0, 1, 2, 3].map(|at| combine(lanes[at], lanes[at + 4]));
    combine(combine(a, c), combine(b, d))
}

/// About `e^x` for `x` up to 0, as `(1 + x / 1024)^1024`. That is within 1% down to -4, which is
/// enough for a slope. It stops at -25, before the products of a slope would turn subnormal.
#[inline(always)]
fn exponential(x: f32) -> f32 {
    let x = if x > -25.0 { x } else { -25.0 };
    (0..10).fold(1.0 + x / 1024.0, |power, _| power * power)
}
