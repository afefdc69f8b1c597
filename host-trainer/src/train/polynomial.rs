//! A least-squares polynomial, as a first look at a regression before any learner is chosen.

use arbusto_model::{Goal, Model};

use super::sample::thin;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::learn::linear::Polynomial;
use crate::learn::{Decision, Estimator, Training};
use crate::progress::Silent;
use crate::score::for_each_row;

/// The most rows that it learns from.
const MOST_ROWS: usize = 10_000;

/// The highest degree, up to 3, at which the columns of `data` have few enough products to be tried.
pub fn low_degree(data: &Dataset) -> u32 {
    match data.columns.len() {
        ..=8 => 3,
        9..=16 => 2,
        _ => 1,
    }
}

/// The value for each of `rows` of the polynomial up to `degree` through the rows `learn`.
pub fn predict(data: &Dataset, degree: u32, learn: &[u32], rows: &[u32]) -> Result<Vec<f32>> {
    let learn = &thin(learn, MOST_ROWS, 0);
    let training = Training {
        data,
        rows: learn,
        inliers: learn,
        units: None,
        class_weights: None,
        seed: 0,
        explain: false,
        progress: &Silent,
    };
    let (spec, _) = Polynomial { degree }.smallest(training)?.into_spec(data, Decision::default());
    let device = spec.encode(Goal::Balanced)?;
    for_each_row(Model::load(&device)?, data, rows, |_, it| {
        Ok(it.predict()?.value().unwrap_or(f32::NAN))
    })
}
