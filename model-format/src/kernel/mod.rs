//! The stages of evaluation, each of which knows nothing of the others.
//!
//! ```text
//! row ─▶ keys ─▶ walk + leaves | dot | layers | centres ─▶ scores ─▶ answer
//! ```
//!
//! [`Model`](crate::Model) chooses among them by matching on its parts. For a model that is a
//! constant the compiler does that matching, and only the chosen kernels are linked.
//!
//! What is public here serves the exports and the trainer of the same release.

pub(crate) mod answer;
pub mod centres;
mod confidence;
pub(crate) mod dot;
pub mod keys;
#[allow(unsafe_code)]
pub(crate) mod layers;
pub(crate) mod leaves;
mod number;
mod pairs;
#[allow(unsafe_code)]
pub(crate) mod raw;
#[allow(unsafe_code)]
mod rows;
#[allow(unsafe_code)]
pub(crate) mod walk;
#[cfg(feature = "alloc")]
#[allow(unsafe_code)]
pub(crate) mod walk_rows;

pub(crate) use raw::opaque;
pub use raw::{read, read_word, with_scratch};
