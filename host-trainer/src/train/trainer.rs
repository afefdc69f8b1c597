//! From some rows to a model: by the estimator that the options describe, or by a search.

use arbusto_model::{Goal, Model, Prediction};
use rayon::prelude::*;

use super::candidates;
use super::folds::Fold;
use super::held_out::{Answer, answers};
use super::problem::Problem;
use super::search::{Found, search};
use crate::cost::Cost;
use crate::dataset::{Dataset, Supervised};
use crate::error::{Error, Result};
use crate::learn::{Constraint, Decision, Estimator, Fit, Training};
use crate::progress::{Progress, Silent};

/// From this many rows on, only the last fold is scored. Its 20,000 rows fix an accuracy to within
/// a third of a point, and four more models would only cost time.
const ROWS_FOR_ONE_FOLD: usize = 100_000;

/// Up to this many values, folds are trained side by side, since one is too small to keep all
/// threads busy. Above it they take turns, so that memory does not grow with the threads.
const VALUES_SIDE_BY_SIDE: usize = 500_000;

/// Trains the model that the options ask for, on all rows or on a fold's.
pub struct Trainer<'a> {
    problem: Problem<'a>,
    /// The estimator whose size the options fix, if they do.
    given: Option<Box<dyn Estimator + 'a>>,
}

impl<'a> Trainer<'a> {
    pub fn new(problem: Problem<'a>) -> Self {
        Self { problem, given: candidates::given(problem.data, problem.options) }
    }

    /// Trains on `rows`. A model that will be `kept` is explained, and must be within the budget.
    pub fn learn(&self, rows: &[u32], kept: bool, progress: &dyn Progress) -> Result<Found> {
        let Problem { data, options, selector, .. } = self.problem;
        let set = self.problem.training_set(rows, usize::MAX);
        let training = Training { explain: kept, progress, ..self.problem.training(&set) };
        if let Some(given) = &self.given {
            let decision = self.problem.decision();
            let selector = selector.filter(|_| options.selects_features());
            let selected = selector.map(|it| it.select(rows, self.constraint(data, decision)));
            let selected = selected.transpose()?.map(|selection| selection.data);
            let (data, own) = match &selected {
                Some(data) => (data, candidates::given(data, options)),
                None => (data, None),
            };
            let fit = own.as_ref().unwrap_or(given).smallest(Training { data, ..training })?;
            if !options.budget.is_set() || self.constraint(data, decision).allows(&fit)? {
                let answer = |(&row, &own): (&u32, &Option<f32>)| {
                    let prediction = match data.task() {
                        Supervised::Regress => Prediction::Value(own?),
                        Supervised::Classify => Prediction::Class(own? as u16),
                    };
                    Some(Answer::plain(data, row, prediction))
                };
                let out_of_bag = options
                    .is_out_of_bag()
                    .then(|| rows.iter().zip(&fit.out_of_bag).filter_map(answer).collect());
                return Ok(Found {
                    held_out: out_of_bag,
                    selected,
                    ..Found::new(fit, given.learner())
                });
            }
            if options.linear.terms.is_some() {
                progress
                    .note("Those --terms do not fit the budget, so a copy chooses its own terms.");
            }
        }
        search(self.problem, training)
    }

    /// The device's bytes for a `fit` to the columns of `data`.
    pub fn encode(&self, data: &Dataset, fit: Fit, decision: Decision) -> Result<Vec<u8>> {
        if self.given.is_some() && !self.problem.options.budget.is_set() {
            return Ok(fit.into_spec(data, decision).0.encode(Goal::Balanced)?);
        }
        Ok(self.constraint(data, decision).encode(&fit)?.bytes)
    }

    /// Checks the budget one last time, on the model that is saved.
    pub fn check_budget(&self, model: Model<'_>) -> Result<()> {
        let budget = self.problem.options.budget_in_force();
        if budget.is_set() && !budget.allows(&Cost::of(&model)) {
            return Err(Error::Budget("the model outgrew its budget".to_owned()));
        }
        Ok(())
    }

    /// Trains a model for each fold of `rows`, and gives its answers for the rows that it did not see.
    pub fn cross_validate(&self, rows: &[u32], progress: &dyn Progress) -> Result<Vec<Answer>> {
        let Problem { data, folding, .. } = self.problem;
        let mut folds = folding.folds(data, rows);
        if rows.len() >= ROWS_FOR_ONE_FOLD && folding.has_like_folds() {
            folds.drain(..folds.len().saturating_sub(1));
        }
        progress.start("validating", folds.len() as u64);
        let answer = |fold: &Fold| {
            let Found { fit, selected, .. } = self.learn(&fold.learn, false, &Silent)?;
            let data = selected.as_ref().unwrap_or(data);
            let device = self.encode(data, fit, self.problem.decision())?;
            progress.advance(1);
            answers(Model::load(&device)?, data, &fold.held_out)
        };
        let answers: Result<Vec<_>> = if self.is_small() {
            folds.par_iter().map(answer).collect()
        } else {
            folds.iter().map(answer).collect()
        };
        Ok(answers?.concat())
    }

    fn constraint<'d>(&self, data: &'d Dataset, decision: Decision) -> Constraint<'d> {
        let budget = self.problem.options.budget_in_force();
        Constraint { data, budget, decision, features: Cost::default() }
    }

    /// Whether a model takes little memory. A linear one's grows with the square of its terms.
    fn is_small(&self) -> bool {
        let Problem { data, options, .. } = self.problem;
        let terms =
            candidates::linear_terms(data).saturating_pow(options.linear.degree.unwrap_or(1));
        terms.saturating_mul(terms.max(data.rows())) <= VALUES_SIDE_BY_SIDE
    }
}
