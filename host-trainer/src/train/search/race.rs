//! Tries every estimator in ever larger sizes, and drops those that stop gaining or fall behind.

use rayon::prelude::*;

use super::validator::{Outcome, Validator};
use crate::dataset::Supervised;
use crate::error::{Error, Result};
use crate::learn::{Complexity, Estimator, Fitter, Training};
use crate::progress::Progress;

/// Models with less flash than this beyond the fixed part say little about larger ones.
const JUDGED_FROM: u64 = 1500;

/// So until then an estimator is dropped only if its loss is this many times the leader's.
const FAR_BEHIND: f64 = 4.0;

/// An estimator is dropped after this many doublings without a gain.
const PATIENCE: usize = 2;

/// An estimator is dropped if it would still be behind after gaining as it last did for this many
/// doublings.
const FORESIGHT: usize = 2;

/// The race ends once a model is shown to make only this share of the mistakes of a constant class.
const SOLVED: f64 = 0.002;

/// The estimators that go on past the budget, to show what more flash would do.
const FINALISTS: usize = 1;

/// A fold as the race sees it. With windows, each has selected its own features.
pub struct Trial<'a> {
    pub training: Training<'a>,
    pub held_out: &'a [u32],
    /// It has the fold's columns and what they cost.
    pub validator: Validator<'a>,
    /// The same list in every fold, for the fold's columns.
    pub estimators: &'a [Box<dyn Estimator + 'a>],
}

/// One estimator in one size, with an outcome for each fold.
pub struct Candidate<'a> {
    pub estimator: &'a dyn Estimator,
    /// The flash that it was allowed.
    pub flash: u64,
    pub outcomes: Vec<Outcome>,
}

impl Candidate<'_> {
    /// Its outcomes on all folds but the one that is `left_out`.
    pub fn outcomes_without(&self, left_out: Option<usize>) -> impl Iterator<Item = &Outcome> {
        let others = self.outcomes.iter().enumerate().filter(move |(at, _)| Some(*at) != left_out);
        others.map(|(_, outcome)| outcome)
    }

    /// Its loss on those folds.
    pub fn loss(&self, left_out: Option<usize>) -> f64 {
        self.outcomes_without(left_out).map(|outcome| outcome.loss).sum()
    }

    /// The outcome of its largest model.
    pub fn largest(&self) -> &Outcome {
        self.outcomes.iter().fold(&self.outcomes[0], |largest, other| {
            if other.cost.flash_bytes > largest.cost.flash_bytes { other } else { largest }
        })
    }

    /// The complexity of its largest model.
    pub fn complexity(&self) -> Complexity {
        self.largest().complexity
    }
}

/// An estimator that is still in the race.
struct Entry<'a> {
    estimator: &'a dyn Estimator,
    /// One for each fold.
    fitters: Vec<Fitter<'a>>,
    /// Its loss at each size for which it had a model.
    losses: Vec<f64>,
    /// Whether it left so much flash unused that more would change nothing.
    full_grown: bool,
}

/// Runs `estimators` through the ascending `sizes`, of which some may exceed the budget.
///
/// An estimator that fails drops out with a note, since the others may still do the job.
pub fn race<'a>(
    estimators: &'a [Box<dyn Estimator + 'a>],
    folds: &[Trial<'a>],
    sizes: &[u64],
    validator: Validator<'_>,
    progress: &dyn Progress,
) -> Result<Vec<Candidate<'a>>> {
    let entries = estimators.iter().enumerate().map(|(at, estimator)| {
        let fitters = folds.iter().map(|fold| fold.estimators[at].fitter(fold.training)).collect();
        Entry { estimator: &**estimator, fitters, losses: Vec::new(), full_grown: false }
    });
    let (mut entries, mut candidates, mut lead) =
        (Vec::from_iter(entries), Vec::new(), f64::INFINITY);
    let rows = || folds.iter().flat_map(|fold| fold.held_out).copied();
    let (constraint, baseline) = (validator.constraint, validator.baseline_loss(rows()));
    let limit = constraint.budget.flash.unwrap_or(u64::MAX);
    let judged_from = constraint.overhead()?.flash_bytes + JUDGED_FROM;
    progress.start("searching", sizes.len() as u64);
    for (done, &flash) in sizes.iter().enumerate() {
        if flash > limit {
            let last = |entry: &Entry<'_>| entry.losses.last().copied().unwrap_or(f64::INFINITY);
            entries.sort_by(|a, b| last(a).total_cmp(&last(b)));
            entries.truncate(FINALISTS);
        }
        let run = |entry: &mut Entry<'a>| entry.run(folds, flash);
        let results: Vec<_> = entries.par_iter_mut().with_max_len(1).map(run).collect();
        let mut results = results.into_iter();
        entries.retain_mut(|entry| match results.next() {
            Some(Ok(Some(candidate))) => {
                entry.losses.push(candidate.loss(None));
                entry.full_grown =
                    flash >= judged_from && 2 * candidate.largest().cost.flash_bytes < flash;
                lead = lead.min(candidate.loss(None));
                candidates.push(candidate);
                true
            }
            Some(Err(error)) => {
                report_failure(entry.estimator, &error, progress);
                false
            }
            Some(Ok(None)) | None => true,
        });
        progress.advance(1);
        // A short table can be answered without a mistake by luck, so one more is assumed.
        let (bar, is_solved) = match constraint.data.task() {
            Supervised::Classify => (lead + 1.0, lead + 1.0 <= SOLVED * baseline),
            Supervised::Regress => (lead, false),
        };
        if is_solved {
            break;
        }
        let (bar, left) =
            (lead + 2.0 * validator.standard_error(bar, rows().count()), sizes.len() - 1 - done);
        if flash < judged_from {
            entries.retain(|entry| entry.outlook(left) <= FAR_BEHIND * bar);
        } else {
            entries.retain(|entry| entry.is_gaining() && entry.outlook(left) <= bar);
        }
    }
    Ok(candidates)
}

/// Tells the user that the search goes on without `estimator`.
pub fn report_failure(estimator: &dyn Estimator, error: &Error, progress: &dyn Progress) {
    progress.note(&format!("A {} candidate dropped out: {error}.", estimator.learner().name()));
}

impl<'a> Entry<'a> {
    /// Its candidate for `flash` bytes, if it has a model for every fold.
    fn run(&mut self, folds: &[Trial<'a>], flash: u64) -> Result<Option<Candidate<'a>>> {
        let (estimator, work) =
            (self.estimator, self.fitters.par_iter_mut().zip(folds).with_max_len(1));
        let outcomes = work
            .map(|(fitter, fold)| fold.validator.outcome(estimator, fitter, flash, fold.held_out));
        let outcomes: Result<Option<_>> = outcomes.collect::<Vec<_>>().into_iter().collect();
        Ok(outcomes?.map(|outcomes| Candidate { estimator, flash, outcomes }))
    }

    /// Whether more flash has lately done it any good.
    fn is_gaining(&self) -> bool {
        let least = |losses: &[f64]| losses.iter().copied().reduce(f64::min);
        let (earlier, lately) = self.losses.split_at(self.losses.len().saturating_sub(PATIENCE));
        !self.full_grown && least(earlier).is_none_or(|earlier| least(lately) < Some(earlier))
    }

    /// The loss that it may hope for with `left` doublings to go; 0 until it has shown a trend.
    fn outlook(&self, left: usize) -> f64 {
        let [.., before, last] = self.losses[..] else { return 0.0 };
        let doublings = left.min(FORESIGHT) as i32;
        // While a model has too few leaves for its classes, each doubling gains twice as much.
        if let [.., earlier, _, _] = self.losses[..]
            && before - last > 1.5 * (earlier - before)
            && earlier > before
        {
            return last - (before - last) * (2f64.powi(doublings + 1) - 2.0);
        }
        last * (last / before).min(1.0).powi(doublings)
    }
}
