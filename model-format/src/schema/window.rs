//! A window as it is stored.

use serde::{Deserialize, Serialize};

use crate::input::InputType;
use crate::record::spectrum::Spectrum;
use crate::record::window::{Axis, FeatureKind, FeatureRecord, Taps};

/// The longest window and the longest hop, in samples.
pub const MAX_LENGTH: u16 = u16::MAX;
/// The longest window whose samples can be kept, so that counts fit the row's `i16`. A longer one
/// has no standard places, and only the features of a spectrum.
pub const MAX_KEPT: u16 = i16::MAX as u16;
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

impl<'a> Window<'a> {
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

    /// Its spectrum, if it has one, and the records after that.
    #[inline(always)]
    pub const fn spectrum(&self) -> (Option<Spectrum<'a>>, &'a [u8]) {
        if self.has(FeatureKind::Spectrum)
            && let Some((spectrum, rest)) = Spectrum::read(self.records)
        {
            return (Some(spectrum), rest);
        }
        (None, self.records)
    }

    /// The records that are computed for a complete window, in order.
    pub fn feature_records(&self) -> impl Iterator<Item = FeatureRecord> + use<'a> {
        self.records_and_taps().map(|(record, _)| record)
    }

    /// The same, with the taps of each shape.
    pub fn records_and_taps(
        &self,
    ) -> impl Iterator<Item = (FeatureRecord, Option<Taps>)> + use<'a> {
        let mut table = self.spectrum().1;
        core::iter::from_fn(move || {
            let record = FeatureRecord::read(take(&mut table)?)?;
            let taps =
                (record.kind == FeatureKind::Shape).then(|| take(&mut table).map(Taps::read));
            Some((record, taps.flatten()))
        })
    }

    /// Whether the values of an axis are used, in a ring or in the spectrum.
    pub fn reads(&self, axis: u8) -> bool {
        self.kept.contains(&axis) || self.spectrum().0.is_some_and(|it| it.axes.contains(&axis))
    }

    /// How the values of an axis become `i16`, unless they are taken as they are.
    #[inline(always)]
    pub fn scale(&self, axis: u8) -> Option<Axis> {
        self.scales.get(usize::from(axis) * Axis::BYTES..)?.first_chunk().map(Axis::read)
    }
}

/// Takes the first bytes off a table.
#[inline(always)]
pub(crate) const fn take<'a, const N: usize>(table: &mut &'a [u8]) -> Option<&'a [u8; N]> {
    let Some((first, rest)) = table.split_first_chunk() else { return None };
    *table = rest;
    Some(first)
}
