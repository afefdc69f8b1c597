//! The loss of a linear model's scores, and its first and second derivatives.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::terms::moments;
use crate::dataset::Target;
use crate::learn::Training;

/// About how many rows, over all scores, the curvature is estimated from.
const CURVATURE_ROWS: usize = 24_000;

/// What the scores should be.
pub(super) struct Objective {
    /// The number of scores: one for regression and for two classes.
    pub outputs: usize,
    /// For regression, the mean and the spread by which the targets were standardised.
    pub units: Option<(f64, f64)>,
    /// For each row, each score's probability or standardised value.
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
                let (mean, spread) = moments(values.iter().map(|&value| value.into()));
                let spread = if spread > 0.0 { spread } else { 1.0 };
                let targets = values.iter().map(|&y| ((f64::from(y) - mean) / spread) as f32);
                let (units, weights) = (Some((mean, spread)), vec![1.0; values.len()]);
                Self { outputs: 1, units, targets: targets.collect(), weights }
            }
            Target::Classes { names, labels } => {
                let classes = 0..names.len() as u16;
                let one_hot =
                    |row: usize| classes.clone().map(move |c| f32::from(c == labels[row]));
                let mut targets = answers.unwrap_or_else(|| rows().flat_map(one_hot).collect());
                if names.len() == 2 {
                    targets = targets.into_iter().skip(1).step_by(2).collect();
                }
                let weight = |row: usize| {
                    training.class_weights.map_or(1.0, |of| of[usize::from(labels[row])] as f32)
                };
                let outputs = if names.len() == 2 { 1 } else { names.len() };
                Self { outputs, units: None, targets, weights: rows().map(weight).collect() }
            }
        }
    }

    /// The loss of `weights`, a column for each score, on `design`, a column for each term.
    ///
    /// Each row of `slopes` becomes the loss's slope in each score, and `curvatures` likewise.
    pub fn evaluate(
        &self,
        design: MatRef<'_, f32>,
        weights: MatRef<'_, f64>,
        slopes: &mut [f32],
        mut curvatures: Option<&mut [f32]>,
    ) -> f64 {
        let weights = Mat::from_fn(weights.nrows(), self.outputs, |j, k| weights[(j, k)] as f32);
        let scores = MatMut::from_row_major_slice_mut(slopes, design.nrows(), self.outputs);
        matmul(scores, Accum::Replace, design, &weights, 1.0, Par::Seq);
        let mut total = 0.0;
        let rows = slopes.chunks_mut(self.outputs).zip(self.targets.chunks(self.outputs));
        for (row, ((scores, targets), &weight)) in rows.zip(&self.weights).enumerate() {
            total += f64::from(weight * self.respond(scores, targets));
            if let Some(curvatures) = &mut curvatures {
                for (curvature, &p) in curvatures[row * self.outputs..].iter_mut().zip(&*scores) {
                    *curvature = weight * if self.units.is_some() { 1.0 } else { p * (1.0 - p) };
                }
            }
            scores.iter_mut().zip(targets).for_each(|(p, target)| *p = weight * (*p - target));
        }
        total
    }

    /// Turns one row's scores into its predictions. Gives their loss.
    fn respond(&self, scores: &mut [f32], targets: &[f32]) -> f32 {
        if self.units.is_some() {
            return 0.5 * (scores[0] - targets[0]).powi(2);
        }
        // A lone score is set against a score of 0 for the first class.
        let rival = if self.outputs == 1 { 0.0 } else { f32::NEG_INFINITY };
        let top = scores.iter().fold(rival, |top, &score| if score > top { score } else { top });
        let earned: f32 = scores.iter().zip(targets).map(|(score, target)| score * target).sum();
        // Most classes are hopeless for most rows, and `exp` is the dearest part of a step.
        let share = |score: f32| if score - top < -14.0 { 0.0 } else { (score - top).exp() };
        scores.iter_mut().for_each(|score| *score = share(*score));
        let total = scores.iter().sum::<f32>() + share(rival);
        scores.iter_mut().for_each(|score| *score /= total);
        total.ln() + (top - earned)
    }

    /// The loss's gradient in the weights of `design`, a column for each score.
    pub fn gradient(&self, design: MatRef<'_, f32>, slopes: &[f32]) -> Mat<f64> {
        let slopes = MatRef::from_row_major_slice(slopes, design.nrows(), self.outputs);
        widen(&(design.transpose() * slopes))
    }

    /// For one score, the second derivatives in the weights of `design`, with a penalty of `l2`.
    ///
    /// Only rows near that score's boundary count, and a sample of those will do.
    pub fn hessian(
        &self,
        design: MatRef<'_, f32>,
        curvatures: &[f32],
        score: usize,
        l2: f64,
    ) -> Mat<f64> {
        let curvatures = || curvatures[score..].iter().step_by(self.outputs);
        let wanted = (CURVATURE_ROWS / self.outputs).max(6 * design.ncols());
        let floor = (curvatures().sum::<f32>() / wanted as f32).max(1e-4);
        let (mut sample, mut owed) = (Vec::new(), 0.0);
        for (row, &curvature) in curvatures().enumerate() {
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

fn widen(matrix: &Mat<f32>) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[(i, j)].into())
}
