//! The device's evaluator, fed with the host's rows of `f32`.

use arbusto_model::{Anomaly, CallError, Model, Prediction, Scores};

use crate::row::{Row, typed};

/// A model with the memory that it needs. Use one for each thread.
#[derive(Clone, Debug)]
pub struct Evaluator<'a> {
    model: Model<'a>,
    row: Row,
    scratch: Vec<i32>,
    probabilities: Vec<f32>,
}

impl<'a> Evaluator<'a> {
    /// Allocates for `model`. If it has a window, its rows are the features of windows.
    pub fn new(model: Model<'a>) -> Self {
        let row = Row::new(model.input(), model.columns(), model.parts().missing);
        let classes = if model.anomaly_threshold().is_some() { 0 } else { model.classes() };
        let (scratch, probabilities) = (vec![0; model.scratch_words()], vec![0.0; classes]);
        Self { model, row, scratch, probabilities }
    }

    /// Takes the row that the next calls are about. NaN is a missing value.
    ///
    /// It is an error if the model's input type cannot hold a value, or has no value reserved for
    /// a missing one.
    pub fn load(&mut self, row: impl IntoIterator<Item = f32>) -> Result<&mut Self, CallError> {
        self.row.load(row)?;
        Ok(self)
    }

    /// The row as the device is given it: little-endian values of the input type.
    pub fn row_bytes(&self) -> Vec<u8> {
        self.row.bytes()
    }

    /// The row's class or regression value.
    pub fn predict(&mut self) -> Result<Prediction, CallError> {
        typed!(&self.row.values, values => self.model.predict(values, &mut self.scratch))
    }

    /// The row's probability of each class; empty for regression and for an anomaly detector.
    pub fn probabilities(&mut self) -> Result<&[f32], CallError> {
        let (scratch, out) = (&mut self.scratch, &mut self.probabilities);
        if !out.is_empty() {
            typed!(&self.row.values, values => self.model.probabilities(values, scratch, out))?;
        }
        Ok(out)
    }

    /// How far the row is from normal, if the model is an anomaly detector.
    pub fn anomaly(&mut self) -> Result<Option<Anomaly>, CallError> {
        let find = |_| typed!(&self.row.values, row => self.model.anomaly(row, &mut self.scratch));
        self.model.anomaly_threshold().map(find).transpose()
    }

    /// The row's raw scores.
    pub fn scores(&mut self) -> Result<Scores<'_>, CallError> {
        typed!(&self.row.values, values => self.model.scores(values, &mut self.scratch))
    }
}
