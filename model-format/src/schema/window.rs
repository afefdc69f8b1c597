//! A window as it is stored.

use serde::{Deserialize, Serialize};

use crate::input::InputType;
use crate::record::window::{Axis, FeatureKind, FeatureRecord};

/// The longest window and the longest hop, in samples. Counts then fit the row's `i16`.
pub const MAX_LENGTH: u16 = i16::MAX as u16;
/// An axis is correlated with this many axes after it, so that up to six axes have every pair and
/// the number of features stays in proportion to the number of axes.
pub const PARTNERS: usize = 5;
/// A correlation of 1 is `1 << CORRELATION_BITS`.
pub(crate) const CORRELATION_BITS: u32 = 14;
/// Twice the energy raises a band's feature by `1 << LOG_BITS`.
pub(crate) const LOG_BITS: u32 = 9;

/// The stage in front of a model that takes samples. postcard encodes its fields in this order.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window<'a> {
    /// The type of each value in a sample.
    pub input: InputType,
    /// The number of values in a sample.
    pub axes: u8,
    /// The samples in a window.
    pub length: u16,
    /// The samples from one prediction to the next.
    pub hop: u16,
    /// The samples in 1,000 seconds; 0 if that is not known.
    pub millihertz: u32,
    /// The bands for which each channel has a place in the row.
    pub bands: u8,
    /// An [`Axis`] for each axis; empty if `i16` samples are taken as they are.
    pub scales: &'a [u8],
    /// Sample values that mean "missing", besides NaN: 4 bytes each, an `i32` or an `f32`'s bits.
    pub missing: &'a [u8],
    /// The three axes of each magnitude. With `bands`, this says what the places in the row mean.
    pub triples: &'a [u8],
    /// The axis whose samples each ring keeps, ascending. Magnitudes share one more ring, the last.
    pub kept: &'a [u8],
    /// The [`FeatureRecord`]s that fill the row, in the order in which they are computed.
    pub records: &'a [u8],
    /// The [`FeatureKind::bit`] of every record. Where this is a constant, no other kind is linked.
    pub kinds: u32,
    /// The places in the row.
    pub features: u16,
}

/// The most bands that windows of `length` samples can have: the slowest needs four blocks.
pub const fn max_bands(length: u16) -> u8 {
    if length < 4 { 0 } else { length.ilog2() as u8 - 1 }
}

impl Window<'_> {
    /// Whether any record has this kind.
    #[inline(always)]
    pub const fn has(&self, kind: FeatureKind) -> bool {
        self.kinds & kind.bit() != 0
    }

    /// The number of rings.
    #[inline(always)]
    pub const fn rings(&self) -> usize {
        self.kept.len() + self.has(FeatureKind::Magnitude) as usize
    }

    /// The records, in order.
    #[inline(always)]
    pub fn feature_records(&self) -> impl Iterator<Item = FeatureRecord> {
        self.records.as_chunks().0.iter().filter_map(FeatureRecord::read)
    }

    /// How the values of an axis become `i16`, unless they are taken as they are.
    #[inline(always)]
    pub fn scale(&self, axis: u8) -> Option<Axis> {
        self.scales.get(usize::from(axis) * Axis::BYTES..)?.first_chunk().map(Axis::read)
    }
}
