//! From a [`Spec`] to bytes, without changing a single answer.

mod centres;
mod confidence;
mod envelope;
mod forest;
mod keys;
mod layout;
mod linear;
mod network;
mod simplify;
mod threads;
mod trees;

use alloc::vec::Vec;

use self::envelope::{Result, require};
pub use self::forest::Goal;
use crate::record::MAX_COLUMNS;
use crate::spec::{Head, Spec};

impl Spec {
    /// Writes the magic number, the version and the device section.
    pub fn encode(&self, goal: Goal) -> Result<Vec<u8>> {
        require((1..=MAX_COLUMNS).contains(&self.columns.into()), "it needs 1 to 16,384 columns")?;
        match &self.head {
            Head::Vote { trees } => trees::vote(self, trees, goal),
            Head::Frequencies { tree, shares } => trees::frequencies(self, tree, shares, goal),
            Head::WeightedVote { trees, bits, bias, divisor } => {
                trees::weighted_vote(self, trees, *bits, bias, *divisor, goal)
            }
            Head::IntegerSum(sum) => trees::integer_sum(self, sum, goal),
            Head::FloatSum(sum) => trees::float_sum(self, sum, goal),
            Head::Linear(linear) => linear::float(self, linear),
            Head::IntegerLinear(linear) => linear::integer(self, linear),
            Head::Network(network) => network::network(self, network),
            Head::Centres(clusters) => centres::detector(self, clusters),
        }
    }
}
