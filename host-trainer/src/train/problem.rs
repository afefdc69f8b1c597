//! What every model that is trained for one data set shares.

use arbusto_model::event::EventRule;

use super::folds::Folding;
use super::options::TrainOptions;
use super::outliers::Outliers;
use super::sample;
use super::select::Selector;
use crate::cost::Cost;
use crate::dataset::Dataset;
use crate::learn::{Decision, Training};
use crate::progress::Silent;

/// Stands in for the threshold that `--false-alarms` will set, so that a model's size allows for it.
const PROVISIONAL_THRESHOLD: f64 = 1.0;

/// A data set, the user's options, and what was found out about the rows before any training.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub data: &'a Dataset,
    pub options: &'a TrainOptions,
    pub folding: &'a Folding,
    pub outliers: &'a Outliers,
    /// What is reserved of the budget for a guard.
    pub guard: Cost,
    /// The candidates for its features, if the rows are windows.
    pub selector: Option<&'a Selector<'a>>,
}

/// The rows that one model learns from, and their weights.
pub struct TrainingSet {
    pub rows: Vec<u32>,
    inliers: Vec<u32>,
    pub class_weights: Option<Vec<f64>>,
}

impl<'a> Problem<'a> {
    /// At most about `most` of `rows`.
    pub fn training_set(&self, rows: &[u32], most: usize) -> TrainingSet {
        let TrainOptions { class_weight, seed, .. } = *self.options;
        let (rows, class_weights) = sample::stratified(self.data, rows, most, class_weight, seed);
        TrainingSet { inliers: self.outliers.inliers(&rows), rows, class_weights }
    }

    /// Quiet training on `set`, for a model that is only scored.
    pub fn training(&self, set: &'a TrainingSet) -> Training<'a> {
        Training {
            data: self.data,
            rows: &set.rows,
            inliers: &set.inliers,
            units: self.folding.units(),
            class_weights: set.class_weights.as_deref(),
            seed: self.options.seed,
            explain: false,
            progress: &Silent,
        }
    }

    /// The rule for answers, as far as it is known before validation.
    pub fn decision(&self) -> Decision {
        let TrainOptions { min_confidence, threshold, false_alarms, .. } = *self.options;
        let given = threshold.map(|probability| (probability / (1.0 - probability)).ln());
        let is_background = |name| self.options.background.as_ref() == Some(name);
        let background = self.data.classes().iter().position(is_background);
        Decision {
            // Every rule costs the same, so any one holds its place in the budget.
            events: background.map(|it| EventRule { background: it as u16, start: 1, end: 1 }),
            min_confidence: min_confidence.unwrap_or(0.0),
            threshold: given.or(false_alarms.map(|_| PROVISIONAL_THRESHOLD)),
            guard: self.guard,
        }
    }
}
