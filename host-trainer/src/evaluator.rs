//! The device's evaluator, fed with the host's rows of `f32`.

use arbusto_model::{CallError, InputType, Model, Prediction, Scores, Value};

/// A model with the memory that it needs. Use one for each thread.
#[derive(Clone, Debug)]
pub struct Evaluator<'a> {
    model: Model<'a>,
    row: Row,
    /// What the device is given for a missing value.
    missing: f32,
    scratch: Vec<i32>,
    probabilities: Vec<f32>,
}

#[derive(Clone, Debug)]
enum Row {
    U8(Vec<u8>),
    I16(Vec<i16>),
    F32(Vec<f32>),
}

/// Evaluates `$body` with `$values` bound to the row's vector, whatever its type.
macro_rules! typed {
    ($row:expr, $values:ident => $body:expr) => {
        match $row {
            Row::U8($values) => $body,
            Row::I16($values) => $body,
            Row::F32($values) => $body,
        }
    };
}

impl<'a> Evaluator<'a> {
    /// Allocates for `model`.
    pub fn new(model: Model<'a>) -> Self {
        let reserved = model.parts().missing.first_chunk().map(|&word| i32::from_le_bytes(word));
        let missing = reserved.map_or(f32::NAN, |value| value as f32);
        let (row, missing) = match model.input() {
            InputType::U8 => (Row::U8(Vec::new()), missing),
            InputType::I16 => (Row::I16(Vec::new()), missing),
            InputType::F32 => (Row::F32(Vec::new()), f32::NAN),
        };
        let (scratch, probabilities) = (vec![0; model.scratch_words()], vec![0.0; model.classes()]);
        Self { model, row, missing, scratch, probabilities }
    }

    /// Takes the row that the next calls are about. NaN is a missing value.
    ///
    /// It is an error if the model's input type cannot hold a value, or has no value reserved for
    /// a missing one.
    pub fn load(&mut self, row: impl IntoIterator<Item = f32>) -> Result<&mut Self, CallError> {
        let (input, mut fits) = (self.model.input(), true);
        let row = row.into_iter().map(|value| if value.is_nan() { self.missing } else { value });
        let row = row.inspect(|&value| fits &= input.holds(value));
        let length = typed!(&mut self.row, values => fill(values, row));
        if fits && length == self.model.columns() { Ok(self) } else { Err(CallError::Row) }
    }

    /// The row as the device is given it: little-endian values of the input type.
    pub fn row_bytes(&self) -> Vec<u8> {
        typed!(&self.row, values => values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    /// The row's class or regression value.
    pub fn predict(&mut self) -> Result<Prediction, CallError> {
        typed!(&self.row, values => self.model.predict(values, &mut self.scratch))
    }

    /// The row's probability of each class; empty for regression.
    pub fn probabilities(&mut self) -> Result<&[f32], CallError> {
        let (scratch, out) = (&mut self.scratch, &mut self.probabilities);
        typed!(&self.row, values => self.model.probabilities(values, scratch, out))?;
        Ok(out)
    }

    /// The row's raw scores.
    pub fn scores(&mut self) -> Result<Scores<'_>, CallError> {
        typed!(&self.row, values => self.model.scores(values, &mut self.scratch))
    }
}

fn fill<T: Value>(values: &mut Vec<T>, row: impl Iterator<Item = f32>) -> usize {
    values.clear();
    values.extend(row.map(T::from_f32));
    values.len()
}
