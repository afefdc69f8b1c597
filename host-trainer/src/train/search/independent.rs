//! Resizes one tree, or a forest of independent trees, until it just fits.

use arbusto_model::spec::Head;

use super::recipe::Build;
use super::room::Room;
use super::shape::Size;
use crate::learn::boost::Grid;
use crate::learn::tree::{self, Kind, TreeOptions};
use crate::learn::{Fit, Training};

/// Once some size fits, this many more are tried.
const RESIZES: usize = 3;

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
