//! What a user can choose about trees.

use std::str::FromStr;

use crate::error::{Error, Result};
use crate::learn::Learner;

/// The most trees in an ensemble.
pub const MAX_TREES: u32 = 10_000;
/// The most splits between a root and a leaf.
pub const MAX_DEPTH: u32 = 100_000;
/// The trees in an ensemble, unless the user says otherwise.
pub const DEFAULT_TREES: u32 = 100;

/// The learners that are made of independent trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One tree, grown on all rows and pruned.
    Tree,
    /// Trees on bootstrap samples, which try every column at each split.
    Bagging,
    /// Trees on bootstrap samples, which try a random few columns at each split.
    Forest,
    /// Trees on all rows, which try one random threshold in each of a random few columns.
    ExtraTrees,
}

impl Kind {
    /// The kind of a learner, if it grows independent trees.
    pub fn of(learner: Learner) -> Option<Self> {
        let kinds = [Self::Tree, Self::Bagging, Self::Forest, Self::ExtraTrees];
        kinds.into_iter().find(|kind| kind.learner() == learner)
    }

    /// The name that `--model` has for it.
    pub fn learner(self) -> Learner {
        match self {
            Self::Tree => Learner::Tree,
            Self::Bagging => Learner::Bagging,
            Self::Forest => Learner::Forest,
            Self::ExtraTrees => Learner::ExtraTrees,
        }
    }

    /// Whether each tree leaves some rows out, so that there is an out-of-bag score.
    pub fn bootstraps(self) -> bool {
        matches!(self, Self::Bagging | Self::Forest)
    }
}

/// How mixed the classes of a node are. Regression always uses squared error.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Criterion {
    /// The chance that two rows differ in class
    #[default]
    Gini,
    /// The entropy of the classes, also known as deviance
    Entropy,
    /// The share of rows outside the largest class
    Error,
}

/// How a single tree is cut back once it is grown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Prune {
    /// To the size with the least cross-validated error
    Cv,
    /// Not at all
    None,
}

/// How many columns each split may choose from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MaxFeatures {
    /// Every column.
    All,
    /// The square root of the number of columns, rounded down.
    Sqrt,
    /// The base-2 logarithm of the number of columns, rounded down.
    Log2,
    /// This many.
    Count(u32),
    /// This share of the columns, rounded down.
    Share(f64),
}

impl MaxFeatures {
    /// The number to try, out of `columns`: at least one, and at most all.
    pub fn of(self, columns: usize) -> usize {
        let wanted = match self {
            Self::All => columns,
            Self::Sqrt => columns.isqrt(),
            Self::Log2 => columns.max(1).ilog2() as usize,
            Self::Count(count) => count as usize,
            Self::Share(share) => (share * columns as f64) as usize,
        };
        wanted.min(columns).max(1)
    }
}

impl FromStr for MaxFeatures {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "all" => Ok(Self::All),
            "sqrt" => Ok(Self::Sqrt),
            "log2" => Ok(Self::Log2),
            _ => (text.parse().map(Self::Count))
                .or_else(|_| text.parse().map(Self::Share))
                .map_err(|_| "expected sqrt, log2, all, a count such as 8, or a share such as 0.3"),
        }
    }
}

/// The options of every learner that grows trees. `None` leaves the choice to the learner.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Trees"))]
pub struct TreeOptions {
    /// What a split should reduce, for classes [default: gini]
    #[cfg_attr(feature = "cli", arg(long))]
    pub criterion: Option<Criterion>,
    /// The most splits between the root and a leaf [default: grow until leaves are pure]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_depth: Option<u32>,
    /// Split only nodes with at least this many rows [default: 2]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub min_split: Option<u32>,
    /// Leave at least this many rows in each leaf [default: 1]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub min_leaf: Option<u32>,
    /// Split only if that removes more than this share of the root's impurity [default: 0]
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_negative_numbers = true))]
    pub min_gain: Option<f64>,
    /// How to cut back a single tree [default: cv]
    #[cfg_attr(feature = "cli", arg(long))]
    pub prune: Option<Prune>,
    /// Prune a single tree to this many leaves, or stop each tree of an ensemble there
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub leaves: Option<u32>,
    /// The number of trees in an ensemble [default: 100]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub trees: Option<u32>,
    /// The columns that each split tries: sqrt, log2, all, a count or a share
    /// [default: sqrt for a forest or extra trees of classes, otherwise all]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_features: Option<MaxFeatures>,
}

impl TreeOptions {
    /// The flag of the first option that is set, for learners that take none of them.
    pub fn first_given(&self) -> Option<&'static str> {
        let given = [
            ("--criterion", self.criterion.is_some()),
            ("--max-depth", self.max_depth.is_some()),
            ("--min-split", self.min_split.is_some()),
            ("--min-leaf", self.min_leaf.is_some()),
            ("--min-gain", self.min_gain.is_some()),
            ("--prune", self.prune.is_some()),
            ("--leaves", self.leaves.is_some()),
            ("--trees", self.trees.is_some()),
            ("--max-features", self.max_features.is_some()),
        ];
        given.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    /// Checks that each value is in its range, whatever the learner.
    pub fn check_ranges(&self) -> Result<()> {
        let counts = [
            ("--max-depth", self.max_depth, 1..=MAX_DEPTH),
            ("--min-split", self.min_split, 2..=u32::MAX),
            ("--min-leaf", self.min_leaf, 1..=u32::MAX),
            ("--leaves", self.leaves, 1..=u32::MAX),
            ("--trees", self.trees, 1..=MAX_TREES),
        ];
        for (flag, value, range) in counts {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                let (bound, limit) = if value < *range.start() {
                    ("least", range.start())
                } else {
                    ("most", range.end())
                };
                return refuse(format!("{flag} must be at {bound} {limit}, not {value}"));
            }
        }
        if let Some(gain) = self.min_gain.filter(|gain| !(0.0..=1.0).contains(gain)) {
            return refuse(format!("--min-gain is a share from 0 to 1, not {gain}"));
        }
        match self.max_features {
            Some(MaxFeatures::Count(0)) => refuse("--max-features must be at least 1, not 0"),
            Some(MaxFeatures::Share(share)) if !(share > 0.0 && share <= 1.0) => refuse(format!(
                "--max-features must be a whole number or a share above 0 and up to 1, not {share}"
            )),
            _ => Ok(()),
        }
    }

    /// Checks the ranges, and that the options make sense together for `kind`.
    pub(crate) fn check(&self, kind: Kind) -> Result<()> {
        self.check_ranges()?;
        if kind == Kind::Tree && self.trees.is_some_and(|trees| trees > 1) {
            return refuse("--model tree is one tree: for --trees, use --model forest or bagging");
        }
        match (self.prune, self.leaves) {
            (Some(Prune::Cv), _) if kind != Kind::Tree => refuse(
                "--prune cv is for --model tree: limit an ensemble with --max-depth or --leaves",
            ),
            (Some(Prune::Cv), Some(_)) => {
                refuse("--prune cv and --leaves both choose the size of the tree: give only one")
            }
            _ => Ok(()),
        }
    }
}

fn refuse(message: impl Into<String>) -> Result<()> {
    Err(Error::Options(message.into()))
}
