//! Measures models against a budget, always on their encoded bytes.

use arbusto_model::spec::{Head, Link, Spec, Split, Test, Tree};
use arbusto_model::{Goal, Model, Probability};

use super::{Budget, Decision, Fit};
use crate::cost::Cost;
use crate::dataset::{Dataset, Task};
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
        let head = self.cost_of_trees(vec![Tree::leaf(0)], false)?;
        Ok(head.combine(self.features, u64::saturating_add))
    }

    /// What it costs to collect a window and compute `features` of it.
    pub fn window_cost(&self, features: &[u16]) -> Result<Cost> {
        let test = Test::AtMost { threshold: 0.0, missing_left: false };
        let split = |column| Split { column, test, left: Link::Leaf(0), right: Link::Leaf(1) };
        let stump = |&column: &u16| Tree { root: Link::Split(0), splits: vec![split(column)] };
        let cost = |windowed| self.cost_of_trees(features.iter().map(stump).collect(), windowed);
        Ok(cost(true)?.combine(cost(false)?, u64::saturating_sub))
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

    fn cost_of_trees(&self, trees: Vec<Tree>, windowed: bool) -> Result<Cost> {
        let head = match self.data.task() {
            Task::Regress => Head::WeightedVote { trees, bits: 1, bias: vec![0], divisor: 1.0 },
            Task::Classify | Task::Anomaly => Head::Vote { trees },
        };
        let mut spec = self.spec(&Fit::new(head, Probability::Shares));
        spec.window.take_if(|_| !windowed);
        Ok(self.encoded(&spec, Goal::Flash)?.cost)
    }
}
