//! Measures models against a budget, always on their encoded bytes.

use arbusto_model::spec::{Head, Spec, Tree};
use arbusto_model::{Goal, Model, Probability};

use super::Budget;
use crate::cost::Cost;
use crate::dataset::Dataset;
use crate::learn::Fit;

/// A budget for models of one data set.
#[derive(Clone, Copy)]
pub(super) struct Room<'a> {
    pub data: &'a Dataset,
    pub budget: Budget,
    pub min_confidence: f32,
}

/// A model as it would be saved.
pub(super) struct Encoded {
    pub bytes: Vec<u8>,
    pub goal: Goal,
    pub cost: Cost,
}

impl Room<'_> {
    /// The same limits, but for flash.
    pub fn with_flash(self, flash: u64) -> Self {
        Self { budget: Budget { flash: Some(flash), ..self.budget }, ..self }
    }

    /// The smallest encoding of `fit`, or a faster one if only that is within the budget. `None`
    /// if the format cannot hold it.
    pub fn encode(&self, fit: &Fit) -> Option<Encoded> {
        let spec = self.spec(fit);
        let encode = |goal| {
            let bytes = spec.encode(goal).ok()?;
            Some(Encoded { cost: Cost::of(&Model::load(&bytes).ok()?), bytes, goal })
        };
        let smallest = encode(Goal::Flash)?;
        let only_flash = Budget { flash: self.budget.flash, ..Budget::default() };
        if self.budget.allows(&smallest.cost) || !only_flash.allows(&smallest.cost) {
            return Some(smallest);
        }
        encode(Goal::Balanced).filter(|other| self.budget.allows(&other.cost)).or(Some(smallest))
    }

    /// The whole model.
    pub fn spec(&self, fit: &Fit) -> Spec {
        let bare = Fit { cut: fit.cut, ..Fit::new(fit.head.clone(), fit.probability) };
        bare.into_spec(self.data, self.min_confidence).0
    }

    /// The flash that `fit` leaves unused, unless it exceeds a limit.
    pub fn spare(&self, fit: &Fit) -> Option<u64> {
        let cost =
            self.encode(fit).map(|found| found.cost).filter(|cost| self.budget.allows(cost))?;
        Some(self.budget.flash.unwrap_or(u64::MAX) - cost.flash_bytes)
    }

    /// What every model costs before it has learned anything.
    pub fn overhead(&self) -> Cost {
        let trees = vec![Tree::leaf(0)];
        let head = match self.data.classes() {
            [] => Head::WeightedVote { trees, bits: 1, bias: vec![0], divisor: 1.0 },
            _ => Head::Vote { trees },
        };
        self.encode(&Fit::new(head, Probability::Shares))
            .map(|found| found.cost)
            .unwrap_or_default()
    }
}
