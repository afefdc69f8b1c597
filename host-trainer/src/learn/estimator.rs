//! What training and the search need to know of a learner.

use super::{Constraint, Fit, Learner, Training};
use crate::error::Result;

/// A learner with all its settings but its size.
pub(crate) trait Estimator: Sync {
    /// The name that a user would give to `--model`.
    fn learner(&self) -> Learner;

    /// Trains its smallest model that looks at the input: one split, or one term. An estimator
    /// whose settings fix its size has only this model.
    fn smallest(&self, training: Training<'_>) -> Result<Fit>;

    /// Prepares to train models for a series of budgets.
    fn fitter<'a>(&'a self, training: Training<'a>) -> Fitter<'a> {
        let mut only = None;
        Box::new(move |constraint| {
            let fit = match &only {
                Some(fit) => fit,
                None => only.insert(self.smallest(training)?),
            };
            Ok(constraint.allows(fit)?.then(|| fit.clone()))
        })
    }

    /// Describes one of its models in a few words.
    fn describe(&self, fit: &Fit) -> String;

    /// How far one of its models can bend between and beyond the training rows.
    fn complexity(&self, fit: &Fit) -> Complexity;

    /// Whether its time and memory grow so fast that a very long table must be sampled for it.
    fn needs_sampling(&self) -> bool {
        false
    }

    /// The values that it computes and keeps for each row while it trains a model like `fit`, if
    /// they can be many more than the row's columns and scores.
    fn derived_values(&self, _fit: &Fit) -> usize {
        0
    }
}

/// Trains the best model within a constraint, or gives `None` if no model fits. It may build on its
/// earlier models, so each constraint must allow all that the one before allowed.
pub(crate) type Fitter<'a> = Box<dyn FnMut(&Constraint<'_>) -> Result<Option<Fit>> + Send + 'a>;

/// The order in which equally good models are preferred, the smoothest and simplest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Complexity {
    /// A least-squares line in floating point, which holds however far it is extended.
    ExactLine,
    /// A linear model in integers.
    IntegerLine,
    /// The same with two-byte weights, which nearly double the cycles.
    WideIntegerLine,
    /// A polynomial of this degree in floating point.
    Polynomial(u32),
    /// Straight lines that join the set points of a calibration.
    Piecewise,
    /// A linear model with products and soft thresholds.
    Curve,
    /// Trees, whose answers change in steps.
    Steps,
}
