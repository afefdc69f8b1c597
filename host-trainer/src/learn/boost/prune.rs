//! Cuts a grown tree back to the splits that lower the loss most.
//!
//! Growth looks for pure nodes, but a leaf can only add to one score. Many splits that growth
//! chooses therefore change nothing, and it pays to grow too many and keep the best.

use arbusto_model::spec::{Link, Split, Tree};

use super::errors::Errors;
use crate::learn::tree::Grid;
use crate::learn::tree::Grown;

/// A share of a subtree's gain that is not worth another split.
const NEGLIGIBLE: f32 = 1e-5;

/// A grown tree, with the leaf that each node would become.
pub(super) struct UnprunedTree {
    /// Each node's split, and its left child. That comes later, just before the right one.
    splits: Vec<Option<(Split, usize)>>,
    /// Each node's leaf and what that gains.
    leaves: Vec<(u32, f32)>,
    /// For each node, the most that 0, 1, 2 or more splits from it downwards can gain.
    gains: Vec<Vec<f32>>,
    /// The node where each row ends.
    ends: Vec<u32>,
}

impl UnprunedTree {
    /// Scores `grown` on all `rows`, also those that it was not grown on.
    pub fn new(grown: &Grown, grid: &Grid<'_>, rows: &[u32], errors: &Errors) -> Self {
        let splits: Vec<_> = (grown.nodes.iter())
            .map(|node| {
                let fork = node.fork.as_ref()?;
                let (column, test) = (fork.column, grid.test(fork.column, fork.test));
                let split = Split { column, test, left: Link::Leaf(0), right: Link::Leaf(0) };
                Some((split, fork.left as usize))
            })
            .collect();
        let width = 2 * errors.width();
        let mut sums = vec![0.0; splits.len() * width];
        let mut ends = vec![0; rows.len()];
        let mut places: Vec<u32> = (0..rows.len() as u32).collect();
        let mut open = vec![(0, &mut places[..])];
        let mut scratch = Vec::new();
        while let Some((node, places)) = open.pop() {
            if let Some((split, left)) = &splits[node] {
                let (holds, fails) = super::route::divide(split, grid, rows, places, &mut scratch);
                open.extend([(*left, holds), (left + 1, fails)]);
            } else {
                for &place in &*places {
                    ends[place as usize] = node as u32;
                    errors.gather(place as usize, &mut sums[node * width..][..width]);
                }
            }
        }
        for (node, split) in splits.iter().enumerate().rev() {
            if let Some((_, left)) = split {
                for at in 0..width {
                    sums[node * width + at] =
                        sums[left * width + at] + sums[(left + 1) * width + at];
                }
            }
        }
        let leaves: Vec<_> = sums.chunks(width).map(|sums| errors.best_leaf(sums)).collect();
        let mut gains: Vec<Vec<f32>> = leaves.iter().map(|leaf| vec![leaf.1]).collect();
        for (node, split) in splits.iter().enumerate().rev() {
            let Some((_, left)) = *split else { continue };
            let (holds, fails) = (&gains[left], &gains[left + 1]);
            let mut best = vec![leaves[node].1; holds.len() + fails.len()];
            for (used, first) in holds.iter().enumerate() {
                for (best, second) in best[used + 1..].iter_mut().zip(fails) {
                    *best = best.max(first + second);
                }
            }
            gains[node] = best;
        }
        Self { splits, leaves, gains, ends }
    }

    /// The subtree of at most `most` splits that gains most, and the leaf of each row in it.
    pub fn prune(&self, most: usize) -> (Tree, impl Iterator<Item = u32>) {
        let mut kept = vec![false; self.splits.len()];
        let mut open = vec![(0, most)];
        while let Some((node, most)) = open.pop() {
            let gains = &self.gains[node];
            let enough = gains[most.min(gains.len() - 1)] * (1.0 - NEGLIGIBLE);
            let count = gains.iter().position(|&gain| gain >= enough).unwrap_or(0);
            let (Some((_, left)), 1..) = (self.splits[node], count) else { continue };
            let (holds, fails) = (&self.gains[left], &self.gains[left + 1]);
            let gain = |used: usize| holds[used] + fails[count - 1 - used];
            let shares = count.saturating_sub(fails.len())..count.min(holds.len());
            let used = shares.max_by(|&a, &b| gain(a).total_cmp(&gain(b))).unwrap_or(0);
            kept[node] = true;
            open.extend([(left, used), (left + 1, count - 1 - used)]);
        }
        let (tree, leaves) = self.build(&kept);
        (tree, self.ends.iter().map(move |&node| leaves[node as usize]))
    }

    /// The tree of the `kept` splits, and for each unpruned node the leaf that covers it.
    fn build(&self, kept: &[bool]) -> (Tree, Vec<u32>) {
        let mut links: Vec<_> = self.leaves.iter().map(|leaf| Link::Leaf(leaf.0)).collect();
        let mut reached = vec![false; links.len()];
        let mut chosen = Vec::new();
        reached[0] = true;
        for (node, split) in self.splits.iter().enumerate() {
            let Some(&(split, left)) = split.as_ref() else { continue };
            if reached[node] && kept[node] {
                links[node] = Link::Split(chosen.len() as u32);
                chosen.push((split, left));
                reached[left..left + 2].fill(true);
            } else {
                let leaf = links[node];
                links[left..left + 2].fill(leaf);
            }
        }
        let link = |(split, left): (Split, usize)| Split {
            left: links[left],
            right: links[left + 1],
            ..split
        };
        let tree = Tree { root: links[0], splits: chosen.into_iter().map(link).collect() };
        let leaf = |link: &Link| if let Link::Leaf(leaf) = *link { leaf } else { 0 };
        (tree, links.iter().map(leaf).collect())
    }
}
