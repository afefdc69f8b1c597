//! The two ways to a new model.

use arbusto::cli::shared::train_json;
use arbusto::cost::Cost;
use arbusto::import::{ImportOptions, import_bytes};
use arbusto::table::{ColumnOptions, ReadOptions, Task, read_frame};
use arbusto::train::{TrainOptions, train_detector};
use pyo3::prelude::*;

use crate::errors::exception;
use crate::job::Job;
use crate::keywords::{Keywords, parse};
use crate::model::Model;
use crate::table::Table;

#[derive(clap::Args)]
struct Options {
    #[command(flatten)]
    training: TrainOptions,
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    reading: ReadOptions,
}

/// Trains a model, and gives it with the JSON of `arbusto train --json` but for the notes.
#[pyfunction]
pub fn train<'py>(
    table: Table<'py>,
    keywords: Keywords,
    listener: Bound<'py, PyAny>,
) -> PyResult<(Model, String)> {
    let Options { training, columns, reading } = parse(&keywords)?;
    training.check().map_err(exception)?;
    let (job, frame) = (Job::new(listener, training.threads), table.frame());
    let table = job.run(|progress| read_frame(&frame, &reading, &columns, progress))?;
    table.summary.surprises().iter().try_for_each(|note| job.note(note))?;
    job.run_owned(move |progress| {
        let is_detector = columns.task == Some(Task::Anomaly);
        let train = if is_detector { train_detector } else { arbusto::train::train };
        let trained = train(&table.data, &training, progress)?;
        let mut object = train_json(&trained, &trained, &Cost::of(&trained.model.model()));
        object["left_out"] = serde_json::json!(table.summary.left_out);
        Ok((Model(trained.model), object.to_string()))
    })
}

/// Imports an ONNX model. Its `features` and `classes` are no keywords, as they may hold commas.
#[pyfunction]
pub fn import_onnx(
    onnx: &[u8],
    features: Vec<String>,
    classes: Vec<String>,
    keywords: Keywords,
    listener: Bound<'_, PyAny>,
) -> PyResult<Model> {
    let (mut options, onnx) = (parse::<ImportOptions>(&keywords)?, onnx.to_vec());
    (options.features, options.classes) = (features, classes);
    let import = move |progress: &dyn arbusto::Progress| import_bytes(onnx, &options, progress);
    Job::new(listener, None).run_owned(import).map(Model)
}
