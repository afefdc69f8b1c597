//! Turns a budget into a number of trees and a depth.
//!
//! These are first guesses. What fits is always decided by measuring the encoded model.

use super::options::{MAX_DEPTH, TreeOptions};
use crate::error::Result;
use crate::learn::Constraint;

/// The bytes in the smallest kind of split.
pub const SPLIT_BYTES: u64 = 4;

/// About how many instructions it takes to pass one split.
const STEP_INSTRUCTIONS: u64 = 14;

/// Starting a tree and counting its leaf take about as long as this many splits.
const TREE_STEPS: usize = 3;

/// The most trees that a search grows unasked. More would add time and hardly any accuracy.
const MOST_TREES: usize = 400;

/// How splits are shared out among trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A few large trees: the most detail for the bytes, and the fewest instructions.
    Deep,
    /// More and smaller trees, each seeing few columns, which average out noise.
    Varied,
    /// Many trees of a few splits, for effects that mostly add up.
    Shallow,
}

/// The size of a model of trees.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub splits: usize,
    /// The most splits that one prediction may pass.
    pub steps: usize,
}

impl Size {
    /// One split.
    pub const SMALLEST: Self = Self { splits: 1, steps: 1 };

    /// About what `constraint` allows.
    pub fn of(constraint: &Constraint<'_>) -> Result<Self> {
        let (budget, overhead) = (constraint.budget, constraint.overhead()?);
        let left = |limit: Option<u64>, used: u64, each: u64| {
            (limit.unwrap_or(u64::MAX).saturating_sub(used) / each).clamp(1, 1 << 24) as usize
        };
        Ok(Self {
            splits: left(budget.flash, overhead.flash_bytes, SPLIT_BYTES),
            steps: left(budget.max_instructions, overhead.max_instructions, STEP_INSTRUCTIONS) + 1,
        })
    }

    /// The number of trees, and their greatest depth.
    ///
    /// With the square root, the number of trees and their size grow alike. The factors place the
    /// shapes about five times apart, so that one of them is near the best for most tables: 1,000
    /// splits make 5, 25 or 200 trees.
    pub fn trees_and_depth(self, shape: Shape, options: &TreeOptions) -> (usize, usize) {
        let root = (self.splits as f64).sqrt();
        let wanted = match shape {
            Shape::Deep => (root / 6.0).round() as usize,
            Shape::Varied => (root * 0.8) as usize,
            Shape::Shallow => self.splits / 5,
        };
        let wanted =
            options.leaves.map_or(wanted, |leaves| wanted.max(self.splits / leaves as usize));
        let wanted = wanted.clamp(1, MOST_TREES);
        let depth = (self.splits / wanted + 1).ilog2() as usize + 1;
        let affordable = wanted.min((self.steps + TREE_STEPS) / (depth + TREE_STEPS)).max(1);
        let trees = options.trees.map_or(affordable, |trees| trees as usize);
        let depth = ((self.steps + TREE_STEPS) / trees).saturating_sub(TREE_STEPS).max(1);
        (trees, depth.min(options.max_depth.unwrap_or(MAX_DEPTH) as usize))
    }
}
