//! A model whose weights were found elsewhere.

use arbusto_model::Goal;
use arbusto_model::about::About;

use crate::dataset::{Column, Dataset, Target};
use crate::error::{Error, Result};
use crate::learn::{Decision, Learner, linear};
use crate::model_file::ModelFile;

/// Builds logistic regression from given weights, or linear regression if there are no `classes`.
///
/// `terms` are products of the numeric `columns`, written as for `--terms`. `weights` has one row
/// for regression or two classes, and otherwise one for each class. A row is the intercept and then
/// a weight for each term. A missing value counts as 0.
///
/// ```
/// use arbusto::{Evaluator, model::Prediction, train::from_weights};
///
/// let circle = [vec![-1.0, 1.0, 1.0]];
/// let file = from_weights(&["x", "y"], "x^2,y^2", &circle, &["inside", "outside"])?;
/// let mut evaluator = Evaluator::new(file.model());
/// assert_eq!(evaluator.load([0.8, -0.8])?.predict()?, Prediction::Class(1));
/// # Ok::<(), arbusto::Error>(())
/// ```
pub fn from_weights(
    columns: &[&str],
    terms: &str,
    weights: &[Vec<f64>],
    classes: &[&str],
) -> Result<ModelFile> {
    let names = classes.iter().map(|&name| name.to_owned()).collect();
    let (learner, target) = match classes.len() {
        0 => (Learner::Linear, Target::Values(Vec::new())),
        1 => return Err(Error::Options("a model needs at least two classes".to_owned())),
        _ => (Learner::Logistic, Target::Classes { names, labels: Vec::new() }),
    };
    let columns = columns.iter().map(|&name| Column::numeric(name, Vec::new()));
    let data = Dataset::new(columns.collect(), target);
    let (spec, findings) =
        linear::with_weights(&data, terms, weights)?.into_spec(&data, Decision::default());
    let about = About { learner: learner.name().to_owned(), findings, ..data.about() };
    ModelFile::encode(&spec, Goal::Balanced, about)
}
