//! A model's answers for rows that it did not learn from, and the scores that they add up to.

use arbusto_model::about::Validation;
use arbusto_model::{Model, Prediction};

use crate::dataset::{Dataset, Target, Truth};
use crate::error::Result;
use crate::score::{Tally, for_each_row, log_odds};

/// What a model made of one row.
#[derive(Clone, Copy, Debug)]
pub struct Answer {
    pub row: u32,
    pub prediction: Prediction,
    /// For two classes, the log odds of the second.
    pub log_odds: Option<f32>,
    /// The squared error of a value, or 1 if the most probable class is wrong. A threshold or a
    /// minimum confidence has no part in it, or a search would favour models that never doubt.
    pub loss: f64,
    /// Half the Brier score, so that a sure mistake counts 1 here too; 0 for regression.
    pub brier: f32,
}

impl Answer {
    /// An answer that has no probabilities.
    pub fn plain(data: &Dataset, row: u32, prediction: Prediction) -> Self {
        let loss = Truth::of(&data.target, row).loss(prediction);
        Self { row, prediction, log_odds: None, loss, brier: 0.0 }
    }
}

/// The device's answers for some rows of `data`.
pub fn answers(model: Model<'_>, data: &Dataset, rows: &[u32]) -> Result<Vec<Answer>> {
    for_each_row(model, data, rows, |row, evaluator| {
        let answer = Answer::plain(data, row, evaluator.predict()?);
        let Truth::Class(truth) = Truth::of(&data.target, row) else { return Ok(answer) };
        if data.is_unsure(row) {
            return Ok(Answer {
                log_odds: log_odds(evaluator.probabilities()?),
                loss: 0.0,
                ..answer
            });
        }
        let probabilities = evaluator.probabilities()?;
        let classes = || (0..).zip(probabilities.iter().copied());
        let likeliest = classes().reduce(|best, other| if other.1 > best.1 { other } else { best });
        let errors = classes().map(|(class, share)| (share - f32::from(class == truth)).powi(2));
        Ok(Answer {
            log_odds: log_odds(probabilities),
            loss: f64::from(likeliest.is_none_or(|(class, _)| class != truth)),
            brier: errors.sum::<f32>() / 2.0,
            ..answer
        })
    })
}

/// Compares `answers` with the labels of `data`.
pub fn tally(data: &Dataset, answers: &[Answer]) -> Tally {
    let mut tally = Tally::default();
    for answer in answers {
        tally.add(Truth::of(&data.target, answer.row), answer.prediction, answer.log_odds);
    }
    tally
}

/// The score of `tally`, beside that of ignoring the features of `data`.
pub fn validation(tally: &Tally, data: &Dataset, method: &str) -> Option<Validation> {
    Some(Validation {
        method: format!("{} {} {method}", tally.rows(), data.row_noun()),
        score: tally.score()?,
        baseline: tally.score_of_always(baseline(&data.target))?,
        worst_group: None,
    })
}

/// The group with the lowest score, and that score.
///
/// A group's R² is taken against the variance of all rows in `tally`: its own labels may hardly vary.
pub fn worst_group(data: &Dataset, answers: &[Answer], tally: &Tally) -> Option<(String, f64)> {
    let groups = data.groups.as_ref()?;
    let mut losses = vec![(0.0, 0.0); groups.names.len()];
    for &Answer { row, prediction, .. } in answers {
        let (rows, loss) = &mut losses[groups.ids[row as usize] as usize];
        (*rows, *loss) = (*rows + 1.0, *loss + Truth::of(&data.target, row).loss(prediction));
    }
    let scored = groups.names.iter().zip(losses).filter(|(_, (rows, _))| *rows > 0.0);
    let means = scored.map(|(name, (rows, loss))| (name, loss / rows));
    let (name, loss) = means.max_by(|a, b| f64::total_cmp(&a.1, &b.1))?;
    Some((name.clone(), tally.score_of_loss(loss)?))
}

/// The best answer for someone who sees no features: the most frequent class, or the mean.
pub fn baseline(target: &Target) -> Prediction {
    match target {
        Target::Classes { .. } => {
            let counts = target.class_sizes();
            let most = (0..counts.len()).rev().max_by_key(|&class| counts[class]);
            most.map_or(Prediction::Unknown, |class| Prediction::Class(class as u16))
        }
        Target::Values(values) => {
            let total: f64 = values.iter().copied().map(f64::from).sum();
            Prediction::Value((total / values.len() as f64) as f32)
        }
    }
}
