//! Growing the lower part of a regression tree from rows that are sorted by every column.
//!
//! Where each split tries most columns, it is cheaper to sort a node's rows once, and to keep all
//! those orders through the splits below it, than to sort or count each of those nodes anew.

use std::hint::select_unpredictable;

use rand::RngExt;

use super::best::{ColumnOrder, RankSplit};
use super::grown::{Grown, Node, NodeSplit};
use super::ranked::{Ranked, with_rank};
use super::sample::WeightedRow;
use super::sort::Sorter;
use super::{Growth, Random, divide};

/// The bits of a row's number within a subtree.
const BITS: u32 = 12;

/// The most rows in a subtree. Above this, histograms are faster.
const MOST_ROWS: usize = 1 << BITS;

/// The most rows times columns in a subtree, so that its orders stay in the processor's cache.
const MOST_ENTRIES: usize = 1 << 17;

/// Merits that are this close differ by less than a billionth, and so only by rounding.
const TOLERANCE: u64 = 1 << 22;

/// A row's place among the distinct values of a column, and in the low bits its number.
type Entry = u32;

/// The bits of a split's gain, of which the lowest give way to the complement of its place in an
/// order. So the highest merit is the best split, and 0 is none.
type Merit = u64;

fn number(entry: Entry) -> usize {
    entry as usize % MOST_ROWS
}

/// Grows subtrees, one after another, reusing its memory.
#[derive(Debug)]
pub(super) struct Presorted {
    /// For each row's number: the row, its weight times its value and its weight, and its side.
    samples: Vec<WeightedRow>,
    sums: Box<[[f64; 2]; MOST_ROWS]>,
    is_left: Box<[bool; MOST_ROWS]>,
    /// Where each column's order starts. Any order with missing values first follows it.
    starts: Vec<usize>,
    /// The orders for the nodes at even depths and at odd ones. A node has the same places in each
    /// order, and its split moves its rows across.
    entries: [Vec<Entry>; 2],
    /// The columns; those that a node has drawn come first.
    columns: Vec<u16>,
    sorter: Sorter,
}

/// A leaf that may be split.
#[derive(Clone, Copy)]
struct Leaf {
    node: usize,
    depth: usize,
    /// Its first place in an order, and its number of rows.
    start: usize,
    rows: usize,
    weight: f64,
    mean: f64,
}

impl Presorted {
    pub fn new() -> Self {
        let (sums, is_left) = (Box::new([[0.0; 2]; _]), Box::new([false; _]));
        let (samples, starts, entries, columns, sorter) = Default::default();
        Self { samples, sums, is_left, starts, entries, columns, sorter }
    }

    /// The most rows in a subtree that is grown by these rules on so many `columns`; 0 if it does not
    /// pay, or the rules are not those of an ensemble's full trees.
    pub fn most_rows(growth: &Growth, columns: usize) -> usize {
        let is_full = growth.max_splits.is_none() && growth.min_gain == 0.0;
        let is_plain = !growth.random_thresholds && growth.preference.is_empty();
        let pays = growth.max_features.saturating_mul(3) >= columns;
        match is_full && is_plain && growth.random_ties && pays {
            true => (MOST_ENTRIES / columns).min(MOST_ROWS),
            false => 0,
        }
    }

    /// Grows all that lies below a leaf of `tree`, the `node` at this `depth`.
    pub fn grow(
        &mut self,
        ranked: &Ranked,
        growth: &Growth,
        tree: &mut Grown,
        (node, depth): (usize, usize),
        random: &mut Random,
    ) {
        let (places, unit) = (tree.nodes[node].places(), tree.unit);
        let samples = &mut tree.samples[places.clone()];
        self.sort(ranked, samples, depth);
        let (weight, mean, _) = moments(samples);
        let mut open = vec![Leaf { node, depth, start: 0, rows: samples.len(), weight, mean }];
        while let Some(leaf) = open.pop() {
            let own = &mut samples[leaf.start..][..leaf.rows];
            let Some((view, merit)) = self.best(ranked, growth, leaf, own, random) else {
                continue;
            };
            let (cut, left_rows) = self.divide(ranked, leaf, view, merit, own);
            let test = divide::test(&ranked.columns[usize::from(view.column)], cut, own);
            let (gain, left) = (cut.weighted_gain * unit, tree.nodes.len() as u32);
            tree.nodes[leaf.node].fork = Some(NodeSplit { column: view.column, test, gain, left });
            for (start, rows) in [(0, left_rows), (left_rows, leaf.rows - left_rows)] {
                let ((weight, mean, error), depth) =
                    (moments(&own[start..][..rows]), leaf.depth + 1);
                let (start, node) = (leaf.start + start, tree.nodes.len());
                let first = places.start + start;
                tree.nodes.push(Node::leaf(
                    first..first + rows,
                    weight * unit,
                    error * unit,
                    mean as f32,
                ));
                if error > 0.0 && growth.may_split(rows, depth) {
                    open.push(Leaf { node, depth, start, rows, weight, mean });
                }
            }
        }
    }

    fn sort(&mut self, ranked: &Ranked, samples: &[WeightedRow], depth: usize) {
        // The sorter carries a target along, which here is the row's number.
        self.samples.clear();
        self.samples.extend((0..).zip(samples).map(|(target, &it)| WeightedRow { target, ..it }));
        let entries = &mut self.entries[depth % 2];
        entries.clear();
        self.starts.clear();
        for column in &ranked.columns {
            self.starts.push(entries.len());
            for order in [&column.missing_last].into_iter().chain(&column.missing_first) {
                let sorted = self.sorter.sort(order, &self.samples);
                let (mut place, mut latest) = (0, sorted[0].rank);
                entries.extend(sorted.iter().map(|entry| {
                    place += u32::from(std::mem::replace(&mut latest, entry.rank) != entry.rank);
                    place << BITS | entry.target
                }));
            }
        }
        let length = entries.len();
        self.entries[1 - depth % 2].resize(length, 0);
        self.columns = (0..ranked.columns.len() as u16).collect();
        self.samples.copy_from_slice(samples);
        for (sums, sample) in self.sums.iter_mut().zip(samples) {
            let weight = f64::from(sample.weight);
            *sums = [weight * f64::from(f32::from_bits(sample.target)), weight];
        }
    }

    /// Where the rows of `leaf` start in the order of a column.
    #[inline]
    fn start(&self, leaf: Leaf, column: u16, missing_first: bool) -> usize {
        self.starts[usize::from(column)]
            + usize::from(missing_first) * self.samples.len()
            + leaf.start
    }

    /// The best split among randomly drawn columns. Of equal splits the first wins.
    #[inline]
    fn best(
        &mut self,
        ranked: &Ranked,
        growth: &Growth,
        leaf: Leaf,
        samples: &[WeightedRow],
        random: &mut Random,
    ) -> Option<(ColumnOrder, Merit)> {
        // Any split of two rows is perfect.
        let wanted = if leaf.rows == 2 { 1 } else { growth.max_features };
        let (count, mut best, mut bar, mut turn) = (self.columns.len(), 0, 0, 0);
        for tried in 0..count {
            if tried >= wanted && best > 0 {
                break;
            }
            self.columns.swap(tried, random.random_range(tried as u32..count as u32) as usize);
            let column = &ranked.columns[usize::from(self.columns[tried])];
            for missing_first in (0..=usize::from(column.lacks_any(samples))).rev() {
                let start = self.start(leaf, self.columns[tried], missing_first == 1);
                let entries = &self.entries[leaf.depth % 2][start..][..leaf.rows];
                let merit = match column.categorical {
                    true => self.try_categories(leaf, entries, growth.min_leaf),
                    false => self.try_thresholds(leaf, entries, growth.min_leaf),
                };
                best = select_unpredictable(merit > bar, merit, best);
                turn = select_unpredictable(merit > bar, 2 * tried + missing_first, turn);
                bar = best + TOLERANCE * u64::from(best > 0);
            }
        }
        let (column, missing_first) = (self.columns[turn / 2], turn % 2 == 1);
        (best > 0)
            .then_some((ColumnOrder { turn: 0, column, missing_first, preference: 1.0 }, best))
    }

    /// A split's place is that of the last row on its left.
    #[inline]
    fn try_thresholds(&self, leaf: Leaf, entries: &[Entry], min_leaf: usize) -> Merit {
        let (first, entries) = entries[..=leaf.rows - min_leaf].split_at(min_leaf - 1);
        let (mut best, mut left) = (0, self.total([0.0; 2], first));
        for (at, [entry, next]) in (first.len()..).zip(entries.array_windows()) {
            left = self.total(left, &[*entry]);
            // No threshold parts equal values.
            let allowed = u64::from((entry ^ next) >> BITS != 0).wrapping_neg();
            best = best.max(leaf.merit(left, at) & allowed);
        }
        best
    }

    /// A split's place is that of the first row of its category.
    fn try_categories(&self, leaf: Leaf, entries: &[Entry], min_leaf: usize) -> Merit {
        let (mut best, mut at) = (0, 0);
        for run in entries.chunk_by(|a, b| (a ^ b) >> BITS == 0) {
            if run.len().min(leaf.rows - run.len()) >= min_leaf {
                best = best.max(leaf.merit(self.total([0.0; 2], run), at));
            }
            at += run.len();
        }
        best
    }

    /// Adds the sums of some rows to `start`.
    #[inline(always)]
    fn total(&self, start: [f64; 2], entries: &[Entry]) -> [f64; 2] {
        let sums = entries.iter().map(|&entry| self.sums[number(entry)]);
        sums.fold(start, |total, sums| [total[0] + sums[0], total[1] + sums[1]])
    }

    /// Carries out a split, in the orders and in the leaf's `samples`. Gives it in ranks, and the
    /// number of rows on its left.
    #[inline]
    fn divide(
        &mut self,
        ranked: &Ranked,
        leaf: Leaf,
        view: ColumnOrder,
        merit: Merit,
        samples: &mut [WeightedRow],
    ) -> (RankSplit, usize) {
        let (column, at) = (&ranked.columns[usize::from(view.column)], number(!merit as u32));
        let start = self.start(leaf, view.column, view.missing_first);
        let entries = &self.entries[leaf.depth % 2][start..][..leaf.rows];
        let left = match column.categorical {
            true => at..entries.partition_point(|entry| entry >> BITS <= entries[at] >> BITS),
            false => 0..at + 1,
        };
        for (place, (sample, &entry)) in samples.iter_mut().zip(entries).enumerate() {
            self.is_left[number(entry)] = left.contains(&place);
            *sample = self.samples[number(entry)];
        }
        let rows = [at, (at + 1).min(leaf.rows - 1)].map(|place| samples[place].row);
        let [rank, next] = with_rank!(column.order(view.missing_first), rank => rows.map(rank));
        if left.start > 0 {
            samples[..left.end].rotate_left(left.start);
        }
        if leaf.rows > 2 {
            self.partition(leaf, left.len());
        }
        let weighted_gain = f64::from_bits(merit >> BITS << BITS) * leaf.weight;
        (RankSplit { view, rank, next: Some(next), weighted_gain }, left.len())
    }

    /// Moves each order of `leaf` on to the next depth, with the rows that go left first.
    #[inline]
    fn partition(&mut self, leaf: Leaf, left_rows: usize) {
        let [even, odd] = &mut self.entries;
        let (from, to) = if leaf.depth.is_multiple_of(2) { (even, odd) } else { (odd, even) };
        let mut start = leaf.start;
        while start < from.len() {
            let (to, mut left) = (&mut to[start..][..leaf.rows], 0);
            for (end, &entry) in (left_rows..).zip(&from[start..][..leaf.rows]) {
                let is_left = self.is_left[number(entry)];
                to[select_unpredictable(is_left, left, end - left)] = entry;
                left += usize::from(is_left);
            }
            start += self.samples.len();
        }
    }
}

impl Leaf {
    /// The merit of the split at a place, given the sums on its left.
    #[inline(always)]
    fn merit(self, [moment, weight]: [f64; 2], at: usize) -> Merit {
        // The squared error falls by this times the leaf's weight.
        let gain = (moment - weight * self.mean).powi(2) / (weight * (self.weight - weight));
        (gain.to_bits() | (MOST_ROWS as u64 - 1)) - at as u64
    }
}

/// The weight of some rows, their mean and their squared error.
#[inline]
fn moments(samples: &[WeightedRow]) -> (f64, f64, f64) {
    let value = |sample: &WeightedRow| f64::from(f32::from_bits(sample.target));
    let (first, mut weight) = (value(&samples[0]), f64::from(samples[0].weight));
    let (mut moment, mut square) = (0.0, 0.0);
    for sample in &samples[1..] {
        let (own, gap) = (f64::from(sample.weight), value(sample) - first);
        (weight, moment, square) = (weight + own, moment + own * gap, square + own * gap * gap);
    }
    let shift = moment / weight;
    (weight, first + shift, square - moment * shift)
}
