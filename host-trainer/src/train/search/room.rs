//! Measures models against a budget, always on their encoded bytes.

use arbusto_model::spec::{Head, Link, Spec, Split, Test, Tree};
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
    /// What the features of a window cost, if a model uses all that it may.
    pub features: Cost,
}

/// A model as it would be saved.
pub(super) struct Encoded {
    pub bytes: Vec<u8>,
    pub goal: Goal,
    pub cost: Cost,
}

impl Encoded {
    fn new(spec: &Spec, goal: Goal) -> Option<Self> {
        let bytes = spec.encode(goal).ok()?;
        Some(Self { cost: Cost::of(&Model::load(&bytes).ok()?), bytes, goal })
    }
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
        let encode = |goal| Encoded::new(&spec, goal);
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

    /// What a model costs before it has learned anything, with all the features that it may use.
    pub fn overhead(&self) -> Cost {
        let head = self.cost_of_trees(vec![Tree::leaf(0)], false);
        combine(head, self.features, u64::saturating_add)
    }

    /// What it costs to collect a window and compute `features` of it.
    pub fn window_cost(&self, features: &[u16]) -> Cost {
        let test = Test::AtMost { threshold: 0.0, missing_left: false };
        let split = |column| Split { column, test, left: Link::Leaf(0), right: Link::Leaf(1) };
        let stump = |&column: &u16| Tree { root: Link::Split(0), splits: vec![split(column)] };
        let cost = |windowed| self.cost_of_trees(features.iter().map(stump).collect(), windowed);
        combine(cost(true), cost(false), u64::saturating_sub)
    }

    fn cost_of_trees(&self, trees: Vec<Tree>, windowed: bool) -> Cost {
        let head = match self.data.classes() {
            [] => Head::WeightedVote { trees, bits: 1, bias: vec![0], divisor: 1.0 },
            _ => Head::Vote { trees },
        };
        let mut spec = self.spec(&Fit::new(head, Probability::Shares));
        spec.window.take_if(|_| !windowed);
        Encoded::new(&spec, Goal::Flash).map(|found| found.cost).unwrap_or_default()
    }
}

/// Applies `operation` to each figure that a budget can limit.
fn combine(first: Cost, second: Cost, operation: fn(u64, u64) -> u64) -> Cost {
    Cost {
        flash_bytes: operation(first.flash_bytes, second.flash_bytes),
        ram_bytes: operation(first.ram_bytes, second.ram_bytes),
        max_instructions: operation(first.max_instructions, second.max_instructions),
        ..Cost::default()
    }
}
