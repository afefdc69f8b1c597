//! A tree as it was grown, with what is known about the rows in each node.

use std::ops::Range;

use arbusto_model::spec::{Link, Split, Test, Tree};

use super::sample::WeightedRow;

/// A tree and the rows that it was grown on.
#[derive(Clone, Debug)]
pub struct Grown {
    /// The root, and then two children for each split, in the order of splitting.
    pub nodes: Vec<Node>,
    /// The rows, with each node's side by side.
    pub(super) samples: Vec<WeightedRow>,
    /// What a sample's weight of 1 stands for.
    pub(super) unit: f64,
}

/// A node of a [`Grown`] tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// The weight of its rows.
    pub weight: f64,
    /// Their impurity times their weight; for values, the sum of squared errors.
    pub impurity: f64,
    /// Its answer as a leaf: the index of the heaviest class, or the mean.
    pub value: f32,
    /// Its split; `None` for a leaf.
    pub fork: Option<NodeSplit>,
    samples: Range<u32>,
}

/// How a node is split.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodeSplit {
    /// The column that is tested.
    pub column: u16,
    /// Rows for which it holds go left.
    pub test: Test,
    /// The node's impurity less its children's.
    pub gain: f64,
    /// The left child. The right child is the next node.
    pub left: u32,
}

impl Node {
    pub(super) fn leaf(samples: Range<usize>, weight: f64, impurity: f64, value: f32) -> Self {
        let samples = samples.start as u32..samples.end as u32;
        Self { weight, impurity, value, fork: None, samples }
    }

    /// Where its rows are among the samples of the tree.
    pub(super) fn places(&self) -> Range<usize> {
        self.samples.start as usize..self.samples.end as usize
    }
}

impl NodeSplit {
    /// The left and the right child.
    pub fn children(&self) -> [usize; 2] {
        [self.left as usize, self.left as usize + 1]
    }
}

impl Grown {
    /// The rows that reached a node, with their weights.
    pub fn rows(&self, node: usize) -> impl ExactSizeIterator<Item = (u32, f64)> {
        let samples = self.samples[self.nodes[node].places()].iter();
        samples.map(|sample| (sample.row, f64::from(sample.weight) * self.unit))
    }

    /// The nodes from the root to the leaf, for the row whose columns `value` gives.
    pub fn path(&self, value: impl Fn(u16) -> f32) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(0), move |&node: &usize| {
            let fork = self.nodes[node].fork.as_ref()?;
            Some(fork.left as usize + usize::from(!fork.test.holds(value(fork.column))))
        })
    }

    /// Keeps the splits of the nodes that `keep` accepts, along with all their ancestors.
    pub(super) fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let (mut order, mut nodes) = (vec![0], Vec::new());
        while let Some(&index) = order.get(nodes.len()) {
            let mut node = self.nodes[index].clone();
            node.fork = node.fork.filter(|_| keep(index)).map(|fork| {
                order.extend(fork.children());
                NodeSplit { left: order.len() as u32 - 2, ..fork }
            });
            nodes.push(node);
        }
        self.nodes = nodes;
    }

    /// Adds each split's gain to the total of its column.
    pub fn add_gains(&self, totals: &mut [f64]) {
        for fork in self.nodes.iter().filter_map(|node| node.fork.as_ref()) {
            totals[usize::from(fork.column)] += fork.gain;
        }
    }

    /// The tree for a model, with each split just before its left subtree.
    ///
    /// `number` is called for each leaf, in order, with its index. A split whose branches all
    /// end in the same number becomes that leaf.
    pub fn to_tree(&self, mut number: impl FnMut(usize, &Node) -> u32) -> Tree {
        let nodes = self.nodes.iter().enumerate();
        // Here a link to a split holds the number of splits in its subtree.
        let mut links: Vec<Link> = nodes
            .map(|(index, node)| match node.fork {
                None => Link::Leaf(number(index, node)),
                Some(_) => Link::Split(0),
            })
            .collect();
        let size = |link| if let Link::Split(size) = link { size } else { 0 };
        let forks = || self.nodes.iter().enumerate().filter_map(|(at, n)| Some((at, n.fork?)));
        for (index, fork) in forks().rev() {
            links[index] = match fork.children().map(|child| links[child]) {
                [Link::Leaf(left), Link::Leaf(right)] if left == right => Link::Leaf(left),
                [left, right] => Link::Split(1 + size(left) + size(right)),
            };
        }

        // From the root down, each size is replaced by the split's place.
        let place = |link, at| if let Link::Split(_) = link { Link::Split(at) } else { link };
        let unset = Split { column: 0, test: Test::IsMissing, left: links[0], right: links[0] };
        let mut splits = vec![unset; size(links[0]) as usize];
        links[0] = place(links[0], 0);
        for (index, fork) in forks() {
            if let Link::Split(at) = links[index] {
                let [left, right] = fork.children();
                links[right] = place(links[right], at + 1 + size(links[left]));
                links[left] = place(links[left], at + 1);
                let NodeSplit { column, test, .. } = fork;
                splits[at as usize] =
                    Split { column, test, left: links[left], right: links[right] };
            }
        }
        Tree { root: links[0], splits }
    }
}
