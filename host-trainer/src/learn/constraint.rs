//! Measures models against a budget, always on their encoded bytes.

use arbusto_model::spec::{Head, Spec, Tree};
use arbusto_model::{Goal, Model, Probability};

use super::{Budget, Decision, Fit};
use crate::cost::Cost;
use crate::dataset::{Dataset, Supervised};
use crate::error::Result;

/// A budget, with all that is needed to tell whether a model of one data set is within it.
#[derive(Clone, Copy)]
pub(crate) struct Constraint<'a> {
    pub data: &'a Dataset,
    pub budget: Budget,
    pub decision: Decision,
    /// What the features of a window cost, if a model uses all that it may.
    pub features: Cost,
}

/// A model as it would be saved.
pub(crate) struct Encoded {
    pub bytes: Vec<u8>,
    /// Its cost, with what is reserved for a guard.
    pub cost: Cost,
}

impl Constraint<'_> {
    /// The same limits, but for flash.
    pub fn with_flash(self, flash: u64) -> Self {
        Self { budget: Budget { flash: Some(flash), ..self.budget }, ..self }
    }

    /// The smallest encoding of `fit`, or a faster one if only that is within the budget.
    pub fn encode(&self, fit: &Fit) -> Result<Encoded> {
        let spec = self.spec(fit);
        let smallest = self.encoded(&spec, Goal::Flash)?;
        let only_flash = Budget { flash: self.budget.flash, ..Budget::default() };
        if self.budget.allows(&smallest.cost) || !only_flash.allows(&smallest.cost) {
            return Ok(smallest);
        }
        let faster = self.encoded(&spec, Goal::Balanced)?;
        Ok(if self.budget.allows(&faster.cost) { faster } else { smallest })
    }

    /// The flash that `fit` leaves unused, or `None` if it exceeds any limit.
    pub fn spare_flash(&self, fit: &Fit) -> Result<Option<u64>> {
        let (cost, limit) = (self.encode(fit)?.cost, self.budget.flash.unwrap_or(u64::MAX));
        Ok(self.budget.allows(&cost).then(|| limit - cost.flash_bytes))
    }

    /// Whether `fit` is within every limit.
    pub fn allows(&self, fit: &Fit) -> Result<bool> {
        Ok(self.spare_flash(fit)?.is_some())
    }

    /// What a model costs before it has learned anything, with all the features that it may use.
    pub fn overhead(&self) -> Result<Cost> {
        let trees = vec![Tree::leaf(0)];
        let head = match self.data.task() {
            Supervised::Regress => {
                Head::WeightedVote { trees, bits: 1, bias: vec![0], divisor: 1.0 }
            }
            Supervised::Classify => Head::Vote { trees },
        };
        let spec = Spec { window: None, ..self.spec(&Fit::new(head, Probability::Shares)) };
        Ok(self.encoded(&spec, Goal::Flash)?.cost.combine(self.features, u64::saturating_add))
    }

    fn encoded(&self, spec: &Spec, goal: Goal) -> Result<Encoded> {
        let bytes = self.decision.encode(spec, goal)?;
        let cost =
            Cost::of(&Model::load(&bytes)?).combine(self.decision.guard, u64::saturating_add);
        Ok(Encoded { bytes, cost })
    }

    fn spec(&self, fit: &Fit) -> Spec {
        Fit::new(fit.head.clone(), fit.probability).into_spec(self.data, self.decision).0
    }
}
