//! From a data set to a validated model.

pub mod folds;
mod held_out;

pub use held_out::{HeldOut, baseline};
