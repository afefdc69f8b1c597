//! From the parallel lists of a `TreeEnsembleClassifier` or `TreeEnsembleRegressor` to trees that
//! test raw columns.

use std::collections::HashMap;
use std::ops::Range;

use arbusto_model::spec::{Link, Split, Test, Tree};

use super::feature::Feature;
use super::onnx::Node;
use super::refusal::{AS_FLOAT32, refuse};
use super::size_limit::SizeLimit;
use crate::Result;

/// Trees whose leaves add weights to scores.
#[derive(Clone, Debug, Default)]
pub struct Ensemble {
    pub trees: Vec<WeightedTree>,
    /// The starting value of each score.
    pub bias: Vec<f64>,
    /// Some split on a column without an imputer sends a missing value to its "true" side.
    pub has_directions: bool,
    /// Some split sees a missing value, as no imputer comes before it.
    pub sees_missing: bool,
}

/// A tree whose leaves are numbered from 0.
#[derive(Clone, Debug)]
pub struct WeightedTree {
    pub tree: Tree,
    /// Each leaf's part of `weights`.
    leaves: Vec<Range<usize>>,
    /// A score and what is added to it. None is zero, and no leaf names a score twice.
    pub weights: Vec<(u16, f64)>,
}

impl WeightedTree {
    /// The weights of each leaf.
    pub fn leaves(&self) -> impl Iterator<Item = &[(u16, f64)]> {
        self.leaves.iter().map(|range| &self.weights[range.clone()])
    }

    /// The tree with `numbers[leaf]` in place of each leaf.
    pub fn renumbered(&self, numbers: &[u32]) -> Tree {
        let renumber = |link| match link {
            Link::Leaf(leaf) => Link::Leaf(numbers[leaf as usize]),
            split => split,
        };
        let splits = self.tree.splits.iter().map(|split| Split {
            left: renumber(split.left),
            right: renumber(split.right),
            ..*split
        });
        Tree { root: renumber(self.tree.root), splits: splits.collect() }
    }
}

impl Ensemble {
    /// Reads the trees of `node`, whose lists of weights have names that start with `prefix`.
    pub fn read(
        node: &Node,
        prefix: &str,
        scores: usize,
        features: &[Feature],
        limit: &mut SizeLimit,
    ) -> Result<Self> {
        if let Some(found) = node.attributes.iter().find(|it| it.name.ends_with("_as_tensor")) {
            refuse!("{} holds 64-bit floats; {}", found.name, AS_FLOAT32);
        }
        let lists = Lists::new(node, prefix, scores)?;
        let mut ensemble = Self { bias: node.finite("base_values")?, ..Self::default() };
        if ensemble.bias.is_empty() {
            ensemble.bias = vec![0.0; scores];
        } else if ensemble.bias.len() != scores {
            refuse!("the trees have {} base values for {scores} scores", ensemble.bias.len());
        }
        limit.spend(scores)?;
        for nodes in &lists.trees {
            let tree = ensemble.unfold(&lists, nodes.clone(), features, limit)?;
            ensemble.trees.push(tree);
        }
        Ok(ensemble)
    }

    /// The number of splits, leaves, weights and scores.
    pub fn size(&self) -> usize {
        let trees = self.trees.iter().map(|tree| 2 * tree.leaves.len() + tree.weights.len());
        trees.sum::<usize>() + self.bias.len()
    }

    /// Divides what the trees add, but not the bias.
    pub fn divide(&mut self, divisor: usize) {
        for (_, weight) in self.trees.iter_mut().flat_map(|tree| &mut tree.weights) {
            *weight /= divisor as f64;
        }
    }

    /// Makes two scores `-s, s` one of `factor * s`. Returns `None` if they are not such a pair.
    pub fn unmirrored(mut self, factor: f64) -> Option<Self> {
        let &[first, second] = &self.bias[..] else { return None };
        self.bias = (first == -second).then(|| vec![factor * second])?;
        for tree in &mut self.trees {
            let second = |leaf: &[(u16, f64)]| match *leaf {
                [] => Some(None),
                [(0, first), (1, second)] if first == -second => Some(Some((0, factor * second))),
                _ => None,
            };
            let weights = tree.leaves().map(second).collect::<Option<Vec<_>>>()?;
            tree.weights = weights.into_iter().flatten().collect();
            tree.leaves.iter_mut().for_each(|leaf| *leaf = leaf.start / 2..leaf.end / 2);
        }
        Some(self)
    }

    /// Walks every path from the first of `nodes`, which onnxruntime takes as the root. A node
    /// with several parents, as LightGBM's categorical splits have, is copied for each.
    fn unfold(
        &mut self,
        lists: &Lists<'_>,
        nodes: Range<usize>,
        features: &[Feature],
        limit: &mut SizeLimit,
    ) -> Result<WeightedTree> {
        let mut out = WeightedTree { tree: Tree::leaf(0), leaves: Vec::new(), weights: Vec::new() };
        // A node, its depth, and the split and side that lead to it.
        let mut open = vec![(nodes.start, 0, None::<(usize, bool)>)];
        while let Some((at, depth, parent)) = open.pop() {
            if depth >= nodes.len() {
                refuse!("the nodes of tree {} form a cycle", lists.tree_ids[at]);
            }
            limit.spend(1)?;
            let link = if lists.modes[at] == b"LEAF"[..] {
                let (weights, start) = (lists.weights_of(at), out.weights.len());
                limit.spend(weights.len())?;
                out.weights.extend(weights.iter().map(|&(_, score, weight)| (score, weight)));
                out.leaves.push(start..out.weights.len());
                Link::Leaf(out.leaves.len() as u32 - 1)
            } else {
                let (column, test, true_is_left) = self.test(lists, at, features)?;
                let (index, unset) = (out.tree.splits.len(), Link::Leaf(0));
                out.tree.splits.push(Split { column, test, left: unset, right: unset });
                for left in [false, true] {
                    let ids = if left == true_is_left { lists.true_ids } else { lists.false_ids };
                    let child = lists.find(&nodes, ids[at])?;
                    open.push((child, depth + 1, Some((index, left))));
                }
                Link::Split(index as u32)
            };
            match parent {
                None => out.tree.root = link,
                Some((split, true)) => out.tree.splits[split].left = link,
                Some((split, false)) => out.tree.splits[split].right = link,
            }
        }
        Ok(out)
    }

    /// A branch's test on the raw column, and whether it holds where the branch's own does.
    fn test(
        &mut self,
        lists: &Lists<'_>,
        at: usize,
        features: &[Feature],
    ) -> Result<(u16, Test, bool)> {
        let (id, mode) = (lists.feature_ids[at], &lists.modes[at][..]);
        let Some(feature) = usize::try_from(id).ok().and_then(|id| features.get(id)) else {
            refuse!("a tree tests feature {id}, but there are only {}", features.len());
        };
        let tracks_true = lists.tracks_true.get(at).is_some_and(|&flag| flag != 0);
        let (threshold, missing) = (lists.thresholds[at], feature.apply(f32::NAN));
        self.sees_missing |= missing.is_nan();
        self.has_directions |= missing.is_nan() && tracks_true;
        let compare = match mode {
            b"BRANCH_LEQ" => f64::le,
            b"BRANCH_LT" => f64::lt,
            b"BRANCH_GTE" => f64::ge,
            b"BRANCH_GT" => f64::gt,
            b"BRANCH_EQ" | b"BRANCH_NEQ" => {
                let (equal, category) = (mode == b"BRANCH_EQ", threshold as u16);
                if f32::from(category) != threshold || !feature.is_plain() || equal && tracks_true {
                    refuse!(
                        "{} is supported only for a category from 0 to 65535 in an unscaled \
                         column, which a missing value never equals; train with numeric columns",
                        mode.escape_ascii()
                    );
                }
                return Ok((feature.column, Test::Is(category), equal));
            }
            _ => refuse!("the node mode {} is not supported", mode.escape_ascii()),
        };
        let holds = |seen: f64| compare(&seen, &threshold.into());
        let (first, threshold) = feature.boundary(holds, threshold);
        let missing_left = (holds(missing) || missing.is_nan() && tracks_true) == first;
        Ok((feature.column, Test::AtMost { threshold, missing_left }, first))
    }
}

/// The attributes of an ensemble, with equal lengths and with ids resolved.
struct Lists<'a> {
    tree_ids: &'a [i64],
    node_ids: &'a [i64],
    feature_ids: &'a [i64],
    modes: &'a [prost::bytes::Bytes],
    thresholds: &'a [f32],
    true_ids: &'a [i64],
    false_ids: &'a [i64],
    /// May be empty.
    tracks_true: &'a [i64],
    /// Each tree's part of the lists above.
    trees: Vec<Range<usize>>,
    /// The positions of each tree's nodes, by rising id.
    by_id: Vec<usize>,
    /// A node's position, a score and a weight, sorted.
    weights: Vec<(usize, u16, f64)>,
    /// Where each node's weights start, and where the last one's end.
    starts: Vec<usize>,
}

impl<'a> Lists<'a> {
    fn new(node: &'a Node, prefix: &str, scores: usize) -> Result<Self> {
        let mut lists = Self {
            tree_ids: node.ints("nodes_treeids"),
            node_ids: node.ints("nodes_nodeids"),
            feature_ids: node.ints("nodes_featureids"),
            modes: node.strings("nodes_modes"),
            thresholds: node.floats("nodes_values"),
            true_ids: node.ints("nodes_truenodeids"),
            false_ids: node.ints("nodes_falsenodeids"),
            tracks_true: node.ints("nodes_missing_value_tracks_true"),
            trees: Vec::new(),
            by_id: Vec::new(),
            weights: Vec::new(),
            starts: Vec::new(),
        };
        let count = lists.tree_ids.len();
        let ids = [lists.node_ids, lists.feature_ids, lists.true_ids, lists.false_ids];
        if ids.iter().any(|list| list.len() != count)
            || [lists.modes.len(), lists.thresholds.len()] != [count; 2]
            || ![0, count].contains(&lists.tracks_true.len())
        {
            refuse!("{}'s lists of nodes differ in length", node.operator);
        }
        if count == 0 {
            refuse!("{} has no trees", node.operator);
        }
        let trees = lists.index_nodes()?;
        lists.index_weights(node, prefix, scores, &trees)?;
        Ok(lists)
    }

    /// Returns the nodes of each tree id.
    fn index_nodes(&mut self) -> Result<HashMap<i64, Range<usize>>> {
        let mut trees = HashMap::new();
        for run in self.tree_ids.chunk_by(|a, b| a == b) {
            let nodes = self.by_id.len()..self.by_id.len() + run.len();
            if trees.insert(run[0], nodes.clone()).is_some() {
                refuse!("the nodes of tree {} are not listed together", run[0]);
            }
            self.by_id.extend(nodes.clone());
            let sorted = &mut self.by_id[nodes.clone()];
            sorted.sort_unstable_by_key(|&at| self.node_ids[at]);
            if sorted.windows(2).any(|pair| self.node_ids[pair[0]] == self.node_ids[pair[1]]) {
                refuse!("two nodes of tree {} have the same id", run[0]);
            }
            self.trees.push(nodes);
        }
        Ok(trees)
    }

    fn index_weights(
        &mut self,
        node: &Node,
        prefix: &str,
        scores: usize,
        trees: &HashMap<i64, Range<usize>>,
    ) -> Result<()> {
        let ids = ["treeids", "nodeids", "ids"].map(|name| node.ints(&format!("{prefix}_{name}")));
        let values = node.finite(&format!("{prefix}_weights"))?;
        if ids.iter().any(|list| list.len() != values.len()) {
            refuse!("{}'s lists of weights differ in length", node.operator);
        }
        for (entry, &weight) in values.iter().enumerate() {
            let [tree, leaf, score] = ids.map(|list| list[entry]);
            if !(0..scores as i64).contains(&score) {
                refuse!("a leaf adds to score {score}, but there are only {scores}");
            }
            if weight != 0.0 {
                let Some(nodes) = trees.get(&tree) else {
                    refuse!("a weight belongs to tree {tree}, which does not exist");
                };
                self.weights.push((self.find(nodes, leaf)?, score as u16, weight));
            }
        }
        self.weights.sort_by_key(|&(at, score, _)| (at, score));
        if self.weights.windows(2).any(|pair| (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1)) {
            refuse!("a leaf has two weights for one score");
        }
        self.starts = vec![0; self.tree_ids.len() + 1];
        for &(at, ..) in &self.weights {
            self.starts[at + 1] += 1;
        }
        for at in 1..self.starts.len() {
            self.starts[at] += self.starts[at - 1];
        }
        Ok(())
    }

    /// The position of the node with this id among a tree's `nodes`.
    fn find(&self, nodes: &Range<usize>, id: i64) -> Result<usize> {
        let sorted = &self.by_id[nodes.clone()];
        // Converters number a tree's nodes from 0 without gaps.
        let guess = sorted.get(id as usize).filter(|&&at| self.node_ids[at] == id);
        let search = || sorted.binary_search_by_key(&id, |&at| self.node_ids[at]).ok();
        match guess.copied().or_else(|| search().map(|found| sorted[found])) {
            Some(at) => Ok(at),
            None => refuse!("tree {} has no node {id}", self.tree_ids[nodes.start]),
        }
    }

    fn weights_of(&self, at: usize) -> &[(usize, u16, f64)] {
        &self.weights[self.starts[at]..self.starts[at + 1]]
    }
}
