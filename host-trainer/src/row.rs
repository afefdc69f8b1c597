//! The host's `f32` values, in the type that the device is given.

use arbusto_model::{CallError, InputType, Value};

/// A row or a sample.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) values: Values,
    input: InputType,
    length: usize,
    /// What the device is given for a missing value.
    missing: f32,
}

/// A vector of one of the three input types.
#[derive(Clone, Debug)]
pub(crate) enum Values {
    U8(Vec<u8>),
    I16(Vec<i16>),
    F32(Vec<f32>),
}

/// Evaluates `$body` with `$vector` bound to the vector in some [`Values`], whatever its type.
macro_rules! typed {
    ($values:expr, $vector:ident => $body:expr) => {
        match $values {
            $crate::row::Values::U8($vector) => $body,
            $crate::row::Values::I16($vector) => $body,
            $crate::row::Values::F32($vector) => $body,
        }
    };
}
pub(crate) use typed;

impl Row {
    /// A place for `length` values. `reserved` is a model's table of those that mean "missing".
    pub(crate) fn new(input: InputType, length: usize, reserved: &[u8]) -> Self {
        let reserved = reserved.first_chunk().map(|&word| i32::from_le_bytes(word));
        let missing = reserved.map_or(f32::NAN, |value| value as f32);
        let (values, missing) = match input {
            InputType::U8 => (Values::U8(Vec::new()), missing),
            InputType::I16 => (Values::I16(Vec::new()), missing),
            InputType::F32 => (Values::F32(Vec::new()), f32::NAN),
        };
        Self { values, input, length, missing }
    }

    /// Takes new values, of which NaN is a missing one. Fails if the type cannot hold them all.
    pub(crate) fn load(&mut self, row: impl IntoIterator<Item = f32>) -> Result<(), CallError> {
        let mut fits = true;
        let row = row.into_iter().map(|value| if value.is_nan() { self.missing } else { value });
        let row = row.inspect(|&value| fits &= self.input.holds(value));
        let length = typed!(&mut self.values, values => fill(values, row));
        if fits && length == self.length { Ok(()) } else { Err(CallError::Row) }
    }

    /// The values, little-endian.
    pub(crate) fn bytes(&self) -> Vec<u8> {
        typed!(&self.values, values => values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }
}

fn fill<T: Value>(values: &mut Vec<T>, row: impl Iterator<Item = f32>) -> usize {
    values.clear();
    values.extend(row.map(T::from_f32));
    values.len()
}
