//! Arbusto's model format and its evaluator: no allocator, no recursion, no panic.
//!
//! [`Model::load`] checks a model's bytes once and then evaluates them where they lie, in flash or
//! anywhere else. Every core gives the same bits. With the `alloc` feature the crate also writes
//! models, from a [`spec::Spec`]. A model with a [`window`] takes raw samples.
//!
//! [`schema`] and [`record`] are the stored form, which exports spell out. They gain variants and
//! fields with each new stage, so an export builds with the release that wrote it.
//!
//! ```
//! use arbusto_model::spec::{Head, Link, Output, Spec, Split, Test, Tree};
//! use arbusto_model::{Goal, InputType, Model, Prediction, Probability};
//!
//! // On the host: class 1 if the second column is above 40.
//! let test = Test::AtMost { threshold: 40.0, missing_left: false };
//! let split = Split { column: 1, test, left: Link::Leaf(0), right: Link::Leaf(1) };
//! let bytes = Spec {
//!     input: InputType::U8,
//!     columns: 2,
//!     missing: vec![],
//!     window: None,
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
//! // On the device.
//! let model = Model::load(&bytes)?;
//! let mut scratch = [0; 2];
//! assert_eq!(model.predict(&[7u8, 41], &mut scratch)?, Prediction::Class(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![no_std]
#![deny(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;

#[cfg(feature = "alloc")]
pub mod about;
mod anomaly;
#[cfg(feature = "alloc")]
#[allow(unsafe_code)]
mod batch;
#[allow(unsafe_code)]
mod call;
mod check;
#[cfg(feature = "alloc")]
mod decode;
mod error;
pub mod event;
pub mod file;
mod input;
#[doc(hidden)]
pub mod kernel;
mod model;
#[cfg(feature = "alloc")]
mod network;
#[allow(unsafe_code)]
mod predict;
pub mod record;
pub mod schema;
#[cfg(feature = "alloc")]
pub mod spec;
pub mod window;
#[cfg(feature = "alloc")]
mod write;

pub use anomaly::{Anomaly, Calibration};
#[cfg(feature = "alloc")]
pub use batch::{Need, WalkedRows};
#[cfg(feature = "alloc")]
pub use error::SpecError;
pub use error::{CallError, LoadError, LoadErrorKind};
pub use input::{InputType, Value};
pub use kernel::answer::{Prediction, Scores};
pub use model::Model;
pub use schema::Probability;
#[cfg(feature = "alloc")]
pub use write::Goal;
