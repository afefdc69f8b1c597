//! What the heads with trees share: the walk through a table of nodes, and trees as branches.

mod branches;
mod condition;
mod profile;
mod words;

use arbusto_model::schema::{Forest, Width};
use minijinja::{Value, context};

use super::interface::Table;
use super::kernel::{Usage, kernels};
pub use branches::{FUNCTION_HEIGHT, Flow, ForestWriter, Path};

// An item is a node on the longest path of a tree.
kernels! {
    BYTE_THRESHOLDS: flash 0, stack 112, once 10, each 16;
    SHORT_THRESHOLDS: flash 10, stack 112, once 0, each 21;
    FLOAT_THRESHOLDS: flash 62, stack 116, once 7, each 44;
    SHORT_LINKS: flash 16, stack 0, once 1, each 12;
    LONG_LINKS: flash 48, stack 0, once 0, each 35;
    /// Counts that no longer fit into a Thumb instruction.
    LARGE: flash 6, stack 0, once 256, each 0;
}

pub fn tables<'a>(forest: &Forest<'a>) -> Vec<Table<'a>> {
    vec![("sizes", forest.sizes), ("nodes", forest.nodes)]
}

/// Counts the kernels that take a row from the root of every tree to a leaf.
pub fn count_walks(forest: &Forest<'_>, usage: &mut Usage) {
    let nodes = longest_paths(forest);
    match forest.threshold {
        Width::One => usage.add(BYTE_THRESHOLDS, nodes),
        Width::Two => usage.add(SHORT_THRESHOLDS, nodes),
        Width::Four => usage.add(FLOAT_THRESHOLDS, nodes),
    }
    match forest.link {
        Width::One => {}
        Width::Two => usage.add(SHORT_LINKS, nodes),
        Width::Four => usage.add(LONG_LINKS, nodes),
    }
    usage.add_if(forest.trees() > 120 || forest.leaves > 255, LARGE, 0);
}

/// The nodes on the longest path of each tree, added up.
fn longest_paths(forest: &Forest<'_>) -> usize {
    let mut depths = vec![0; forest.nodes.len() / forest.node_bytes()];
    for at in (0..depths.len()).rev() {
        let below = |link| forest.target(at, link).map_or(0, |to| depths[to]);
        let [left, right] = forest.node(at).links.map(below);
        depths[at] = 1 + left.max(right);
    }
    forest.tree_ranges().map(|tree| depths[tree.start]).sum()
}

/// What `walk.h` and `forest.rs.jinja` are told. The template of a head with trees includes one.
pub fn constants(forest: &Forest<'_>) -> Value {
    let Forest { link, threshold, leaves, sizes: _, nodes: _ } = *forest;
    let widths = [link, threshold].map(|width| format!("Width::{width:?}"));
    context! { link => link.bytes(), threshold => threshold.bytes(), widths, leaves }
}
