//! The checks on a window.
//!
//! Its kernels index nothing unchecked, so these are not what keeps them safe. They make sure that
//! the tables mean one thing, which the C export and the costs rely on.

use super::{Axis, MAX_LENGTH, PARTNERS, Statistic, Totals, Uses, Window, max_bands};
use crate::record::NarrowKey;
use crate::schema::{InputType, Parts};

impl Window<'_> {
    /// Whether the window is well formed, and gives the rows that `parts` takes.
    pub(crate) const fn suits(&self, parts: &Parts<'_>) -> bool {
        let (axes, totals) = (self.axes as usize, self.add_up());
        matches!(parts.input, InputType::I16)
            && parts.missing.is_empty()
            && parts.columns == totals.features
            && axes > 0
            && matches!(self.length, 2..=MAX_LENGTH)
            && matches!(self.hop, 1..=MAX_LENGTH)
            && self.bands <= max_bands(self.length)
            && self.missing.len().is_multiple_of(4)
            && self.triples.len().is_multiple_of(3)
            && self.triples.len() <= axes
            && self.uses.len() == (axes + self.triples.len() / 3) * Uses::BYTES
            && self.totals.features == totals.features
            && self.totals.rings == totals.rings
            && self.totals.flags == totals.flags
            && self.totals.magnitudes == totals.magnitudes
            && self.scales_suit()
            && self.triples_name_axes()
            && self.passes_have_their_needs()
    }

    /// What `totals` must be.
    pub(super) const fn add_up(&self) -> Totals {
        let channels = self.uses.as_chunks().0;
        let mut totals = Totals { features: 0, rings: 0, flags: 0, magnitudes: false };
        let mut at = 0;
        while at < channels.len() {
            let places = Statistic::ALL.len() + self.bands as usize + self.partners(at);
            totals.features = totals.features.wrapping_add(places as u16);
            let flags = Uses::read(&channels[at]).flags;
            if flags != 0 {
                totals.rings = totals.rings.wrapping_add(1);
                totals.flags |= flags;
                totals.magnitudes = at >= self.axes as usize;
            }
            at += 1;
        }
        totals
    }

    /// The number of later axes with which a channel has a correlation.
    const fn partners(&self, channel: usize) -> usize {
        let later = (self.axes as usize).saturating_sub(channel + 1);
        if later < PARTNERS { later } else { PARTNERS }
    }

    const fn scales_suit(&self) -> bool {
        if self.scales.is_empty() {
            return matches!(self.input, InputType::I16) && self.missing.is_empty();
        }
        let (mut records, shifts) = (self.scales.as_chunks().0, NarrowKey::shifts(self.input));
        while let [record, later @ ..] = records {
            let shift = Axis::read(record).shift;
            if shift < *shifts.start() || shift > *shifts.end() {
                return false;
            }
            records = later;
        }
        self.scales.len() == self.axes as usize * Axis::BYTES
    }

    const fn triples_name_axes(&self) -> bool {
        let mut rest = self.triples;
        while let [axis, later @ ..] = rest {
            if *axis >= self.axes {
                return false;
            }
            rest = later;
        }
        true
    }

    const fn passes_have_their_needs(&self) -> bool {
        let channels = self.uses.as_chunks().0;
        // Bit `n` says that a correlation reads the deviation of the channel `n` places on.
        let (mut at, mut correlated) = (0, 0u32);
        while at < channels.len() {
            let Uses { flags, correlations, bands } = Uses::read(&channels[at]);
            correlated = correlated >> 1 | (correlations as u32) << 1 | (correlations != 0) as u32;
            let sound = flags < 2 * Uses::BANDS
                && correlations >> self.partners(at) == 0
                && bands >> self.bands == 0
                && (flags & Uses::BANDS != 0) == (bands != 0)
                && (flags & Uses::CORRELATIONS != 0) == (correlations != 0)
                && (flags & Uses::SPREAD != 0 || correlated & 1 == 0)
                && (flags & Uses::LEVEL != 0 || flags & Uses::SPREAD == 0);
            if !sound {
                return false;
            }
            at += 1;
        }
        true
    }
}
