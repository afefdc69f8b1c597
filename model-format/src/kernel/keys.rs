//! From a row to keys.

use super::number::{float, word};
use super::pairs;
use crate::input::{InputType, Value, is_nan};
use crate::record::{KeyKind, NarrowKey, ScaledKey};

/// Float terms saturate at ±2⁶⁰, so that an infinite or huge input still ranks the classes by
/// their weights, where it would otherwise tie them all at infinity.
const TERM_LIMIT: u32 = (127 + 60) << 23;

/// The value in a column, unless it is NaN or listed in `missing`.
#[inline(always)]
pub fn present<T: Value>(row: &[T], column: u16, missing: &[u8]) -> Option<T> {
    let value = *row.get(usize::from(column))?;
    if T::TYPE == InputType::F32 && is_nan(value.word()) {
        return None;
    }
    for &reserved in missing.as_chunks().0 {
        if i32::from_le_bytes(reserved) == value.word() {
            return None;
        }
    }
    Some(value)
}

/// `ceil(value / 2^shift)` in integer arithmetic. Beyond ±2²⁹ only its sign and size are right.
#[inline(always)]
pub fn step<T: Value>(value: T, shift: i8) -> i32 {
    let bits = value.word();
    // Rounding up is rounding the negated value down, which an arithmetic shift does.
    let (negated, places) = if T::TYPE == InputType::F32 {
        if bits << 1 == 0 {
            return 0;
        }
        let mantissa = ((bits << 8 | i32::MIN) as u32 >> 2) as i32;
        let exponent = ((bits << 1) as u32 >> 24) as i32;
        let places = (i32::from(shift) + 156 - exponent).clamp(0, 31);
        (if bits < 0 { mantissa } else { -mantissa }, places)
    } else {
        (-bits << 14, i32::from(shift) + 14)
    };
    -negated.wrapping_shr(places as u32)
}

impl NarrowKey {
    /// The key of a value that is not missing.
    #[inline(always)]
    pub fn apply<T: Value>(&self, value: T, limit: i16) -> i16 {
        let steps = step(value, self.shift) - self.offset;
        match self.kind {
            KeyKind::Value => steps.min(limit.into()).max((!limit).into()) as i16,
            KeyKind::Is => (steps == 0).into(),
            KeyKind::Zero => 0,
        }
    }
}

impl ScaledKey {
    /// The key of a value that is not missing.
    #[inline(always)]
    pub fn apply(&self, value: f32) -> f32 {
        let centred = value * self.scale - self.centre;
        match self.kind {
            KeyKind::Value => saturate(centred),
            KeyKind::Is if word(centred) << 1 == 0 => 1.0,
            KeyKind::Is | KeyKind::Zero => 0.0,
        }
    }
}

/// Limits a float term to ±2⁶⁰. NaN, whose sign differs between cores, becomes 0.
#[inline(always)]
pub fn saturate(term: f32) -> f32 {
    let (sign, size) = (term.to_bits() & 1 << 31, term.to_bits() & !(1 << 31));
    if is_nan(word(term)) { 0.0 } else { f32::from_bits(sign | size.min(TERM_LIMIT)) }
}

/// Fills `keys` from a table of [`NarrowKey`]s.
#[inline]
pub(crate) fn narrow<T: Value>(
    table: &[u8],
    limit: i16,
    missing: &[u8],
    row: &[T],
    keys: &mut [i16],
) {
    pairs::fill(keys, table.as_chunks().0, |key, record| {
        let record = NarrowKey::read(record);
        *key = match present(row, record.column, missing) {
            Some(value) => record.apply(value, limit),
            None => record.missing,
        };
    });
}

/// Fills `keys` with columns as they are, NaN for a missing value, and 0 or 1 for a test.
#[inline]
pub(crate) fn exact<T: Value>(table: &[u8], missing: &[u8], row: &[T], keys: &mut [f32]) {
    pairs::fill(keys, table.as_chunks().0, |key, record| {
        let record = NarrowKey::read(record);
        let truth = |key: i16| float(if key == 0 { 0 } else { word(1.0) });
        *key = match (present(row, record.column, missing), record.kind) {
            (Some(value), KeyKind::Value) => value.to_f32(),
            (None, KeyKind::Value) => f32::NAN,
            (Some(value), _) => truth(record.apply(value, 0)),
            (None, _) => truth(record.missing),
        };
    });
}

/// Fills `keys` from a table of [`ScaledKey`]s.
#[inline]
pub(crate) fn scaled<T: Value>(table: &[u8], missing: &[u8], row: &[T], keys: &mut [f32]) {
    pairs::fill(keys, table.as_chunks().0, |key, record| {
        let record = ScaledKey::read(record);
        *key = match present(row, record.column, missing) {
            Some(value) => record.apply(value.to_f32()),
            None => record.missing,
        };
    });
}
