//! From raw samples to a row of features, one sample at a time and all in integers.
//!
//! ```text
//! sample ─▶ i16 ─┬▶ a ring of samples for each axis ─┬(at each hop)─▶ row of i16 features
//!                └▶ FFT ─▶ a ring of frames ─────────┘
//! ```
//!
//! A *channel* is an axis or the magnitude of three axes. The row starts with the standard
//! places: for each channel its [`Statistic`]s and then its bands, and after all channels, for each
//! axis, its correlation with each of the next [`PARTNERS`] axes. The shapes and the summaries of a
//! [`Spectrum`] that training has selected follow.
//! A window lists the [`FeatureRecord`]s that fill the places which the model reads, and the axes
//! that these need. Nothing else is computed or kept.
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
mod features;
mod frame;
#[cfg(feature = "alloc")]
mod meaning;
#[cfg(feature = "alloc")]
mod plan;
mod shape;
mod spectrum;
mod stream;
mod summary;
#[cfg(feature = "alloc")]
mod tables;

pub use arithmetic::ROOTS;
pub use frame::COSINES;
#[cfg(feature = "alloc")]
pub use plan::{Extra, Feature, Plan, Shape, ShapeStatistic, SpectrumPlan};
pub use stream::{Collector, restart};
#[cfg(feature = "alloc")]
pub use tables::Tables;

pub use crate::record::spectrum::{Framing, Spectrum, Summary};
pub use crate::record::window::{Axis, FeatureKind, FeatureRecord, Statistic, Taps};
pub use crate::schema::window::{MAX_KEPT, MAX_LENGTH, PARTNERS, Window, max_bands};
