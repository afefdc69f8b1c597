//! From raw samples to the features of windows, by the device's own kernels.
//!
//! [`prepare`] turns a data set of samples into one of windows, from which any learner can learn.
//! A slicer does the same for the rows that a trained model is given.

mod axes;
mod columns;
mod events;
mod examples;
mod filler;
mod length;
mod lots;
mod meaning;
mod occurrences;
mod options;
mod prepare;
mod replaced;
mod slicer;
mod spectra;
mod splice;
mod stream;
mod stretches;

pub(crate) use columns::columns;
pub(crate) use events::{Timeline, prepare_events};
pub(crate) use examples::{Example, Examples};
pub(crate) use meaning::{feature_columns, units, weights_in_user_units};
pub use options::WindowOptions;
pub use prepare::prepare;
pub(crate) use slicer::Slicer;
pub(crate) use spectra::{LONGEST_WITH_SAMPLES, spectra};
pub use stream::Stream;
