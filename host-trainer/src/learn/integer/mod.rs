//! Linear models in integers, which need no floating point for their class.
//!
//! Terms are added a few at a time, each batch the one that lowers the loss most for its bytes, so
//! one run passes through every size. The solver sees the very integers that the device computes.
//! One Hessian for each score chooses terms, speeds up the solver, and tells
//! how other weights can make up for one that is rounded.

mod estimator;
mod explain;
mod hinges;
mod newton;
mod objective;
mod round;
mod select;
mod terms;

use arbusto_model::record::{KeyKind, NarrowKey};
use faer::{Mat, MatMut, MatRef};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

pub use self::estimator::Integer;
use self::explain::explain;
use self::hinges::{HINGE_LIMIT, hinges};
use self::newton::{best_first, cholesky};
use self::objective::Objective;
pub(crate) use self::terms::plain_keys;
use self::terms::{Formula, Term};
use super::linear::lbfgs;
use super::{Fit, Training};
use crate::error::Result;

/// Says whether a model is within the budget.
type Fits<'a> = &'a dyn Fn(&Fit) -> Result<bool>;

/// The most terms in a model without products. Time grows with its cube.
pub const MOST_TERMS: usize = 768;

/// The most terms in a model with products, whose records name a factor in one byte.
pub const MOST_CURVED_TERMS: usize = 256;

/// The most entries in the Hessians of all scores together.
const MOST_HESSIAN_ENTRIES: usize = 1 << 23;

/// The fewest candidates that are compared exactly.
const SHORTLIST: usize = 96;

/// The most solver steps between two changes of terms.
const STEPS: usize = 10;

/// The solver stops when a step promises less than this share of the loss.
const TOLERANCE: f64 = 5e-4;

/// Which terms a model may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Terms {
    /// Every column of a row of integers, read where it lies, which saves the keys.
    InPlace,
    /// The columns and categories that lower the loss most for their keys.
    Keyed,
    /// Also soft thresholds, and products of terms.
    Curved,
    /// Also hinges at the values where a column's rows gather, which join those by straight lines.
    Hinged,
}

impl Terms {
    /// Where keys saturate. Factors must be small, or their products could overflow.
    const fn limit(self) -> i16 {
        match self {
            Self::InPlace => i16::MAX,
            Self::Keyed => 4095,
            Self::Curved => 1023,
            Self::Hinged => HINGE_LIMIT,
        }
    }
}

/// A kind of integer linear model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// Its terms.
    pub terms: Terms,
    /// Half this, times the squared weights of standardised terms, is added to the summed loss.
    pub l2: f64,
    /// Whether weights take two bytes even where one would do.
    pub wide: bool,
}

/// A model that can be grown, step by step, into ever larger budgets.
struct Path<'a> {
    training: Training<'a>,
    settings: Settings,
    objective: Objective,
    random: Xoshiro256PlusPlus,
    /// `0..rows`.
    places: Vec<u32>,
    /// The keys to choose from.
    keys: Vec<Formula>,
    terms: Vec<Term>,
    /// A column of ones, and then one for each term.
    design: Vec<f32>,
    /// A row for each column of `design`, and a column for each score.
    weights: Mat<f64>,
    /// For each score and row, the loss's slope at `weights`.
    slopes: Vec<f32>,
    latest: Option<Fit>,
}

impl<'a> Path<'a> {
    /// Starts a model of the labels or, if given, of another model's `answers`: for each row of
    /// `training`, the probability of each class or the regression value.
    pub fn new(training: Training<'a>, settings: Settings, answers: Option<Vec<f32>>) -> Self {
        let (objective, rows) = (Objective::new(training, answers), training.rows.len());
        let keys = match settings.terms {
            Terms::InPlace => Vec::new(),
            Terms::Keyed => terms::keys(training, false),
            Terms::Curved => terms::keys(training, true),
            Terms::Hinged => [terms::keys(training, false), hinges(training)].concat(),
        };
        Self {
            training,
            settings,
            random: Xoshiro256PlusPlus::seed_from_u64(training.seed),
            places: (0..rows as u32).collect(),
            keys,
            terms: Vec::new(),
            design: vec![1.0; rows],
            weights: Mat::zeros(1, objective.outputs),
            slopes: vec![0.0; rows * objective.outputs],
            objective,
            latest: None,
        }
    }

    /// Adds terms for as long as the model `fits`, which must allow all that it allowed before.
    ///
    /// There is no model if it does not allow a single term.
    pub fn grow(&mut self, fits: Fits<'_>) -> Result<Option<Fit>> {
        let before = self.terms.len();
        if self.settings.terms == Terms::InPlace {
            self.take_row(fits)?;
        } else if before > 0 || self.has_room(fits)? {
            if before == 0 {
                self.polish()?;
            }
            while self.add_batch(fits)? {}
        }
        if self.terms.len() > before {
            // From nothing, the first Hessians say little about the last.
            for _ in 0..if before == 0 { 2 } else { 0 } {
                self.polish()?;
            }
            let factors = self.polish()?;
            let fit = self.rounded(&factors);
            self.latest = fits(&fit)?.then_some(fit);
        }
        Ok(self.latest.clone())
    }

    /// Whether a model of one key `fits`. With many classes, finding the best would take long.
    fn has_room(&mut self, fits: Fits<'_>) -> Result<bool> {
        let is_category = |key: &&Formula| key.key().is_some_and(|key| key.kind == KeyKind::Is);
        let Some(&cheapest) = self.keys.iter().min_by_key(is_category) else { return Ok(false) };
        self.terms.push(self.term(cheapest, &[]));
        let outline = self.outline();
        self.terms.clear();
        fits(&outline)
    }

    fn take_row(&mut self, fits: Fits<'_>) -> Result<()> {
        if !self.terms.is_empty() {
            return Ok(());
        }
        let key =
            |column| NarrowKey { column, kind: KeyKind::Value, shift: 0, offset: 0, missing: 0 };
        let columns = 0..self.training.data.columns.len() as u16;
        self.terms = columns.map(|at| self.term(Formula::Key(key(at)), &self.places)).collect();
        if !fits(&self.outline())? {
            self.terms.clear();
            return Ok(());
        }
        // Weights share one scale, so a column that hardly varies must not get a large one.
        let mut scales: Vec<f64> = self.terms.iter().map(|term| term.scale).collect();
        scales.sort_by(f64::total_cmp);
        for term in &mut self.terms {
            term.scale = term.scale.max(scales[scales.len() / 2]);
            self.design.extend(term.standardised());
        }
        self.weights = Mat::zeros(1 + self.terms.len(), self.objective.outputs);
        Ok(())
    }

    /// Adds the best few terms and refits. Says whether there may be room for more.
    fn add_batch(&mut self, fits: Fits<'_>) -> Result<bool> {
        let old = self.terms.len();
        let most =
            if self.settings.terms == Terms::Curved { MOST_CURVED_TERMS } else { MOST_TERMS };
        let most = most.min((MOST_HESSIAN_ENTRIES / self.objective.outputs).isqrt());
        let count = (old / 3).max(4).min(most - old);
        let shortlist =
            if count > 0 { self.shortlist(SHORTLIST.max(2 * count)) } else { Vec::new() };
        if shortlist.is_empty() {
            return Ok(false);
        }
        let candidates: Vec<Term> =
            shortlist.iter().map(|&at| self.term(at, &self.places)).collect();
        self.design.reserve_exact(candidates.len() * self.places.len());
        candidates.iter().for_each(|term| self.design.extend(term.standardised()));
        let (hessians, gradient) =
            (self.hessians(), self.objective.gradient(self.matrix(), &self.slopes));
        self.design.truncate((1 + old) * self.places.len());

        let order = best_first(&candidates, &hessians, &gradient, count)?;
        let mut kept: Vec<usize> = (0..=old).collect();
        for &at in &order {
            self.terms.push(candidates[at].clone());
            if fits(&self.outline())? {
                self.design.extend(candidates[at].standardised());
                kept.push(1 + old + at);
            } else {
                self.terms.pop();
            }
        }
        if self.terms.len() > old {
            self.weights.resize_with(kept.len(), self.objective.outputs, |_, _| 0.0);
            let factor = |hessian: &Mat<f64>| {
                cholesky(
                    Mat::from_fn(kept.len(), kept.len(), |i, j| hessian[(kept[i], kept[j])])
                        .as_ref(),
                )
            };
            self.solve(&hessians.iter().map(factor).collect::<Result<Vec<_>>>()?);
        }
        Ok(self.terms.len() == old + order.len())
    }

    /// Refits with fresh Hessians. Gives their Cholesky factors.
    fn polish(&mut self) -> Result<Vec<Mat<f64>>> {
        self.differentiate();
        let factors = self.hessians().into_iter().map(|hessian| cholesky(hessian.as_ref()));
        let factors: Vec<_> = factors.collect::<Result<_>>()?;
        self.solve(&factors);
        Ok(factors)
    }

    /// Minimises the loss, guided by the Cholesky factor of each score's Hessian.
    fn solve(&mut self, factors: &[Mat<f64>]) {
        let (size, outputs) = (self.weights.nrows(), self.objective.outputs);
        let mut point: Vec<f64> =
            self.weights.col_iter().flat_map(|column| column.iter().copied()).collect();
        let slopes = vec![0.0; self.slopes.len()];
        lbfgs::minimise(&mut Descent { path: self, factors, slopes }, &mut point, STEPS, TOLERANCE);
        self.weights = MatRef::from_column_major_slice(&point, size, outputs).to_owned();
        // Softmax ignores what all scores share, and centred weights are the smallest.
        for row in self.weights.row_iter_mut().filter(|_| outputs > 1) {
            let mean = row.as_ref().sum() / outputs as f64;
            row.iter_mut().for_each(|weight| *weight -= mean);
        }
        self.differentiate();
    }

    fn differentiate(&mut self) {
        let design =
            MatRef::from_column_major_slice(&self.design, self.places.len(), self.weights.nrows());
        self.objective.evaluate(design, self.weights.as_ref(), &mut self.slopes);
    }

    fn hessians(&self) -> Vec<Mat<f64>> {
        let hessian =
            |score| self.objective.hessian(self.matrix(), &self.slopes, score, self.settings.l2);
        (0..self.objective.outputs).map(hessian).collect()
    }

    fn matrix(&self) -> MatRef<'_, f32> {
        let rows = self.places.len();
        MatRef::from_column_major_slice(&self.design, rows, self.design.len() / rows)
    }

    fn term(&self, formula: Formula, places: &[u32]) -> Term {
        Term::new(formula, &self.terms, self.training, places, self.settings.terms.limit())
    }
}

/// The penalised loss of a path's terms, as a function of all its weights, score after score.
struct Descent<'a> {
    path: &'a Path<'a>,
    factors: &'a [Mat<f64>],
    slopes: Vec<f32>,
}

impl lbfgs::Objective for Descent<'_> {
    fn evaluate(&mut self, point: &[f64], out: &mut [f64]) -> f64 {
        let (objective, design) = (&self.path.objective, self.path.matrix());
        let size = design.ncols();
        let weights = MatRef::from_column_major_slice(point, size, objective.outputs);
        let mut loss = objective.evaluate(design, weights, &mut self.slopes);
        let gradient = objective.gradient(design, &self.slopes);
        for (at, (out, weight)) in out.iter_mut().zip(point).enumerate() {
            // The intercept is all but free; an absent class must not drive it to infinity.
            let l2 = self.path.settings.l2 * if at % size == 0 { 1e-3 } else { 1.0 };
            loss += 0.5 * l2 * weight * weight;
            *out = gradient[(at % size, at / size)] + l2 * weight;
        }
        loss
    }

    fn precondition(&self, direction: &mut [f64]) {
        let size = self.path.weights.nrows();
        for (factor, column) in self.factors.iter().zip(direction.chunks_mut(size)) {
            let mut column = MatMut::from_column_major_slice_mut(column, size, 1);
            factor.solve_lower_triangular_in_place(column.as_mut());
            factor.transpose().solve_upper_triangular_in_place(column);
        }
    }
}
