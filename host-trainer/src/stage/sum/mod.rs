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

const C_TWIN: &str = concat!(include_str!("../forest/walk.h"), include_str!("twin.h"));

kernels! {
    /// An item is a tree.
    WEIGHTED_TREES: flash 0, stack 0, once 181, each 25;
    /// An item is a tree.
    ROW_TREES: flash 0, stack 0, once 0, each 56;
    /// An item is a number in a leaf's row.
    INTEGER_ROWS: flash 56, stack 0, once 196, each 18;
    /// An item is a number in a leaf's row.
    FLOAT_ROWS: flash 139, stack 4, once 224, each 28;
    /// An item is a score, where there are several.
    BIASES: flash 0, stack 0, once 27, each 33;
}

/// See `EncodedHead::WeightedVote`.
pub struct WeightedVote<'a> {
    pub forest: Forest<'a>,
    pub bits: u8,
    pub bias: &'a [u8],
    pub outputs: usize,
}

impl Stage for WeightedVote<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        [forest::tables(&self.forest), vec![("bias", self.bias)]].concat()
    }

    fn count_kernels(&self, usage: &mut Usage) {
        forest::count_walks(&self.forest, usage);
        usage.add(WEIGHTED_TREES, self.forest.trees());
        usage.add_if(self.outputs > 1, BIASES, self.outputs);
    }

    fn templates(&self) -> Templates {
        let rust = concat!(
            include_str!("../forest/forest.rs.jinja"),
            "EncodedHead::WeightedVote { bits: {{ bits }}, bias: {{ own }}BIAS, forest: {{ forest }} }"
        );
        let forest = forest::constants(&self.forest);
        let constants = context! { leaves_are => "weights", bits => self.bits, ..forest };
        Templates { c: C_TWIN, rust, constants }
    }
}

/// See `EncodedHead::Sum`.
pub struct RowSum<'a> {
    pub forest: Forest<'a>,
    pub number: Number,
    pub width: u16,
    pub values: &'a [u8],
    pub bias: &'a [u8],
    pub outputs: usize,
}

impl Stage for RowSum<'_> {
    fn tables(&self) -> Vec<Table<'_>> {
        [forest::tables(&self.forest), vec![("values", self.values), ("bias", self.bias)]].concat()
    }

    fn count_kernels(&self, usage: &mut Usage) {
        forest::count_walks(&self.forest, usage);
        usage.add(ROW_TREES, self.forest.trees());
        usage.add_if(self.outputs > 1, BIASES, self.outputs);
        let additions = self.forest.trees() * usize::from(self.width);
        match self.number {
            Number::Integer => usage.add(INTEGER_ROWS, additions),
            Number::Float => {
                usage.add(FLOAT_ROWS, additions);
                usage.add(ADD, additions);
            }
        }
    }

    fn templates(&self) -> Templates {
        let rust = concat!(
            include_str!("../forest/forest.rs.jinja"),
            "EncodedHead::Sum { number: Number::{{ number }}, width: {{ width }}, \
             values: {{ own }}VALUES, bias: {{ own }}BIAS, forest: {{ forest }} }"
        );
        let forest = forest::constants(&self.forest);
        let constants = context! { leaves_are => "rows", width => self.width, ..forest };
        Templates { c: C_TWIN, rust, constants }
    }
}
