//! The most instructions that the firmware's Cortex-M0 build takes for a prediction.
//!
//! Each constant is the longest way through one loop body or helper of that build, rounded up.
//! The tests replay models of every layout in QEMU against the sum.

use arbusto_model::InputType;
use arbusto_model::schema::{
    EncodedHead, EncodedOutput, Forest, Keys, Number, Parts, Probability, Weight, Width,
};

/// Checking the call, choosing the kernels and returning the answer.
const CALL: u64 = 220;

/// The compiler's floating-point helpers, on subnormal numbers.
const ADD: u64 = 170;
const MULTIPLY: u64 = 220;
const DIVIDE: u64 = 400;
const CONVERT: u64 = 80;
const EXPONENTIAL: u64 = 12 * (ADD + MULTIPLY) + 150;

pub(super) fn bound(parts: &Parts<'_>) -> u64 {
    CALL + keys(parts) + head(parts) + answer(parts)
}

fn keys(parts: &Parts<'_>) -> u64 {
    let float = parts.input == InputType::F32;
    let each = match parts.scorer.keys {
        Keys::InPlace => return 0,
        Keys::Narrow { .. } | Keys::Exact { .. } if float => 112,
        Keys::Narrow { .. } | Keys::Exact { .. } => 84,
        Keys::Scaled { .. } => 100 + ADD + MULTIPLY + if float { 0 } else { CONVERT },
    };
    let reserved = parts.missing.len() as u64 / 4;
    90 + parts.scorer.keys.count(0) as u64 * (each + 18 * reserved)
}

fn head(parts: &Parts<'_>) -> u64 {
    let (head, outputs) = (parts.scorer.head, u64::from(parts.scorer.outputs));
    let trees = |forest: Forest<'_>, tally: u64| {
        let size = if forest.link == Width::Four { 8 } else { 0 };
        longest_paths(&forest) * node(&forest) + forest.trees() as u64 * (size + tally)
    };
    match head {
        EncodedHead::Vote { forest, quorum: ..=1 } if forest.trees() == 1 => trees(forest, 0),
        EncodedHead::Vote { forest, .. } => 4 * outputs + trees(forest, 34),
        EncodedHead::WeightedVote { forest, .. } => 17 * outputs + trees(forest, 42),
        EncodedHead::Sum { forest, number, width, .. } => {
            let add = if number == Number::Float { 10 + ADD } else { 0 };
            17 * outputs + trees(forest, 66 + u64::from(width) * (24 + add))
        }
        EncodedHead::Dot { weight, .. } => {
            let (product, term) = match weight {
                Weight::I8 => (40, 11),
                Weight::I16 => (40, 14),
                Weight::F32 => (60 + MULTIPLY, 24 + MULTIPLY + ADD),
            };
            let products = head.products() as u64;
            let terms = parts.scorer.keys.count(parts.columns) as u64 + products;
            products * product + outputs * (36 + terms * term)
        }
    }
}

fn node(forest: &Forest<'_>) -> u64 {
    let links = match forest.link {
        Width::One => 0,
        Width::Two => 10,
        Width::Four => 24,
    };
    links
        + match forest.threshold {
            Width::One => 14,
            Width::Two => 21,
            Width::Four => 42,
        }
}

/// The nodes on the longest path of each tree, added up.
fn longest_paths(forest: &Forest<'_>) -> u64 {
    let mut depths = vec![0; forest.nodes.len() / forest.node_bytes()];
    for at in (0..depths.len()).rev() {
        let below = |link| forest.target(at, link).map_or(0, |to| depths[to]);
        let [left, right] = forest.node(at).links.map(below);
        depths[at] = 1 + left.max(right);
    }
    forest.tree_ranges().map(|tree| depths[tree.start]).sum()
}

fn answer(parts: &Parts<'_>) -> u64 {
    let (head, outputs) = (parts.scorer.head, u64::from(parts.scorer.outputs));
    let EncodedOutput::Class { probability, .. } = parts.output else {
        return if head.number() == Number::Float { DIVIDE } else { CONVERT };
    };
    let highest = match head {
        EncodedHead::Vote { forest, quorum: ..=1 } if forest.trees() == 1 => 0,
        _ if head.number() == Number::Float => 32 * outputs,
        _ => 18 * outputs,
    };
    let real = 60 + CONVERT.max(ADD) + DIVIDE;
    let weights = if outputs == 1 { 1 } else { outputs + 1 };
    highest
        + match probability {
            _ if !super::needs_confidence(parts) => 0,
            Probability::Shares => highest + real + ADD,
            Probability::Softmax => highest + weights * (real + EXPONENTIAL + ADD) + DIVIDE,
            Probability::Sigmoids => {
                highest + weights * (2 * (real + ADD) + EXPONENTIAL + DIVIDE) + DIVIDE
            }
        }
}
