//! Reads tables of readings: whole for training ([`read`]), and in batches for a trained model
//! ([`Rows`]). `docs/data-files.md` states the rules.
//!
//! Both ways share the steps from bytes to cells. A file's first lines settle its layout; the rest
//! is cut into chunks of whole records, which are parsed in parallel.

// From bytes to rows of cells.
mod aside;
mod cells;
mod dialect;
mod header;
mod layout;
mod monitor;
mod source;
mod text;

// What a cell means.
mod missing;
mod number;
mod spelling;
mod words;

// Which column is which.
mod matching;
mod names;
mod roles;

// From cells to a data set.
mod bookkeeping;
mod census;
mod feature;
mod gather;
mod label;
mod summary;
mod task;
mod training;

// From cells to a model's rows.
mod convert;
mod rows;

// What the user says, and is told.
mod fault;
pub mod limits;
mod options;

pub use crate::dataset::Task;
pub(crate) use names::Names;
pub use options::{ColumnOptions, Decimal, Delimiter, LabelOptions, ReadOptions, parse_input};
pub use rows::{Batch, Labels, Rows};
pub use summary::{Omission, Summary};
pub use task::check_classes;
pub use training::{Table, read};
pub(crate) use words::is_missing_name;
