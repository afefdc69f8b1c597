//! Turns a budget into a number of trees, a depth, and the other settings of tree learners.
//!
//! These are first guesses. What fits is always decided by measuring the encoded model.

use arbusto_model::spec::Head;

use super::recipe::Build;
use super::room::Room;
use crate::learn::boost::{Grid, Plan, Resolution, SPLIT_BYTES};
use crate::learn::tree::{self, Growth, Kind, TreeOptions};
use crate::learn::{Fit, Training};

/// About how many instructions it takes to pass one split.
const STEP_INSTRUCTIONS: u64 = 14;

/// Starting a tree and counting its leaf take about as long as this many splits.
const TREE_STEPS: usize = 3;

/// The most trees that a search grows unasked. More would add time and hardly any accuracy.
const MOST_TREES: usize = 400;

/// Once some size of independent trees fits, this many more are tried.
const RESIZES: usize = 3;

/// The size of a model of trees.
#[derive(Clone, Copy, Debug)]
pub(super) struct Size {
    splits: usize,
    /// The most splits that one prediction may pass.
    steps: usize,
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
    fn shape(self, build: Build, options: &TreeOptions) -> (usize, usize) {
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

/// One of the learners of independent trees.
pub(super) struct Independent<'a> {
    pub training: Training<'a>,
    pub grid: &'a Grid<'a>,
    pub kind: Kind,
    pub build: Build,
    pub options: &'a TreeOptions,
}

impl Independent<'_> {
    /// The largest model that is found to fit `room`.
    pub fn fill(&self, room: &Room<'_>) -> Option<Fit> {
        let (mut size, overhead) = (Size::of(room), room.overhead());
        let (mut best, mut fits, mut too_many, mut resizes) = (None, 0, usize::MAX, 0);
        // The number of trees stays as first planned while their size is adjusted.
        let planned = size;
        while resizes <= RESIZES && fits < size.splits {
            let fit = self.fit(Size { splits: planned.splits, ..size }, size.splits)?;
            let cost = room.encode(&fit)?.cost;
            let grown: usize = fit.head.trees().iter().map(|tree| tree.splits.len()).sum();
            let share = |limit: Option<u64>, used: u64, fixed: u64| {
                limit.unwrap_or(u64::MAX).saturating_sub(fixed) as f64
                    / used.saturating_sub(fixed).max(1) as f64
            };
            let flash = share(room.budget.flash, cost.flash_bytes, overhead.flash_bytes);
            let time = share(
                room.budget.max_instructions,
                cost.max_instructions,
                overhead.max_instructions,
            );
            if room.budget.allows(&cost) {
                (best, fits) = (Some(fit), size.splits);
                if flash < 1.02 || 2 * grown < size.splits {
                    break;
                }
            } else if time < 1.0 && size.steps > 1 && flash >= 1.0 {
                size.steps = ((size.steps as f64 * time) as usize).clamp(1, size.steps - 1);
                continue;
            } else {
                too_many = size.splits;
            }
            resizes += usize::from(best.is_some());
            let guess = (size.splits as f64 * flash.min(4.0) * 0.99) as usize;
            let within = fits < guess && guess < too_many;
            size.splits =
                if within { guess } else { fits + (too_many - fits).min(2 * size.splits) / 2 };
        }
        best
    }

    /// Trains as many trees as suit `size`, with at most about `splits` splits among them.
    pub fn fit(&self, size: Size, splits: usize) -> Option<Fit> {
        let single = TreeOptions { trees: Some(1), ..self.options.clone() };
        let (trees, depth) =
            size.shape(self.build, if self.kind == Kind::Tree { &single } else { self.options });
        let leaves = (splits / trees).max(1) as u32 + 1;
        let options = TreeOptions {
            trees: Some(trees as u32),
            leaves: Some(leaves.min(self.options.leaves.unwrap_or(u32::MAX))),
            max_depth: Some(depth as u32),
            prune: None,
            ..self.options.clone()
        };
        let mut fit = tree::fit(self.training, &self.grid.ranked, self.kind, &options).ok()?;
        let trees = match &mut fit.head {
            Head::Frequencies { tree, .. } => std::slice::from_mut(tree),
            Head::Vote { trees } => trees,
            Head::FloatSum(sum) => &mut sum.trees,
            _ => return None,
        };
        for split in trees.iter_mut().flat_map(|tree| &mut tree.splits) {
            split.test = self.grid.test(split.column, split.test);
        }
        for (column, test) in fit.findings.rules.iter_mut().filter_map(|rule| rule.split.as_mut()) {
            *test = self.grid.test(*column, *test);
        }
        Some(fit)
    }
}
