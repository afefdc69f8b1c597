//! Scores a candidate's model on rows that it has not seen.

use arbusto_model::Model;

use crate::cost::Cost;
use crate::dataset::{Supervised, Truth};
use crate::error::Result;
use crate::learn::{Complexity, Constraint, Estimator, Fitter};
use crate::train::held_out::{Answer, answers, baseline};

/// How one model did on one fold.
pub struct Outcome {
    pub description: String,
    pub complexity: Complexity,
    pub cost: Cost,
    /// See [`Estimator::derived_values`].
    pub derived_values: usize,
    /// The weighted sum of [`Validator::loss`] over the answers.
    pub loss: f64,
    /// The weighted sum of their Brier scores.
    pub brier: f64,
    pub answers: Vec<Answer>,
}

/// Scores models as the user would have them.
#[derive(Clone, Copy)]
pub struct Validator<'a> {
    pub constraint: Constraint<'a>,
    pub class_weights: Option<&'a [f64]>,
    /// Whether the loss is the Brier score. Where the threshold is not a half, the order of the
    /// rows matters, and not which class is the likelier.
    pub ranks: bool,
}

impl Validator<'_> {
    /// Trains a model in `flash` bytes and scores it on `rows`. `None` if none fits.
    pub fn outcome(
        &self,
        estimator: &dyn Estimator,
        fitter: &mut Fitter<'_>,
        flash: u64,
        rows: &[u32],
    ) -> Result<Option<Outcome>> {
        let constraint = self.constraint.with_flash(flash);
        let Some(fit) = fitter(&constraint)? else { return Ok(None) };
        let encoded = constraint.encode(&fit)?;
        let answers = answers(Model::load(&encoded.bytes)?, constraint.data, rows)?;
        // A value that overflowed is the worst possible answer, and must not pass for none.
        let loss = answers.iter().map(|answer| self.loss(answer)).sum::<f64>().min(f64::MAX / 8.0);
        let brier = answers.iter().map(|answer| self.brier(answer)).sum();
        let (description, complexity) = (estimator.describe(&fit), estimator.complexity(&fit));
        let (cost, derived_values) = (encoded.cost, estimator.derived_values(&fit));
        Ok(Some(Outcome { description, complexity, cost, derived_values, loss, brier, answers }))
    }

    /// What the search minimises, for one answer.
    pub fn loss(&self, answer: &Answer) -> f64 {
        if self.ranks { self.brier(answer) } else { self.weight(answer.row) * answer.loss }
    }

    pub fn brier(&self, answer: &Answer) -> f64 {
        self.weight(answer.row) * f64::from(answer.brier)
    }

    /// The loss on `rows` of always answering with the most frequent class, or the mean.
    pub fn baseline_loss(&self, rows: impl Iterator<Item = u32>) -> f64 {
        let target = &self.constraint.data.target;
        let answer = baseline(target);
        rows.map(|row| self.weight(row) * Truth::of(target, row).loss(answer)).sum()
    }

    /// How much a row counts.
    pub fn weight(&self, row: u32) -> f64 {
        self.constraint.data.target.weight(self.class_weights, row)
    }

    /// About the standard error of a summed `loss` over `rows` rows.
    pub fn standard_error(&self, loss: f64, rows: usize) -> f64 {
        match self.constraint.data.task() {
            Supervised::Regress => loss / (rows as f64).sqrt(),
            Supervised::Classify => loss.sqrt(),
        }
    }
}
