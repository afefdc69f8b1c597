//! The cheapest way for the device to combine an ensemble's leaves that keeps its answers.

use std::collections::HashMap;

use arbusto_model::Probability;
use arbusto_model::spec::{Head, Output, Sum, Tree};

use super::ensemble::{Ensemble, WeightedTree};
use super::size_limit::SizeLimit;
use crate::Result;

/// How far fixed point may move a probability, on any row.
const PROBABILITY_ERROR: f64 = 1.0 / (1 << 17) as f64;

/// The relative error of one rounding to `f32`.
const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;

/// The format's bound on the exponent of a regression model's divisor.
const MAX_EXPONENT: i32 = 90;

pub fn choose(ensemble: &Ensemble, output: Output, limit: &mut SizeLimit) -> Result<Head> {
    let shares = matches!(output, Output::Class { probability: Probability::Shares, .. })
        && ensemble.bias.iter().all(|&bias| bias == 0.0);
    if shares && let Some(trees) = votes(ensemble) {
        return Ok(Head::Vote { trees });
    }
    let sum = sum(ensemble, limit)?;
    if shares && let [tree] = &sum.trees[..] {
        let values = sum.values.iter().map(|&share| share as f32);
        let shares = match sum.width {
            1 => values.flat_map(|second| [1.0 - second, second]).collect(),
            _ => values.collect(),
        };
        return Ok(Head::Frequencies { tree: tree.clone(), shares });
    }
    Ok(match fixed_point_scale(ensemble, sum.width, output) {
        Some(scale) => Head::IntegerSum(convert(sum, scale, |value| value.round() as i32)),
        None => Head::FloatSum(convert(sum, 1.0, |value| value as f32)),
    })
}

/// The trees with classes for leaves, if each leaf gives one class an equal share of 1.
fn votes(ensemble: &Ensemble) -> Option<Vec<Tree>> {
    let count = ensemble.trees.len() as f64;
    // Two classes share one score, which is the second's.
    let shared = ensemble.bias.len() == 1;
    let class = |leaf: &[(u16, f64)]| match *leaf {
        [] if shared => Some(0),
        [(score, weight)] if (weight * count - 1.0).abs() <= 2.0 * ROUNDING => {
            Some(u32::from(score) + u32::from(shared))
        }
        _ => None,
    };
    let tree = |tree: &WeightedTree| {
        Some(tree.renumbered(&tree.leaves().map(class).collect::<Option<Vec<_>>>()?))
    };
    ensemble.trees.iter().map(tree).collect()
}

/// The trees in an order in which each adds to the next score, if each adds to only one. A score
/// with fewer trees than the others leaves gaps.
fn round_robin(ensemble: &Ensemble) -> Option<Vec<Option<&WeightedTree>>> {
    let scores = ensemble.bias.len();
    let mut queues = vec![Vec::new(); scores];
    for (index, tree) in ensemble.trees.iter().enumerate() {
        let score = tree.weights.first().map_or(index % scores, |&(score, _)| score.into());
        if tree.weights.iter().any(|&(other, _)| usize::from(other) != score) {
            return None;
        }
        queues[score].push(tree);
    }
    let places = queues.iter().map(Vec::len).max()? * scores;
    let tree = |place: usize| queues[place % scores].get(place / scores).copied();
    (places < 2 * ensemble.trees.len()).then(|| (0..places).map(tree).collect())
}

fn sum(ensemble: &Ensemble, limit: &mut SizeLimit) -> Result<Sum<f64>> {
    let (order, width) = match round_robin(ensemble) {
        Some(order) => (order, 1),
        None => (ensemble.trees.iter().map(Some).collect(), ensemble.bias.len()),
    };
    let (mut values, mut rows, mut key) = (Vec::new(), HashMap::new(), Vec::new());
    let mut row = |leaf: &[(u16, f64)]| {
        key.clear();
        key.extend(leaf.iter().map(|&(at, weight)| (usize::from(at) % width, weight.to_bits())));
        if let Some(&row) = rows.get(&key) {
            return Ok(row);
        }
        limit.spend(width)?;
        let start = values.len();
        values.resize(start + width, 0.0);
        for &(at, bits) in &key {
            values[start + at] = f64::from_bits(bits);
        }
        rows.insert(key.clone(), (start / width) as u32);
        Ok((start / width) as u32)
    };
    let tree = |tree: Option<&WeightedTree>| match tree {
        Some(tree) => {
            Ok(tree.renumbered(&tree.leaves().map(&mut row).collect::<Result<Vec<_>>>()?))
        }
        None => row(&[]).map(Tree::leaf),
    };
    let trees = order.into_iter().map(tree).collect::<Result<_>>()?;
    Ok(Sum { trees, width: width as u16, values, bias: ensemble.bias.clone(), divisor: 1.0 })
}

fn convert<N>(sum: Sum<f64>, scale: f64, number: impl Fn(f64) -> N) -> Sum<N> {
    let convert = |values: &[f64]| values.iter().map(|value| number(value * scale)).collect();
    let (values, bias) = (convert(&sum.values), convert(&sum.bias));
    Sum { trees: sum.trees, width: sum.width, values, bias, divisor: scale as f32 }
}

/// The greatest power of two at which no sum can leave an `i32`, if that is precise enough.
fn fixed_point_scale(ensemble: &Ensemble, width: u16, output: Output) -> Option<f64> {
    let greatest = |sums: Vec<f64>| sums.into_iter().fold(0.0, f64::max);
    let reach = if width == 1 {
        greatest(worst_sums(ensemble, f64::abs))
    } else {
        // The writer bounds a row by its largest entry, whichever score that is for.
        let sizes = |tree: &WeightedTree| tree.weights.iter().map(|it| it.1.abs()).collect();
        let bias = greatest(ensemble.bias.iter().map(|bias| bias.abs()).collect());
        bias + ensemble.trees.iter().map(sizes).map(greatest).sum::<f64>()
    };
    // Rounding adds up to a half for each tree and the bias.
    let room = f64::from(i32::MAX) - ensemble.trees.len() as f64 - 1.0;
    let mut scales = (-MAX_EXPONENT..=MAX_EXPONENT).rev().map(|exponent| 2f64.powi(exponent));
    let scale = scales.find(|scale| reach * scale <= room)?;
    let error = |value: f64| (value - (value * scale).round() / scale).abs();
    let error = greatest(worst_sums(ensemble, error));
    let allowed = match output {
        Output::Class { probability: Probability::Shares, .. } => PROBABILITY_ERROR,
        // If no logit moves by more than d, no probability moves by more than d / 2.
        Output::Class { .. } => 2.0 * PROBABILITY_ERROR,
        // The source's own bound: one rounding for each addition.
        Output::Value | Output::Anomaly { .. } => {
            let additions = ensemble.trees.len() - usize::from(ensemble.bias[0] == 0.0);
            additions as f64 * ROUNDING * least_size(ensemble)
        }
    };
    (error <= allowed).then_some(scale)
}

/// For each score, the most that `measure` of the bias and of one leaf a tree can add up to.
fn worst_sums(ensemble: &Ensemble, measure: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut sums: Vec<f64> = ensemble.bias.iter().map(|&bias| measure(bias)).collect();
    let mut worst = vec![0.0f64; sums.len()];
    for tree in &ensemble.trees {
        for &(score, weight) in &tree.weights {
            worst[usize::from(score)] = worst[usize::from(score)].max(measure(weight));
        }
        for &(score, _) in &tree.weights {
            sums[usize::from(score)] += std::mem::take(&mut worst[usize::from(score)]);
        }
    }
    sums
}

/// A size that some number in the source's sum reaches on every row of a regression model.
fn least_size(ensemble: &Ensemble) -> f64 {
    let bias = ensemble.bias[0];
    let (mut low, mut high) = (bias, bias);
    for tree in &ensemble.trees {
        let values = || tree.leaves().map(|leaf| leaf.first().map_or(0.0, |&(_, weight)| weight));
        low += values().fold(f64::INFINITY, f64::min);
        high += values().fold(f64::NEG_INFINITY, f64::max);
    }
    // Either the trees' total or the result is at least half the bias.
    low.max(-high).max(bias.abs() / 2.0)
}
