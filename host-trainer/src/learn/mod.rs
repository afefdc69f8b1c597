//! Learners. They turn rows into a [`Fit`], and know nothing of files or devices.

pub mod boost;
pub mod linear;
pub mod quantised;
pub mod tree;

use arbusto_model::Probability;
use arbusto_model::about::Findings;
use arbusto_model::spec::{Head, Output, Spec};

use crate::dataset::Dataset;
use crate::progress::Progress;

/// A way to learn, as `--model` names it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Learner {
    /// The most accurate model that fits the budget
    #[default]
    Auto,
    /// Logistic regression, for classes
    Logistic,
    /// Linear regression, for a number
    Linear,
    /// One decision tree
    Tree,
    /// Trees grown on bootstrap samples
    Bagging,
    /// Bagging that tries a random few columns at each split
    Forest,
    /// Trees with random thresholds
    ExtraTrees,
    /// Trees that correct one another
    Boosted,
}

impl Learner {
    /// The name that `--model` takes.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Logistic => "logistic",
            Self::Linear => "linear",
            Self::Tree => "tree",
            Self::Bagging => "bagging",
            Self::Forest => "forest",
            Self::ExtraTrees => "extra-trees",
            Self::Boosted => "boosted",
        }
    }

    /// Whether it learns a weight for each term.
    pub const fn is_linear(self) -> bool {
        matches!(self, Self::Logistic | Self::Linear)
    }

    /// Its kind, if it grows independent trees.
    pub const fn tree_kind(self) -> Option<tree::Kind> {
        match self {
            Self::Tree => Some(tree::Kind::Tree),
            Self::Bagging => Some(tree::Kind::Bagging),
            Self::Forest => Some(tree::Kind::Forest),
            Self::ExtraTrees => Some(tree::Kind::ExtraTrees),
            Self::Auto | Self::Logistic | Self::Linear | Self::Boosted => None,
        }
    }
}

/// The rows that a learner may learn from.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    /// All rows.
    pub data: &'a Dataset,
    /// The ones to use, ascending. Some classes may be absent from them.
    pub rows: &'a [u32],
    /// The weight of a row of each class; `None` weighs all alike.
    pub class_weights: Option<&'a [f64]>,
    /// The source of all randomness. The result must not depend on the number of threads.
    pub seed: u64,
    /// Whether to work out [`Findings`] that cost time. A model for one fold needs none.
    pub explain: bool,
    /// Where progress and notes go.
    pub progress: &'a dyn Progress,
}

impl Training<'_> {
    /// How much a row counts.
    pub fn weight(&self, row: u32) -> f32 {
        self.data.target.weight(self.class_weights, row) as f32
    }
}

/// What a learner returns.
#[derive(Clone, Debug, PartialEq)]
pub struct Fit {
    /// The model.
    pub head: Head,
    /// How its scores become probabilities. Regression ignores it.
    pub probability: Probability,
    /// Where two classes share one score, the second wins from this score upwards.
    pub cut: f64,
    /// What the learner found on the way.
    pub findings: Findings,
}

impl Fit {
    /// A fit with a cut of 0 and no findings.
    pub fn new(head: Head, probability: Probability) -> Self {
        Self { head, probability, cut: 0.0, findings: Findings::default() }
    }

    /// The whole model for rows like those of `data`, and the findings.
    pub fn into_spec(self, data: &Dataset, min_confidence: f32) -> (Spec, Findings) {
        let Self { head, probability, cut, findings } = self;
        let output = match data.classes().len() {
            0 => Output::Value,
            classes => Output::Class { classes: classes as u16, probability, cut, min_confidence },
        };
        let (input, columns) = (data.input, data.columns.len() as u16);
        let (missing, window) = (data.reserved_values(), data.window.clone());
        (Spec { input, columns, missing, window, head, output }, findings)
    }
}
