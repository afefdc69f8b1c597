//! Each kind of leaf that trees add up: what it means, and its code in a speed export.

use arbusto_model::schema::Parts;
use arbusto_model::spec::{Output, Sum, Tree};

use super::speed::{add, start, write_rows};
use crate::codegen::{Code, Score};
use crate::stage::forest::ForestWriter;
use crate::stage::interface::{DecodedHead, Description, Leaf};

/// The scores of a vote, for which every tree is counted. See `Head::Vote`.
pub struct VoteCounts<'a> {
    pub trees: &'a [Tree],
}

impl DecodedHead for VoteCounts<'_> {
    fn describe(&self) -> Description<'_> {
        Description::Trees { start: vec![], leaf: Box::new(|_, class| Leaf::Class(class)) }
    }

    fn write_score(&self, code: &mut Code, parts: &Parts<'_>) {
        let forest = ForestWriter::new(parts, self.trees, |class| class);
        code.score_function(|code| {
            start(code, &vec![0; parts.scorer.outputs.into()]);
            for tree in 0..self.trees.len() {
                forest.write_tree(code, tree, &|class| class as i32);
                add::<i32>(code, "leaf", "1");
            }
        });
    }
}

/// See `Head::Frequencies`.
pub struct Frequencies<'a> {
    pub tree: &'a Tree,
    pub shares: &'a [f32],
    pub output: Output,
}

impl Frequencies<'_> {
    fn classes(&self) -> usize {
        match self.output {
            Output::Class { classes, .. } => classes.into(),
            Output::Value | Output::Anomaly { .. } => 1,
        }
    }
}

impl DecodedHead for Frequencies<'_> {
    fn describe(&self) -> Description<'_> {
        let row = |leaf| self.shares.chunks(self.classes()).nth(leaf).unwrap_or_default();
        let leaf = Box::new(move |_, leaf| Leaf::Shares(row(leaf).to_vec()));
        Description::Trees { start: vec![], leaf }
    }

    fn write_score(&self, code: &mut Code, parts: &Parts<'_>) {
        let (trees, values) = (vec![self.tree.clone()], self.shares.to_vec());
        let bias = vec![0.0; self.classes()];
        let sum = Sum { trees, width: bias.len() as u16, values, bias, divisor: 1.0 };
        write_rows(code, parts, &sum);
    }
}

/// See `Head::WeightedVote`.
pub struct WeightedLeaves<'a> {
    pub trees: &'a [Tree],
    pub bits: u8,
    pub bias: &'a [i32],
    pub divisor: f32,
}

impl DecodedHead for WeightedLeaves<'_> {
    fn describe(&self) -> Description<'_> {
        let Self { bits, bias, divisor, .. } = *self;
        let leaf = move |_, leaf: usize| {
            Leaf::Amounts(leaf >> bits, vec![(leaf % (1 << bits)) as f32 / divisor])
        };
        Description::Trees { start: divided(bias, divisor), leaf: Box::new(leaf) }
    }

    fn write_score(&self, code: &mut Code, parts: &Parts<'_>) {
        let bits = self.bits;
        let forest = ForestWriter::new(parts, self.trees, |leaf| leaf >> bits);
        let (score, weight) = match self.bias.len() {
            1 => ("0".to_owned(), "leaf".to_owned()),
            _ => (format!("leaf >> {bits}"), format!("leaf & {}", (1 << bits) - 1)),
        };
        code.score_function(|code| {
            start(code, self.bias);
            for tree in 0..self.trees.len() {
                forest.write_tree(code, tree, &|leaf| leaf as i32);
                add::<i32>(code, &score, &weight);
            }
        });
    }
}

impl<N: Score> DecodedHead for &Sum<N> {
    fn describe(&self) -> Description<'_> {
        let Sum { width, values, bias, divisor, .. } = *self;
        let width = usize::from(*width);
        let leaf = move |tree: usize, leaf: usize| {
            let row = divided(&values[leaf * width..][..width], *divisor);
            Leaf::Amounts(tree * width % bias.len(), row)
        };
        Description::Trees { start: divided(bias, *divisor), leaf: Box::new(leaf) }
    }

    fn write_score(&self, code: &mut Code, parts: &Parts<'_>) {
        write_rows(code, parts, self);
    }
}

fn divided<N: Score>(scores: &[N], divisor: f32) -> Vec<f32> {
    scores.iter().map(|&score| score.into() as f32 / divisor).collect()
}
