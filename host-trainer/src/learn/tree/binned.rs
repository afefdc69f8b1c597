//! Searching a large node through histograms, with the same result as sorting it.
//!
//! The borders between bins are tried first, in every column. Where a bin holds several values,
//! its totals then bound the splits inside it, and only bins that could beat the best split are sorted.

use super::best::{ColumnOrder, RankSplit};
use super::histogram::{Binning, Counted, Histograms, MAX_WAITING};
use super::measure::{GROUP, LANES, Measure};
use super::ranked::{BINS, Order, with_rank};
use super::sample::WeightedRow;
use super::search::{Scratch, Search, try_entries};

// Measured costs, in units of one class in one bin. They change the speed, not the best split.
/// What a bin costs besides its classes.
const BIN_COST: usize = 4;
/// What a row costs more when it is sorted than when it is counted.
const SORT_COST: usize = 16;
/// With fewer bins than this, most of a node's rows would be sorted anyway.
const FEWEST_BINS: usize = 12;

impl<'a, M: Measure> Search<'a, M> {
    /// Takes on the thresholds of a view, unless sorting a node of this size is cheaper.
    #[inline]
    pub fn try_by_histogram(
        &mut self,
        view: ColumnOrder,
        order: &'a Order,
        samples: &[WeightedRow],
    ) -> bool {
        let bin_cost = self.measure.width() + BIN_COST;
        let merge = if order.is_coarse() {
            // Finer bins leave less to sort, but beyond this they cost more than they save.
            let budget = samples.len() * 7 / 4;
            if budget < FEWEST_BINS * bin_cost {
                return false;
            }
            BINS.ilog2().saturating_sub((budget / bin_cost).ilog2())
        } else if order.last_ranks.len() * bin_cost <= SORT_COST * samples.len() {
            0
        } else {
            return false;
        };
        self.histograms.queued.push(Binning { view, order, merge });
        if self.histograms.queued.len() == LANES {
            self.count_queued(samples);
        }
        true
    }

    /// Finishes every histogram that is under way. Returns the best split.
    #[inline]
    pub fn finish_histograms(&mut self, samples: &[WeightedRow]) -> Option<RankSplit> {
        if !self.histograms.queued.is_empty() {
            self.count_queued(samples);
        }
        self.refine_waiting(samples);
        self.best_split.cut()
    }

    /// Tries the one split that sends ranks up to `last` to the left.
    pub fn try_rank(
        &mut self,
        view: ColumnOrder,
        order: &Order,
        samples: &[WeightedRow],
        last: u32,
    ) {
        with_rank!(order, rank => {
            let side = |row| u8::from(rank(row) > last);
            self.measure.count(samples, |row| [side(row)]);
            self.try_borders(view, 0, 2, samples, side, |_| (last, Some(last + 1)));
        });
    }

    fn count_queued(&mut self, samples: &[WeightedRow]) {
        let (measure, queued) = (&mut self.measure, &self.histograms.queued[..]);
        match queued.len() {
            1 => count::<1>(measure, queued, samples),
            2 => count::<2>(measure, queued, samples),
            3 => count::<3>(measure, queued, samples),
            _ => count::<LANES>(measure, queued, samples),
        }
        for lane in 0..self.histograms.queued.len() {
            let binning = self.histograms.queued[lane];
            let coarse = binning.order.is_coarse();
            let ranks = |[left, right]: [u8; 2]| match coarse {
                true => (binning.last_rank(left), None),
                false => (left.into(), Some(right.into())),
            };
            let bin = |row| binning.bin(row);
            self.try_borders(binning.view, lane, binning.bins(), samples, bin, ranks);
            if coarse {
                self.histograms.waiting.push(binning);
            }
            if self.histograms.waiting.len() == MAX_WAITING {
                self.refine_waiting(samples);
            }
        }
        self.histograms.queued.clear();
    }

    /// Tries the borders in a lane that has been counted, and leaves its histogram in the first
    /// spare place. `ranks` turns two neighbouring bins into the ranks of a [`RankSplit`].
    #[inline]
    fn try_borders(
        &mut self,
        view: ColumnOrder,
        lane: usize,
        bins: usize,
        samples: &[WeightedRow],
        bin: impl Fn(u32) -> u8,
        ranks: impl Fn([u8; 2]) -> (u32, Option<u32>),
    ) {
        let Histograms { waiting, counted, weights, scores, .. } = &mut self.histograms;
        let Counted { occupied, histogram, rows_before } = &mut counted[waiting.len()];
        self.measure.weigh(lane, &mut weights.as_chunks_mut().0[..bins.div_ceil(GROUP)]);
        let (mut list, mut found) = ([0; BINS], 0);
        for (bin, &weight) in weights[..bins].iter().enumerate() {
            list[found % BINS] = bin as u8;
            found += usize::from(weight > 0);
        }
        occupied.clear();
        occupied.extend_from_slice(&list[..found]);
        let scores = &mut scores[..found - 1];
        self.measure.accumulate(lane, occupied, weights, histogram, scores);

        if self.growth.min_leaf > 1 {
            let rows = &mut weights[..bins];
            rows.fill(0);
            for sample in samples {
                rows[usize::from(bin(sample.row))] += 1;
            }
            rows_before.clear();
            rows_before.push(0);
            for (border, score) in scores.iter_mut().enumerate() {
                let left = rows_before[border] + rows[usize::from(occupied[border])] as usize;
                rows_before.push(left);
                if left.min(samples.len() - left) < self.growth.min_leaf {
                    *score = f64::NEG_INFINITY;
                }
            }
        }
        self.best_split
            .offer(view, scores.iter().copied(), |at| ranks([occupied[at], occupied[at + 1]]));
    }

    #[inline]
    fn refine_waiting(&mut self, samples: &[WeightedRow]) {
        for index in 0..self.histograms.waiting.len() {
            self.refine(index, samples);
        }
        self.histograms.waiting.clear();
    }

    /// Tries the thresholds inside those bins of a histogram that could beat the best split.
    fn refine(&mut self, index: usize, samples: &[WeightedRow]) {
        let binning = self.histograms.waiting[index];
        let Counted { occupied, histogram, rows_before } = &self.histograms.counted[index];
        let (bar, mut promising, mut any) =
            (self.best_split.bar(binning.view), [false; BINS], false);
        for (border, &bin) in occupied.iter().enumerate() {
            if self.measure.could_beat(histogram, border, bar) {
                (promising[usize::from(bin)], any) = (true, true);
            }
        }
        if !any {
            return;
        }
        let Scratch { sorter, samples: spare } = self.scratch;
        let chosen = choose(samples, binning, &promising, spare);
        let (mut rest, mut border) = (sorter.sort(binning.order, chosen), 0);
        let is_promising = |bin: &u8| promising[usize::from(*bin)];
        for run in occupied.chunk_by(|a, b| is_promising(a) == is_promising(b)) {
            if is_promising(&run[0]) {
                let (last, entries) = (binning.last_rank(run[run.len() - 1]), rest);
                let (entries, after) = entries.split_at(rest.partition_point(|e| e.rank <= last));
                rest = after;
                let sweep = self.measure.start_at(histogram, border);
                let (before, least) = (rows_before.get(border).unwrap_or(&0), self.growth.min_leaf);
                let allowed = (least - 1).saturating_sub(*before)
                    ..(samples.len() - least).saturating_sub(*before);
                let (measure, best_split) = (&mut self.measure, &mut self.best_split);
                try_entries(measure, sweep, entries, allowed, binning.view, best_split);
            }
            border += run.len();
        }
    }
}

/// Counts the first `N` binnings in one pass. On its own, the loop keeps all it needs in registers.
#[inline(never)]
fn count<const N: usize>(
    measure: &mut impl Measure,
    queued: &[Binning<'_>],
    samples: &[WeightedRow],
) {
    // Slices of one length need only one check of a row between them.
    let rows = queued[0].order.bins.len();
    let bins: [&[u8]; N] = std::array::from_fn(|lane| &queued[lane].order.bins[..rows]);
    let merges: [u32; N] = std::array::from_fn(|lane| queued[lane].merge);
    if merges == [0; N] {
        measure.count(samples, |row| bins.map(|bins| bins[row as usize]));
    } else {
        let merged = |row, lane: usize| bins[lane][row as usize] >> merges[lane];
        measure.count::<N>(samples, |row| std::array::from_fn(|lane| merged(row, lane)));
    }
}

/// Copies the samples in the wanted bins to `spare`.
#[inline(never)]
fn choose<'s>(
    samples: &[WeightedRow],
    binning: Binning<'_>,
    wanted: &[bool; BINS],
    spare: &'s mut [WeightedRow],
) -> &'s [WeightedRow] {
    let (bins, mut count) = (&binning.order.bins[..], 0);
    for sample in samples {
        spare[count] = *sample;
        count += usize::from(wanted[usize::from(bins[sample.row as usize] >> binning.merge)]);
    }
    &spare[..count]
}
