//! The checks on a window.
//!
//! Its kernels index nothing unchecked, but their twins in the C export do, and so does whatever
//! names its features.

use super::{Axis, FeatureKind, FeatureRecord, MAX_LENGTH, PARTNERS, Statistic, Window, max_bands};
use crate::record::NarrowKey;
use crate::schema::{InputType, Parts};

impl Window<'_> {
    /// Whether the window is well formed, and gives the rows that `parts` takes.
    pub(crate) const fn suits(&self, parts: &Parts<'_>) -> bool {
        matches!(parts.input, InputType::I16)
            && parts.missing.is_empty()
            && parts.columns == self.features
            && self.axes > 0
            && matches!(self.length, 2..=MAX_LENGTH)
            && matches!(self.hop, 1..=MAX_LENGTH)
            && self.bands <= max_bands(self.length)
            && self.missing.len().is_multiple_of(4)
            && self.names_axes(self.triples)
            && self.names_axes(self.kept)
            && ascends(self.kept)
            && self.row_suits()
            && self.scales_suit()
            && self.records_suit()
    }

    /// Whether `list` holds axes, and no more than there are.
    const fn names_axes(&self, list: &[u8]) -> bool {
        let mut rest = list;
        while let [axis, later @ ..] = rest {
            if *axis >= self.axes {
                return false;
            }
            rest = later;
        }
        list.len() <= self.axes as usize
    }

    const fn row_suits(&self) -> bool {
        let (triples, rest) = self.triples.as_chunks::<3>();
        let channels = self.axes as usize + triples.len();
        let (mut places, mut later) = (channels * (Statistic::ALL.len() + self.bands as usize), 0);
        while later < self.axes as usize {
            places += if later < PARTNERS { later } else { PARTNERS };
            later += 1;
        }
        rest.is_empty() && places == self.features as usize
    }

    const fn scales_suit(&self) -> bool {
        if self.scales.is_empty() {
            return matches!(self.input, InputType::I16) && self.missing.is_empty();
        }
        let mut records = self.scales.as_chunks().0;
        while let [record, later @ ..] = records {
            if !NarrowKey::allows(self.input, Axis::read(record).shift) {
                return false;
            }
            records = later;
        }
        self.scales.len() == self.axes as usize * Axis::BYTES
    }

    const fn records_suit(&self) -> bool {
        let ((mut records, rest), mut kinds) = (self.records.as_chunks(), 0);
        let (kept, features) = (self.kept.len(), self.features as usize);
        while let [record, later @ ..] = records {
            let Some(FeatureRecord { kind, parameter, ring, place }) = FeatureRecord::read(record)
            else {
                return false;
            };
            let (ring, place) = (ring as usize, place as usize);
            let fits = match kind {
                FeatureKind::Magnitude => ring < kept && place % 256 < kept && place / 256 < kept,
                FeatureKind::Level | FeatureKind::Spread => {
                    place + Statistic::ALL.len() <= features
                }
                FeatureKind::Correlation => place < features && ring + (parameter as usize) < kept,
                FeatureKind::Band => place < features && parameter < self.bands,
            };
            if !fits || ring >= self.rings() {
                return false;
            }
            (records, kinds) = (later, kinds | kind.bit());
        }
        rest.is_empty() && kinds == self.kinds
    }
}

const fn ascends(mut list: &[u8]) -> bool {
    while let [first, later @ ..] = list {
        if matches!(later, [second, ..] if *second <= *first) {
            return false;
        }
        list = later;
    }
    true
}
