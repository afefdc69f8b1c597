//! The host's `f32` values, in the type that the device is given.

use arbusto_model::{CallError, InputType, Value};

/// A row or a sample, or several of them.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) values: Values,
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
        Self { values, length, missing }
    }

    /// Takes new values, of which NaN is a missing one. Fails if the type cannot hold them all.
    pub(crate) fn load(&mut self, row: impl IntoIterator<Item = f32>) -> Result<(), CallError> {
        self.load_many([row]).map(drop)
    }

    /// As [`Row::load`], for several rows. Gives their number.
    pub(crate) fn load_many(
        &mut self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = f32>>,
    ) -> Result<usize, CallError> {
        let (length, missing) = (self.length, self.missing);
        typed!(&mut self.values, values => fill(values, rows, length, missing))
    }

    /// The values of row number `at`, little-endian.
    pub(crate) fn bytes(&self, at: usize) -> Vec<u8> {
        typed!(&self.values, values => {
            let row = values.iter().skip(at * self.length).take(self.length);
            row.flat_map(|value| value.to_le_bytes()).collect()
        })
    }
}

fn fill<T: Value>(
    values: &mut Vec<T>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = f32>>,
    length: usize,
    missing: f32,
) -> Result<usize, CallError> {
    values.clear();
    let (mut count, mut fits) = (0, true);
    for row in rows {
        values.extend(row.into_iter().map(|value| {
            let value = if value.is_nan() { missing } else { value };
            fits &= T::TYPE.holds(value);
            T::from_f32(value)
        }));
        count += 1;
        fits &= values.len() == count * length;
    }
    if fits { Ok(count) } else { Err(CallError::Row) }
}
