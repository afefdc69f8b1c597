//! Logistic and linear regression.
//!
//! Columns become `terms`, which the `basis` centres and scales as the device will. The `matrix`
//! holds their values, `loss` is one pass over it, and `solve` finds the weights, in `f64`.

mod basis;
mod curvature;
mod estimator;
pub(crate) mod lbfgs;
mod least_squares;
mod loss;
mod matrix;
mod options;
mod solve;
mod stepwise;
mod terms;

use std::collections::BTreeSet;

use arbusto_model::Probability;
use arbusto_model::spec::Head;

pub(crate) use estimator::{Float, Polynomial};
pub(crate) use loss::{decay, scores, vectorised};
use options::MAX_WEIGHTS;
pub use options::{LinearOptions, Solver};

use super::{Fit, Training};
use crate::dataset::{Dataset, Supervised};
use crate::error::{Error, Result};
use basis::{Basis, Centring};
use loss::Loss;
use matrix::Matrix;
use terms::{Term, Vocabulary};

const DEFAULT_RATE: f64 = 0.1;
const DEFAULT_STEPS: u64 = 10_000;

/// How near the optimum's cost the solver gets, as a share of it: for a model that is kept, and for
/// one that is only scored.
const TOLERANCE: f64 = 1e-11;
const FOLD_TOLERANCE: f64 = 1e-7;

/// The least penalty on a standardised term of a logistic model. It moves no ordinary optimum, but
/// gives separable classes one, and keeps collinear columns' rounding errors from being learned.
const LEAST_PENALTY: f64 = 1e-9;

/// Trains logistic regression for classes, and linear regression for values.
pub(crate) fn fit(training: Training<'_>, options: &LinearOptions) -> Result<Fit> {
    fit_terms(training, options, |vocabulary| vocabulary.terms(options))
}

/// As [`fit`], with the terms that `choose` takes from the columns.
fn fit_terms(
    training: Training<'_>,
    options: &LinearOptions,
    choose: impl FnOnce(&Vocabulary<'_>) -> Result<Vec<Term>>,
) -> Result<Fit> {
    let Training { data, rows, progress, .. } = training;
    if rows.is_empty() {
        return Err(Error::Data("there are no rows to learn from".to_owned()));
    }
    let vocabulary = Vocabulary::new(data, rows);
    let terms = choose(&vocabulary)?;
    check_size(terms.len(), data.classes().len())?;

    let used: BTreeSet<_> = terms.iter().flatten().map(|factor| factor.column).collect();
    if used.len() < data.columns.len() && data.window.is_none() {
        progress.note(&format!(
            "--terms uses {} of the {} columns. The model is still given all of them: leave the \
             others out with --features.",
            used.len(),
            data.columns.len()
        ));
    }

    let descends = options.solver == Some(Solver::Gd);
    let centring = match (options.no_scale, descends) {
        (true, true) => Centring::None,
        (true, false) => Centring::OutsideProducts,
        (false, _) => Centring::Full,
    };
    let basis = Basis::fitted(terms, data, rows, centring);
    let loss = pose(training, options, &basis, centring);
    let solution = if descends {
        let steps = options.steps.unwrap_or(DEFAULT_STEPS);
        solve::descend(&loss, options.rate.unwrap_or(DEFAULT_RATE), steps, progress)?
    } else {
        solve::optimum(&loss, if training.explain { TOLERANCE } else { FOLD_TOLERANCE }, progress)
    };
    let scores = solution.weights.chunks_exact(loss.matrix.width());
    let weights: Vec<_> = scores.map(|row| loss.matrix.unscale(row)).collect();
    let mut fit = assemble(&vocabulary, &basis, &weights)?;
    fit.findings.cost_curve = solution.curve;
    Ok(fit)
}

/// A model with given `weights`, for rows like those of `data`; see [`crate::train::from_weights`].
pub(crate) fn with_weights(data: &Dataset, terms: &str, weights: &[Vec<f64>]) -> Result<Fit> {
    let vocabulary = Vocabulary::new(data, &[]);
    let basis = Basis::plain(vocabulary.parse(terms)?);
    let (scores, width) = (loss::scores(data.classes().len()), basis.terms.len() + 1);
    if weights.len() != scores || weights.iter().any(|row| row.len() != width) {
        return Err(Error::Options(format!(
            "the weights must be {scores} by {width}: for each score, the intercept and {terms:?}"
        )));
    }
    assemble(&vocabulary, &basis, weights)
}

fn check_size(terms: usize, classes: usize) -> Result<()> {
    if terms * loss::scores(classes) <= MAX_WEIGHTS {
        return Ok(());
    }
    Err(Error::Data(format!(
        "{terms} terms for each of {classes} classes are more than the {MAX_WEIGHTS} weights that a \
         linear model can have: choose fewer with --features or --terms"
    )))
}

/// The fast solver always works on standardised terms. `--no-scale` then only changes the penalty
/// on each, to what it is on the term as the user wrote it.
fn pose<'a>(
    Training { data, rows, class_weights, .. }: Training<'a>,
    options: &LinearOptions,
    basis: &'a Basis,
    centring: Centring,
) -> Loss<'a> {
    let classes = data.classes().len();
    let mut matrix = Matrix::new(basis, data, rows);
    if centring != Centring::None {
        matrix.standardise();
    }
    let penalty = options.penalty(data.task()) / rows.len() as f64;
    let least = if data.task() == Supervised::Classify && options.solver != Some(Solver::Gd) {
        LEAST_PENALTY
    } else {
        0.0
    };
    let penalties = basis.terms.iter().zip(&matrix.scaling).map(|(term, (_, factor))| {
        let unit = if options.no_scale { factor * basis.scale(term) } else { 1.0 };
        (penalty * unit * unit).clamp(least, 1e100)
    });
    Loss {
        penalties: [0.0].into_iter().chain(penalties).collect(),
        class_weights: class_weights.map_or_else(|| vec![1.0; classes], <[f64]>::to_vec),
        target: &data.target,
        matrix,
    }
}

/// The fit for `weights` on the terms of `basis`.
fn assemble(vocabulary: &Vocabulary<'_>, basis: &Basis, weights: &[Vec<f64>]) -> Result<Fit> {
    if !weights.iter().flatten().all(|&weight| (weight as f32).is_finite()) {
        return Err(Error::Data(
            "a weight does not fit a 32-bit float: the label's values are too large".to_owned(),
        ));
    }
    let mut fit = Fit::new(Head::Linear(basis.head(weights)), Probability::Softmax);
    fit.findings.terms = basis.terms.iter().map(|term| vocabulary.name(term)).collect();
    fit.findings.weights = basis.in_column_units(weights);
    Ok(fit)
}
