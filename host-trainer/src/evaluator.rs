//! The device's evaluator, fed with the host's rows of `f32`.

use arbusto_model::{Anomaly, CallError, Model, Need, Prediction, Scores, WalkedRows};

use crate::row::{Row, typed};

/// The most rows that walk the trees together. More would no longer stay in the processor's cache.
pub(crate) const BATCH_ROWS: usize = 2000;

/// A batch has fewer rows if they would take more values and leaves than this.
const BATCH_VALUES: usize = 1 << 19;

/// How many of `rows` a thread should take at a time: up to a batch, and so that each thread has as
/// many tasks.
pub(crate) fn task_rows(rows: usize) -> usize {
    rows.div_ceil(rows.div_ceil(BATCH_ROWS).next_multiple_of(rayon::current_num_threads()).max(1))
}

/// A model with the memory that it needs. Use one for each thread.
#[derive(Clone, Debug)]
pub struct Evaluator<'a> {
    model: Model<'a>,
    /// One row, or those of the batch.
    rows: Row,
    batch: WalkedRows<'a>,
    /// The one of them that calls are about.
    at: usize,
    scratch: Vec<i32>,
    probabilities: Vec<f32>,
}

/// Evaluates `$body` with `$row` bound to the current row of an [`Evaluator`], whatever its type.
macro_rules! with_row {
    ($this:ident, $row:ident => $body:expr) => {{
        let place = $this.at * $this.model.columns()..($this.at + 1) * $this.model.columns();
        typed!(&$this.rows.values, values => {
            let $row = values.get(place).ok_or(CallError::Row)?;
            $body
        })
    }};
}

impl<'a> Evaluator<'a> {
    /// Allocates for `model`. If it has a window, its rows are the features of windows.
    pub fn new(model: Model<'a>) -> Self {
        let rows = Row::new(model.input(), model.columns(), model.parts().missing);
        let classes = if model.anomaly_threshold().is_some() { 0 } else { model.classes() };
        let (scratch, probabilities) = (vec![0; model.scratch_words()], vec![0.0; classes]);
        Self { model, rows, batch: WalkedRows::empty(model), at: 0, scratch, probabilities }
    }

    /// Takes the row that the next calls are about. NaN is a missing value.
    ///
    /// It is an error if the model's input type cannot hold a value, or has no value reserved for
    /// a missing one.
    pub fn load(&mut self, row: impl IntoIterator<Item = f32>) -> Result<&mut Self, CallError> {
        (self.batch, self.at) = (WalkedRows::empty(self.model), 0);
        self.rows.load(row)?;
        Ok(self)
    }

    /// Loads each of `rows` in turn, and gives what `ask` makes of its number and the evaluator.
    ///
    /// The answers are those after [`Evaluator::load`], but trees give them several times as fast.
    /// `ask` must not load another row.
    pub fn map_rows<T, E: From<CallError>>(
        &mut self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = f32>>,
        need: Need,
        mut ask: impl FnMut(usize, &mut Self) -> Result<T, E>,
    ) -> Result<Vec<T>, E> {
        let trees = self.model.parts().scorer.head.forest().map_or(0, |forest| forest.trees());
        let most = (BATCH_VALUES / (trees + self.model.columns())).clamp(1, BATCH_ROWS);
        let (mut rows, mut answers) = (rows.into_iter().peekable(), Vec::new());
        while rows.peek().is_some() {
            let count = self.rows.load_many(rows.by_ref().take(most))?;
            self.batch =
                typed!(&self.rows.values, values => WalkedRows::new(self.model, values, need))?;
            for at in 0..count {
                self.at = at;
                answers.push(ask(answers.len(), self)?);
            }
        }
        Ok(answers)
    }

    /// The row as the device is given it: little-endian values of the input type.
    pub fn row_bytes(&self) -> Vec<u8> {
        self.rows.bytes(self.at)
    }

    /// The row's class or regression value.
    pub fn predict(&mut self) -> Result<Prediction, CallError> {
        with_row!(self, row => self.batch.predict(self.at, row, &mut self.scratch))
    }

    /// The row's probability of each class; empty for regression and for an anomaly detector.
    pub fn probabilities(&mut self) -> Result<&[f32], CallError> {
        let (scratch, out) = (&mut self.scratch, &mut self.probabilities);
        if !out.is_empty() {
            with_row!(self, row => self.batch.probabilities(self.at, row, scratch, out))?;
        }
        Ok(out)
    }

    /// How far the row is from normal, if the model is an anomaly detector.
    pub fn anomaly(&mut self) -> Result<Option<Anomaly>, CallError> {
        let find = |_| with_row!(self, row => self.model.anomaly(row, &mut self.scratch));
        self.model.anomaly_threshold().map(find).transpose()
    }

    /// The row's raw scores.
    pub fn scores(&mut self) -> Result<Scores<'_>, CallError> {
        with_row!(self, row => self.batch.scores(self.at, row, &mut self.scratch))
    }
}
