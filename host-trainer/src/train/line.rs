//! A least-squares line, as a first look at a regression before any learner is chosen.

use arbusto_model::{Goal, Model};

use super::sample::thin;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::learn::{Decision, Training, linear};
use crate::progress::Silent;
use crate::score::for_each_row;

/// The most rows that the line learns from.
const MOST_ROWS: usize = 10_000;

/// The value for each of `rows` of the line through the rows `learn`.
pub fn predict(data: &Dataset, learn: &[u32], rows: &[u32]) -> Result<Vec<f32>> {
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
    let (spec, _) =
        linear::fit(training, &Default::default())?.into_spec(data, Decision::default());
    let device = spec.encode(Goal::Balanced)?;
    for_each_row(Model::load(&device)?, data, rows, |_, it| {
        Ok(it.predict()?.value().unwrap_or(f32::NAN))
    })
}
