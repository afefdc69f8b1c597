//! Searching a large node through histograms, with the same result as sorting it.
//!
//! The borders between bins are tried first, in every column. Where a bin holds several values,
//! its totals then bound the splits inside it, and only bins that could beat the leader are sorted.

use super::leader::{Cut, View};
use super::measure::{GROUP, LANES, Measure, Sample};
use super::ranked::{BINS, Order, with_rank};
use super::search::{Scratch, Search, try_entries};

/// The histograms that wait for a higher bar before their bins are looked into.
const MAX_WAITING: usize = 16;

// Measured costs, in units of one class in one bin. They change the speed, not the best split.
/// What a bin costs besides its classes.
const BIN_COST: usize = 4;
/// What a row costs more when it is sorted than when it is counted.
const SORT_COST: usize = 16;
/// With fewer bins than this, most of a node's rows would be sorted anyway.
const FEWEST_BINS: usize = 12;

/// How the rows of one view are put into bins.
#[derive(Clone, Copy)]
struct Binning<'a> {
    view: View,
    order: &'a Order,
    /// Each bin joins `1 << merge` bins of the order.
    merge: u32,
}

impl Binning<'_> {
    fn bins(&self) -> usize {
        ((self.order.last_ranks.len() - 1) >> self.merge) + 1
    }

    fn bin(&self, row: u32) -> u8 {
        self.order.bins[row as usize] >> self.merge
    }

    fn last_rank(&self, bin: u8) -> u32 {
        let last_ranks = &self.order.last_ranks;
        last_ranks[((usize::from(bin) + 1) << self.merge).min(last_ranks.len()) - 1]
    }
}

/// A node's rows, counted by bin.
#[derive(Default)]
struct Counted<H> {
    /// The bins that have rows.
    occupied: Vec<u8>,
    histogram: H,
    /// The rows before each border; empty if a leaf may be one row, as then none are needed.
    rows_before: Vec<usize>,
}

/// The histograms of one node that are under way.
pub(super) struct Histograms<'a, H> {
    /// Those that the next pass over the rows will count.
    queued: Vec<Binning<'a>>,
    /// Those whose borders have been tried, but not their insides.
    waiting: Vec<Binning<'a>>,
    /// The counts of the waiting ones, and then spare memory.
    counted: [Counted<H>; MAX_WAITING],
    weights: [u32; BINS],
    scores: [f64; BINS],
}

impl<H: Default> Default for Histograms<'_, H> {
    fn default() -> Self {
        let (queued, waiting, counted) = Default::default();
        Self { queued, waiting, counted, weights: [0; BINS], scores: [0.0; BINS] }
    }
}

impl<'a, M: Measure> Search<'a, M> {
    /// Takes on the thresholds of a view, unless sorting a node of this size is cheaper.
    #[inline]
    pub fn try_by_histogram(&mut self, view: View, order: &'a Order, samples: &[Sample]) -> bool {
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
    pub fn finish_histograms(&mut self, samples: &[Sample]) -> Option<Cut> {
        if !self.histograms.queued.is_empty() {
            self.count_queued(samples);
        }
        self.refine_waiting(samples);
        self.leader.cut()
    }

    /// Tries the one split that sends ranks up to `last` to the left.
    pub fn try_rank(&mut self, view: View, order: &Order, samples: &[Sample], last: u32) {
        with_rank!(order, rank => {
            let side = |row| u8::from(rank(row) > last);
            self.measure.count(samples, |row| [side(row)]);
            self.try_borders(view, 0, 2, samples, side, |_| (last, Some(last + 1)));
        });
    }

    fn count_queued(&mut self, samples: &[Sample]) {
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
    /// spare place. `ranks` turns two neighbouring bins into the ranks of a [`Cut`].
    #[inline]
    fn try_borders(
        &mut self,
        view: View,
        lane: usize,
        bins: usize,
        samples: &[Sample],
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
        self.leader
            .offer(view, scores.iter().copied(), |at| ranks([occupied[at], occupied[at + 1]]));
    }

    #[inline]
    fn refine_waiting(&mut self, samples: &[Sample]) {
        for index in 0..self.histograms.waiting.len() {
            self.refine(index, samples);
        }
        self.histograms.waiting.clear();
    }

    /// Tries the thresholds inside those bins of a histogram that could beat the leader.
    fn refine(&mut self, index: usize, samples: &[Sample]) {
        let binning = self.histograms.waiting[index];
        let Counted { occupied, histogram, rows_before } = &self.histograms.counted[index];
        let (bar, mut promising, mut any) = (self.leader.bar(binning.view), [false; BINS], false);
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
                let (measure, leader) = (&mut self.measure, &mut self.leader);
                try_entries(measure, sweep, entries, allowed, binning.view, leader);
            }
            border += run.len();
        }
    }
}

/// Counts the first `N` binnings in one pass. On its own, the loop keeps all it needs in registers.
#[inline(never)]
fn count<const N: usize>(measure: &mut impl Measure, queued: &[Binning<'_>], samples: &[Sample]) {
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
    samples: &[Sample],
    binning: Binning<'_>,
    wanted: &[bool; BINS],
    spare: &'s mut [Sample],
) -> &'s [Sample] {
    let (bins, mut count) = (&binning.order.bins[..], 0);
    for sample in samples {
        spare[count] = *sample;
        count += usize::from(wanted[usize::from(bins[sample.row as usize] >> binning.merge)]);
    }
    &spare[..count]
}
