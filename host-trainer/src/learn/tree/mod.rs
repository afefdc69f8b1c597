//! Decision trees, and ensembles of independent trees.
//!
//! [`fit`] trains a whole learner. Learners that weigh rows or choose targets of their own build
//! on [`Grower`]. Both start from [`Ranked`] columns, which serve any number of fits.

mod binned;
mod classes;
mod divide;
mod ensemble;
mod grow;
mod grown;
mod growth;
mod impurity;
mod leader;
mod mean;
mod measure;
mod options;
mod out_of_bag;
mod prune;
mod ranked;
mod search;
mod single;
mod sort;
mod squares;

pub use ensemble::MAX_SPLITS;
pub use grow::{Goal, Grower};
pub use grown::{Fork, Grown, Node};
pub use growth::Growth;
pub use options::{
    Criterion, DEFAULT_TREES, Kind, MAX_DEPTH, MAX_TREES, MaxFeatures, Prune, TreeOptions,
};
pub use ranked::Ranked;

use super::{Fit, Training};
use crate::dataset::Target;
use crate::error::{Error, Result};

/// A generator whose numbers are the same on every platform.
type Random = rand::rngs::Xoshiro256PlusPlus;

/// Trains a tree or an ensemble. `ranked` holds the columns of `training.data`.
pub fn fit(
    training: Training<'_>,
    ranked: &Ranked,
    kind: Kind,
    options: &TreeOptions,
) -> Result<Fit> {
    options.check(kind)?;
    if kind == Kind::Tree {
        return Ok(single::fit(training, ranked, options));
    }
    Ok(ensemble::combine(ensemble::grow(training, ranked, kind, options, false)?, training))
}

/// As [`fit`], for a learner that [bootstraps](Kind::bootstraps), and tests it out of bag.
///
/// For each of `training.rows` it gives the class index or value from the trees that did not see
/// the row, or `None` if all did. The findings include the out-of-bag curve and, if
/// `training.explain` is set, permutation importance.
pub fn fit_with_out_of_bag(
    training: Training<'_>,
    ranked: &Ranked,
    kind: Kind,
    options: &TreeOptions,
) -> Result<(Fit, Vec<Option<f32>>)> {
    options.check(kind)?;
    if !kind.bootstraps() {
        let message = "only --model forest and bagging leave rows out of the bag";
        return Err(Error::Options(message.to_owned()));
    }
    let members = ensemble::grow(training, ranked, kind, options, true)?;
    let tested = out_of_bag::test(&members, training);
    let importance =
        training.explain.then(|| out_of_bag::permutation_importance(&members, training));
    let mut fit = ensemble::combine(members, training);
    fit.findings.out_of_bag_curve = tested.curve;
    fit.findings.permutation_importance = importance.unwrap_or_default();
    Ok((fit, tested.answers))
}

/// 1 for a wrong class and 0 for the right one, or the squared error of a value.
fn loss(target: &Target, row: u32, answer: f32) -> f64 {
    match target {
        Target::Classes { labels, .. } => f64::from(f32::from(labels[row as usize]) != answer),
        Target::Values(values) => (f64::from(values[row as usize]) - f64::from(answer)).powi(2),
    }
}

/// Scales amounts so that they add up to 1, unless all are 0.
fn shares(mut amounts: Vec<f64>) -> Vec<f64> {
    let total = amounts.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    amounts.iter_mut().for_each(|amount| *amount /= total);
    amounts
}
