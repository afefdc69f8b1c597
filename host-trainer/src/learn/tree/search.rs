//! Finding the best split of one node, exactly.
//!
//! A small node is sorted by each column. A large one is counted into a histogram; where a bin
//! holds several values, only the bins that could hide a better split are then sorted.

use std::ops::Range;

use rand::RngExt;

use super::leader::{Cut, Leader, View, higher};
use super::measure::{Measure, Sample, Summary};
use super::ranked::{BINS, Order, Ranked, RankedColumn, with_rank};
use super::sort::{Entry, Sorter};
use super::{Growth, Random};

/// The histograms that wait for a higher bar before their bins are looked into.
const MAX_WAITING: usize = 16;

fn tune(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |v| v.parse().unwrap())
} // TUNE
static T: std::sync::LazyLock<[usize; 4]> =
    std::sync::LazyLock::new(|| [tune("T0", 10), tune("T1", 8), tune("T2", 32), tune("T3", 3)]); // TUNE

/// A node's rows, counted by bin.
#[derive(Default)]
struct Counted<H> {
    view: View,
    /// Each bin joins `1 << merge` bins of the order.
    merge: u32,
    bins: Range<usize>,
    histogram: H,
    /// The rows before each border; empty if a leaf may be one row, as then none are needed.
    rows_before: Vec<usize>,
}

/// Memory for the search, kept from tree to tree.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    sorter: Sorter,
    scores: Vec<f64>,
    /// Room for any subset of the samples.
    pub samples: Vec<Sample>,
}

impl Scratch {
    /// Makes room for nodes of up to `rows` rows.
    pub fn reserve(&mut self, rows: usize) {
        self.scores.resize(self.scores.len().max(rows).max(BINS), 0.0);
        self.samples.resize(self.samples.len().max(rows), Sample::default());
    }
}

/// The search for the splits of one tree.
pub(super) struct Search<'a, M: Measure> {
    ranked: &'a Ranked,
    growth: &'a Growth,
    pub measure: M,
    pub scratch: &'a mut Scratch,
    random: Random,
    columns: Vec<u16>,
    /// The highest preference for any column.
    favourite: f64,
    leader: Leader,
    counted: [Counted<M::Histogram>; MAX_WAITING],
    waiting: usize,
}

impl<'a, M: Measure> Search<'a, M> {
    pub fn new(
        ranked: &'a Ranked,
        growth: &'a Growth,
        measure: M,
        scratch: &'a mut Scratch,
        random: Random,
    ) -> Self {
        let columns = (0..ranked.columns.len()).map(|column| column as u16);
        let columns = columns.filter(|&column| growth.preference_for(column) > 0.0).collect();
        let (leader, counted) = Default::default();
        let favourite = growth.preference.iter().copied().fold(1.0, f32::max).into();
        Self {
            ranked,
            growth,
            measure,
            scratch,
            random,
            columns,
            favourite,
            leader,
            counted,
            waiting: 0,
        }
    }

    /// The best split of the node that the measure has open, if it has any.
    pub fn best(&mut self, samples: &[Sample], summary: &Summary) -> Option<Cut> {
        self.leader = Leader::new(summary);
        let (count, wanted) = (self.columns.len(), self.growth.max_features);
        let unbeatable = (summary.perfect - summary.unsplit - summary.tolerance) * self.favourite;
        for tried in 0..count {
            // More columns are drawn for as long as none of them can be split.
            let enough = tried >= wanted && self.refine_all(samples).is_some();
            if enough || self.leader.cut().is_some_and(|cut| cut.merit >= unbeatable) {
                break;
            }
            if self.growth.random_ties || wanted < count {
                let drawn = self.random.random_range(tried as u32..count as u32);
                self.columns.swap(tried, drawn as usize);
            }
            let (turn, column) = (2 * tried as u32, self.columns[tried]);
            let preference = self.growth.preference_for(column);
            self.try_column(View { turn, column, missing_first: false, preference }, samples);
        }
        self.refine_all(samples)
    }

    fn try_column(&mut self, view: View, samples: &[Sample]) {
        let column = &self.ranked.columns[usize::from(view.column)];
        if column.categorical {
            return self.try_categories(view, &column.missing_last, samples);
        }
        let lacking = column.lacks_any(samples);
        let drawn = self.growth.random_thresholds.then(|| self.draw_rank(column, samples));
        // With missing values first comes the split of them from all others, which wins the tie
        // with its mirror image.
        for missing_first in [true, false].into_iter().skip(usize::from(!lacking)) {
            let view = View { turn: view.turn + u32::from(!missing_first), missing_first, ..view };
            let order = column.order(missing_first);
            match drawn {
                None => self.try_thresholds(view, order, samples),
                Some(Some(rank)) => {
                    self.try_rank(view, order, samples, rank + u32::from(missing_first))
                }
                Some(None) if missing_first => self.try_rank(view, order, samples, 0),
                Some(None) => {}
            }
        }
    }

    /// Tries every threshold, in the cheapest way for a node of this size.
    fn try_thresholds(&mut self, view: View, order: &Order, samples: &[Sample]) {
        let (bins, last_ranks) = (&order.bins[..], &order.last_ranks[..]);
        // The constants are measured: a bin costs about as much as three more classes in it.
        let bin_cost = self.measure.width() + T[3];
        if !order.is_coarse() && last_ranks.len() * bin_cost <= T[0] * samples.len() {
            return self.try_borders(view, samples, |row| bins[row as usize], |bin| bin as u32);
        }
        let affordable = samples.len() * T[1] / (8 * bin_cost);
        if order.is_coarse() && affordable >= T[2] {
            let merge = BINS.ilog2().saturating_sub(affordable.ilog2());
            self.counted[self.waiting].merge = merge;
            let bin = |row| bins[row as usize] >> merge;
            self.try_borders(view, samples, bin, |bin| last_rank(order, merge, bin));
            self.waiting += 1;
            if self.waiting == MAX_WAITING {
                self.refine_all(samples);
            }
            return;
        }
        let entries = sort(&mut self.scratch.sorter, order, samples);
        if entries[0].rank != entries[entries.len() - 1].rank {
            let sweep = self.measure.start();
            let allowed = self.growth.min_leaf - 1..samples.len() - self.growth.min_leaf;
            let scores = &mut self.scratch.scores;
            try_entries(&mut self.measure, sweep, entries, allowed, scores, view, &mut self.leader);
        }
    }

    /// Tries the borders between bins, and leaves their histogram in the next free place.
    #[inline]
    fn try_borders(
        &mut self,
        view: View,
        samples: &[Sample],
        bin: impl Fn(u32) -> u8,
        last_rank: impl Fn(usize) -> u32,
    ) {
        let bins = self.measure.count(samples, &bin);
        let counted = &mut self.counted[self.waiting];
        (counted.view, counted.bins) = (view, bins.clone());
        let scores = &mut self.scratch.scores[..bins.len() - 1];
        self.measure.accumulate(bins.clone(), &mut counted.histogram, scores);

        let min_leaf = self.growth.min_leaf;
        if min_leaf > 1 {
            let before = &mut counted.rows_before;
            before.clear();
            before.resize(bins.len() + 1, 0);
            for sample in samples {
                before[usize::from(bin(sample.row)) - bins.start + 1] += 1;
            }
            for (border, score) in (1..).zip(scores.iter_mut()) {
                before[border] += before[border - 1];
                if before[border].min(samples.len() - before[border]) < min_leaf {
                    *score = f64::NEG_INFINITY;
                }
            }
        }
        let top = scores.iter().copied().fold(f64::NEG_INFINITY, higher);
        self.leader.offer(view, scores, top, |at| last_rank(bins.start + at));
    }

    /// Finishes every waiting histogram. Returns the best split.
    #[inline]
    fn refine_all(&mut self, samples: &[Sample]) -> Option<Cut> {
        for index in 0..std::mem::take(&mut self.waiting) {
            self.refine(index, samples);
        }
        self.leader.cut()
    }

    /// Tries the thresholds inside those bins of a histogram that could beat the leader.
    fn refine(&mut self, index: usize, samples: &[Sample]) {
        let Counted { view, merge, ref bins, ref histogram, ref rows_before } = self.counted[index];
        let (bar, mut promising, mut any) = (self.leader.bar(view), [false; BINS], false);
        for (border, promising) in promising[bins.clone()].iter_mut().enumerate() {
            *promising = self.measure.could_beat(histogram, border, bar);
            any |= *promising;
        }
        if !any {
            return;
        }
        let order = self.ranked.columns[usize::from(view.column)].order(view.missing_first);
        let Scratch { sorter, scores, samples: chosen } = self.scratch;
        let (chosen, codes, mut count) = (&mut chosen[..], &order.bins[..], 0);
        for sample in samples {
            chosen[count] = *sample;
            count += usize::from(promising[usize::from(codes[sample.row as usize] >> merge)]);
        }

        let (mut rest, mut border) = (sort(sorter, order, &chosen[..count]), 0);
        for run in promising[bins.clone()].chunk_by(|a, b| a == b) {
            if run[0] {
                let last = last_rank(order, merge, bins.start + border + run.len() - 1);
                let entries;
                (entries, rest) = rest.split_at(rest.partition_point(|entry| entry.rank <= last));
                let sweep = self.measure.start_at(histogram, border);
                let before = rows_before.get(border).copied().unwrap_or(0);
                let min_leaf = self.growth.min_leaf;
                let allowed = (min_leaf - 1).saturating_sub(before)
                    ..(samples.len() - min_leaf).saturating_sub(before);
                try_entries(
                    &mut self.measure,
                    sweep,
                    entries,
                    allowed,
                    scores,
                    view,
                    &mut self.leader,
                );
            }
            border += run.len();
        }
    }

    /// Tries each category against the rest. Missing values count as one more category.
    fn try_categories(&mut self, view: View, order: &Order, samples: &[Sample]) {
        let entries = sort(&mut self.scratch.sorter, order, samples);
        let categories = || entries.chunk_by(|a, b| a.rank == b.rank);
        let skipped = match self.growth.random_thresholds {
            true => self.random.random_range(0..categories().count()),
            false => 0,
        };
        let tried = if self.growth.random_thresholds { 1 } else { usize::MAX };
        for category in categories().skip(skipped).take(tried) {
            if category.len().min(samples.len() - category.len()) >= self.growth.min_leaf {
                let mut sweep = self.measure.start();
                for entry in category {
                    self.measure.shift(&mut sweep, entry.target, entry.weight);
                }
                let score = self.measure.score(&sweep);
                self.leader.offer(view, &[score], score, |_| category[0].rank);
            }
        }
    }

    /// The rank just below a value drawn evenly from the node's range, if it has two values.
    fn draw_rank(&mut self, column: &RankedColumn, samples: &[Sample]) -> Option<u32> {
        let (missing, mut low, mut high) = (column.values.len() as u32, u32::MAX, 0);
        with_rank!(column.missing_last, rank => for sample in samples {
            let rank = rank(sample.row);
            (low, high) = (low.min(rank), high.max(if rank == missing { 0 } else { rank }));
        });
        if low >= high {
            return None;
        }
        let values = &column.values[low as usize..=high as usize];
        let (least, most) = (f64::from(values[0]), f64::from(values[values.len() - 1]));
        let drawn = least + self.random.random::<f64>() * (most - least);
        let inner = &values[1..values.len() - 1];
        Some(low + inner.partition_point(|&value| f64::from(value) <= drawn) as u32)
    }

    /// Tries the one split that sends ranks up to `last` to the left.
    fn try_rank(&mut self, view: View, order: &Order, samples: &[Sample], last: u32) {
        with_rank!(order, rank => {
            self.try_borders(view, samples, |row| u8::from(rank(row) > last), |_| last);
        });
    }
}

#[inline]
fn sort<'a>(sorter: &'a mut Sorter, order: &Order, samples: &[Sample]) -> &'a [Entry] {
    let last = order.last_ranks[order.last_ranks.len() - 1];
    with_rank!(order, rank => sorter.sort(samples, last, rank))
}

/// The highest rank in a bin that joins `1 << merge` bins of `order`.
fn last_rank(order: &Order, merge: u32, bin: usize) -> u32 {
    order.last_ranks[((bin + 1) << merge).min(order.last_ranks.len()) - 1]
}

/// Moves sorted entries to the left one by one, and tries a split after each `allowed` one.
#[inline]
fn try_entries<M: Measure>(
    measure: &mut M,
    mut sweep: M::Sweep,
    entries: &[Entry],
    allowed: Range<usize>,
    scores: &mut [f64],
    view: View,
    leader: &mut Leader,
) {
    let end = allowed.end.min(entries.len() - 1);
    if allowed.start >= end {
        return;
    }
    for entry in &entries[..allowed.start] {
        measure.shift(&mut sweep, entry.target, entry.weight);
    }
    let entries = &entries[allowed.start..=end];
    let (scores, mut top) = (&mut scores[..entries.len() - 1], f64::NEG_INFINITY);
    for (score, [entry, next]) in scores.iter_mut().zip(entries.array_windows()) {
        measure.shift(&mut sweep, entry.target, entry.weight);
        // No threshold parts equal values. A table makes that no branch.
        *score =
            measure.score(&sweep) + [0.0, f64::NEG_INFINITY][usize::from(entry.rank == next.rank)];
        top = higher(top, *score);
    }
    leader.offer(view, scores, top, |at| entries[at].rank);
}
