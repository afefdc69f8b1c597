//! The steps from files to samples. Each module uses only those that are listed before it.

// What the user says, and is told.
pub(crate) mod fault;
pub mod limits;
pub(crate) mod options;

// Cells, lines and the names of columns.
pub(crate) mod cell;
pub(crate) mod heading;
pub(crate) mod names;
pub(crate) mod text;

// From the DATA arguments to files, and from a file of any format to recordings of named records.
mod files;
pub(crate) mod format;
mod paths;
pub(crate) mod sniff;
pub(crate) mod source;

// A table in memory, in place of a file.
pub(crate) mod frame;

// From a record to values, for training and prediction alike.
pub(crate) mod convert;

// For training: what each column is, judged by all its cells.
mod frame_training;
mod interpret;
mod schema;
mod training;

// For a trained model: where a file has its columns, and their values.
mod batch;
mod binding;
mod frame_samples;
mod samples;

// For a board that prints lines: the same steps, a line at a time.
#[cfg_attr(not(all(feature = "cli", feature = "serial")), allow(dead_code, reason = "for ports"))]
pub(crate) mod live;

pub use crate::dataset::{Batch, Task};
pub(crate) use cell::words::is_missing_name;
pub use files::files;
pub use frame::{Frame, Number, Series};
pub(crate) use frame_samples::FrameSamples;
pub use frame_training::read_frame;
pub use interpret::Table;
pub(crate) use names::Names;
pub use options::{ColumnOptions, Decimal, Delimiter, LabelOptions, ReadOptions, parse_input};
pub use samples::Labels;
pub(crate) use samples::{SampleSource, Samples};
pub use schema::{LeftOut, Omission, Summary};
pub use training::read;
