//! The heads that add up the leaves of all their trees.

mod decoded;
mod speed;

use arbusto_model::schema::{Forest, Number};
use minijinja::context;

use super::arithmetic::ADD;
use super::forest;
use super::interface::{Stage, Table, Templates};
use super::kernel::{Usage, kernels};
pub use decoded::{Frequencies, VoteCounts, WeightedLeaves};

kernels! {
    /// An item is a tree.
    WEIGHTED_TREES: flash 62, stack 0, once 11, each 27;
    /// An item is a tree.
    ROW_TREES: flash 0, stack 0, once 0, each 62;
    /// An item is a number in a leaf's row.
    INTEGER_ROWS: flash 104, stack 0, once 28, each 19;
    /// An item is a number in a leaf's row.
    FLOAT_ROWS: flash 255, stack 4, once 61, each 26;
    /// An item is a score, where there are several.
    BIASES: flash 4, stack 0, once 0, each 16;
}

/// Trees whose leaves are added to the scores.
pub struct TreeSum<'a> {
    pub forest: Forest<'a>,
    pub leaves: Leaves<'a>,
    pub bias: &'a [u8],
    pub outputs: usize,
}

/// What a leaf adds.
pub enum Leaves<'a> {
    /// See `EncodedHead::WeightedVote`.
    Weights { bits: u8 },
    /// See `EncodedHead::Sum`.
    Rows { number: Number, width: u16, values: &'a [u8] },
}

impl Stage for TreeSum<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        let values = match self.leaves {
            Leaves::Weights { .. } => vec![],
            Leaves::Rows { values, .. } => vec![("values", values)],
        };
        [forest::tables(&self.forest), values, vec![("bias", self.bias)]].concat()
    }

    fn count_kernels(&self, usage: &mut Usage) {
        let trees = self.forest.trees();
        forest::count_walks(&self.forest, usage);
        usage.add_if(self.outputs > 1, BIASES, self.outputs);
        match self.leaves {
            Leaves::Weights { .. } => usage.add(WEIGHTED_TREES, trees),
            Leaves::Rows { number, width, .. } => {
                let (additions, float) = (trees * usize::from(width), number == Number::Float);
                usage.add(ROW_TREES, trees);
                usage.add(if float { FLOAT_ROWS } else { INTEGER_ROWS }, additions);
                usage.add_if(float, ADD, additions);
            }
        }
    }

    fn templates(&self) -> Templates {
        let forest = forest::constants(&self.forest);
        Templates {
            c: concat!(include_str!("../forest/walk.h"), include_str!("twin.h")),
            rust: concat!(include_str!("../forest/forest.rs.jinja"), include_str!("head.rs.jinja")),
            constants: match self.leaves {
                Leaves::Weights { bits } => context! { leaves_are => "weights", bits, ..forest },
                Leaves::Rows { width, .. } => context! { leaves_are => "rows", width, ..forest },
            },
        }
    }
}
