//! Finds the most accurate model that fits a budget.
//!
//! A dozen recipes are cross-validated in sizes that double, from a few hundred bytes to
//! somewhat past the budget. The best that fits is then trained on all rows. Every model is
//! measured and scored as encoded bytes, and nothing depends on the clock or the number of threads.

mod budget;
mod choice;
mod features;
mod independent;
mod judge;
mod maker;
mod race;
mod recipe;
mod room;
mod sample;
mod schedule;
mod shape;

use std::borrow::Cow;

use arbusto_model::Goal;
use arbusto_model::about::{Findings, TradeOff};
use arbusto_model::spec::{Head, Spec};
use rayon::prelude::*;

pub use self::budget::{Budget, DEFAULT_FLASH};
use self::choice::Field;
use self::features::Menu;
use self::judge::{Exam, Judge};
use self::maker::Workshop;
use self::race::{Candidate, race};
use self::recipe::Recipe;
use self::room::Room;
use self::schedule::Schedule;
use crate::cost::Cost;
use crate::dataset::Dataset;
use crate::error::{Error, Result};
use crate::learn::tree::{self, Ranked};
use crate::learn::{Fit, Learner, Training, linear, quantised};
use crate::train::folds::Fold;
use crate::train::{HeldOut, TrainOptions, Validate};

/// With fewer rows of classes, a held-out row is often the only one of its kind, so models are
/// judged on the rows that they learn from.
const FEWEST_ROWS: usize = 30;

/// The largest size that is tried for a named learner whose flash is not limited.
const UNLIMITED_FLASH: u64 = 256 * 1024;

/// The largest size that is tried at all.
const LARGEST_FLASH: u64 = 16 << 20;

/// About how many values, features and scores together, one fold's models learn from.
const SEARCH_VALUES: usize = 1_000_000;

/// About how many the final boosted or integer linear model learns from.
const FINAL_VALUES: usize = 16_000_000;

/// What a search gives.
pub struct Found<'a> {
    /// The model.
    pub spec: Spec,
    /// How to encode it.
    pub goal: Goal,
    /// What was found on the way.
    pub findings: Findings,
    /// The learner that was chosen.
    pub learner: Learner,
    /// Its score on rows that it did not learn from and that did not help to choose it.
    pub held_out: Option<HeldOut<'a>>,
}

/// Finds the most accurate model that fits the budget of `options`.
pub fn search<'a>(training: &Training<'a>, options: &TrainOptions) -> Result<Found<'a>> {
    let Training { data, rows, explain, progress, .. } = *training;
    let mut budget = options.budget;
    if options.model == Learner::Auto && budget.flash.is_none() {
        budget.flash = Some(DEFAULT_FLASH);
        let size = DEFAULT_FLASH / 1024;
        progress.note(&format!(
            "Assuming {size} KiB of flash for the model; --flash sets another budget."
        ));
    }
    let min_confidence = options.min_confidence.unwrap_or(0.0);
    let room = Room { data, budget, min_confidence, features: Cost::default() };
    if let Some(fit) = as_asked(training, options)?.filter(|fit| room.spare(fit).is_some()) {
        return finish(fit, options.model, room);
    }

    let mut recipes = Recipe::all(data, options);
    let schedule = Schedule::new(data, rows, options).unwrap_or_else(|| {
        if options.model == Learner::Auto {
            recipes.retain(|recipe| matches!(recipe, Recipe::Trees(..)));
        }
        Schedule::by_heart(rows)
    });
    let most = (SEARCH_VALUES / values_in_a_row(data)).clamp(2000, 40_000);
    let least = |workshop: &Workshop<'_>| smallest(workshop, &recipes, training, most, room);
    let (mut allowed, mut features, mut plainest) = (Cow::Borrowed(data), Cost::default(), None);
    if let Some(menu) = Menu::new(room, rows) {
        let found = least(&Workshop::new(&menu.plainest(), options, &recipes))?;
        (allowed, features) = menu.affordable(found.cost);
        plainest = Some(found);
    }
    let workshop = Workshop::new(&allowed, options, &recipes);
    let smallest = plainest.map_or_else(|| least(&workshop), Ok)?;
    if options.linear.terms.is_some() {
        progress.note("Those --terms do not fit the budget, so a copy chooses its own terms.");
    }
    let room = Room { features, ..room };

    let exam = |fold: &Fold, recipes: &[Recipe]| {
        let lesson = workshop.lesson(&fold.learn, most, recipes, false)?;
        Ok(Exam { lesson, held_out: fold.held_out.clone() })
    };
    let exams = schedule.search.par_iter().map(|fold| exam(fold, &recipes));
    let exams = exams.collect::<Result<Vec<_>>>()?;
    let judge = Judge { room, class_weights: training.class_weights };
    let candidates = race(&workshop, judge, &recipes, &exams, &ladder(&room, explain), progress);
    let by_squares = !data.classes().is_empty() && !options.model.is_linear();
    let mut field = Field { candidates, exams: &exams, judge, by_squares };

    // Features that were chosen on all rows have seen every fold, and would flatter its score.
    let is_fair = schedule.is_fair && matches!(allowed, Cow::Borrowed(_));
    let validates = explain && is_fair && options.validate != Some(Validate::None);
    let rest = if validates { &schedule.rest[..] } else { &[] };
    let (winner, fit, answers) = loop {
        let Some(winner) = field.winner(None) else {
            // See `smallest` for why a fold's model may exceed the budget.
            let room = Room { budget: if explain { budget } else { Budget::default() }, ..room };
            return finish(smallest.fit, smallest.recipe.learner(data), room);
        };
        progress.start("training", 1 + rest.len() as u64);
        let answer = |fold: &Fold| {
            let Exam { lesson, held_out } = exam(fold, &[winner.recipe]).ok()?;
            let mut maker = workshop.maker(winner.recipe, &lesson, false);
            let outcome = judge.examine(&mut maker, winner.flash, &held_out);
            progress.advance(1);
            Some(held_out.into_iter().zip(outcome?.answers))
        };
        let (refitted, answers) = rayon::join(
            || refit(&workshop, winner, training, most, room),
            || rest.par_iter().with_max_len(1).filter_map(answer).collect::<Vec<_>>(),
        );
        if let Some(fit) = refitted? {
            break (winner, fit, answers);
        }
        // What fitted on every fold may still not fit on all rows. Then the runner-up wins.
        let lost = (winner.recipe, winner.flash);
        field.candidates.retain(|candidate| (candidate.recipe, candidate.flash) != lost);
    };

    let mut held_out = HeldOut::new(data);
    answers.into_iter().for_each(|answers| held_out.add_answers(answers));
    for (at, exam) in exams.iter().enumerate() {
        let answers = &field.winner(Some(at)).unwrap_or(winner).results[at].answers;
        held_out.add_answers(exam.held_out.iter().copied().zip(answers.iter().copied()));
    }
    let cost = room.encode(&fit).map(|encoded| encoded.cost).unwrap_or_default();
    let line = TradeOff {
        model: winner.recipe.describe(&fit, data),
        flash_bytes: cost.flash_bytes,
        instructions: cost.max_instructions,
        score: 0.0,
        chosen: true,
    };
    let mut found = finish(fit, winner.recipe.learner(data), room)?;
    if exams.len() > 1 {
        found.findings.trade_off = field.trade_off(winner, line);
    }
    Ok(Found { held_out: validates.then_some(held_out), ..found })
}

/// The trees or the terms that the user's own options describe, if any are given.
fn as_asked(training: &Training<'_>, options: &TrainOptions) -> Result<Option<Fit>> {
    if options.linear.terms.is_some() {
        return linear::fit(*training, &options.linear).map(Some);
    }
    let kind = options.model.tree_kind().filter(|_| options.tree.first_given().is_some());
    let fit =
        |kind| tree::fit(*training, &Ranked::new(&training.data.columns), kind, &options.tree);
    kind.map(fit).transpose()
}

/// The sizes to try, ascending. With `beyond`, some exceed a small budget.
fn ladder(room: &Room<'_>, beyond: bool) -> Vec<u64> {
    let limit = room.budget.flash.unwrap_or(UNLIMITED_FLASH).min(LARGEST_FLASH);
    let least = room.overhead().flash_bytes + 64;
    let smaller = (1..).map(|halvings| limit >> halvings).take_while(|&size| size >= least);
    let larger = [2 * limit, 4 * limit].into_iter().filter(|&size| beyond && size <= DEFAULT_FLASH);
    let mut sizes: Vec<u64> = smaller.chain([limit]).chain(larger).collect();
    sizes.sort_unstable();
    sizes
}

/// A model of one split or term.
struct Smallest {
    recipe: Recipe,
    fit: Fit,
    cost: Cost,
}

/// A smallest model that fits `room`. The error says what the least budget would be.
///
/// A fold's model is only scored. It is not refused, as it may need a little more than the one
/// that learned from all rows and is known to fit.
fn smallest(
    workshop: &Workshop<'_>,
    recipes: &[Recipe],
    training: &Training<'_>,
    most: usize,
    room: Room<'_>,
) -> Result<Smallest> {
    let lesson = workshop.lesson(training.rows, most, recipes, true)?;
    let mut too_large = Vec::new();
    for &recipe in recipes {
        let Some(fit) = workshop.maker(recipe, &lesson, true).smallest() else { continue };
        let Some(cost) = room.encode(&fit).map(|encoded| encoded.cost) else { continue };
        if room.budget.allows(&cost) {
            return Ok(Smallest { recipe, fit, cost });
        }
        too_large.push(Smallest { recipe, fit, cost });
    }
    let needs: Vec<_> = too_large.iter().map(|model| model.cost).collect();
    let for_a_fold = too_large.into_iter().next().filter(|_| !training.explain);
    for_a_fold.ok_or_else(|| room.budget.refusal(workshop.options.model, &needs))
}

/// Trains the winner on all rows, or on as many as time and memory allow.
fn refit(
    workshop: &Workshop<'_>,
    winner: &Candidate,
    training: &Training<'_>,
    searched: usize,
    room: Room<'_>,
) -> Result<Option<Fit>> {
    let Training { data, rows, explain, progress, .. } = *training;
    let most = match winner.recipe {
        Recipe::Trees(..) | Recipe::Float => usize::MAX,
        _ => (FINAL_VALUES / values_in_a_row(data)).clamp(20_000, 400_000),
    };
    let lesson = workshop.lesson(rows, most, &[winner.recipe], explain)?;
    let used = lesson.sample.rows.len();
    if used < rows.len() {
        progress
            .note(&format!("A model of this size learns from {used} of the {} rows.", rows.len()));
    }
    // Many more rows than the search saw can carry a larger model.
    let flash = winner.flash * (used / searched).max(1).isqrt() as u64;
    let room = room.with_flash(flash.min(room.budget.flash.unwrap_or(winner.flash)));
    let fit = workshop.maker(winner.recipe, &lesson, explain).fill(&room);
    progress.advance(1);
    Ok(fit)
}

/// Encodes `fit`, and checks the budget one last time.
fn finish<'a>(mut fit: Fit, learner: Learner, room: Room<'_>) -> Result<Found<'a>> {
    let encoded = room.encode(&fit).filter(|encoded| room.budget.allows(&encoded.cost));
    let goal =
        encoded.ok_or_else(|| Error::Budget("the model outgrew its budget".to_owned()))?.goal;
    if let Head::IntegerLinear(linear) = &fit.head {
        fit.findings = quantised::explain(linear, room.data);
    }
    let (spec, findings) = fit.into_spec(room.data, room.min_confidence);
    Ok(Found { spec, goal, findings, learner, held_out: None })
}

fn values_in_a_row(data: &Dataset) -> usize {
    data.columns.len() + data.classes().len()
}
