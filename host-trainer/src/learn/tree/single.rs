//! One tree: grown on all rows, pruned, and described for people.

use std::collections::HashMap;

use arbusto_model::Probability;
use arbusto_model::about::Rule;
use arbusto_model::spec::Head;

use super::grown::{Grown, Node};
use super::mean::{mean_of, with_values};
use super::options::{Kind, Prune, TreeOptions};
use super::{Grower, Growth, Ranked, TreeTarget, prune};
use crate::dataset::{Supervised, Target};
use crate::learn::{Fit, Training};

/// With fewer rows, a held-out row is often the only evidence for its own leaf, so that
/// cross-validation would cut away splits that are right.
const FEWEST_ROWS_TO_PRUNE: usize = 30;

/// Smoothed shares differ from leaf to leaf and none is 0, so all must be stored. A tree with more
/// of them than this keeps its plain frequencies, or its file would not fit a board.
const MOST_SMOOTHED_SHARES: usize = 4096;

/// A larger table of shares than this would make the file of a cautious tree many times its flash,
/// so such a tree keeps only the class of each leaf.
const MOST_SHARES: usize = 1 << 18;

/// The latest tree before it was pruned, and its rules. It serves any number of leaves.
pub(super) type Unpruned = Option<(Growth, Grown)>;

/// Trains a single tree, unless `unpruned` has it already. A `cautious` tree of classes allows for leaves of a few rows: ties go to the
/// widest gap, and its shares are smoothed.
pub(super) fn fit(
    training: Training<'_>,
    ranked: &Ranked,
    options: &TreeOptions,
    cautious: bool,
    unpruned: &mut Unpruned,
) -> Fit {
    let Training { data, rows, seed, explain, progress, .. } = training;
    let cautious = cautious && data.task() == Supervised::Classify;
    let growth = Growth { widest_ties: cautious, ..Growth::new(Kind::Tree, options, data) };
    let grow = |rows: &[u32]| {
        let rows = rows.iter().map(|&row| (row, training.weight(row)));
        Grower::new(ranked).grow(TreeTarget::of(&data.target), rows, &growth, seed)
    };
    unpruned.take_if(|(rules, _)| *rules != growth);
    let mut tree = unpruned.get_or_insert_with(|| (growth.clone(), grow(rows))).1.clone();
    let mut pruning_curve = Vec::new();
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

    let (mut values, classes) = (values(&tree, &data.target), data.classes().len());
    let shares = tree.nodes.len().div_ceil(2) * classes;
    if cautious && shares <= MOST_SMOOTHED_SHARES {
        smooth(&tree, &mut values);
    }
    let is_pure = |(node, values): (&Node, &Values)| node.fork.is_some() || values.len() == 1;
    let only_classes =
        (cautious && shares > MOST_SHARES) || tree.nodes.iter().zip(&values).all(is_pure);
    let head = match data.task() {
        Supervised::Regress => mean_of(vec![with_values(&tree)]),
        Supervised::Classify if only_classes && classes > 2 => {
            Head::Vote { trees: vec![tree.to_tree(|_, leaf| leaf.value as u32)] }
        }
        Supervised::Classify => frequencies(&tree, &values, classes),
    };
    let mut fit = Fit::new(head, Probability::Shares);
    if explain {
        let mut gains = vec![0.0; data.columns.len()];
        tree.add_gains(&mut gains);
        fit.findings.impurity_importance = super::shares(gains);
        fit.findings.rules = rules(&tree, values);
        fit.findings.pruning_curve = pruning_curve;
    }
    fit
}

/// The weighted share of each class that is in a node or, for regression, its mean.
type Values = Vec<(u16, f32)>;

/// The values of every node. A split adds up its children's, so depth costs nothing.
fn values(tree: &Grown, target: &Target) -> Vec<Values> {
    let Target::Classes { labels, .. } = target else {
        return tree.nodes.iter().map(|node| vec![(0, node.value)]).collect();
    };
    let mut weights = vec![Vec::new(); tree.nodes.len()];
    let mut values = vec![Vec::new(); tree.nodes.len()];
    for (index, node) in tree.nodes.iter().enumerate().rev() {
        let mut parts: Vec<(u16, f64)> = match node.fork {
            Some(fork) => fork.children().map(|child| std::mem::take(&mut weights[child])).concat(),
            None => tree.rows(index).map(|(row, weight)| (labels[row as usize], weight)).collect(),
        };
        parts.sort_by_key(|&(class, _)| class);
        let classes = parts.chunk_by(|a, b| a.0 == b.0);
        weights[index] = classes.map(|run| (run[0].0, run.iter().map(|p| p.1).sum())).collect();
        let share = |&(class, weight): &(u16, f64)| (class, (weight / node.weight) as f32);
        values[index] = weights[index].iter().map(share).collect();
    }
    values
}

fn frequencies(tree: &Grown, values: &[Values], classes: usize) -> Head {
    // Leaves with equal shares use one row, as most are pure.
    let (mut shares, mut rows) = (Vec::new(), HashMap::new());
    let tree = tree.to_tree(|node, _| {
        let key: Vec<_> = values[node].iter().map(|value| (value.0, value.1.to_bits())).collect();
        *rows.entry(key).or_insert_with(|| {
            let start = shares.len();
            shares.resize(start + classes, 0.0);
            for &(class, share) in &values[node] {
                shares[start + usize::from(class)] = share;
            }
            (start / classes) as u32
        })
    });
    Head::Frequencies { tree, shares }
}

/// Adds to each leaf one more row, which has the class shares of the root.
fn smooth(tree: &Grown, values: &mut [Values]) {
    let root = values[0].clone();
    for (node, own) in
        values.iter_mut().enumerate().filter(|(node, _)| tree.nodes[*node].fork.is_none())
    {
        let added = (tree.rows(node).len() as f32 + 1.0).recip();
        let share = |class| own.iter().find(|own| own.0 == class).map_or(0.0, |own| own.1);
        *own = root
            .iter()
            .map(|&(class, prior)| (class, (1.0 - added) * share(class) + added * prior))
            .collect();
    }
}

/// Each node, followed by its left and then its right subtree.
fn rules(tree: &Grown, mut values: Vec<Values>) -> Vec<Rule> {
    let (mut rules, mut stack) = (Vec::with_capacity(tree.nodes.len()), vec![0]);
    while let Some(node) = stack.pop() {
        let fork = tree.nodes[node].fork;
        rules.push(Rule {
            split: fork.map(|fork| (fork.column, fork.test)),
            rows: tree.rows(node).len() as u64,
            values: std::mem::take(&mut values[node]),
        });
        stack.extend(fork.iter().flat_map(|fork| fork.children()).rev());
    }
    rules
}
