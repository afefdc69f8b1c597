//! The raw samples behind a data set of windows.

use arbusto_model::about::ColumnInfo;

/// The samples of each window, from which training computes the features that it selects.
#[derive(Clone, Debug, PartialEq)]
pub struct Signal {
    /// The axes of a sample.
    pub(crate) axes: Vec<ColumnInfo>,
    /// Runs of consecutive samples, each with a value for every axis. NaN is a missing value.
    pub(crate) runs: Vec<Vec<f32>>,
    /// For each row of the data set, the run of its window and its first sample there.
    pub(crate) windows: Vec<(usize, usize)>,
}
