//! Growing one tree from weighted rows.

use std::collections::BinaryHeap;
use std::ops::Range;

use rand::SeedableRng;

use super::classes::Classes;
use super::divide::divide;
use super::grown::{Grown, Node, NodeSplit};
use super::impurity::{Entropy, Gini, Misclassification};
use super::measure::Measure;
use super::options::Criterion;
use super::presorted::Presorted;
use super::sample::WeightedRow;
use super::search::{Scratch, Search};
use super::squares::Squares;
use super::{Growth, Random, Ranked};
use crate::dataset::Target;

/// What a tree should predict. Each slice has an entry for every row of the ranked columns.
#[derive(Clone, Copy, Debug)]
pub enum TreeTarget<'a> {
    /// A class.
    Classes {
        /// Each row's class.
        labels: &'a [u16],
        /// The number of classes.
        classes: usize,
    },
    /// A value, with the least squared error.
    Values(&'a [f32]),
}

impl<'a> TreeTarget<'a> {
    /// Predicting the labels of a data set.
    pub fn of(target: &'a Target) -> Self {
        match target {
            Target::Classes { names, labels } => Self::Classes { labels, classes: names.len() },
            Target::Values(values) => Self::Values(values),
        }
    }

    /// A row whose weight is multiplied by `scale`, and rounded.
    #[inline]
    pub(super) fn sample(self, row: u32, weight: f32, scale: f64) -> WeightedRow {
        let weight = ((f64::from(weight) * scale + 0.5) as u32).max(1);
        let target = match self {
            Self::Classes { labels, .. } => u32::from(labels[row as usize]),
            Self::Values(values) => values[row as usize].to_bits(),
        };
        WeightedRow { row, weight, target }
    }
}

/// Grows trees, one after another, reusing its memory. Use one for each thread.
#[derive(Debug)]
pub struct Grower<'a> {
    ranked: &'a Ranked,
    scratch: Scratch,
    presorted: Option<Presorted>,
    /// Room for the next tree's nodes, which is probably much like the last.
    nodes: usize,
}

impl<'a> Grower<'a> {
    /// A grower for these columns.
    pub fn new(ranked: &'a Ranked) -> Self {
        Self { ranked, scratch: Scratch::default(), presorted: None, nodes: 0 }
    }

    /// Grows a tree on `rows`, each with a finite weight. Those of weight 0 take no part.
    ///
    /// Ascending rows are fastest. Weights that are not whole numbers are rounded to about a
    /// billionth of their sum.
    pub fn grow(
        &mut self,
        target: TreeTarget<'_>,
        rows: impl IntoIterator<Item = (u32, f32)>,
        growth: &Growth,
        seed: u64,
    ) -> Grown {
        let rows: Vec<_> = rows.into_iter().filter(|&(_, weight)| weight > 0.0).collect();
        let scale = weight_scale(&rows);
        let samples = rows.into_iter().map(|(row, weight)| target.sample(row, weight, scale));
        self.grow_samples(target, samples.collect(), scale, growth, seed)
    }

    /// Grows a tree on samples whose weights were multiplied by `scale`.
    pub(super) fn grow_samples(
        &mut self,
        target: TreeTarget<'_>,
        samples: Vec<WeightedRow>,
        scale: f64,
        growth: &Growth,
        seed: u64,
    ) -> Grown {
        self.scratch.reserve(samples.len());
        let mut tree =
            Grown { nodes: Vec::with_capacity(self.nodes), samples, unit: scale.recip() };
        let (into, columns) = (&mut tree, self.ranked.columns.len());
        match (target, growth.criterion) {
            (TreeTarget::Classes { classes, .. }, Criterion::Gini) => {
                self.build(Classes::<Gini>::new(classes), into, growth, seed, 0);
            }
            (TreeTarget::Classes { classes, .. }, Criterion::Entropy) => {
                self.build(Classes::<Entropy>::new(classes), into, growth, seed, 0);
            }
            (TreeTarget::Classes { classes, .. }, Criterion::Error) => {
                self.build(Classes::<Misclassification>::new(classes), into, growth, seed, 0);
            }
            (TreeTarget::Values(_), _) => {
                self.build(
                    Squares::new(),
                    into,
                    growth,
                    seed,
                    Presorted::most_rows(growth, columns),
                );
            }
        }
        self.nodes = tree.nodes.len() * 9 / 8;
        tree
    }

    /// Grows the tree. Below a node of at most `most_presorted` rows, [`Presorted`] takes over.
    fn build(
        &mut self,
        measure: impl Measure,
        tree: &mut Grown,
        growth: &Growth,
        seed: u64,
        most_presorted: usize,
    ) {
        let (ranked, rows) = (self.ranked, 0..tree.samples.len());
        if rows.is_empty() {
            return tree.nodes.push(Node::leaf(rows, 0.0, 0.0, 0.0));
        }
        let search =
            Search::new(ranked, growth, measure, &mut self.scratch, Random::seed_from_u64(seed));
        let mut builder = Builder {
            ranked,
            growth,
            search,
            tree,
            pending: Vec::new(),
            by_gain: BinaryHeap::new(),
            most_presorted,
            subtrees: Vec::new(),
        };
        let max_splits = growth.max_splits.unwrap_or(usize::MAX);
        builder.add(rows, 0, max_splits > 0);
        for splits in 1..=max_splits {
            let Some(PendingSplit { node, depth, rows, middle, mut fork }) = builder.next() else {
                break;
            };
            fork.left = builder.tree.nodes.len() as u32;
            builder.tree.nodes[node].fork = Some(fork);
            builder.add(rows.start..middle, depth + 1, splits < max_splits);
            builder.add(middle..rows.end, depth + 1, splits < max_splits);
        }
        let Builder { search: Search { mut random, .. }, subtrees, .. } = builder;
        for root in subtrees {
            let presorted = self.presorted.get_or_insert_with(Presorted::new);
            presorted.grow(ranked, growth, tree, root, &mut random);
        }
    }
}

/// What to multiply weights by, so that they are whole and their squared sum fits an `i64`.
fn weight_scale(rows: &[(u32, f32)]) -> f64 {
    const ROOM: f64 = (1 << 30) as f64;
    let (mut total, mut whole) = (0.0, true);
    for &(_, weight) in rows {
        total += f64::from(weight);
        whole = whole && weight as i32 as f32 == weight;
    }
    if whole && total <= ROOM { 1.0 } else { (ROOM / total).log2().floor().exp2() }
}

/// A leaf whose split is known, and whose rows are already in order for it.
#[derive(Clone)]
struct PendingSplit {
    node: usize,
    depth: usize,
    rows: Range<usize>,
    middle: usize,
    fork: NodeSplit,
}

/// A tree as it grows. A list of pending splits takes the place of recursion, so any depth is safe.
struct Builder<'a, M: Measure> {
    ranked: &'a Ranked,
    growth: &'a Growth,
    search: Search<'a, M>,
    tree: &'a mut Grown,
    pending: Vec<PendingSplit>,
    /// For best-first growth: a gain's bits, which are in order, and the complement of its place.
    by_gain: BinaryHeap<(u64, usize)>,
    most_presorted: usize,
    /// The leaves of no more rows than that, each with its depth.
    subtrees: Vec<(usize, usize)>,
}

impl<M: Measure> Builder<'_, M> {
    /// Adds a leaf and, if it `may_split` and the rules allow one, a split for it.
    fn add(&mut self, rows: Range<usize>, depth: usize, may_split: bool) {
        let (growth, Grown { nodes, samples, unit }) = (self.growth, &mut *self.tree);
        let samples = &mut samples[rows.clone()];
        let summary = self.search.measure.open(samples);
        let impurity = (summary.perfect - summary.unsplit).max(0.0) * *unit;
        let weight = f64::from(summary.weight) * *unit;
        nodes.push(Node::leaf(rows.clone(), weight, impurity, summary.value));

        if summary.pure || !may_split || !growth.may_split(samples.len(), depth) {
            return;
        }
        if samples.len() <= self.most_presorted {
            return self.subtrees.push((nodes.len() - 1, depth));
        }
        let Some(cut) = self.search.best(samples, &summary) else { return };
        // A split that gains nothing is kept, as the next may: think of exclusive or.
        let gain = cut.weighted_gain / cut.view.preference * *unit;
        if growth.min_gain > 0.0 && gain <= growth.min_gain * nodes[0].impurity {
            return;
        }
        let gain = if gain > summary.tolerance * *unit { gain } else { 0.0 };

        let (column, spare) = (cut.view.column, &mut self.search.scratch.samples);
        let ranked = &self.ranked.columns[usize::from(column)];
        let division = divide(ranked, cut, samples, spare);
        let fork = NodeSplit { column, test: division.test, gain, left: 0 };
        if growth.max_splits.is_some() {
            self.by_gain.push(((gain * cut.view.preference).to_bits(), !self.pending.len()));
        }
        let middle = rows.start + division.left_rows;
        self.pending.push(PendingSplit { node: nodes.len() - 1, depth, rows, middle, fork });
    }

    /// The split with the highest gain or, where all will be carried out, the newest.
    fn next(&mut self) -> Option<PendingSplit> {
        match self.growth.max_splits {
            Some(_) => self.by_gain.pop().map(|(_, split)| self.pending[!split].clone()),
            None => self.pending.pop(),
        }
    }
}
