//! An estimate of the log loss's Hessian, from a sample of the rows that matter most.
//!
//! The Hessian is a sum over rows and pairs of classes `a`, `b`: the row's outer product, times
//! `p_a * p_b`, is added to the blocks of `a` and `b` and subtracted from the blocks between them.
//! Near the optimum most of these parts are tiny. Drawing them in proportion to their size gives a
//! matrix that is nearly as good for a step, at a cost that hardly depends on the number of rows.

use std::collections::BTreeMap;

use faer::linalg::solvers::{Llt, Solve};
use faer::{Accum, Mat, MatMut, MatRef, Side};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::lbfgs::add_scaled;
use super::loss::{Loss, Stripe, multiply, vectorised};
use super::matrix::EXPONENTIAL_WORK;
use crate::dataset::Target;

/// The most values in the sample, and in the factorised matrices (64 MiB each).
const MAX_VALUES: usize = 8 << 20;

/// The draws for each class and term, and the fewest that are of any use.
const DRAWS: usize = 16;
const FEWEST_DRAWS: usize = 4;

/// The blocks between classes are left out if they make an estimate this many times slower.
const COUPLING_WORTH: usize = 4;

/// How the loss's Hessian is estimated.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sampling {
    /// The rows that each class draws.
    draws: usize,
    /// Whether the blocks between classes are kept. Without them there is a matrix for each class.
    coupled: bool,
    /// About how many passes over the rows take as long as one estimate.
    pub price: usize,
}

/// The factorised estimate: one matrix for all weights, or one for each score's.
pub(super) struct Curvature(Vec<Llt<f64>>);

/// For each pair of classes, its drawn rows one after another, each times the root of its weight.
type Sample = BTreeMap<[usize; 2], Vec<f64>>;

impl Sampling {
    /// The best sampling that fits in memory; none for regression.
    pub fn new(loss: &Loss<'_>) -> Option<Self> {
        let (rows, width) = (loss.matrix.rows.len(), loss.matrix.width());
        let (classes, scores) = (loss.classes(), loss.scores());
        let most = MAX_VALUES.checked_div(classes * width)?;
        let draws = (DRAWS * width).max(rows / 16 / classes).min(most);
        let drawn = (draws * classes).min(rows * classes * (classes - 1) / 2);
        let pass = rows * classes * (2 * width + EXPONENTIAL_WORK);
        let plan = |coupled| {
            let (count, side) = if coupled { (1, scores * width) } else { (scores, width) };
            let factorising = count * side * side * (side / 4 + 100);
            let work = drawn * (width * width + 20 * classes + 2000) + factorising;
            let price = 5 + work / pass / 2;
            let fits = count * side * side <= MAX_VALUES;
            (fits && draws >= FEWEST_DRAWS * width).then_some(Self { draws, coupled, price })
        };
        let apart = plan(false)?;
        Some(plan(true).filter(|all| all.price <= COUPLING_WORTH * apart.price).unwrap_or(apart))
    }

    /// The estimate at `weights`, unless rounding has spoilt it.
    pub fn estimate(
        &self,
        loss: &Loss<'_>,
        stripes: &mut [Stripe],
        weights: &[f64],
    ) -> Option<Curvature> {
        let (width, scores) = (loss.matrix.width(), loss.scores());
        let (count, side) = if self.coupled { (1, scores * width) } else { (scores, width) };
        let mut parts = vec![Mat::<f64>::zeros(side, side); count];
        let mut outer = Mat::zeros(width, width);
        for (pair, rows) in self.draw(loss, stripes, weights) {
            let rows = MatRef::from_column_major_slice(&rows, width, rows.len() / width);
            multiply(outer.as_mut(), Accum::Replace, rows, rows.transpose());
            // The first of two classes has no score.
            let [low, high] = pair.map(|class| (class + scores).checked_sub(loss.classes()));
            let between = high.zip(low).filter(|_| self.coupled).map(|block| (block, -1.0));
            let own = [low, high].into_iter().flatten().map(|score| ((score, score), 1.0));
            for ((down, across), sign) in own.chain(between) {
                let (part, top, left) =
                    (down * width / side, down * width % side, across * width % side);
                for column in 0..width {
                    let out = &mut parts[part].col_as_slice_mut(left + column)[top..];
                    add_scaled(out, sign, outer.col_as_slice(column));
                }
            }
        }
        // Adding one number to all intercepts changes nothing, so the Hessian alone is singular.
        let diagonal = parts.iter().flat_map(|part| (0..side).map(move |at| part[(at, at)]));
        let damping = 1e-9 * diagonal.fold(1e-9, f64::max);
        let factorise = |mut part: Mat<f64>| {
            (0..side).for_each(|at| part[(at, at)] += loss.penalties[at % width] + damping);
            part.llt(Side::Lower).ok()
        };
        parts.into_par_iter().map(factorise).collect::<Option<_>>().map(Curvature)
    }

    /// Each class draws the same number of rows, so that a rare one is described as well as any.
    fn draw(&self, loss: &Loss<'_>, stripes: &mut [Stripe], weights: &[f64]) -> Sample {
        let classes = loss.classes();
        let totals = stripes.par_iter_mut().map(|stripe| {
            let (mut totals, mut view) = (vec![0.0; classes], BlockShares::default());
            for block in stripe.blocks.clone() {
                view.load(loss, stripe, block, weights);
                for (class, total) in totals.iter_mut().enumerate() {
                    *total += view.curvatures(stripe, class).iter().sum::<f64>();
                }
            }
            totals
        });
        let totals: Vec<_> = totals.collect();
        let total = |class: usize| totals.iter().map(|totals| totals[class]).sum::<f64>();
        let rates: Vec<_> =
            (0..classes).map(|class| self.draws as f64 / total(class).max(1e-9)).collect();

        let samples = stripes.par_iter_mut().map(|stripe| {
            let (mut sample, mut view) = (Sample::new(), BlockShares::default());
            for block in stripe.blocks.clone() {
                view.load(loss, stripe, block, weights);
                let draws = view.draw(stripe, &rates, block as u64);
                for same in draws.chunk_by(PartialEq::eq) {
                    let (pair, row) = same[0];
                    // Either class of the pair may have drawn it.
                    let rate = (rates[pair[0]] + rates[pair[1]]) * view.lengths[row];
                    let root = (same.len() as f64 / rate / loss.matrix.rows.len() as f64).sqrt();
                    let values = stripe.block.values.row(row).iter().map(|value| value * root);
                    sample.entry(pair).or_default().extend(values);
                }
            }
            sample
        });
        let mut sample = Sample::new();
        for (pair, rows) in samples.collect::<Vec<_>>().into_iter().flatten() {
            sample.entry(pair).or_default().extend(rows);
        }
        sample
    }
}

/// What makes the rows of one block likely to be drawn.
#[derive(Default)]
struct BlockShares {
    /// Each row's squared length.
    lengths: Vec<f64>,
    /// That times the row's weight.
    sizes: Vec<f64>,
    curvatures: Vec<f64>,
}

impl BlockShares {
    /// Looks at a block, and leaves its probabilities in `stripe`.
    fn load(&mut self, loss: &Loss<'_>, stripe: &mut Stripe, block: usize, weights: &[f64]) {
        let rows = &loss.matrix.rows[loss.matrix.span(block)];
        self.lengths = vec![0.0; rows.len()];
        vectorised(
            #[inline(always)]
            || {
                loss.score(stripe, block, weights);
                stripe.softmax();
                for term in 0..loss.matrix.width() {
                    let values = stripe.block.values.col_as_slice(term);
                    for (length, value) in self.lengths.iter_mut().zip(values) {
                        *length += value * value;
                    }
                }
            },
        );
        self.sizes.clone_from(&self.lengths);
        if let Target::Classes { labels, .. } = loss.target {
            for (size, &row) in self.sizes.iter_mut().zip(rows) {
                *size *= loss.class_weights[usize::from(labels[row as usize])];
            }
        }
    }

    /// Each row's part in the trace of one class's block.
    fn curvatures(&mut self, stripe: &Stripe, class: usize) -> &[f64] {
        let rows = stripe.answers.col_as_slice(class).iter().zip(&self.sizes);
        self.curvatures.clear();
        self.curvatures.extend(rows.map(|(share, size)| share * (1.0 - share) * size));
        &self.curvatures
    }

    /// Pairs of classes with their rows, sorted. A class draws `rates` rows for each unit of curvature,
    /// at even intervals, and pairs each with another class in proportion to its probability.
    fn draw(&mut self, stripe: &Stripe, rates: &[f64], seed: u64) -> Vec<([usize; 2], usize)> {
        let (mut random, mut draws) = (Xoshiro256PlusPlus::seed_from_u64(seed), Vec::new());
        for (class, rate) in rates.iter().enumerate() {
            let mut due: f64 = random.random();
            for (row, curvature) in self.curvatures(stripe, class).iter().enumerate() {
                due += rate * curvature;
                while due >= 1.0 {
                    due -= 1.0;
                    let share = |class| stripe.answers[(row, class)];
                    let mut left = random.random::<f64>() * (1.0 - share(class));
                    let other = (0..rates.len()).filter(|&other| other != class).find(|&other| {
                        left -= share(other);
                        left <= 0.0
                    });
                    draws.extend(other.map(|other| ([class.min(other), class.max(other)], row)));
                }
            }
        }
        draws.sort_unstable();
        draws
    }
}

impl Curvature {
    /// Multiplies `direction` by the inverse of the estimate.
    pub fn solve(&self, direction: &mut [f64]) {
        let side = direction.len() / self.0.len();
        for (part, direction) in self.0.iter().zip(direction.chunks_exact_mut(side)) {
            part.solve_in_place(MatMut::from_column_major_slice_mut(direction, side, 1));
        }
    }
}
