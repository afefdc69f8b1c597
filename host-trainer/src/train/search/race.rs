//! Tries every recipe in ever larger sizes, and drops those that stop gaining or fall behind.

use rayon::prelude::*;

use super::judge::{Exam, Judge, Outcome};
use super::maker::{Maker, Workshop};
use super::recipe::Recipe;
use crate::progress::Progress;

/// Models with less flash than this beyond the fixed part say little about larger ones.
const JUDGED_FROM: u64 = 1500;

/// So until then a recipe is dropped only if its loss is this many times the leader's.
const FAR_BEHIND: f64 = 4.0;

/// A recipe is dropped after this many doublings without a gain.
const PATIENCE: usize = 2;

/// A recipe is dropped if it would still be behind after gaining as it last did for this many
/// doublings.
const FORESIGHT: usize = 2;

/// The race ends once a model makes only this share of the mistakes of a constant class.
const SOLVED: f64 = 0.002;

/// The recipes that go on past the budget, to show what more flash would do.
const FINALISTS: usize = 1;

/// One recipe in one size, with a result for each exam.
pub(super) struct Candidate {
    pub recipe: Recipe,
    /// The flash that it was allowed.
    pub flash: u64,
    pub results: Vec<Outcome>,
}

struct Runner<'a> {
    recipe: Recipe,
    makers: Vec<Maker<'a>>,
    /// Its loss at each size for which it had a model.
    losses: Vec<f64>,
    /// Whether it left so much flash unused that more would change nothing.
    full_grown: bool,
}

impl Candidate {
    /// Its loss over all exams but the one that is `left_out`.
    pub fn loss(&self, left_out: Option<usize>) -> f64 {
        self.outcomes(left_out).map(|outcome| outcome.loss).sum()
    }

    /// The same for [`Outcome::squares`].
    pub fn squares(&self, left_out: Option<usize>) -> f64 {
        self.outcomes(left_out).map(|outcome| outcome.squares).sum()
    }

    fn outcomes(&self, left_out: Option<usize>) -> impl Iterator<Item = &Outcome> {
        let others = self.results.iter().enumerate().filter(move |(at, _)| Some(*at) != left_out);
        others.map(|(_, outcome)| outcome)
    }

    /// The result of its largest model.
    pub fn largest(&self) -> &Outcome {
        self.results.iter().fold(&self.results[0], |largest, other| {
            if other.cost.flash_bytes > largest.cost.flash_bytes { other } else { largest }
        })
    }
}

/// Runs `recipes` through the ascending sizes of `ladder`, of which some may exceed the budget.
pub(super) fn race(
    workshop: &Workshop<'_>,
    judge: Judge<'_>,
    recipes: &[Recipe],
    exams: &[Exam],
    ladder: &[u64],
    progress: &dyn Progress,
) -> Vec<Candidate> {
    let runner = |&recipe| {
        let makers = exams.iter().map(|exam| workshop.maker(recipe, &exam.lesson, false));
        Runner { recipe, makers: makers.collect(), losses: Vec::new(), full_grown: false }
    };
    let mut runners: Vec<_> = recipes.iter().map(runner).collect();
    let (mut candidates, mut lead) = (Vec::new(), f64::INFINITY);
    let rows = exams.iter().map(|exam| exam.held_out.len()).sum();
    let (limit, overhead) =
        (judge.room.budget.flash.unwrap_or(u64::MAX), judge.room.overhead().flash_bytes);
    let solved = match workshop.data.classes() {
        [] => 0.0,
        _ => SOLVED * judge.baseline_loss(exams.iter().flat_map(|exam| &exam.held_out).copied()),
    };
    progress.start("searching", ladder.len() as u64);
    for (rung, &flash) in ladder.iter().enumerate() {
        if flash > limit {
            let last = |runner: &Runner<'_>| runner.losses.last().copied().unwrap_or(f64::INFINITY);
            runners.sort_by(|a, b| last(a).total_cmp(&last(b)));
            runners.truncate(FINALISTS);
        }
        let run = |runner: &mut Runner<'_>| {
            let work = runner.makers.par_iter_mut().zip(exams).with_max_len(1);
            let results = work.map(|(maker, exam)| judge.examine(maker, flash, &exam.held_out));
            let results: Vec<_> = results.collect();
            let results = results.into_iter().collect::<Option<_>>()?;
            let candidate = Candidate { recipe: runner.recipe, flash, results };
            runner.losses.push(candidate.loss(None));
            runner.full_grown =
                flash >= overhead + JUDGED_FROM && 2 * candidate.largest().cost.flash_bytes < flash;
            Some(candidate)
        };
        candidates
            .extend(runners.par_iter_mut().with_max_len(1).filter_map(run).collect::<Vec<_>>());
        lead =
            runners.iter().filter_map(|runner| runner.losses.last()).fold(lead, |a, &b| a.min(b));
        progress.advance(1);
        if lead <= solved {
            break;
        }
        let (bar, left) = (lead + 2.0 * judge.noise(lead, rows), ladder.len() - 1 - rung);
        if flash < overhead + JUDGED_FROM {
            runners.retain(|runner| runner.outlook(left) <= FAR_BEHIND * bar);
        } else {
            runners.retain(|runner| runner.is_gaining() && runner.outlook(left) <= bar);
        }
    }
    candidates
}

impl Runner<'_> {
    /// Whether more flash has lately done it any good.
    fn is_gaining(&self) -> bool {
        let least = |losses: &[f64]| losses.iter().copied().reduce(f64::min);
        let (earlier, lately) = self.losses.split_at(self.losses.len().saturating_sub(PATIENCE));
        !self.full_grown && least(earlier).is_none_or(|earlier| least(lately) < Some(earlier))
    }

    /// The loss that it may hope for with `left` doublings to go; 0 until it has shown a trend.
    fn outlook(&self, left: usize) -> f64 {
        let [.., before, last] = self.losses[..] else { return 0.0 };
        last * (last / before).min(1.0).powi(left.min(FORESIGHT) as i32)
    }
}
