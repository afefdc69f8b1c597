//! Trains the most accurate model that fits a microcontroller, proves that the chip gives the
//! host's answers, and puts it there.
#![forbid(unsafe_code)]

#[cfg(feature = "cli")]
pub mod cli;
pub mod cost;
pub mod dataset;
pub mod device;
mod error;
mod evaluator;
pub mod export;
#[cfg(feature = "probe")]
pub mod flash;
pub mod import;
pub mod inspect;
pub mod learn;
mod model_file;
pub mod output;
pub mod predict;
mod progress;
pub mod report;
mod row;
pub mod score;
pub mod search;
pub mod table;
pub mod train;
pub mod window;

pub use arbusto_model as model;
pub use dataset::Dataset;
pub use error::{Error, Result};
pub use evaluator::Evaluator;
pub use model_file::ModelFile;
pub use progress::{Progress, Silent};
