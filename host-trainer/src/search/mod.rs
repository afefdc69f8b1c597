//! Finds the most accurate model that fits a budget.

mod budget;

pub use budget::{Budget, DEFAULT_FLASH, parse_size};

/// What a search gives.
pub struct Found<'a> {
    /// The model.
    pub spec: arbusto_model::spec::Spec,
    /// How to encode it.
    pub goal: arbusto_model::Goal,
    /// What was found on the way.
    pub findings: arbusto_model::about::Findings,
    /// The learner that was chosen.
    pub learner: crate::learn::Learner,
    /// Its score on rows that it did not learn from.
    pub held_out: Option<crate::train::HeldOut<'a>>,
}

/// Finds the most accurate model that fits the budget of `options`.
pub fn search<'a>(
    _: &crate::learn::Training<'a>,
    _: &crate::train::TrainOptions,
) -> crate::Result<Found<'a>> {
    Err(crate::Error::Options("budgets are not written yet: name a --model".to_owned()))
}
