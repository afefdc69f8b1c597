//! Finds the most accurate model that fits a budget.
//!
//! A dozen estimators are cross-validated in sizes that double, from a few hundred bytes to
//! somewhat past the budget. The one that is chosen is then trained on all rows. Every model is
//! measured and scored as encoded bytes, and nothing depends on the clock or the number of threads.

mod choice;
mod race;
mod schedule;
mod validator;

use arbusto_model::about::TradeOff;
use rayon::prelude::*;

use self::choice::{Candidates, Rule};
use self::race::{Candidate, Trial, race, report_failure};
use self::schedule::Schedule;
use self::validator::Validator;
use super::candidates::{self, Estimators, Scope};
use super::folds::Fold;
use super::held_out::Answer;
use super::problem::Problem;
use super::select::Selection;
use crate::cost::Cost;
use crate::dataset::{Dataset, Supervised};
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
    /// The rows with the features that were selected for it, if they are windows.
    pub selected: Option<Dataset>,
}

impl Found {
    pub fn new(fit: Fit, learner: Learner) -> Self {
        Self { fit, learner, held_out: None, own_held_out: None, selected: None }
    }
}

/// Finds the most accurate model of the rows of `training` that fits the budget.
pub fn search(problem: Problem<'_>, training: Training<'_>) -> Result<Found> {
    let (Problem { data, options, folding, .. }, rows) = (problem, training.rows);
    let schedule = Schedule::new(problem, rows)?;
    let (scope, rule) = match (data.task(), &schedule) {
        (Supervised::Regress, None) => (Scope::Smooth(1), Rule::Exact),
        (Supervised::Classify, None) => (Scope::Simple, Rule::Exact),
        (Supervised::Regress, _) => match (folding.highest_degree(), folding.set_points()) {
            (Some(degree), _) => (Scope::Smooth(degree), Rule::Size),
            (None, Some(_)) => (Scope::SetPoints, Rule::Size),
            (None, None) => (Scope::All, Rule::Size),
        },
        (Supervised::Classify, _) if options.model.is_linear() => (Scope::All, Rule::Size),
        (Supervised::Classify, _) => (Scope::All, Rule::Brier),
    };
    let schedule = schedule.unwrap_or_else(|| Schedule::on_training_rows(rows));
    let (budget, decision) = (options.budget_in_force(), problem.decision());
    let constraint = Constraint { data, budget, decision, features: Cost::default() };
    let search = Search { problem, training, constraint };

    let Some(selector) = problem.selector else {
        let estimators = candidates::searched([data; 2], options, scope);
        let smallest = search.smallest(&estimators)?;
        return Ok(search.run(&estimators, &[], &schedule, rule)?.unwrap_or(smallest));
    };
    let cheapest = selector.cheapest(rows, constraint)?;
    let smallest = search.on(&cheapest).smallest(&candidates::searched(
        [&cheapest.data; 2],
        options,
        scope,
    ))?;
    // Features that were selected on all rows have seen every fold, and would flatter its score.
    let folds = schedule.search.iter().chain(&schedule.rest).map(|fold| &fold.learn[..]);
    let all = Vec::from_iter([rows].into_iter().chain(folds));
    let selections = all.par_iter().with_max_len(1).map(|rows| selector.select(rows, constraint));
    let mut selections = selections.collect::<Result<Vec<_>>>()?;
    let found = {
        let widest = selections.iter().map(|it| &it.data).max_by_key(|it| it.columns.len());
        let list = |own| candidates::searched([widest.unwrap_or(own), own], options, scope);
        let lists = Vec::from_iter(selections.iter().map(|it| (search.on(it), list(&it.data))));
        lists[0].0.run(&lists[0].1, &lists[1..], &schedule, rule)?
    };
    Ok(match found {
        Some(found) => Found { selected: Some(selections.swap_remove(0).data), ..found },
        None => Found { selected: Some(cheapest.data), ..smallest },
    })
}

/// The rows to search on, and the budget.
#[derive(Clone, Copy)]
struct Search<'a> {
    problem: Problem<'a>,
    training: Training<'a>,
    constraint: Constraint<'a>,
}

impl<'a> Search<'a> {
    /// The same search on the features of `selection`.
    fn on(self, Selection { data, cost }: &'a Selection) -> Self {
        let constraint = Constraint { data, features: *cost, ..self.constraint };
        Self { problem: Problem { data, ..self.problem }, constraint, ..self }
    }

    /// Chooses among `estimators`, unless none has a model that fits. If features are selected,
    /// `of_folds` has the search and the estimators for each fold of the `schedule`, in its order.
    fn run(
        &self,
        estimators: &Estimators<'_>,
        of_folds: &[(Search<'_>, Estimators<'_>)],
        schedule: &Schedule,
        rule: Rule,
    ) -> Result<Option<Found>> {
        let Self {
            problem,
            training: Training { explain, progress, class_weights, .. },
            constraint,
        } = *self;
        let ranks = rule != Rule::Exact && problem.options.threshold_flag().is_some();
        let validator = Validator { constraint, class_weights, ranks };
        let validates = explain && schedule.gives_score && problem.options.needs_held_out();
        let folds = || schedule.search.iter().chain(schedule.rest.iter().filter(|_| validates));
        let set = |fold: &Fold| problem.training_set(&fold.learn, self.searched_rows());
        let sets: Vec<_> = folds().map(set).collect();
        let trials = Vec::from_iter(folds().zip(&sets).enumerate().map(|(at, (fold, set))| {
            let (search, estimators) =
                of_folds.get(at).map_or((self, estimators), |it| (&it.0, &it.1));
            let validator = Validator { constraint: search.constraint, ..validator };
            Trial {
                training: search.problem.training(set),
                held_out: &fold.held_out,
                validator,
                estimators,
            }
        }));
        let (folds, rest) = trials.split_at(schedule.search.len());
        let all = race(estimators, folds, &self.sizes()?, validator, progress)?;
        let mut candidates =
            Candidates { all, validator, rule, set_points: problem.folding.set_points() };

        let (winner, mut fit, others) = loop {
            let Some(winner) = candidates.winner(None) else { return Ok(None) };
            progress.start("training", 1 + rest.len() as u64);
            let at = estimators.iter().position(|it| std::ptr::addr_eq(&**it, winner.estimator));
            let answer = |fold: &Trial<'_>| {
                let estimator = &*fold.estimators[at.expect("the winner is an estimator")];
                let mut fitter = estimator.fitter(fold.training);
                let outcome =
                    fold.validator.outcome(estimator, &mut fitter, winner.flash, fold.held_out)?;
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
        Ok(Some(Found { held_out, own_held_out, ..Found::new(fit, winner.estimator.learner()) }))
    }

    /// The sizes to try, ascending. For a model that is kept, some exceed a small budget.
    fn sizes(&self) -> Result<Vec<u64>> {
        let limit = self.constraint.budget.flash.unwrap_or(UNLIMITED_FLASH).min(LARGEST_FLASH);
        let least = self.constraint.overhead()?.flash_bytes + 64;
        // A linear model that was asked for by name keeps all the terms that fit.
        let halves = !self.problem.options.model.is_linear();
        let smaller = (1..).map(|halvings| limit >> halvings);
        let smaller = smaller.take_while(|&size| halves && size >= least);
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
