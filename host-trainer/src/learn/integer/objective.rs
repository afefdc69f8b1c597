//! The loss of a linear model's scores, and its first and second derivatives.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use crate::dataset::Target;
use crate::learn::Training;
use crate::learn::linear::{decay, scores};
use crate::learn::moments::standardised;

/// About how many rows, over all scores, the curvature is estimated from.
const CURVATURE_ROWS: usize = 24_000;

/// What the scores should be.
pub(super) struct Objective {
    /// The number of scores: one for regression and for two classes.
    pub outputs: usize,
    /// For regression, the mean and the spread by which the targets were standardised.
    pub units: Option<(f64, f64)>,
    /// For each score, each row's probability or standardised value.
    targets: Vec<f32>,
    weights: Vec<f32>,
}

impl Objective {
    /// Aims at the labels or, for each row, at the probabilities or value in `answers`.
    pub fn new(training: Training<'_>, answers: Option<Vec<f32>>) -> Self {
        let rows = || training.rows.iter().map(|&row| row as usize);
        match &training.data.target {
            Target::Values(values) => {
                let values = answers.unwrap_or_else(|| rows().map(|row| values[row]).collect());
                let (targets, units) = standardised(&values);
                Self { outputs: 1, units: Some(units), targets, weights: vec![1.0; values.len()] }
            }
            Target::Classes { names, labels } => {
                let target = |class: usize, (place, row): (usize, usize)| match &answers {
                    Some(answers) => answers[place * names.len() + class],
                    None => f32::from(usize::from(labels[row]) == class),
                };
                let outputs = scores(names.len());
                let mut targets = Vec::with_capacity(outputs * training.rows.len());
                for class in names.len() - outputs..names.len() {
                    targets.extend(rows().enumerate().map(|row| target(class, row)));
                }
                let weights = training.rows.iter().map(|&row| training.weight(row)).collect();
                Self { outputs, units: None, targets, weights }
            }
        }
    }

    /// The loss of `weights`, a column for each score, on `design`, a column for each term.
    ///
    /// `slopes` becomes the loss's slope in each row's score, one score after the other.
    pub fn evaluate(
        &self,
        design: MatRef<'_, f32>,
        weights: MatRef<'_, f64>,
        slopes: &mut [f32],
    ) -> f64 {
        let weights = Mat::from_fn(weights.nrows(), self.outputs, |j, k| weights[(j, k)] as f32);
        let scores = MatMut::from_column_major_slice_mut(slopes, design.nrows(), self.outputs);
        matmul(scores, Accum::Replace, design, &weights, 1.0, Par::Seq);
        if self.units.is_some() {
            slopes.iter_mut().zip(&self.targets).for_each(|(score, target)| *score -= target);
            return slopes.iter().map(|&error| 0.5 * f64::from(error).powi(2)).sum();
        }
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || self.log_loss(slopes),
        )
    }

    /// Turns scores into slopes. Each loop runs along the rows, so that it vectorises.
    #[inline(always)]
    fn log_loss(&self, scores: &mut [f32]) -> f64 {
        let rows = self.weights.len();
        // A lone score is set against a score of 0 for the first class.
        let rival = if self.outputs == 1 { 0.0 } else { f32::MIN };
        let (mut tops, mut earned, mut totals) =
            (vec![rival; rows], vec![0.0; rows], vec![0.0; rows]);
        for (scores, targets) in scores.chunks(rows).zip(self.targets.chunks(rows)) {
            for (top, &score) in tops.iter_mut().zip(scores) {
                *top = if score > *top { score } else { *top };
            }
            for ((earned, score), target) in earned.iter_mut().zip(scores).zip(targets) {
                *earned += score * target;
            }
        }
        for scores in scores.chunks_mut(rows) {
            for ((score, top), total) in scores.iter_mut().zip(&tops).zip(&mut totals) {
                *score = share(*score - top);
                *total += *score;
            }
        }
        if self.outputs == 1 {
            for (total, top) in totals.iter_mut().zip(&tops) {
                *total += share(-top);
            }
        }
        for (scores, targets) in scores.chunks_mut(rows).zip(self.targets.chunks(rows)) {
            let rows = scores.iter_mut().zip(targets).zip(totals.iter().zip(&self.weights));
            for ((score, target), (total, weight)) in rows {
                *score = weight * (*score / total - target);
            }
        }
        let loss = |row: usize| self.weights[row] * (totals[row].ln() + (tops[row] - earned[row]));
        (0..rows).map(|row| f64::from(loss(row))).sum()
    }

    /// The loss's gradient in the weights of `design`, a column for each score.
    pub fn gradient(&self, design: MatRef<'_, f32>, slopes: &[f32]) -> Mat<f64> {
        let slopes = MatRef::from_column_major_slice(slopes, design.nrows(), self.outputs);
        widen(&(design.transpose() * slopes))
    }

    /// For one score, the second derivatives in the weights of `design`, with a penalty of `l2`.
    ///
    /// Only rows near that score's boundary count, and a sample of those will do.
    pub fn hessian(
        &self,
        design: MatRef<'_, f32>,
        slopes: &[f32],
        score: usize,
        l2: f64,
    ) -> Mat<f64> {
        let start = score * self.weights.len();
        let curvature = |((slope, target), weight): ((&f32, &f32), &f32)| {
            let probability = slope / weight + target;
            if self.units.is_some() { 1.0 } else { weight * probability * (1.0 - probability) }
        };
        let rows = slopes[start..].iter().zip(&self.targets[start..]).zip(&self.weights);
        let curvatures: Vec<f32> = rows.map(curvature).collect();
        let wanted = (CURVATURE_ROWS / self.outputs).max(6 * design.ncols());
        let floor = (curvatures.iter().sum::<f32>() / wanted as f32).max(1e-4);
        let (mut sample, mut owed) = (Vec::new(), 0.0);
        for (row, &curvature) in curvatures.iter().enumerate() {
            owed += curvature.min(floor);
            if owed >= floor {
                owed -= floor;
                sample.push((row, curvature.max(floor).sqrt()));
            }
        }
        let sample = Mat::from_fn(sample.len(), design.ncols(), |at, j| {
            design[(sample[at].0, j)] * sample[at].1
        });
        let mut hessian = widen(&(sample.transpose() * &sample));
        for j in 0..design.ncols() {
            // The share covers the rounding of the sums, which could leave them indefinite.
            hessian[(j, j)] += l2 + 2e-5 * hessian[(j, j)];
        }
        hessian
    }
}

/// `e^gap`, but not so small that the products of a slope turn subnormal and slow.
#[inline(always)]
fn share(gap: f32) -> f32 {
    decay(f64::from(if gap > -30.0 { gap } else { -30.0 })) as f32
}

fn widen(matrix: &Mat<f32>) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)].into())
}
