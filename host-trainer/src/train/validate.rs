//! Cross-validation: a model for each fold, scored on the rows that it did not see.

use arbusto_model::Model;
use arbusto_model::about::Validation;
use rayon::prelude::*;

use super::folds::{FOLDS, Fold, Folding, folds};
use super::trainer::{Purpose, Trainer};
use super::{HeldOut, TrainOptions, Validate};
use crate::dataset::{Dataset, Target};
use crate::error::Result;
use crate::progress::{Progress, Silent};
use crate::score::{Tally, predictions};

/// From this many rows on, only the last fold is scored. Its 20,000 rows fix an accuracy to within
/// a third of a point, and four more models would only cost time.
const ROWS_FOR_ONE_FOLD: usize = 100_000;

/// Up to this many values, folds are trained side by side, since one is too small to keep all
/// threads busy. Above it they take turns, so that memory does not grow with the threads.
const VALUES_SIDE_BY_SIDE: usize = 500_000;

/// How a learner does on rows that it has not seen.
#[derive(Default)]
pub(super) struct Estimate {
    pub tally: Tally,
    pub validation: Option<Validation>,
}

impl Estimate {
    pub fn new(held_out: &HeldOut<'_>, data: &Dataset, options: &TrainOptions) -> Self {
        let how = match options.folding() {
            _ if options.validate == Some(Validate::Oob) => "out of bag",
            _ if data.groups.is_some() => "held out in whole groups",
            Folding::Blocks => "held out in blocks",
            Folding::Shuffle => "held out at random",
        };
        let tally = held_out.tally().clone();
        Self {
            validation: held_out.validation(format!("{} {} {how}", tally.rows(), data.row_noun())),
            tally,
        }
    }

    /// Why there is no score, if there is none.
    pub fn excuse(&self, data: &Dataset) -> Option<&'static str> {
        self.validation.is_none().then_some(match data.groups {
            _ if self.tally.rows() > 0 => "R² is not defined for a label that never changes",
            Some(_) => "--group needs at least two groups",
            None => "there are too few rows to hold any out",
        })
    }
}

/// Scores the trainer's learner on held-out folds of `rows`.
pub(super) fn cross_validate(
    trainer: &Trainer<'_>,
    rows: &[u32],
    progress: &dyn Progress,
) -> Result<Estimate> {
    let Trainer { data, options, .. } = *trainer;
    let mut folds = folds(data, rows, options.folding(), FOLDS, options.seed);
    // The worst group can only be named if every group is scored.
    if rows.len() >= ROWS_FOR_ONE_FOLD && data.groups.is_none() {
        folds.drain(..folds.len().saturating_sub(1));
    }
    progress.start("validating", folds.len() as u64);
    let answer = |fold: &Fold| {
        let learned = trainer.learn(&fold.learn, Purpose::Score, &Silent)?;
        let answers = predictions(Model::load(&learned.device)?, data, &fold.held_out);
        progress.advance(1);
        answers
    };
    let answers: Vec<_> = if is_small(data, options) {
        folds.par_iter().map(answer).collect()
    } else {
        folds.iter().map(answer).collect()
    };
    let mut held_out = HeldOut::new(data);
    for (fold, answers) in folds.iter().zip(answers) {
        held_out.add_answers(fold.held_out.iter().copied().zip(answers?));
    }
    Ok(Estimate::new(&held_out, data, options))
}

/// Whether a model takes little memory. A linear one's grows with the square of its terms.
fn is_small(data: &Dataset, options: &TrainOptions) -> bool {
    let terms = data.columns.iter().map(|column| column.info.categories.len() + 1).sum::<usize>();
    let terms = terms.saturating_pow(options.linear.degree.unwrap_or(1));
    terms.saturating_mul(terms.max(data.rows())) <= VALUES_SIDE_BY_SIDE
}

/// A note on the classes that `tally` says nothing about, because they have too few rows.
pub(super) fn unscored_classes(tally: &Tally, data: &Dataset) -> Option<String> {
    let scored = tally.classes();
    let is_scored = |class: &u32| scored.get(class).is_some_and(|class| class.rows > 0);
    let others = (0..).zip(data.classes()).filter(|(class, _)| !is_scored(class));
    let which = classes_have(others.map(|(_, name)| name))?;
    Some(format!("{which} too few rows to be held out, and no part in the score."))
}

/// A note on the classes that only one group has, which no fold can both learn and score.
pub(super) fn confined_classes(data: &Dataset) -> Option<String> {
    let (Some(groups), Target::Classes { names, labels }) = (&data.groups, &data.target) else {
        return None;
    };
    let (mut homes, mut spread) = (vec![None; names.len()], vec![false; names.len()]);
    for (class, group) in labels.iter().copied().map(usize::from).zip(&groups.ids) {
        spread[class] |= *homes[class].get_or_insert(group) != group;
    }
    let confined = (0..names.len()).filter(|&class| homes[class].is_some() && !spread[class]);
    let which = classes_have(confined.map(|class| &names[class]))?;
    Some(format!(
        "{which} rows in only one group. Held out, those rows are always wrong, which lowers the \
         score: record each class in at least two groups."
    ))
}

/// The start of a sentence about some classes, unless there are none.
fn classes_have<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<String> {
    let first = names.next()?;
    Some(match names.count() {
        0 => format!("The class {first:?} has"),
        more => format!("{first:?} and {more} more of the classes have"),
    })
}
