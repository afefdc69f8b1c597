//! Regression trees as a head that adds up their leaves and divides by their number.

use arbusto_model::spec::{Head, Sum, Tree};
use rayon::prelude::*;

use super::grown::Grown;
use crate::learn::decision;

/// The tree, and the value of each of its leaves.
pub(super) fn with_values(grown: &Grown) -> (Tree, Vec<f32>) {
    let mut values = Vec::with_capacity(grown.nodes.len().div_ceil(2));
    let tree = grown.to_tree(|_, leaf| {
        values.push(leaf.value);
        values.len() as u32 - 1
    });
    (tree, values)
}

/// The mean of the trees' answers.
pub(super) fn mean_of(members: Vec<(Tree, Vec<f32>)>) -> Head {
    let count = members.len();
    let all = members.iter().flat_map(|(_, values)| values);
    let (low, high) = all.fold((f32::MAX, f32::MIN), |(low, high), &v| (low.min(v), high.max(v)));
    let largest = low.abs().max(high.abs());
    // Near the end of the range of `f32`, a power of two keeps the sum finite and costs no digits.
    let overflows = count > 1 && (2.0 * largest * count as f32).is_infinite();
    let scale = if overflows { 0.5 / count.next_power_of_two() as f32 } else { 1.0 };
    // Values such as 101325 ± 10 would lose digits with every addition, so then the trees add
    // what they differ from the lowest value by, and the last brings in the rest.
    let offset = if high - low < largest / 1024.0 { f64::from(low) } else { 0.0 };

    let total = members.iter().map(|(_, values)| values.len()).sum();
    let (mut trees, mut values) = (Vec::with_capacity(count), Vec::with_capacity(total));
    for (tree, leaves) in members {
        trees.push((tree, values.len() as u32));
        let shift = if trees.len() == count { offset * (count - 1) as f64 } else { -offset };
        let stored = |leaf: f32| ((f64::from(leaf) + shift) * f64::from(scale)) as f32;
        values.extend(leaves.into_iter().map(stored));
    }
    let renumber = |(mut tree, first): (Tree, u32)| {
        decision::leaves(&mut tree).for_each(|leaf| *leaf += first);
        tree
    };
    let trees = trees.into_par_iter().map(renumber).collect();
    Head::FloatSum(Sum { trees, width: 1, values, bias: vec![0.0], divisor: count as f32 * scale })
}
