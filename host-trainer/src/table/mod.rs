//! Reads tables of readings: whole for training, and in batches for a trained model.

mod names;
mod options;
mod plain;

pub use names::did_you_mean;
pub use options::{
    ColumnOptions, Decimal, Delimiter, LabelOptions, ReadOptions, Task, parse_input,
};
pub use plain::{Batch, Labels, Rows, Summary, Table, Truth, read};
