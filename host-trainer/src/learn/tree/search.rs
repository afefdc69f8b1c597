//! Finding the best split of one node, exactly.
//!
//! A small node is sorted by each column. A large one goes to [`super::binned`].

use std::collections::HashMap;
use std::ops::Range;

use rand::RngExt;

use super::best::{BestSplit, ColumnOrder, RankSplit};
use super::histogram::Histograms;
use super::measure::{Measure, Summary};
use super::ranked::{Order, Ranked, RankedColumn, with_rank};
use super::sample::WeightedRow;
use super::sort::{Entry, Sorter};
use super::{Growth, Random};

/// With more rows than this for each class in a node, splits hardly ever tie by chance.
const FEW_ROWS_A_CLASS: usize = 8;

/// Memory for the search, kept from tree to tree.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    pub sorter: Sorter,
    /// Room for any subset of the samples.
    pub samples: Vec<WeightedRow>,
}

impl Scratch {
    /// Makes room for nodes of up to `rows` rows.
    pub fn reserve(&mut self, rows: usize) {
        self.samples.resize(self.samples.len().max(rows), WeightedRow::default());
    }
}

/// The search for the splits of one tree.
pub(super) struct Search<'a, M: Measure> {
    pub ranked: &'a Ranked,
    pub growth: &'a Growth,
    pub measure: M,
    pub scratch: &'a mut Scratch,
    pub best_split: BestSplit,
    pub histograms: Histograms<'a, M::Histogram>,
    pub random: Random,
    /// The columns that may be used; those that a node has drawn come first.
    columns: Vec<u16>,
    /// The highest preference for any column.
    favourite: f64,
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
        let (best_split, histograms) = (BestSplit::default(), Histograms::default());
        let favourite = growth.preference.iter().copied().fold(1.0, f32::max).into();
        Self {
            ranked,
            growth,
            measure,
            scratch,
            best_split,
            histograms,
            random,
            columns,
            favourite,
        }
    }

    /// The best split of the node that the measure has open, if it has any.
    pub fn best(&mut self, samples: &[WeightedRow], summary: &Summary) -> Option<RankSplit> {
        self.best_split = BestSplit::new(summary);
        let (count, wanted) = (self.columns.len(), self.growth.max_features);
        let unbeatable = (summary.perfect - summary.unsplit - summary.tolerance) * self.favourite;
        for tried in 0..count {
            // More columns are drawn for as long as none of them can be split.
            let enough = tried >= wanted && self.finish_histograms(samples).is_some();
            if enough || self.best_split.cut().is_some_and(|cut| cut.weighted_gain >= unbeatable) {
                break;
            }
            if self.growth.random_ties || wanted < count {
                let drawn = self.random.random_range(tried as u32..count as u32);
                self.columns.swap(tried, drawn as usize);
            }
            let (turn, column) = (2 * tried as u32, self.columns[tried]);
            let preference = self.growth.preference_for(column);
            self.try_column(
                ColumnOrder { turn, column, missing_first: false, preference },
                samples,
            );
        }
        let best = self.finish_histograms(samples)?;
        let few_rows = samples.len() <= FEW_ROWS_A_CLASS * self.measure.width();
        Some(if self.growth.widest_ties && few_rows {
            self.widest(best, samples, summary)
        } else {
            best
        })
    }

    /// Of the splits that are as good as `best`, the one with the widest gap, measured against
    /// the spread within the classes.
    ///
    /// Noise often parts a few rows as well as the true border does, but only narrowly.
    fn widest(&mut self, best: RankSplit, samples: &[WeightedRow], summary: &Summary) -> RankSplit {
        let (mut widest, mut chosen) = (0.0, best);
        let bar = summary.unsplit + best.weighted_gain - summary.tolerance;
        for (column, ranked) in (0..).zip(&self.ranked.columns) {
            if ranked.categorical || ranked.lacks_any(samples) {
                continue;
            }
            let value = |rank: u32| f64::from(ranked.values[rank as usize]);
            let entries = self.scratch.sorter.sort(&ranked.missing_last, samples);
            let (mut sweep, mut noise) = (self.measure.start(), None);
            for [entry, next] in entries.array_windows() {
                self.measure.shift(&mut sweep, entry.target, entry.weight);
                if self.measure.score(&sweep) < bar || entry.rank == next.rank {
                    continue;
                }
                let noise = *noise.get_or_insert_with(|| spread(ranked, entries));
                let gap = (value(next.rank) - value(entry.rank)) / noise;
                if gap > widest {
                    let view = ColumnOrder { column, missing_first: false, ..best.view };
                    (widest, chosen) =
                        (gap, RankSplit { view, rank: entry.rank, next: Some(next.rank), ..best });
                }
            }
        }
        chosen
    }

    fn try_column(&mut self, view: ColumnOrder, samples: &[WeightedRow]) {
        let column: &'a RankedColumn = &self.ranked.columns[usize::from(view.column)];
        if column.categorical {
            return self.try_categories(view, &column.missing_last, samples);
        }
        let lacking = column.lacks_any(samples);
        let drawn = self.growth.random_thresholds.then(|| self.draw_rank(column, samples));
        // With missing values first comes the split of them from all others, which wins the tie
        // with its mirror image.
        for missing_first in [true, false].into_iter().skip(usize::from(!lacking)) {
            let view =
                ColumnOrder { turn: view.turn + u32::from(!missing_first), missing_first, ..view };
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
    #[inline]
    fn try_thresholds(&mut self, view: ColumnOrder, order: &'a Order, samples: &[WeightedRow]) {
        if self.try_by_histogram(view, order, samples) {
            return;
        }
        let entries = self.scratch.sorter.sort(order, samples);
        if entries[0].rank != entries[entries.len() - 1].rank {
            let sweep = self.measure.start();
            let allowed = self.growth.min_leaf - 1..samples.len() - self.growth.min_leaf;
            try_entries(&mut self.measure, sweep, entries, allowed, view, &mut self.best_split);
        }
    }

    /// Tries each category against the rest. Missing values count as one more category.
    fn try_categories(&mut self, view: ColumnOrder, order: &Order, samples: &[WeightedRow]) {
        let entries = self.scratch.sorter.sort(order, samples);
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
                self.best_split.offer(view, [score], |_| (category[0].rank, None));
            }
        }
    }

    /// The rank just below a value drawn evenly from the node's range, if it has two values.
    fn draw_rank(&mut self, column: &RankedColumn, samples: &[WeightedRow]) -> Option<u32> {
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
}

/// The ranges of all classes in a column, added up, given the node's sorted `entries`.
fn spread(column: &RankedColumn, entries: &[Entry]) -> f64 {
    let (mut latest, mut spread) = (HashMap::new(), 0.0);
    for entry in entries {
        let value = f64::from(column.values[entry.rank as usize]);
        spread += latest.insert(entry.target, value).map_or(0.0, |before| value - before);
    }
    // Rounding hides noise that is finer than the column's step, which some values show.
    let steps = column.values.array_windows().skip(column.values.len() / 2).take(32);
    let step = steps.map(|[low, high]| high - low).reduce(f32::min);
    spread + f64::from(step.unwrap_or(f32::MIN_POSITIVE))
}

/// Moves sorted entries to the left one by one, and tries a split after each `allowed` one.
#[inline]
pub(super) fn try_entries<M: Measure>(
    measure: &mut M,
    mut sweep: M::Sweep,
    entries: &[Entry],
    allowed: Range<usize>,
    view: ColumnOrder,
    best_split: &mut BestSplit,
) {
    let end = allowed.end.min(entries.len() - 1);
    if allowed.start >= end {
        return;
    }
    for entry in &entries[..allowed.start] {
        measure.shift(&mut sweep, entry.target, entry.weight);
    }
    let entries = &entries[allowed.start..=end];
    let scores = entries.array_windows().map(|[entry, next]| {
        measure.shift(&mut sweep, entry.target, entry.weight);
        // No threshold parts equal values. Arithmetic keeps the compiler from branching on that.
        let barrier = u64::from(entry.rank == next.rank) * f64::NEG_INFINITY.to_bits();
        measure.score(&sweep) + f64::from_bits(barrier)
    });
    best_split.offer(view, scores, |at| (entries[at].rank, Some(entries[at + 1].rank)));
}
