//! What a model is, in the user's terms.

mod outline;

use arbusto_model::about::About;
use arbusto_model::spec::Spec;

use crate::cost::Cost;
use crate::stage::{self, Description};
use crate::{ModelFile, Result};
#[cfg(feature = "cli")]
pub(crate) use outline::starting_scores;
pub use outline::{Branch, outline};

/// A model's shape and cost.
#[derive(Clone, Debug)]
#[non_exhaustive]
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
    /// What its stages say of themselves, as a name and a text for each line.
    pub facts: Vec<(&'static str, String)>,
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
        let facts = stage::facts(file, &spec);
        Ok(Self { trees: trees.len(), splits, file_bytes, cost, facts, spec })
    }

    /// The learner and the model's size, in a few words.
    pub fn headline(&self, about: &About) -> String {
        let Self { trees, splits, .. } = self;
        let leaves = self.leaves();
        let shape = match stage::decoded(&self.spec).describe() {
            Description::Parameters(text) => text,
            Description::Trees { .. } if *trees == 1 => format!("{splits} splits, {leaves} leaves"),
            Description::Trees { .. } => format!("{trees} trees, {splits} splits, {leaves} leaves"),
        };
        format!("{}: {shape}", about.learner)
    }

    /// The leaves of all trees.
    pub fn leaves(&self) -> usize {
        self.splits + self.trees
    }
}
