//! The fixed-size records in a model's tables. Each reader stands beside its writer.

mod centre;
pub mod layers;
pub(crate) mod spectrum;
pub(crate) mod window;

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

pub use self::centre::Coordinate;
#[cfg(feature = "alloc")]
use crate::error::SpecError;
use crate::input::InputType;

/// The most columns that a row can have: a key record has 14 bits for one.
pub const MAX_COLUMNS: usize = 1 << KIND_SHIFT;

const KIND_SHIFT: u32 = 14;

/// What a key takes from its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KeyKind {
    /// The value.
    Value = 0,
    /// 1 if the value is one category, otherwise 0.
    Is = 1,
    /// 0, so that only a missing value stands out.
    Zero = 2,
}

#[inline(always)]
const fn read_source(bytes: [u8; 2]) -> (u16, KeyKind) {
    let source = u16::from_le_bytes(bytes);
    let kind = match source >> KIND_SHIFT {
        0 => KeyKind::Value,
        1 => KeyKind::Is,
        _ => KeyKind::Zero,
    };
    (source & (MAX_COLUMNS as u16 - 1), kind)
}

/// The column and the number of the kind at the start of a key record, whether or not they exist.
pub(crate) const fn unchecked_source(bytes: [u8; 2]) -> (u16, u16) {
    (read_source(bytes).0, u16::from_le_bytes(bytes) >> KIND_SHIFT)
}

const fn write_source(column: u16, kind: KeyKind) -> [u8; 2] {
    (column | (kind as u16) << KIND_SHIFT).to_le_bytes()
}

/// An integer key. With `step = ceil(value / 2^shift)`, it is `step - offset`, saturated, or for
/// [`KeyKind::Is`] whether `step == offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NarrowKey {
    /// The column that it reads.
    pub column: u16,
    /// What it takes from the column.
    pub kind: KeyKind,
    /// One step is `2^shift`; see [`NarrowKey::shifts`].
    pub shift: i8,
    /// The step that becomes key 0; see [`NarrowKey::OFFSETS`].
    pub offset: i32,
    /// The key of a missing value.
    pub missing: i16,
}

impl NarrowKey {
    /// The bytes in a record.
    pub const BYTES: usize = 8;
    /// The offsets that a record can hold.
    pub const OFFSETS: core::ops::Range<i32> = -(1 << 23)..1 << 23;

    /// The shifts for which the key is exact on every value of `input`.
    pub const fn shifts(input: InputType) -> core::ops::RangeInclusive<i8> {
        match input {
            InputType::F32 => -125..=99,
            InputType::U8 | InputType::I16 => -14..=17,
        }
    }

    /// Reads a record.
    #[inline(always)]
    pub const fn read(&[c0, c1, shift, o0, o1, o2, m0, m1]: &[u8; Self::BYTES]) -> Self {
        let (column, kind) = read_source([c0, c1]);
        let offset = i32::from_le_bytes([0, o0, o1, o2]) >> 8;
        Self { column, kind, shift: shift as i8, offset, missing: i16::from_le_bytes([m0, m1]) }
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        let [c0, c1] = write_source(self.column, self.kind);
        let [o0, o1, o2, _] = self.offset.to_le_bytes();
        let [m0, m1] = self.missing.to_le_bytes();
        [c0, c1, self.shift as u8, o0, o1, o2, m0, m1]
    }
}

/// A float key: `value * scale - centre`, or for [`KeyKind::Is`] whether that is zero.
///
/// This order serves both kinds of scaler. It rounds as one that scales first does; and with a
/// power of two for `scale`, a large constant part costs no digits, as if it were subtracted first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScaledKey {
    /// The column that it reads.
    pub column: u16,
    /// What it takes from the column.
    pub kind: KeyKind,
    /// Subtracted from the scaled value.
    pub centre: f32,
    /// The factor.
    pub scale: f32,
    /// The key of a missing value.
    pub missing: f32,
}

impl ScaledKey {
    /// The bytes in a record.
    pub const BYTES: usize = 14;

    /// Reads a record.
    #[inline(always)]
    pub const fn read(record: &[u8; Self::BYTES]) -> Self {
        let &[k0, k1, c0, c1, c2, c3, s0, s1, s2, s3, m0, m1, m2, m3] = record;
        let (column, kind) = read_source([k0, k1]);
        Self {
            column,
            kind,
            centre: f32::from_le_bytes([c0, c1, c2, c3]),
            scale: f32::from_le_bytes([s0, s1, s2, s3]),
            missing: f32::from_le_bytes([m0, m1, m2, m3]),
        }
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        let [k0, k1] = write_source(self.column, self.kind);
        let [c0, c1, c2, c3] = self.centre.to_le_bytes();
        let [s0, s1, s2, s3] = self.scale.to_le_bytes();
        let [m0, m1, m2, m3] = self.missing.to_le_bytes();
        [k0, k1, c0, c1, c2, c3, s0, s1, s2, s3, m0, m1, m2, m3]
    }
}

/// An integer term that is `(terms[first] * terms[second]) >> shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Product {
    /// An earlier term.
    pub first: u8,
    /// An earlier term, which may be the same.
    pub second: u8,
    /// From 0 to 31.
    pub shift: u8,
}

impl Product {
    /// The bytes in a record.
    pub const BYTES: usize = 3;

    /// Reads a record.
    #[inline(always)]
    pub const fn read(&[first, second, shift]: &[u8; Self::BYTES]) -> Self {
        Self { first, second, shift }
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        [self.first, self.second, self.shift]
    }
}

/// The bytes in the record of a float product: the `u16` indices of two earlier terms.
pub(crate) const FLOAT_PRODUCT_BYTES: usize = 4;

/// Reads the record of a float product.
#[inline(always)]
pub(crate) const fn read_float_product(&[a0, a1, b0, b1]: &[u8; FLOAT_PRODUCT_BYTES]) -> [u16; 2] {
    [u16::from_le_bytes([a0, a1]), u16::from_le_bytes([b0, b1])]
}

/// Writes the record of a float product.
#[cfg(feature = "alloc")]
pub(crate) const fn write_float_product([first, second]: [u16; 2]) -> [u8; FLOAT_PRODUCT_BYTES] {
    ((second as u32) << 16 | first as u32).to_le_bytes()
}

/// The integer that sorts as the float with these bits does; both zeros give 0.
#[inline(always)]
pub const fn ordered(bits: i32) -> i32 {
    if bits < 0 { i32::MIN.wrapping_sub(bits) } else { bits }
}

/// The float that [`ordered`] maps to `key`.
pub const fn unordered(key: i32) -> f32 {
    f32::from_bits(ordered(key) as u32)
}

/// Reads a table of the values that mean "missing".
#[cfg(feature = "alloc")]
pub(crate) fn read_missing(input: InputType, table: &[u8]) -> Vec<f32> {
    let value = |&word| match input {
        InputType::F32 => f32::from_le_bytes(word),
        InputType::U8 | InputType::I16 => i32::from_le_bytes(word) as f32,
    };
    let mut values: Vec<f32> = table.as_chunks().0.iter().map(value).collect();
    values.dedup();
    values
}

/// Writes a table of the values that mean "missing". A float zero has an entry for each sign.
#[cfg(feature = "alloc")]
pub(crate) fn write_missing(input: InputType, values: &[f32]) -> Result<Vec<u8>, SpecError> {
    let mut words = Vec::new();
    for &value in values {
        match input {
            _ if value.is_nan() || !input.holds(value) => {
                return Err(SpecError::Invalid(
                    "a value reserved as missing does not fit the input type",
                ));
            }
            InputType::F32 if value == 0.0 => words.extend([0, i32::MIN]),
            InputType::F32 => words.push(value.to_bits() as i32),
            InputType::U8 | InputType::I16 => words.push(value as i32),
        }
    }
    Ok(words.into_iter().flat_map(i32::to_le_bytes).collect())
}
