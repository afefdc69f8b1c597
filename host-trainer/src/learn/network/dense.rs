//! One layer in floating point, while it learns and while its weights settle on 16 steps.

use rand::{Rng, RngExt};

use super::matrix::Matrix;
use crate::learn::linear::vectorised;

/// How much of Adam's two averages a step keeps. Runs are short, so the second forgets faster than
/// is usual.
const KEPT: [f32; 2] = [0.9, 0.99];

/// Until they are rounded, weights stay within this many times their root mean square. The 16 steps
/// then serve all weights, and not only the few largest.
const REACH: f32 = 2.0;

/// The least step. A layer that has learned nothing must not get a scale that no integer holds.
const LEAST_STEP: f32 = 1e-3;

/// Numbers that Adam moves.
pub(super) struct Parameters {
    pub now: Matrix,
    pub gradient: Matrix,
    /// The averages of each gradient and of its square.
    averages: Vec<f32>,
    squares: Vec<f32>,
    /// 1 for a number that may still move, and 0 for one that is rounded or is padding.
    free: Matrix,
}

impl Parameters {
    fn new(rows: usize, columns: usize) -> Self {
        let zeros = Matrix::zeros(rows, columns);
        let mut free = zeros.clone();
        free.rows_mut().take(rows).for_each(|row| row[..columns].fill(1.0));
        let squares = zeros.values.clone();
        Self { now: zeros.clone(), gradient: zeros, averages: squares.clone(), squares, free }
    }

    /// Takes a step of Adam with decoupled weight decay.
    pub fn descend(&mut self, rate: f32, decay: f32) {
        let averages = self.averages.iter_mut().zip(&mut self.squares);
        let numbers = self.now.values.iter_mut().zip(&self.free.values);
        vectorised(
            #[inline(always)]
            || {
                for (((now, free), (average, square)), gradient) in
                    numbers.zip(averages).zip(&self.gradient.values)
                {
                    // Without this, the averages of an idle unit would turn subnormal and slow.
                    let gradient = gradient + 1e-12;
                    *average = KEPT[0] * *average + (1.0 - KEPT[0]) * gradient;
                    *square = KEPT[1] * *square + (1.0 - KEPT[1]) * gradient * gradient;
                    *now -= rate * free * (*average / (square.sqrt() + 1e-8) + decay * *now);
                }
            },
        );
    }
}

/// A layer. Its sums are its inputs times `weights`, plus the first row of `bias`.
pub(super) struct Dense {
    pub inputs: usize,
    pub units: usize,
    pub weights: Parameters,
    pub bias: Parameters,
    /// What one step of a rounded weight is worth, once that is settled.
    pub step: f32,
    /// For each weight, the share of all weights that are rounded before it.
    turns: Vec<f32>,
}

impl Dense {
    /// A layer whose sums start with about the variance of its inputs.
    pub fn new(inputs: usize, units: usize, random: &mut impl Rng) -> Self {
        let (mut weights, spread) =
            (Parameters::new(inputs, units), (inputs as f32).sqrt().recip());
        let mut turns = weights.now.clone();
        for (row, turns) in weights.now.rows_mut().zip(turns.rows_mut()).take(inputs) {
            for (weight, turn) in row.iter_mut().zip(turns).take(units) {
                (*weight, *turn) = (spread * normal(random), random.random());
            }
        }
        Self {
            inputs,
            units,
            weights,
            bias: Parameters::new(1, units),
            step: 0.0,
            turns: turns.values,
        }
    }

    /// The weights of each input.
    pub fn rows(&self) -> impl Iterator<Item = &[f32]> {
        self.weights.now.rows().take(self.inputs).map(|row| &row[..self.units])
    }

    /// Keeps the weights within [`REACH`].
    pub fn clip(&mut self) {
        let mut squares = [0.0; 8];
        for chunk in self.weights.now.values.as_chunks::<8>().0 {
            squares.iter_mut().zip(chunk).for_each(|(sum, weight)| *sum += weight * weight);
        }
        let mean = squares.iter().sum::<f32>() / (self.inputs * self.units) as f32;
        let limit = REACH * mean.sqrt();
        self.weights.now.values.iter_mut().for_each(|it| *it = it.max(-limit).min(limit));
    }

    /// Chooses the step with the least rounding error.
    pub fn settle_step(&mut self) {
        let weights = &self.weights.now.values;
        let largest = weights.iter().fold(0.0f32, |largest, weight| largest.max(weight.abs()));
        let error = |step: f32| -> f32 {
            weights.iter().map(|&it| it - whole(it / step) * step).map(|gap| gap * gap).sum()
        };
        let coarsest = (largest / 7.0).max(LEAST_STEP);
        let steps = std::iter::successors(Some(coarsest), |step| Some(step * 0.93)).take(8);
        let best = steps.map(|step| (error(step), step)).min_by(|a, b| a.0.total_cmp(&b.0));
        self.step = best.map_or(coarsest, |(_, step)| step);
    }

    /// Keeps the weights within their steps, and rounds and fixes a `share` of them.
    pub fn round(&mut self, share: f32) {
        let (step, Parameters { now, free, .. }) = (self.step, &mut self.weights);
        let weights = now.values.iter_mut().zip(&mut free.values).zip(&self.turns);
        vectorised(
            #[inline(always)]
            || {
                for ((weight, free), &turn) in weights {
                    let (steps, is_due) = (*weight / step, turn < share);
                    *weight = step * if is_due { whole(steps) } else { steps.clamp(-8.0, 7.0) };
                    *free = if is_due { 0.0 } else { *free };
                }
            },
        );
    }
}

/// The nearest number of steps that four bits hold.
#[inline(always)]
pub(super) fn whole(steps: f32) -> f32 {
    steps.clamp(-8.0, 7.0).round_ties_even()
}

/// A number that is about normal, with a variance of 1. It needs no library's logarithm.
pub(super) fn normal(random: &mut impl Rng) -> f32 {
    let bytes: u32 = random.random::<u64>().to_le_bytes().into_iter().map(u32::from).sum();
    // The sum of eight random bytes has this mean and this standard deviation.
    (bytes as f32 - 1020.0) / 209.0
}
