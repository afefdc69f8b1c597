//! A majority vote of trees. It is the one head that finds the class without all its scores.

mod counters;
mod merge;

use arbusto_model::schema::{Forest, Keys, Parts};
use arbusto_model::spec::Tree;
use minijinja::context;

use super::forest::{self, ForestWriter};
use super::interface::{Stage, Table, Templates};
use super::kernel::{Usage, kernels};
use crate::codegen::Code;
use counters::{Counters, Majority};
use merge::MergedTrees;

kernels! {
    /// An item is a class, whose counter a Rust export clears all the same.
    ONE_TREE: flash 76, stack 0, once 0, each 0;
    /// An item is a tree.
    TREES: flash 0, stack 0, once 0, each 22;
    /// An item is a class, whose counter is cleared and at last compared.
    COUNTERS: flash 190, stack 0, once 10, each 15;
    /// A vote on keys, for which the firmware has another function than for one on the row.
    ON_KEYS: flash 0, stack 72, once 0, each 0;
    QUORUM: flash 18, stack 0, once 21, each 0;
}

/// See `EncodedHead::Vote`.
pub struct Vote<'a> {
    pub keys: Keys<'a>,
    pub forest: Forest<'a>,
    pub quorum: u16,
}

impl Vote<'_> {
    /// Whether the first tree's leaf is the winner, so that nothing is counted.
    fn is_one_tree(&self) -> bool {
        self.forest.trees() == 1 && self.quorum <= 1
    }

    /// Writes the function `elect` of a speed export, which gives the winner as soon as it is
    /// certain. `trees` are this vote's, decoded.
    pub fn write_elect(&self, code: &mut Code, parts: &Parts<'_>, trees: &[Tree]) {
        let forest = ForestWriter::new(parts, trees, |class| class);
        let (classes, quorum) = (self.forest.leaves as usize, self.quorum.into());
        code.word_function("elect", |code| {
            if self.is_one_tree() {
                forest.write_tree(code, 0, &|class| class as i32);
                return code.line("return leaf;");
            }
            let majority = Majority { classes, trees: trees.len(), quorum };
            let counters = Counters::new(majority);
            counters.declare(code);
            let write_trees = |code: &mut Code, trees: std::ops::Range<usize>| {
                for tree in trees {
                    forest.write_tree(code, tree, &|class| counters.word(class));
                    counters.count(code, tree);
                }
            };
            let merged = MergedTrees::grow(code, &forest, majority, counters);
            let next = merged.map_or(0, |merged| merged.write(code, &write_trees));
            write_trees(code, next..trees.len());
            counters.recount(code);
        });
    }
}

impl Stage for Vote<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        forest::tables(&self.forest)
    }

    fn count_kernels(&self, usage: &mut Usage) {
        forest::count_walks(&self.forest, usage);
        usage.add_if(self.keys != Keys::InPlace, ON_KEYS, 0);
        if self.is_one_tree() {
            return usage.add(ONE_TREE, self.forest.leaves as usize);
        }
        usage.add(TREES, self.forest.trees());
        usage.add(COUNTERS, self.forest.leaves as usize);
        usage.add_if(self.quorum > 0, QUORUM, 0);
    }

    fn templates(&self) -> Templates {
        Templates {
            c: concat!(include_str!("../forest/walk.h"), include_str!("twin.h")),
            rust: concat!(
                include_str!("../forest/forest.rs.jinja"),
                "EncodedHead::Vote { quorum: {{ quorum }}, forest: {{ forest }} }"
            ),
            constants: context! {
                quorum => self.quorum,
                enough => self.forest.decisive_votes(self.quorum),
                one_tree => self.is_one_tree(),
                ..forest::constants(&self.forest)
            },
        }
    }
}
