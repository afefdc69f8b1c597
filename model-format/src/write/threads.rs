//! Does the same to each tree of a forest, on all threads where that is possible and pays.

use alloc::vec::Vec;

use crate::spec::Tree;

/// What `work` makes of each tree, in order.
pub(super) fn map_trees<T: Send>(trees: &[Tree], work: impl Fn(&Tree) -> T + Sync) -> Vec<T> {
    // Fewer splits take less time than it takes to wake a thread.
    #[cfg(feature = "rayon")]
    if trees.iter().map(|tree| tree.splits.len()).sum::<usize>() > 10_000 {
        use rayon::prelude::*;
        return trees.par_iter().map(&work).collect();
    }
    trees.iter().map(work).collect()
}
