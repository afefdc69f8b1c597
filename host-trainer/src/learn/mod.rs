//! Learners. They turn rows into a model, and know nothing of files or devices.

pub(crate) mod boost;
mod budget;
pub(crate) mod centres;
mod constraint;
mod decision;
mod estimator;
pub(crate) mod integer;
pub mod linear;
mod moments;
pub(crate) mod network;
pub mod tree;

use arbusto_model::Probability;
use arbusto_model::about::Findings;
use arbusto_model::spec::{Head, Output, Spec};

pub use budget::{Budget, DEFAULT_FLASH};
pub(crate) use constraint::Constraint;
pub(crate) use decision::Decision;
pub(crate) use estimator::{Complexity, Estimator, Fitter};

use crate::dataset::{Dataset, Supervised};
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
    /// A neural network with 4-bit weights
    Network,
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
            Self::Network => "network",
        }
    }

    /// Whether it learns a weight for each term.
    pub const fn is_linear(self) -> bool {
        matches!(self, Self::Logistic | Self::Linear)
    }

    /// Whether it multiplies the values of a row, so that a wild one would harm it.
    pub(crate) const fn multiplies(self) -> bool {
        self.is_linear() || matches!(self, Self::Network)
    }

    /// The linear learner for a task.
    pub(crate) const fn linear_for(task: Supervised) -> Self {
        match task {
            Supervised::Classify => Self::Logistic,
            Supervised::Regress => Self::Linear,
        }
    }
}

/// The rows that a learner may learn from.
#[derive(Clone, Copy)]
pub(crate) struct Training<'a> {
    /// All rows.
    pub data: &'a Dataset,
    /// The ones to use, ascending. Some classes may be absent from them.
    pub rows: &'a [u32],
    /// Those of `rows` that have no wild cell.
    pub inliers: &'a [u32],
    /// A number for each row of `data`, if rows with the same number must be held out together.
    pub units: Option<&'a [u32]>,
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

    /// The same without the rows that have a wild cell, for a learner that one of them would ruin.
    pub fn without_outliers(self) -> Self {
        Self { rows: self.inliers, ..self }
    }
}

/// What a learner returns.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fit {
    /// The model.
    pub head: Head,
    /// How its scores become probabilities. Regression ignores it.
    pub probability: Probability,
    /// What the learner found on the way.
    pub findings: Findings,
    /// For each training row, the class index or value from the trees that did not see it, or
    /// `None` if all did. It is empty unless the trees were tested out of bag.
    pub out_of_bag: Vec<Option<f32>>,
}

impl Fit {
    /// A fit without findings.
    pub fn new(head: Head, probability: Probability) -> Self {
        Self { head, probability, findings: Findings::default(), out_of_bag: Vec::new() }
    }

    /// The whole model for rows like those of `data`, and the findings.
    pub fn into_spec(self, data: &Dataset, decision: Decision) -> (Spec, Findings) {
        let Self { head, probability, findings, .. } = self;
        let ((head, cut), min_confidence) =
            (decision.apply(head, probability), decision.min_confidence);
        let classes = data.classes().len() as u16;
        let output = match data.task() {
            Supervised::Regress => Output::Value,
            Supervised::Classify => Output::Class { classes, probability, cut, min_confidence },
        };
        let (input, columns) = (data.input, data.columns.len() as u16);
        let (missing, window) = (data.reserved_values(), data.window.clone());
        (Spec { input, columns, missing, window, head, output }, findings)
    }
}
