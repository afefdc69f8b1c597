//! Makes one model, and scores it on rows that it has not seen.

use arbusto_model::{Model, Prediction};

use super::maker::{Lesson, Maker};
use super::room::Room;
use crate::Evaluator;
use crate::cost::Cost;
use crate::score::{Truth, predictions};
use crate::train::baseline;

/// Rows to learn from, and rows to be judged on.
pub(super) struct Exam {
    pub lesson: Lesson,
    pub held_out: Vec<u32>,
}

/// How one model did.
pub(super) struct Outcome {
    pub words: String,
    pub cost: Cost,
    /// The weight of the wrong answers, or the sum of squared errors. A minimum confidence is left
    /// out of it, or the search would favour models that are never in doubt.
    pub loss: f64,
    /// Half the squared errors of the probabilities, so that a sure mistake counts 1 here too.
    pub squares: f64,
    pub answers: Vec<Prediction>,
}

/// Scores models as the user would have them.
#[derive(Clone, Copy)]
pub(super) struct Judge<'a> {
    pub room: Room<'a>,
    pub class_weights: Option<&'a [f64]>,
}

impl Judge<'_> {
    /// Makes a model with `flash` bytes and scores it on `rows`.
    pub fn examine(&self, maker: &mut Maker<'_>, flash: u64, rows: &[u32]) -> Option<Outcome> {
        let (room, data) = (self.room.with_flash(flash), self.room.data);
        let fit = maker.fill(&room)?;
        let plain = Room { min_confidence: 0.0, ..room }.encode(&fit)?;
        let mut evaluator = Evaluator::new(Model::load(&plain.bytes).ok()?);
        let (mut loss, mut squares, mut answers) = (0.0, 0.0, Vec::with_capacity(rows.len()));
        for &row in rows {
            let truth = Truth::of(&data.target, row);
            let answer = evaluator.load(data.row(row as usize)).ok()?.predict().ok()?;
            loss += self.weight(row) * truth.loss(answer);
            if let Truth::Class(class) = truth {
                squares += self.weight(row) * half_brier(evaluator.probabilities().ok()?, class);
            }
            answers.push(answer);
        }
        let mut cost = plain.cost;
        if room.min_confidence > 0.0 {
            let encoded = room.encode(&fit)?;
            answers = predictions(Model::load(&encoded.bytes).ok()?, data, rows).ok()?;
            cost = encoded.cost;
        }
        let words = maker.recipe().describe(&fit, data);
        (loss + squares).is_finite().then_some(Outcome { words, cost, loss, squares, answers })
    }

    /// The loss on `rows` of always answering with the most frequent class, or the mean.
    pub fn baseline_loss(&self, rows: impl Iterator<Item = u32>) -> f64 {
        let target = &self.room.data.target;
        let answer = baseline(target);
        rows.map(|row| self.weight(row) * Truth::of(target, row).loss(answer)).sum()
    }

    /// How much a row counts.
    pub fn weight(&self, row: u32) -> f64 {
        self.room.data.target.weight(self.class_weights, row)
    }

    /// About the standard error of a summed `loss` over `rows` rows.
    pub fn noise(&self, loss: f64, rows: usize) -> f64 {
        if self.room.data.classes().is_empty() { loss / (rows as f64).sqrt() } else { loss.sqrt() }
    }
}

fn half_brier(probabilities: &[f32], class: u32) -> f64 {
    let errors = (0..).zip(probabilities).map(|(at, share)| share - f32::from(at == class));
    f64::from(errors.map(|error| error * error).sum::<f32>()) / 2.0
}
