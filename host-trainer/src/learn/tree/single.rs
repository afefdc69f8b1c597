//! One tree: grown on all rows, pruned, and described for people.

use std::collections::{BTreeMap, HashMap};

use arbusto_model::Probability;
use arbusto_model::about::Rule;
use arbusto_model::spec::Head;

use super::grown::Grown;
use super::mean::{mean_of, with_values};
use super::options::{Kind, Prune, TreeOptions};
use super::{Goal, Grower, Growth, Ranked, prune};
use crate::dataset::Target;
use crate::learn::{Fit, Training};

/// With fewer rows, a held-out row is often the only evidence for its own leaf, so that
/// cross-validation would cut away splits that are right.
const FEWEST_ROWS_TO_PRUNE: usize = 30;

/// Trains a single tree.
pub(super) fn fit(training: Training<'_>, ranked: &Ranked, options: &TreeOptions) -> Fit {
    let Training { data, rows, seed, explain, progress, .. } = training;
    let growth = Growth::new(Kind::Tree, options, data);
    let grow = |rows: &[u32]| {
        let rows = rows.iter().map(|&row| (row, super::weight(training, row)));
        Grower::new(ranked).grow(Goal::of(&data.target), rows, &growth, seed)
    };
    let (mut tree, mut pruning_curve) = (grow(rows), Vec::new());
    if let Some(leaves) = options.leaves {
        let grown = tree.nodes.len().div_ceil(2);
        if explain && grown < leaves as usize {
            progress.note(&format!("The tree stopped growing at {grown} of {leaves} leaves."));
        }
        prune::to_leaves(&mut tree, leaves as usize);
    } else if options.prune != Some(Prune::None) && tree.nodes.len() > 1 {
        if rows.len() >= FEWEST_ROWS_TO_PRUNE {
            pruning_curve = prune::by_cross_validation(&mut tree, training, grow);
        } else if explain && options.prune.is_some() {
            progress.note(&format!(
                "The tree is not pruned: cross-validation needs {FEWEST_ROWS_TO_PRUNE} rows."
            ));
        }
    }

    let mut fit = Fit::new(head(&tree, &data.target), Probability::Shares);
    if explain {
        let mut gains = vec![0.0; data.columns.len()];
        tree.add_gains(&mut gains);
        fit.findings.impurity_importance = super::shares(gains);
        fit.findings.rules = rules(&tree, &data.target);
        fit.findings.pruning_curve = pruning_curve;
    }
    fit
}

fn head(tree: &Grown, target: &Target) -> Head {
    let Target::Classes { names, .. } = target else {
        return mean_of(vec![with_values(tree)]);
    };
    let (mut shares, mut rows) = (Vec::new(), HashMap::new());
    let tree = tree.to_tree(|node, _| {
        let values = values(tree, node, target);
        let key: Vec<_> = values.iter().map(|&(class, share)| (class, share.to_bits())).collect();
        *rows.entry(key).or_insert_with(|| {
            let start = shares.len();
            shares.resize(start + names.len(), 0.0);
            for (class, share) in values {
                shares[start + usize::from(class)] = share;
            }
            (start / names.len()) as u32
        })
    });
    Head::Frequencies { tree, shares }
}

/// The weighted share of each class in a node or, for regression, its mean.
fn values(tree: &Grown, node: usize, target: &Target) -> Vec<(u16, f32)> {
    let Target::Classes { labels, .. } = target else { return vec![(0, tree.nodes[node].value)] };
    let mut weights = BTreeMap::new();
    for (row, weight) in tree.rows(node) {
        *weights.entry(labels[row as usize]).or_insert(0.0) += weight;
    }
    let total = tree.nodes[node].weight;
    weights.into_iter().map(|(class, weight)| (class, (weight / total) as f32)).collect()
}

/// Each node, followed by its left and then its right subtree.
fn rules(tree: &Grown, target: &Target) -> Vec<Rule> {
    let (mut rules, mut stack) = (Vec::with_capacity(tree.nodes.len()), vec![0]);
    while let Some(node) = stack.pop() {
        let fork = tree.nodes[node].fork;
        rules.push(Rule {
            split: fork.map(|fork| (fork.column, fork.test)),
            rows: tree.rows(node).len() as u64,
            values: values(tree, node, target),
        });
        stack.extend(fork.iter().flat_map(|fork| fork.children()).rev());
    }
    rules
}
