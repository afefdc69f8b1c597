//! What a model is, in the user's terms.

mod outline;

use arbusto_model::about::About;
use arbusto_model::spec::{Head, Output, Spec};

use crate::cost::Cost;
use crate::{ModelFile, Result};
pub use outline::{Branch, outline, starting_scores};

/// A model's shape and cost.
#[derive(Clone, Debug)]
pub struct Inspection {
    /// What it computes.
    pub spec: Spec,
    /// The number of trees; 0 for a linear model.
    pub trees: usize,
    /// The splits of all trees.
    pub splits: usize,
    /// The size of the whole file.
    pub file_bytes: usize,
    /// What it needs on a chip.
    pub cost: Cost,
}

impl Inspection {
    /// Decodes and measures a model.
    pub fn of(file: &ModelFile) -> Result<Self> {
        let model = file.model();
        let spec = Spec::decode(&model)?;
        let trees = spec.head.trees();
        // The writer merges splits that change no answer; a tree's rules are what was learned.
        let splits = match file.about().findings.rules.len() {
            0 => trees.iter().map(|tree| tree.splits.len()).sum(),
            nodes => nodes / 2,
        };
        let (file_bytes, cost) = (file.to_bytes()?.len(), Cost::of(&model));
        Ok(Self { trees: trees.len(), splits, file_bytes, cost, spec })
    }

    /// The learner and the model's size, in a few words.
    pub fn headline(&self, about: &About) -> String {
        let Self { trees, splits, .. } = self;
        let shape = match &self.spec.head {
            Head::Linear(linear) => format!("{} float weights", linear.weights.len()),
            Head::IntegerLinear(linear) => format!("{} integer weights", linear.weights.len()),
            _ if *trees == 1 => format!("{splits} splits, {} leaves", self.leaves()),
            _ => format!("{trees} trees, {splits} splits, {} leaves", self.leaves()),
        };
        format!("{}: {shape}", about.learner)
    }

    /// The probability below which the answer is "unknown", if it can be.
    pub fn min_confidence(&self) -> Option<f32> {
        let Output::Class { min_confidence, .. } = self.spec.output else { return None };
        (min_confidence > 0.0).then_some(min_confidence)
    }

    /// The leaves of all trees.
    pub fn leaves(&self) -> usize {
        self.splits + self.trees
    }
}

/// The flash that a model's names take, each with a pointer and a length or terminator.
pub fn name_bytes(about: &About) -> usize {
    let columns =
        about.columns.iter().flat_map(|column| column.categories.iter().chain([&column.name]));
    columns.chain(&about.classes).map(|name| name.len() + 8).sum()
}
