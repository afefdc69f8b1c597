//! The cost of a set of weights, and its gradient: one pass over the rows.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::lbfgs::add_scaled;
use super::matrix::{Block, Matrix};
use crate::dataset::Target;

/// What is minimised: the mean loss of the rows, plus half of each squared weight times its penalty.
///
/// The loss is the log loss, or half the squared error. Weights are a row for each score, intercept
/// first. Two classes share one score, which is the second's; the first's is 0.
pub(super) struct Loss<'a> {
    pub matrix: Matrix<'a>,
    pub target: &'a Target,
    /// The weight of a row of each class; empty for regression.
    pub class_weights: Vec<f64>,
    /// For the intercept and each term.
    pub penalties: Vec<f64>,
}

/// Weights, and how they were reached.
pub(super) struct Solution {
    pub weights: Vec<f64>,
    /// The cost after some numbers of steps.
    pub curve: Vec<(u64, f64)>,
}

/// One thread's share of the rows, and its memory.
pub(super) struct Stripe {
    pub blocks: Range<usize>,
    pub block: Block,
    /// A column for each class or for the one value: first scores, then probabilities, and then
    /// the loss's slope in each score.
    pub answers: Mat<f64>,
    tops: Vec<f64>,
    totals: Vec<f64>,
    loss: f64,
    gradient: Vec<f64>,
}

/// The number of scores for a number of classes, which is 0 for regression.
pub(crate) fn scores(classes: usize) -> usize {
    if classes > 2 { classes } else { 1 }
}

impl Loss<'_> {
    pub fn classes(&self) -> usize {
        self.class_weights.len()
    }

    pub fn scores(&self) -> usize {
        scores(self.classes())
    }

    /// The number of weights.
    pub fn size(&self) -> usize {
        self.scores() * self.matrix.width()
    }

    /// The best weights that use no term.
    pub fn intercepts(&self) -> Vec<f64> {
        let rows = self.matrix.rows.iter().map(|&row| row as usize);
        let count = rows.len() as f64;
        let intercepts = match self.target {
            Target::Values(values) => {
                vec![rows.map(|row| f64::from(values[row])).sum::<f64>() / count]
            }
            Target::Classes { labels, .. } => {
                let mut totals = vec![0.0; self.classes()];
                let classes = rows.map(|row| usize::from(labels[row]));
                classes.for_each(|class| totals[class] += self.class_weights[class]);
                // A class without rows starts so low that the solver finds nothing to gain there.
                let logs: Vec<_> = totals.iter().map(|sum| (sum / count).ln().max(-30.0)).collect();
                let mean = logs.iter().sum::<f64>() / logs.len() as f64;
                match logs[..] {
                    [first, second] => vec![second - first],
                    _ => logs.iter().map(|log| log - mean).collect(),
                }
            }
        };
        let mut weights = vec![0.0; self.size()];
        let places = weights.iter_mut().step_by(self.matrix.width());
        places.zip(intercepts).for_each(|(weight, intercept)| *weight = intercept);
        weights
    }

    /// The memory for any number of passes.
    pub fn stripes(&self) -> Vec<Stripe> {
        let stripe = |blocks| Stripe {
            blocks,
            block: Block::new(),
            answers: Mat::new(),
            tops: Vec::new(),
            totals: Vec::new(),
            loss: 0.0,
            gradient: vec![0.0; self.size()],
        };
        self.matrix.stripes(self.scores()).into_iter().map(stripe).collect()
    }

    /// The cost of `weights`. Its gradient goes into `gradient`.
    pub fn cost(&self, stripes: &mut [Stripe], weights: &[f64], gradient: &mut [f64]) -> f64 {
        let pass = |stripe: &mut Stripe| {
            vectorised(
                #[inline(always)]
                || self.pass(stripe, weights),
            );
        };
        match stripes {
            [only] => pass(only),
            _ => stripes.par_iter_mut().for_each(pass),
        }
        let mut cost = 0.0;
        let penalties = self.penalties.iter().cycle();
        for ((slope, weight), penalty) in gradient.iter_mut().zip(weights).zip(penalties) {
            *slope = penalty * weight;
            cost += 0.5 * *slope * weight;
        }
        let share = (self.matrix.rows.len() as f64).recip();
        for stripe in stripes {
            cost += share * stripe.loss;
            add_scaled(gradient, share, &stripe.gradient);
        }
        cost
    }

    /// Loads a block into `stripe`, and gives its rows their scores.
    #[inline(always)]
    pub fn score(&self, stripe: &mut Stripe, block: usize, weights: &[f64]) {
        self.matrix.load(block, &mut stripe.block);
        let (terms, scores) = (&stripe.block.values, self.scores());
        let weights = MatRef::from_column_major_slice(weights, terms.ncols(), scores);
        stripe.answers.resize_with(terms.nrows(), self.classes().max(1), |_, _| 0.0);
        stripe.answers.col_as_slice_mut(0).fill(0.0);
        let first = stripe.answers.ncols() - scores;
        let out = stripe.answers.as_mut().subcols_mut(first, scores);
        multiply(out, Accum::Replace, terms.as_ref(), weights);
    }

    #[inline(always)]
    fn pass(&self, stripe: &mut Stripe, weights: &[f64]) {
        stripe.loss = 0.0;
        stripe.gradient.fill(0.0);
        for block in stripe.blocks.clone() {
            self.score(stripe, block, weights);
            let rows = &self.matrix.rows[self.matrix.span(block)];
            stripe.loss += match self.target {
                Target::Values(values) => stripe.squared_error(rows, values),
                Target::Classes { labels, .. } => {
                    stripe.log_loss(rows, labels, &self.class_weights)
                }
            };
            let (terms, scores) = (&stripe.block.values, self.scores());
            let slopes = stripe.answers.subcols(stripe.answers.ncols() - scores, scores);
            let out =
                MatMut::from_column_major_slice_mut(&mut stripe.gradient, terms.ncols(), scores);
            multiply(out, Accum::Add, terms.transpose(), slopes);
        }
    }
}

impl Stripe {
    /// Turns the scores into probabilities.
    #[inline(always)]
    pub fn softmax(&mut self) {
        self.exponentiate();
        self.totals.iter_mut().for_each(|total| *total = total.recip());
        self.scale_by_totals();
    }

    /// Turns each score into the exponential of its gap to the row's top one, and adds these up.
    #[inline(always)]
    fn exponentiate(&mut self) {
        let Self { answers, tops, totals, .. } = self;
        answers.col_as_slice(0).clone_into(tops);
        for class in 1..answers.ncols() {
            for (top, &score) in tops.iter_mut().zip(answers.col_as_slice(class)) {
                *top = top.max(score);
            }
        }
        totals.clear();
        totals.resize(tops.len(), 0.0);
        for class in 0..answers.ncols() {
            let scores = answers.col_as_slice_mut(class).iter_mut();
            for ((score, top), total) in scores.zip(&*tops).zip(&mut *totals) {
                *score = decay(*score - top);
                *total += *score;
            }
        }
    }

    #[inline(always)]
    fn scale_by_totals(&mut self) {
        for class in 0..self.answers.ncols() {
            for (answer, total) in self.answers.col_as_slice_mut(class).iter_mut().zip(&self.totals)
            {
                *answer *= total;
            }
        }
    }

    #[inline(always)]
    fn log_loss(&mut self, rows: &[u32], labels: &[u16], class_weights: &[f64]) -> f64 {
        let classes = || rows.iter().map(|&row| usize::from(labels[row as usize])).enumerate();
        let mut loss = 0.0;
        for (at, class) in classes() {
            loss -= class_weights[class] * self.answers[(at, class)];
        }
        self.exponentiate();
        // One logarithm serves a run of rows that weigh the same. No total is below 1.
        let (mut product, mut run_weight) = (1.0f64, class_weights[0]);
        for (at, class) in classes() {
            let (weight, total) = (class_weights[class], self.totals[at]);
            if weight != run_weight || product > 1e300 {
                loss += run_weight * product.ln();
                (product, run_weight) = (1.0, weight);
            }
            product *= total;
            loss += weight * self.tops[at];
            self.answers[(at, class)] -= total;
            self.totals[at] = weight / total;
        }
        self.scale_by_totals();
        loss + run_weight * product.ln()
    }

    fn squared_error(&mut self, rows: &[u32], values: &[f32]) -> f64 {
        let mut loss = 0.0;
        for (answer, &row) in self.answers.col_as_slice_mut(0).iter_mut().zip(rows) {
            *answer -= f64::from(values[row as usize]);
            loss += 0.5 * *answer * *answer;
        }
        loss
    }
}

/// Runs `work`, which must be inlined with all that it calls, with the widest vector instructions
/// that the processor has. Loops that are merely vectorised give the same bits either way.
pub(crate) fn vectorised(work: impl FnOnce()) {
    pulp::Arch::new().dispatch(work);
}

/// Sets `out` to `left` times `right`, or adds that, on the calling thread.
#[inline(never)]
pub(super) fn multiply(
    out: MatMut<'_, f64>,
    how: Accum,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
) {
    matmul(out, how, left, right, 1.0, Par::Seq);
}

/// `e^x` for `x <= 0`, to 14 digits. Unlike `f64::exp` it vectorises, and it would otherwise take
/// most of a pass. It stops at `e^-100`, before products of its results turn subnormal and slow.
#[inline(always)]
pub(crate) fn decay(x: f64) -> f64 {
    /// Adding this rounds to a whole number, and leaves it in the lowest bits.
    const ROUNDER: f64 = (3u64 << 51) as f64;
    /// Taylor's series.
    const TERMS: [f64; 12] = {
        let (mut terms, mut order) = ([1.0; 12], 1);
        while order < terms.len() {
            terms[order] = terms[order - 1] / order as f64;
            order += 1;
        }
        terms
    };
    let x = if x > -100.0 { x } else { -100.0 };
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let rest = x - (rounded - ROUNDER) * std::f64::consts::LN_2;
    // The even and the odd terms are two chains that the processor works on side by side.
    let (square, mut even, mut odd) = (rest * rest, TERMS[10], TERMS[11]);
    for order in [8, 6, 4, 2, 0] {
        (even, odd) = (even * square + TERMS[order], odd * square + TERMS[order + 1]);
    }
    (even + odd * rest) * f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_vectorised_exponential_is_within_its_stated_error() {
        for x in (0..100_000).map(|step| f64::from(step) / -1000.0) {
            assert!((super::decay(x) / x.exp() - 1.0).abs() < 3e-14, "e^{x}");
        }
    }
}
