//! Turns a budget into a number of trees, a depth, and the other settings of tree learners.
//!
//! These are first guesses. What fits is always decided by measuring the encoded model.

use super::recipe::Build;
use super::room::Room;
use crate::learn::Training;
use crate::learn::boost::{Plan, Resolution, SPLIT_BYTES};
use crate::learn::tree::{self, Growth, Kind, TreeOptions};

/// About how many instructions it takes to pass one split.
const STEP_INSTRUCTIONS: u64 = 14;

/// Starting a tree and counting its leaf take about as long as this many splits.
const TREE_STEPS: usize = 3;

/// The most trees that a search grows unasked. More would add time and hardly any accuracy.
const MOST_TREES: usize = 400;

/// The size of a model of trees.
#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    pub splits: usize,
    /// The most splits that one prediction may pass.
    pub steps: usize,
}

impl Size {
    /// One split.
    pub const SMALLEST: Self = Self { splits: 1, steps: 1 };

    /// About what `room` could hold.
    pub fn of(room: &Room<'_>) -> Self {
        let (budget, overhead) = (room.budget, room.overhead());
        let left = |limit: Option<u64>, used: u64, each: u64| {
            (limit.unwrap_or(u64::MAX).saturating_sub(used) / each).clamp(1, 1 << 24) as usize
        };
        Self {
            splits: left(budget.flash, overhead.flash_bytes, SPLIT_BYTES),
            steps: left(budget.max_instructions, overhead.max_instructions, STEP_INSTRUCTIONS) + 1,
        }
    }

    /// The number of trees, and their greatest depth.
    pub fn shape(self, build: Build, options: &TreeOptions) -> (usize, usize) {
        let root = (self.splits as f64).sqrt();
        let wanted = match build {
            Build::Deep => (root / 6.0).round() as usize,
            Build::Varied => (root * 0.8) as usize,
            Build::Shallow => self.splits / 5,
        };
        let wanted =
            options.leaves.map_or(wanted, |leaves| wanted.max(self.splits / leaves as usize));
        let wanted = wanted.clamp(1, MOST_TREES);
        let depth = (self.splits / wanted + 1).ilog2() as usize + 1;
        let affordable = wanted.min((self.steps + TREE_STEPS) / (depth + TREE_STEPS)).max(1);
        let trees = options.trees.map_or(affordable, |trees| trees as usize);
        let depth = ((self.steps + TREE_STEPS) / trees).saturating_sub(TREE_STEPS).max(1);
        (trees, depth.min(options.max_depth.unwrap_or(tree::MAX_DEPTH) as usize))
    }

    /// The settings of boosted trees.
    pub fn plan(
        self,
        build: Build,
        resolution: Resolution,
        training: Training<'_>,
        options: &TreeOptions,
    ) -> Plan {
        let (trees, depth) = self.shape(build, options);
        let (columns, classes) = (training.data.columns.len(), training.data.classes().len());
        let mut growth = Growth::new(Kind::Bagging, options, training.data);
        // Refinement recurses.
        growth.max_depth = depth.min(64);
        if options.max_features.is_none() && trees > 1 {
            let share = match build {
                Build::Deep => 1.0,
                Build::Varied => 0.3,
                Build::Shallow => 0.4,
            };
            growth.max_features =
                ((share * columns as f64).ceil() as usize).min(4 * columns.isqrt() + 16).max(2);
        }
        // A tree with fewer leaves than there are classes helps only some of them.
        let reach = ((self.splits / trees + 1) as f64 / classes.max(1) as f64).min(1.0);
        let (pace, l2, row_share) = match build {
            Build::Deep => (3.0, 1.0, 1.0),
            Build::Varied => (2.0, 1.0, 0.7),
            Build::Shallow => (2.0, 2.0, 0.7),
        };
        let pace = if classes == 0 { pace / 2.0 } else { pace };
        // Rows are not left out of a table so small that each may be the only one of its kind.
        let few_rows = training.rows.len() < super::FEWEST_ROWS;
        // Refinement moves splits without counting rows, so it could break the user's limits.
        let limited =
            options.min_leaf.or(options.min_split).is_some() || options.min_gain.is_some();
        let refines = (build, resolution) == (Build::Deep, Resolution::Byte) && !limited;
        let keys = (8 * columns) as f64 / (SPLIT_BYTES as usize * self.splits) as f64;
        Plan {
            trees,
            growth,
            rate: (pace / (trees as f64 * reach).sqrt()).min(2.0) as f32,
            l2: if few_rows { 0.1 } else { l2 as f32 },
            row_share: if few_rows { 1.0 } else { row_share as f32 },
            refinements: if refines { 2 } else { 0 },
            focus: build == Build::Shallow,
            new_column: (1.0 / (1.0 + keys)).max(0.3) as f32,
        }
    }
}
