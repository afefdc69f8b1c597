//! A model file, and what the command can do with one.

use std::path::PathBuf;

use arbusto::cli::shared::{Form, evaluate_json, inspect_json, run_json, write_export};
use arbusto::cost::Cost;
use arbusto::device::{self, Script};
use arbusto::export::{ExportOptions, SelfTest};
use arbusto::inspect::Inspection;
use arbusto::predict::{PredictOptions, answers, unknown_label};
use arbusto::report::{MEASURED_ROWS, ReportOptions, report};
use arbusto::table::{Frame, Labels, Rows};
use arbusto::{ModelFile, Progress, Result, Silent, score};
use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::PyType;

use crate::errors::exception;
use crate::job::Job;
use crate::keywords::{Keywords, parse};
use crate::table::Table;

type Array<'py, T> = Bound<'py, PyArray1<T>>;

/// `arbusto._model.Call`: the rows for a call, and how it is to run.
#[derive(FromPyObject)]
pub struct Call<'py> {
    table: Table<'py>,
    threads: Option<usize>,
    listener: Bound<'py, PyAny>,
}

#[derive(clap::Args)]
struct Export {
    #[arg(long, value_name = "LANGUAGE")]
    lang: Form,
    #[command(flatten)]
    options: ExportOptions,
}

/// A model file.
#[pyclass(frozen, module = "arbusto._native")]
pub struct Model(pub ModelFile);

#[pymethods]
impl Model {
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        ModelFile::from_bytes(bytes.to_vec()).map(Self).map_err(|error| exception(error.into()))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>(), (self.0.to_bytes().map_err(exception)?,)))
    }

    #[staticmethod]
    fn open(path: PathBuf) -> PyResult<Self> {
        ModelFile::open(path).map(Self).map_err(exception)
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        self.0.save(path).map_err(exception)
    }

    #[getter]
    fn columns(&self) -> Vec<String> {
        Frame::columns_for(self.0.about())
    }

    #[getter]
    fn feature_count(&self) -> usize {
        self.0.about().columns.len()
    }

    #[getter]
    fn has_names(&self) -> bool {
        !self.0.about().by_position && !self.0.about().source.headerless
    }

    #[getter]
    fn classes(&self) -> &[String] {
        &self.0.about().classes
    }

    #[getter]
    fn unknown_label(&self) -> String {
        unknown_label(self.classes())
    }

    #[getter]
    fn anomaly_threshold(&self) -> Option<i32> {
        self.0.model().anomaly_threshold()
    }

    #[getter]
    fn normal_label(&self) -> Option<&str> {
        self.0.about().normal.as_deref()
    }

    #[getter]
    fn has_window(&self) -> bool {
        self.0.model().window().is_some()
    }

    fn inspect(&self) -> PyResult<String> {
        Ok(inspect_json(&self.0, &Inspection::of(&self.0).map_err(exception)?).to_string())
    }

    /// The predictions, the scores and the lines of [`answers`].
    #[pyo3(signature = (call, *, proba = false, positions = false, events = false))]
    fn answers<'py>(
        &self,
        call: Call<'py>,
        proba: bool,
        positions: bool,
        events: bool,
    ) -> PyResult<(Array<'py, f64>, Array<'py, f64>, Array<'py, u64>)> {
        let (py, mut options) = (call.listener.py(), PredictOptions::default());
        (options.probabilities, options.positions, options.events) = (proba, positions, events);
        let found =
            self.with_rows(&call, Labels::Ignore, |rows, _| answers(&self.0, rows, options))?;
        let (predictions, scores) =
            (found.predictions.into_pyarray(py), found.scores.into_pyarray(py));
        Ok((predictions, scores, found.lines.into_pyarray(py)))
    }

    fn evaluate(&self, call: Call<'_>) -> PyResult<String> {
        self.with_rows(&call, Labels::Required, |rows, progress| {
            let tally = score::evaluate(&self.0, rows)?;
            tally.warning(self.0.about()).iter().for_each(|warning| progress.note(warning));
            Ok(evaluate_json(&tally, &self.0, rows.classes()).to_string())
        })
    }

    fn run(&self, call: Call<'_>, board: &str) -> PyResult<String> {
        let board = device::board(board).map_err(exception)?;
        self.with_rows(&call, Labels::Optional, |rows, progress| {
            let replay = device::emulate(board, &self.0, &Script::read(&self.0, rows)?, progress)?;
            Ok(run_json(&replay, board.name, Cost::of(&self.0.model()).flash_bytes).to_string())
        })
    }

    fn report(&self, call: Call<'_>, plot: Vec<String>, title: Option<String>) -> PyResult<String> {
        let mut options = ReportOptions::default();
        (options.plot, options.title) = (plot, title);
        let (frame, reading) = (call.table.frame(), call.table.reading());
        self.with_rows(&call, Labels::Required, |rows, progress| {
            let mut first = Rows::of_frame(&frame, &self.0, &reading, Labels::Required, &Silent)?;
            let script = Script::read_first(&self.0, &mut first, MEASURED_ROWS)?;
            report(&self.0, rows, Some(&script), &options, progress)
        })
    }

    fn export(
        &self,
        path: PathBuf,
        keywords: Keywords,
        self_test: Option<Call<'_>>,
        listener: Bound<'_, PyAny>,
    ) -> PyResult<()> {
        let Export { lang, mut options } = parse(&keywords)?;
        let read = |call| {
            self.with_rows(&call, Labels::Ignore, |rows, _| SelfTest::from_rows(&self.0, rows))
        };
        options.self_test = self_test.map(read).transpose()?;
        Job::new(listener, None)
            .run(|progress| write_export(&self.0, &path, lang, options, progress))
    }
}

impl Model {
    /// Does some `work` on the rows of a `call`.
    fn with_rows<T: Send>(
        &self,
        Call { table, threads, listener }: &Call<'_>,
        labels: Labels,
        work: impl FnOnce(&mut Rows<'_>, &dyn Progress) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (frame, reading) = (table.frame(), table.reading());
        Job::new(listener.clone(), *threads).run(|progress| {
            work(&mut Rows::of_frame(&frame, &self.0, &reading, labels, progress)?, progress)
        })
    }
}
