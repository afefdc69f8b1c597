//! The function `elect` of a speed export: the winner of a vote, as early as it is certain.

use super::counters::{Counters, Majority};
use super::merge::MergedTrees;
use crate::codegen::Code;
use crate::stage::forest::ForestWriter;

/// Writes the body of the function.
pub fn write(code: &mut Code, forest: &ForestWriter<'_>, majority: Majority) {
    let counters = Counters::new(majority);
    counters.declare(code);
    let write_trees = |code: &mut Code, trees: std::ops::Range<usize>| {
        for tree in trees {
            forest.write_tree(code, tree, &|class| counters.word(class));
            counters.count(code, tree);
        }
    };
    let merged = MergedTrees::grow(code, forest, majority, counters);
    let next = merged.map_or(0, |merged| merged.write(code, &write_trees));
    write_trees(code, next..majority.trees);
    counters.recount(code);
}
