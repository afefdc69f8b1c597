//! From raw samples to a row of features, one sample at a time and all in integers.
//!
//! ```text
//! sample ─▶ i16 ─▶ a ring for each axis ─(at each hop)─▶ row of i16 features
//! ```
//!
//! A *channel* is an axis or the magnitude of three axes. The row has a place for every feature
//! that training could choose from: for each channel its [`Statistic`]s and then its bands, and
//! after all channels, for each axis, its correlation with each of the next [`PARTNERS`] axes.
//! A window lists the [`FeatureRecord`]s that fill the places which the model reads, and the axes that
//! these need. Nothing else is computed or kept.
//!
//! ```
//! use arbusto_model::window::{Axis, Plan};
//! use arbusto_model::spec::{Head, Link, Output, Spec, Split, Test, Tree};
//! use arbusto_model::{Goal, InputType, Model, Prediction, Probability};
//!
//! // On the host: class 1 if the deviation of four samples is above 10.
//! let plan = Plan::new(InputType::I16, vec![Axis::UNCHANGED], 4, 2);
//! let test = Test::AtMost { threshold: 10.0, missing_left: false };
//! let split = Split { column: 1, test, left: Link::Leaf(0), right: Link::Leaf(1) };
//! let bytes = Spec {
//!     input: InputType::I16,
//!     columns: plan.features().count() as u16,
//!     missing: vec![],
//!     window: Some(plan),
//!     head: Head::Vote { trees: vec![Tree { root: Link::Split(0), splits: vec![split] }] },
//!     output: Output::Class {
//!         classes: 2,
//!         probability: Probability::Shares,
//!         cut: 0.0,
//!         min_confidence: 0.0,
//!     },
//! }
//! .encode(Goal::Balanced)?;
//!
//! // On the device. A state of zeros is the start of a recording.
//! let model = Model::load(&bytes)?;
//! let (mut state, mut scratch) = ([0; 32], [0; 8]);
//! let mut answers = Vec::new();
//! for value in [5i16, 6, 5, 6, 90, -70] {
//!     answers.extend(model.push(&[value], &mut state, &mut scratch)?);
//! }
//! assert_eq!(answers, [Prediction::Class(0), Prediction::Class(1)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arithmetic;
mod check;
mod features;
#[cfg(feature = "alloc")]
mod plan;
#[cfg(feature = "alloc")]
mod program;
mod record;
mod stream;

use serde::{Deserialize, Serialize};

pub use arithmetic::ROOTS;
#[cfg(feature = "alloc")]
pub use plan::{Feature, Plan, Tables};
pub use record::{Axis, FeatureKind, FeatureRecord, Statistic};
pub use stream::{Collector, restart};

use crate::schema::InputType;

/// The longest window and the longest hop, in samples. Counts then fit the row's `i16`.
pub const MAX_LENGTH: u16 = i16::MAX as u16;
/// An axis is correlated with this many axes after it, so that up to six axes have every pair and
/// the number of features stays in proportion to the number of axes.
pub const PARTNERS: usize = 5;
/// A correlation of 1 is `1 << CORRELATION_BITS`.
pub const CORRELATION_BITS: u32 = 14;
/// Twice the energy raises a band's feature by `1 << LOG_BITS`.
pub const LOG_BITS: u32 = 9;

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
}
