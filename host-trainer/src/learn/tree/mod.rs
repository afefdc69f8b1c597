//! Decision trees, and ensembles of independent trees.

mod options;
#[allow(unused)]
mod ranked;

pub use options::{
    Criterion, DEFAULT_TREES, Kind, MAX_DEPTH, MAX_TREES, MaxFeatures, Prune, TreeOptions,
};
pub use ranked::Ranked;

use super::{Fit, Training};
use crate::error::{Error, Result};

/// Trains a tree or an ensemble. `ranked` holds the columns of `training.data`.
pub fn fit(_: Training<'_>, _: &Ranked, kind: Kind, options: &TreeOptions) -> Result<Fit> {
    options.check(kind)?;
    Err(Error::Options("trees cannot be trained yet".to_owned()))
}

/// As [`fit`], and also gives each of `training.rows` its out-of-bag prediction.
pub fn fit_with_out_of_bag(
    training: Training<'_>,
    ranked: &Ranked,
    kind: Kind,
    options: &TreeOptions,
) -> Result<(Fit, Vec<Option<f32>>)> {
    Ok((fit(training, ranked, kind, options)?, Vec::new()))
}
