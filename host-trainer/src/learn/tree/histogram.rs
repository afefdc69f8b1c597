//! The histograms of a node's rows, and how rows are put into their bins.

use super::best::ColumnOrder;
use super::ranked::{BINS, Order};

/// The histograms that wait for a higher bar before their bins are looked into.
pub(super) const MAX_WAITING: usize = 16;

/// How the rows of one view are put into bins.
#[derive(Clone, Copy)]
pub(super) struct Binning<'a> {
    pub view: ColumnOrder,
    pub order: &'a Order,
    /// Each bin joins `1 << merge` bins of the order.
    pub merge: u32,
}

impl Binning<'_> {
    pub fn bins(&self) -> usize {
        ((self.order.last_ranks.len() - 1) >> self.merge) + 1
    }

    pub fn bin(&self, row: u32) -> u8 {
        self.order.bins[row as usize] >> self.merge
    }

    pub fn last_rank(&self, bin: u8) -> u32 {
        let last_ranks = &self.order.last_ranks;
        last_ranks[((usize::from(bin) + 1) << self.merge).min(last_ranks.len()) - 1]
    }
}

/// A node's rows, counted by bin.
#[derive(Default)]
pub(super) struct Counted<H> {
    /// The bins that have rows.
    pub occupied: Vec<u8>,
    pub histogram: H,
    /// The rows before each border; empty if a leaf may be one row, as then none are needed.
    pub rows_before: Vec<usize>,
}

/// The histograms of one node that are under way.
pub(super) struct Histograms<'a, H> {
    /// Those that the next pass over the rows will count.
    pub queued: Vec<Binning<'a>>,
    /// Those whose borders have been tried, but not their insides.
    pub waiting: Vec<Binning<'a>>,
    /// The counts of the waiting ones, and then spare memory.
    pub counted: [Counted<H>; MAX_WAITING],
    pub weights: [u32; BINS],
    pub scores: [f64; BINS],
}

impl<H: Default> Default for Histograms<'_, H> {
    fn default() -> Self {
        let (queued, waiting, counted) = Default::default();
        Self { queued, waiting, counted, weights: [0; BINS], scores: [0.0; BINS] }
    }
}
