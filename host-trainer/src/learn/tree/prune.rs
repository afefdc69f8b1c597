//! Cost-complexity pruning: cutting a tree back, weakest link first.

use std::collections::BinaryHeap;

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::Random;
use super::grown::Grown;
use crate::dataset::Target;
use crate::learn::Training;

/// Cross-validation is repeated until it has held out about this many rows.
const ROWS_TO_JUDGE_BY: usize = 5000;
/// The most times that it is repeated.
const MOST_DEALS: usize = 5;
/// The most points in a pruning curve.
const CURVE_POINTS: usize = 200;

/// For each node, the price of a leaf from which its split is no longer worth keeping, in
/// impurity for each unit of the tree's weight. No node's is above its parent's; a leaf's is 0.
fn prices(tree: &Grown) -> Vec<f64> {
    let mut prices = vec![0.0; tree.nodes.len()];
    // For each subtree, the groups of splits that are cut together: the bits of their mean gain,
    // which are in order, and their number.
    let mut groups = vec![BinaryHeap::<(u64, u32)>::new(); tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let Some(fork) = node.fork else { continue };
        let [mut below, mut other] = fork.children().map(|at| std::mem::take(&mut groups[at]));
        below.append(&mut other);
        // Groups that would outlast this split go when it goes.
        let (mut gain, mut splits) = (fork.gain, 1);
        while let Some(&(price, count)) = below.peek()
            && f64::from_bits(price) > gain / f64::from(splits)
        {
            gain += f64::from_bits(price) * f64::from(count);
            splits += count;
            below.pop();
        }
        below.push(((gain / f64::from(splits)).to_bits(), splits));
        groups[index] = below;
        prices[index] = gain / f64::from(splits) / tree.nodes[0].weight;
    }
    for (index, node) in tree.nodes.iter().enumerate() {
        for child in node.fork.iter().flat_map(|fork| fork.children()) {
            prices[child] = prices[child].min(prices[index]);
        }
    }
    prices
}

/// Cuts the tree back to `leaves` leaves. Where the weakest-link sequence skips that size, the
/// next smaller tree gets back the splits with the highest gain.
pub(super) fn to_leaves(tree: &mut Grown, leaves: usize) {
    let prices = prices(tree);
    let candidate =
        |at: usize| tree.nodes[at].fork.map(|fork| (prices[at].to_bits(), fork.gain.to_bits(), at));
    let mut candidates = BinaryHeap::from_iter(candidate(0));
    let mut kept = vec![false; tree.nodes.len()];
    for _ in 1..leaves {
        let Some((_, _, node)) = candidates.pop() else { break };
        kept[node] = true;
        let children = tree.nodes[node].fork.iter().flat_map(|fork| fork.children());
        candidates.extend(children.filter_map(candidate));
    }
    tree.retain(|node| kept[node]);
}

/// Cuts the tree back to the size with the least cross-validated error, and returns the error
/// for each size: the share of wrong classes, or the mean squared error.
///
/// `grow` grows a like tree on other rows.
pub(super) fn by_cross_validation(
    tree: &mut Grown,
    training: Training<'_>,
    grow: impl Fn(&[u32]) -> Grown + Sync,
) -> Vec<(u64, f64)> {
    let prices = prices(tree);
    let splits = tree.nodes.iter().zip(&prices).filter(|(node, _)| node.fork.is_some());
    let mut steps: Vec<f64> = splits.map(|(_, &price)| price).collect();
    steps.sort_by(f64::total_cmp);
    // One price for each tree of the sequence: 0, and then between one step and the next.
    let between = steps.array_windows().filter(|[low, high]| *high > low * (1.0 + 1e-9));
    let mut tried = vec![0.0];
    tried.extend(between.map(|[low, high]| (low * high).sqrt().max(f64::MIN_POSITIVE)));
    tried.push(f64::MAX);

    // One deal of a small table is too noisy to choose by, and more cost next to nothing.
    let deals = (ROWS_TO_JUDGE_BY / training.rows.len()).clamp(1, MOST_DEALS);
    let mut random = Random::seed_from_u64(training.seed);
    let folds: Vec<_> = (0..deals).flat_map(|_| deal(training, &mut random)).collect();
    let losses: Vec<Vec<f64>> = (folds.par_iter())
        .map(|held_out| {
            let mut skipped = held_out.iter().peekable();
            let rows = training.rows.iter().filter(|row| skipped.next_if_eq(row).is_none());
            let tree = grow(&rows.copied().collect::<Vec<_>>());
            held_out_losses(&tree, training, held_out, &tried)
        })
        .collect();
    let weight = tree.nodes[0].weight * deals as f64;
    let error = |at: usize| losses.iter().map(|fold| fold[at]).sum::<f64>() / weight;
    let errors: Vec<f64> = (0..tried.len()).map(error).collect();

    // The smallest of the best trees, if it beats the whole one: a tie is no evidence, as when
    // every class has one row.
    let least = errors.iter().copied().fold(f64::INFINITY, f64::min);
    let is_best = |error: &f64| *error <= least * (1.0 + 1e-9);
    let chosen =
        if is_best(&errors[0]) { 0 } else { errors.iter().rposition(is_best).unwrap_or(0) };
    tree.retain(|node| prices[node] >= tried[chosen]);

    let leaves = |at: usize| 1 + steps.len() - steps.partition_point(|&step| step < tried[at]);
    let stride = tried.len().div_ceil(CURVE_POINTS / 2);
    let shown =
        |&at: &usize| at == chosen || at % stride == 0 || at + CURVE_POINTS / 2 >= tried.len();
    (0..tried.len()).rev().filter(shown).map(|at| (leaves(at) as u64, errors[at])).collect()
}

/// Divides the rows into folds, each ascending. Units stay whole, and so do stretches of
/// overlapping rows; otherwise each class is dealt out evenly, at random.
fn deal(training: Training<'_>, random: &mut Random) -> Vec<Vec<u32>> {
    let Training { data, rows, .. } = training;
    let count = if rows.len() <= 20_000 { 10 } else { 5 };
    let mut folds = vec![Vec::new(); count];
    let unit = |row: u32| training.units.map_or(0, |units| units[row as usize]);
    let mut units: Vec<u32> = rows.iter().map(|&row| unit(row)).collect();
    units.sort_unstable();
    units.dedup();
    if units.len() > 2 {
        for &row in rows {
            folds[units.partition_point(|&id| id < unit(row)) % count].push(row);
        }
    } else {
        let mut order = rows.to_vec();
        if data.overlap == 0 {
            order.shuffle(random);
        }
        let class = |row: &u32| match &data.target {
            Target::Classes { labels, .. } => labels[*row as usize],
            Target::Values(_) => 0,
        };
        order.sort_by_key(class);
        for (index, members) in order.chunk_by(|a, b| class(a) == class(b)).enumerate() {
            for (at, &row) in members.iter().enumerate() {
                folds[(index + at * count / members.len()) % count].push(row);
            }
        }
    }
    folds.retain(|fold| !fold.is_empty());
    folds.iter_mut().for_each(|fold| fold.sort_unstable());
    folds
}

/// The weighted loss on `rows` of the tree as it would be pruned at each of the rising prices.
fn held_out_losses(tree: &Grown, training: Training<'_>, rows: &[u32], tried: &[f64]) -> Vec<f64> {
    let data = training.data;
    let mut as_leaf = vec![0.0; tree.nodes.len()];
    for &row in rows {
        let weight = f64::from(training.weight(row));
        for node in tree.path(|column| data.columns[usize::from(column)].values[row as usize]) {
            as_leaf[node] += weight * super::loss(&data.target, row, tree.nodes[node].value);
        }
    }
    // From the first price above a split's own, its node answers in place of its children.
    let mut changes = vec![0.0; tried.len()];
    for (index, (node, price)) in tree.nodes.iter().zip(prices(tree)).enumerate() {
        match node.fork.map(|fork| fork.children()) {
            None => changes[0] += as_leaf[index],
            Some([left, right]) => {
                let cut_from = tried.partition_point(|&tried| tried <= price);
                changes[cut_from] += as_leaf[index] - as_leaf[left] - as_leaf[right];
            }
        }
    }
    let running = changes.into_iter().scan(0.0, |total, change| {
        *total += change;
        Some(f64::max(*total, 0.0))
    });
    running.collect()
}
