//! Decision trees, and ensembles of independent trees.
//!
//! Columns are ranked once, for any number of trees. Boosting grows its trees with the same code.

mod best;
mod binned;
mod classes;
mod divide;
mod ensemble;
mod estimator;
mod grid;
mod grow;
mod grown;
mod growth;
mod histogram;
mod impurity;
mod mean;
mod measure;
#[cfg(test)]
mod naive;
mod options;
mod out_of_bag;
mod presorted;
mod prune;
mod radix;
mod ranked;
mod sample;
mod search;
mod single;
mod size;
mod sort;
mod squares;

pub(crate) use estimator::{GivenTrees, SizedTrees, describe};
pub(crate) use grid::{Grid, Resolution};
pub(crate) use grow::{Grower, TreeTarget};
pub(crate) use grown::Grown;
pub(crate) use growth::Growth;
pub(crate) use options::Kind;
pub use options::{Criterion, MaxFeatures, Prune, TreeOptions};
pub(crate) use ranked::Ranked;
pub(crate) use size::{SPLIT_BYTES, Shape, Size};

use crate::dataset::Target;

/// A generator whose numbers are the same on every platform.
type Random = rand::rngs::Xoshiro256PlusPlus;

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
