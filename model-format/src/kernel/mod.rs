//! The stages of evaluation, each of which knows nothing of the others.
//!
//! ```text
//! row ─▶ keys ─▶ walk + leaves | dot ─▶ scores ─▶ answer
//! ```
//!
//! [`Model`](crate::Model) chooses among them by matching on its parts. For a model that is a
//! constant the compiler does that matching, and only the chosen kernels are linked.

pub mod answer;
mod dot;
pub mod keys;
mod leaves;
mod number;
mod pairs;
#[allow(unsafe_code)]
mod raw;
pub(crate) mod scorer;
mod value;

pub(crate) use raw::opaque;
pub use raw::{read, read_word, with_zeros};
pub use value::Value;
