//! Keeping the best of a node's splits, in whatever order they are found.

use std::hint::select_unpredictable;

use super::measure::Summary;

/// One column in one order.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ColumnOrder {
    /// Its place in the search. Of equal splits, the earliest wins.
    pub turn: u32,
    pub column: u16,
    pub missing_first: bool,
    /// What its gains are multiplied by; above 0.
    pub preference: f64,
}

/// A split: rows up to `rank` go left or, for categories, rows of that rank.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RankSplit {
    pub view: ColumnOrder,
    pub rank: u32,
    /// The lowest rank on the right, if the search saw it. Then `rank` is the highest on the left.
    pub next: Option<u32>,
    /// Its score less the node's, times the view's preference.
    pub weighted_gain: f64,
}

/// The best split so far.
#[derive(Debug, Default)]
pub(super) struct BestSplit {
    cut: RankSplit,
    unsplit: f64,
    tolerance: f64,
}

impl BestSplit {
    pub fn new(summary: &Summary) -> Self {
        let cut = RankSplit { weighted_gain: f64::NEG_INFINITY, ..RankSplit::default() };
        Self { cut, unsplit: summary.unsplit, tolerance: summary.tolerance }
    }

    pub fn cut(&self) -> Option<RankSplit> {
        (self.cut.weighted_gain > f64::NEG_INFINITY).then_some(self.cut)
    }

    /// The score that a split in `view` has to exceed to have a chance.
    #[inline(always)]
    pub fn bar(&self, view: ColumnOrder) -> f64 {
        let margin = if view.turn <= self.cut.view.turn { -self.tolerance } else { self.tolerance };
        self.unsplit + self.cut.weighted_gain / view.preference + margin
    }

    /// Considers splits by rising rank. `ranks` gives the [`RankSplit::rank`] and [`RankSplit::next`] of the
    /// split at a position in `scores`.
    #[inline(always)]
    pub fn offer(
        &mut self,
        view: ColumnOrder,
        scores: impl IntoIterator<Item = f64>,
        ranks: impl FnOnce(usize) -> (u32, Option<u32>),
    ) {
        let (mut top, mut best) = (f64::NEG_INFINITY, 0);
        for (at, score) in scores.into_iter().enumerate() {
            best = select_unpredictable(score - self.tolerance > top, at, best);
            top = higher(top, score);
        }
        if top > self.bar(view) {
            let (weighted_gain, (rank, next)) =
                ((top - self.unsplit) * view.preference, ranks(best));
            let earlier = (view.turn, rank) < (self.cut.view.turn, self.cut.rank);
            if earlier || weighted_gain > self.cut.weighted_gain + self.tolerance * view.preference
            {
                self.cut = RankSplit { view, rank, next, weighted_gain };
            }
        }
    }
}

/// Unlike `f64::max`, this is one instruction.
#[inline(always)]
pub(super) fn higher(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
