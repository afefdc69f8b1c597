//! The steps from labelled rows to a classifier or a regression: folds, the model, its threshold, its
//! guard, its event rule and its score.

use arbusto_model::Model;
use arbusto_model::about::{About, Validation};

use super::folds::Folding;
use super::guard::{self, Guarding};
use super::held_out::{self, Answer};
use super::options::{TrainOptions, Validate};
use super::outliers::Outliers;
use super::problem::Problem;
use super::search::Found;
use super::select::Selector;
use super::threshold::FalseAlarms;
use super::trainer::Trainer;
use super::{caveats, events, sample};
use crate::cost::Cost;
use crate::dataset::{Dataset, Supervised};
use crate::error::{Error, Result};
use crate::learn::{Decision, Learner};
use crate::model_file::ModelFile;
use crate::progress::Progress;
use crate::score::{self, Tally};
use crate::window::{self, Timeline};
use crate::{memory, ranges};

/// The most training rows on which the final model's own false alarms are counted.
const MOST_CHECKED_ROWS: usize = 50_000;

/// Trains on the rows of `data`, which are windows of a `timeline` for a model of events. Gives the
/// model and the answers behind its validation score.
pub fn train(
    data: &Dataset,
    timeline: Option<&Timeline>,
    about: About,
    options: &TrainOptions,
    progress: &dyn Progress,
) -> Result<(ModelFile, Tally)> {
    check_learnable(data)?;
    options.check_for(data)?;
    check_memory(data, options.model)?;
    options.note_assumed_flash(progress);
    let all = Vec::from_iter((0..data.rows() as u32).filter(|&row| !data.is_unsure(row)));
    let outliers = Outliers::find(data, options.model)?;
    let inliers = outliers.inliers(&all);
    // A wild cell can be the very sign of a class, so trees learn from it and all models face it.
    let rows = match data.task() {
        Supervised::Classify => &all,
        Supervised::Regress => &inliers,
    };
    let folding = match options.needs_folds() {
        true => Folding::new(data, rows, options.validate.unwrap_or_default(), options.seed)?,
        false => Folding::plain(),
    };
    let selector = Selector::new(data, rows, &folding, options)?;
    let learn = |guard: Cost| {
        let problem = Problem {
            data,
            options,
            folding: &folding,
            outliers: &outliers,
            guard,
            selector: selector.as_ref(),
        };
        let trainer = Trainer::new(problem);
        trainer.learn(rows, true, progress).map(|found| (problem, trainer, found))
    };
    let [good, least] =
        Guarding::new(data, options).map(|it| it.reserves()).transpose()?.unwrap_or_default();
    let (problem, trainer, Found { mut fit, learner, held_out, own_held_out, selected }) =
        match learn(good) {
            Err(Error::Budget(_)) if good != least => learn(least),
            other => other,
        }?;
    let learned = if learner.multiplies() { &inliers } else { rows };
    if learned.len() < all.len() {
        outliers.report(data, progress);
    }
    let data = selected.as_ref().unwrap_or(data);

    let mut answers = match held_out {
        Some(answers) => answers,
        None if options.needs_held_out() => trainer.cross_validate(rows, progress)?,
        None => Vec::new(),
    };
    let mut findings = std::mem::take(&mut fit.findings);
    let (mut decision, positive) =
        (problem.decision(), score::rarer_class(&data.target.class_sizes()));
    if let Some((rate, positive)) = options.false_alarms.zip(positive) {
        let alarms = FalseAlarms { data, positive, rate, stretches: folding.stretches() };
        alarms.check_evidence(&answers, progress);
        // The final model differs from the folds' models, so it must keep the rate on its own rows too.
        let provisional = trainer.encode(data, fit.clone(), decision)?;
        let checked = sample::thin(rows, MOST_CHECKED_ROWS, options.seed);
        let fitted = held_out::answers(Model::load(&provisional)?, data, &checked)?;
        decision.threshold =
            Some(alarms.threshold(own_held_out.as_ref().unwrap_or(&answers), &fitted)?);
        let threshold = Some(alarms.threshold(&answers, &fitted)?);
        decide(Decision { threshold, ..decision }, &mut answers);
    }
    let ranges = ranges::of_training(data, learned, &fit.head.reads(data.columns.len() as u16));
    let mut device = trainer.encode(data, fit, decision)?;
    let watched = guard::with_all_features(data, options)?;
    if let Some(guarding) = Guarding::new(watched.as_ref().unwrap_or(data), options) {
        let folds = folding.folds(data, rows);
        device = guarding.attach(&Model::load(&device)?, &folds, &mut answers, progress)?;
        let cost = Cost::of(&Model::load(&device)?);
        for line in findings.trade_off.iter_mut().filter(|line| line.chosen) {
            (line.flash_bytes, line.instructions) = (cost.flash_bytes, cost.max_instructions);
        }
    }
    let events =
        timeline.map(|timeline| events::add_rule(&mut device, data, timeline, &answers, progress));
    let events = events.transpose()?;

    answers.retain(|_| options.validate != Some(Validate::None));
    let mut tally = held_out::tally(data, &answers);
    tally.events = events.filter(|_| !answers.is_empty());
    let validation = validation(Problem { data, ..problem }, &answers, &tally, progress);
    window::weights_in_user_units(data, &mut findings);
    let (learner, rows) = (learner.name().to_owned(), learned.len() as u64);
    let model = ModelFile::new(
        device,
        About { learner, rows, validation, findings, positive, ranges, ..about },
    )?;
    trainer.check_budget(model.model())?;
    Ok((model, tally))
}

/// The score of the held-out `answers`, which add up to `tally`. Notes say what it cannot tell.
fn validation(
    Problem { data, options, folding, .. }: Problem<'_>,
    answers: &[Answer],
    tally: &Tally,
    progress: &dyn Progress,
) -> Option<Validation> {
    let method = if options.is_out_of_bag() { "out of bag".to_owned() } else { folding.describe() };
    let mut validation = held_out::validation(tally, data, &method);
    if let Some(validation) = &mut validation {
        validation.worst_group = held_out::worst_group(data, answers, tally);
        let notes = [
            caveats::unscored_classes(tally, data),
            caveats::confined_classes(data),
            tally.baseline_warning(),
        ];
        notes.iter().flatten().for_each(|note| progress.note(note));
    } else if options.validate != Some(Validate::None) {
        progress.note(&caveats::missing_score(tally, data));
    }
    validation
}

/// Gives `answers` the classes that `decision` takes from their probabilities.
fn decide(decision: Decision, answers: &mut [Answer]) {
    for answer in answers {
        answer.prediction = answer.log_odds.map_or(answer.prediction, |it| decision.answer(it));
    }
}

/// Refuses a table on which `learner` would run out of memory. The bytes for each cell and for each
/// row are measured ones, beyond the table itself.
fn check_memory(data: &Dataset, learner: Learner) -> Result<()> {
    let [cell, row] = match learner {
        Learner::Auto | Learner::Boosted => [14, 200],
        _ => [8, 50],
    };
    let bytes = data.rows() * (cell * data.columns.len() + row);
    memory::require(bytes as u64, "training", memory::FEWER_CELLS)
}

/// Refuses data that leaves nothing to learn.
fn check_learnable(data: &Dataset) -> Result<()> {
    Err(Error::Data(match data.classes() {
        _ if data.rows() == 0 => "there are no labelled rows to learn from".to_owned(),
        _ if data.columns.is_empty() => "there are no columns to learn from".to_owned(),
        [only] => format!(
            "every row of {:?} has the label {only:?}: a model needs at least two classes, or --task \
             anomaly to learn what is normal",
            data.label
        ),
        _ => return Ok(()),
    }))
}
