//! Finds the most accurate model that fits a budget.
//!
//! A dozen estimators are cross-validated in sizes that double, from a few hundred bytes to
//! somewhat past the budget. The one that is chosen is then trained on all rows. Every model is
//! measured and scored as encoded bytes, and nothing depends on the clock or the number of threads.

mod choice;
mod features;
mod race;
mod schedule;
mod validator;

use std::borrow::Cow;

use arbusto_model::about::TradeOff;
use rayon::prelude::*;

use self::choice::{Candidates, Rule};
use self::features::Features;
use self::race::{Candidate, race, report_failure};
use self::schedule::Schedule;
use self::validator::Validator;
use super::candidates::{self, Estimators, Scope};
use super::folds::Fold;
use super::held_out::Answer;
use super::problem::Problem;
use crate::cost::Cost;
use crate::dataset::{Dataset, Task};
use crate::error::Result;
use crate::learn::{Constraint, DEFAULT_FLASH, Fit, Learner, Training};

/// The largest size that is tried for a named learner whose flash is not limited.
const UNLIMITED_FLASH: u64 = 256 * 1024;

/// The largest size that is tried at all.
const LARGEST_FLASH: u64 = 16 << 20;

/// About how many values, features and scores together, one fold's models learn from.
const SEARCH_VALUES: usize = 1_000_000;

/// They always get this many rows of each class. With one, any column would seem to part the classes.
const FEWEST_ROWS_A_CLASS: usize = 3;

/// About how many the final model learns from, if its estimator needs sampling.
const FINAL_VALUES: usize = 16_000_000;

/// A model, with the answers for held-out rows that came with finding it.
pub struct Found {
    pub fit: Fit,
    pub learner: Learner,
    /// Answers for rows that helped neither to train nor to choose the model that gave them.
    pub held_out: Option<Vec<Answer>>,
    /// The answers of the chosen candidate's own models, which have the final model's scale.
    pub own_held_out: Option<Vec<Answer>>,
}

impl Found {
    pub fn new(fit: Fit, learner: Learner) -> Self {
        Self { fit, learner, held_out: None, own_held_out: None }
    }
}

/// Finds the most accurate model of the rows of `training` that fits the budget.
pub fn search(problem: Problem<'_>, training: Training<'_>) -> Result<Found> {
    let (Problem { data, options, folding, .. }, rows) = (problem, training.rows);
    let schedule = Schedule::new(problem, rows)?;
    let (scope, rule) = match (data.task(), &schedule) {
        (Task::Regress, None) => (Scope::Smooth(1), Rule::Exact),
        (Task::Classify | Task::Anomaly, None) => (Scope::Simple, Rule::Exact),
        (Task::Regress, _) => match (folding.highest_degree(), folding.set_points()) {
            (Some(degree), _) => (Scope::Smooth(degree), Rule::Size),
            (None, Some(_)) => (Scope::SetPoints, Rule::Size),
            (None, None) => (Scope::All, Rule::Size),
        },
        (Task::Classify | Task::Anomaly, _) if options.model.is_linear() => {
            (Scope::All, Rule::Size)
        }
        (Task::Classify | Task::Anomaly, _) => (Scope::All, Rule::Brier),
    };
    let mut schedule = schedule.unwrap_or_else(|| Schedule::on_training_rows(rows));
    let (budget, decision) = (options.budget_in_force(), problem.decision());
    let constraint = Constraint { data, budget, decision, features: Cost::default() };
    let search = Search { problem, training, constraint };

    let Some(features) = Features::new(constraint, rows)? else {
        let estimators = candidates::searched(data, options, scope);
        return search.run(&estimators, search.smallest(&estimators)?, &schedule, rule);
    };
    let cheapest = features.cheapest_only();
    let smallest =
        search.on(&cheapest).smallest(&candidates::searched(&cheapest, options, scope))?;
    let (allowed, cost) = features.affordable(constraint.encode(&smallest.fit)?.cost)?;
    // Features that were chosen on all rows have seen every fold, and would flatter its score.
    schedule.gives_score &= matches!(allowed, Cow::Borrowed(_));
    let search =
        Search { constraint: Constraint { features: cost, ..constraint }, ..search.on(&allowed) };
    search.run(&candidates::searched(&allowed, options, scope), smallest, &schedule, rule)
}

/// The rows to search on, and the budget.
#[derive(Clone, Copy)]
struct Search<'a> {
    problem: Problem<'a>,
    training: Training<'a>,
    constraint: Constraint<'a>,
}

impl<'a> Search<'a> {
    /// The same search, with estimators that see only the columns of `data`.
    fn on(self, data: &'a Dataset) -> Self {
        Self { problem: Problem { data, ..self.problem }, ..self }
    }

    /// Chooses among `estimators`. The `smallest` model is kept if none of them has a larger one.
    fn run(
        &self,
        estimators: &Estimators<'_>,
        smallest: Found,
        schedule: &Schedule,
        rule: Rule,
    ) -> Result<Found> {
        let Self {
            problem,
            training: Training { explain, progress, class_weights, .. },
            constraint,
        } = *self;
        let set = |fold: &Fold| problem.training_set(&fold.learn, self.searched_rows());
        let sets: Vec<_> = schedule.search.iter().map(set).collect();
        let folds = sets.iter().zip(&schedule.search);
        let folds: Vec<_> =
            folds.map(|(set, fold)| (problem.training(set), &fold.held_out[..])).collect();
        let ranks = rule != Rule::Exact && problem.options.threshold_flag().is_some();
        let validator = Validator { constraint, class_weights, ranks };
        let all = race(estimators, &folds, &self.sizes()?, validator, progress)?;
        let mut candidates =
            Candidates { all, validator, rule, set_points: problem.folding.set_points() };

        let validates = explain && schedule.gives_score && problem.options.needs_held_out();
        let rest = if validates { &schedule.rest[..] } else { &[] };
        let (winner, mut fit, others) = loop {
            let Some(winner) = candidates.winner(None) else { return Ok(smallest) };
            progress.start("training", 1 + rest.len() as u64);
            let answer = |fold: &Fold| {
                let set = set(fold);
                let mut fitter = winner.estimator.fitter(problem.training(&set));
                let outcome = validator.outcome(
                    winner.estimator,
                    &mut fitter,
                    winner.flash,
                    &fold.held_out,
                )?;
                progress.advance(1);
                Ok(outcome.map(|outcome| outcome.answers).unwrap_or_default())
            };
            let (refitted, others) = rayon::join(
                || self.refit(winner),
                || rest.par_iter().with_max_len(1).map(answer).collect::<Result<Vec<_>>>(),
            );
            match refitted.and_then(|fit| Ok((fit, others?))) {
                Ok((Some(fit), others)) => break (winner, fit, others.concat()),
                // What fitted on every fold may still not fit on all rows. Then the runner-up wins.
                Ok((None, _)) => {}
                Err(error) => report_failure(winner.estimator, &error, progress),
            }
            let lost = candidates.all.iter().position(|it| std::ptr::eq(it, winner));
            candidates.all.remove(lost.expect("the winner is a candidate"));
        };

        if folds.len() > 1 && explain {
            let cost = constraint.encode(&fit)?.cost;
            let line = TradeOff {
                model: winner.estimator.describe(&fit),
                flash_bytes: cost.flash_bytes,
                instructions: cost.max_instructions,
                score: 0.0,
                chosen: true,
            };
            fit.findings.trade_off = candidates.trade_off(winner, line);
        }
        let nested = |at| &candidates.winner(Some(at)).unwrap_or(winner).outcomes[at].answers;
        let held_out = || (0..folds.len()).flat_map(nested).chain(&others).copied().collect();
        let own = || choice::answers(winner, None).chain(&others).copied().collect();
        let (held_out, own_held_out) = (validates.then(held_out), validates.then(own));
        Ok(Found { fit, learner: winner.estimator.learner(), held_out, own_held_out })
    }

    /// The sizes to try, ascending. For a model that is kept, some exceed a small budget.
    fn sizes(&self) -> Result<Vec<u64>> {
        let limit = self.constraint.budget.flash.unwrap_or(UNLIMITED_FLASH).min(LARGEST_FLASH);
        let least = self.constraint.overhead()?.flash_bytes + 64;
        let smaller = (1..).map(|halvings| limit >> halvings).take_while(|&size| size >= least);
        let larger = [2 * limit, 4 * limit]
            .into_iter()
            .filter(|&size| self.training.explain && size <= DEFAULT_FLASH);
        let mut sizes: Vec<u64> = smaller.chain([limit]).chain(larger).collect();
        sizes.sort_unstable();
        Ok(sizes)
    }

    /// A model of one split or term that fits. The error says what the least budget would be.
    ///
    /// A fold's model is only scored. It is not refused, as it may need a little more than the one
    /// that learned from all rows and is known to fit.
    fn smallest(&self, estimators: &Estimators<'_>) -> Result<Found> {
        let set = self.problem.training_set(self.training.rows, self.searched_rows());
        let training = Training { explain: self.training.explain, ..self.problem.training(&set) };
        let (mut needs, mut failure, budget) = (Vec::new(), None, self.constraint.budget);
        for estimator in estimators {
            match estimator
                .smallest(training)
                .and_then(|fit| Ok((self.constraint.encode(&fit)?.cost, fit)))
            {
                Ok((cost, fit)) if budget.allows(&cost) || !training.explain => {
                    return Ok(Found::new(fit, estimator.learner()));
                }
                Ok((cost, _)) => needs.push(cost),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        let failure = failure.filter(|_| needs.is_empty());
        Err(failure.unwrap_or_else(|| budget.refusal(self.problem.options.model, &needs)))
    }

    /// Trains the winner on all rows, or on as many as time and memory allow.
    fn refit(&self, winner: &Candidate<'_>) -> Result<Option<Fit>> {
        let Training { rows, explain, progress, .. } = self.training;
        let values = self.values_in_a_row() + winner.largest().derived_values;
        let most = (FINAL_VALUES / values).clamp(20_000, 400_000);
        let set = self
            .problem
            .training_set(rows, if winner.estimator.needs_sampling() { most } else { rows.len() });
        let used = set.rows.len();
        if used < rows.len() {
            progress.note(&format!(
                "A model of this size learns from {used} of the {} rows.",
                rows.len()
            ));
        }
        // Many more rows than the search saw can carry a larger model.
        let flash = winner.flash * (used / self.searched_rows()).max(1).isqrt() as u64;
        let constraint = self
            .constraint
            .with_flash(flash.min(self.constraint.budget.flash.unwrap_or(winner.flash)));
        let fit = winner.estimator.fitter(Training { explain, ..self.problem.training(&set) })(
            &constraint,
        );
        progress.advance(1);
        fit
    }

    /// The most rows that a candidate learns from.
    fn searched_rows(&self) -> usize {
        let fewest = (FEWEST_ROWS_A_CLASS * self.problem.data.classes().len()).max(2000);
        (SEARCH_VALUES / self.values_in_a_row()).min(40_000).max(fewest)
    }

    fn values_in_a_row(&self) -> usize {
        self.problem.data.columns.len() + self.problem.data.classes().len()
    }
}
