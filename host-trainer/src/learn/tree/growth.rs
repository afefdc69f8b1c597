//! The rules by which one tree grows, and how a learner's options set them.

use super::options::{Criterion, Kind, MAX_DEPTH, MaxFeatures, TreeOptions};
use crate::dataset::{Dataset, Supervised};

/// The rules by which a tree grows. By default it grows until its leaves are pure.
#[derive(Clone, Debug, PartialEq)]
pub struct Growth {
    /// What splits of classes reduce.
    pub criterion: Criterion,
    /// The most splits between the root and a leaf.
    pub max_depth: usize,
    /// The fewest rows that are split. A row counts once, whatever its weight.
    pub min_split: usize,
    /// The fewest rows in a leaf; at least 1.
    pub min_leaf: usize,
    /// If above 0, the share of the root's impurity that a split's gain has to exceed.
    pub min_gain: f64,
    /// The number of columns drawn for each split.
    pub max_features: usize,
    /// If set, the node with the highest gain is always split next, up to this many times.
    pub max_splits: Option<usize>,
    /// Whether a column offers one random split rather than its best.
    pub random_thresholds: bool,
    /// Whether a tie between columns goes to a random one rather than to the first.
    pub random_ties: bool,
    /// Whether a tie among a few rows goes to the split with the widest gap, rather than the first.
    pub widest_ties: bool,
    /// For each column, a factor on its gains when splits are compared; with 0 it is never drawn.
    /// Columns past the end have 1.
    pub preference: Vec<f32>,
}

impl Default for Growth {
    fn default() -> Self {
        Self {
            criterion: Criterion::Gini,
            max_depth: MAX_DEPTH as usize,
            min_split: 2,
            min_leaf: 1,
            min_gain: 0.0,
            max_features: usize::MAX,
            max_splits: None,
            random_thresholds: false,
            random_ties: false,
            widest_ties: false,
            preference: Vec::new(),
        }
    }
}

impl Growth {
    /// The rules for each tree of a learner.
    pub fn new(kind: Kind, options: &TreeOptions, data: &Dataset) -> Self {
        let usual = Self::default();
        let count = |option: Option<u32>, usual| option.map_or(usual, |count| count as usize);
        let draws =
            matches!(kind, Kind::Forest | Kind::ExtraTrees) && data.task() == Supervised::Classify;
        let features = if draws { MaxFeatures::Sqrt } else { MaxFeatures::All };
        let leaves = options.leaves.filter(|_| kind != Kind::Tree);
        Self {
            criterion: options.criterion.unwrap_or(usual.criterion),
            max_depth: count(options.max_depth, usual.max_depth),
            min_split: count(options.min_split, usual.min_split),
            min_leaf: count(options.min_leaf, usual.min_leaf),
            min_gain: options.min_gain.unwrap_or(usual.min_gain),
            max_features: options.max_features.unwrap_or(features).of(data.columns.len()),
            max_splits: leaves.map(|leaves| leaves.saturating_sub(1) as usize),
            random_thresholds: kind == Kind::ExtraTrees,
            random_ties: kind != Kind::Tree,
            ..usual
        }
    }

    /// Whether a node of so many rows at this depth may be split.
    pub(super) fn may_split(&self, rows: usize, depth: usize) -> bool {
        rows >= self.min_split.max(2 * self.min_leaf) && depth < self.max_depth
    }

    pub(super) fn preference_for(&self, column: u16) -> f64 {
        self.preference.get(usize::from(column)).map_or(1.0, |&factor| factor.into())
    }
}
