//! The three types that a row can have.

use serde::{Deserialize, Serialize};

/// The type of the values that the device is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum InputType {
    /// Whole numbers from 0 to 255.
    U8,
    /// Whole numbers from -32768 to 32767.
    I16,
    /// Single-precision floats. NaN is a missing value.
    #[default]
    F32,
}

impl InputType {
    /// The bytes in one value.
    pub const fn bytes(self) -> usize {
        match self {
            Self::U8 => 1,
            Self::I16 => 2,
            Self::F32 => 4,
        }
    }

    /// The Rust name of the type.
    pub const fn name(self) -> &'static str {
        match self {
            Self::U8 => "u8",
            Self::I16 => "i16",
            Self::F32 => "f32",
        }
    }

    /// The least and the greatest value.
    pub const fn range(self) -> (f32, f32) {
        match self {
            Self::U8 => (0.0, u8::MAX as f32),
            Self::I16 => (i16::MIN as f32, i16::MAX as f32),
            Self::F32 => (f32::NEG_INFINITY, f32::INFINITY),
        }
    }

    /// Whether the type holds `value` exactly.
    pub fn holds(self, value: f32) -> bool {
        let (low, high) = self.range();
        self == Self::F32 || (low <= value && value <= high && value as i32 as f32 == value)
    }
}

/// A type of input value: `u8`, `i16` or `f32`.
pub trait Value: Copy + sealed::Sealed {
    /// Its name in a model.
    const TYPE: InputType;

    /// The integer itself, or the float's bits.
    fn word(self) -> i32;

    /// The same number as a float.
    fn to_f32(self) -> f32;

    /// The nearest value towards zero that the type holds.
    fn from_f32(value: f32) -> Self;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for u8 {}
    impl Sealed for i16 {}
    impl Sealed for f32 {}
}

macro_rules! value {
    ($type:ty, $name:ident, $word:expr) => {
        impl Value for $type {
            const TYPE: InputType = InputType::$name;

            #[inline(always)]
            fn word(self) -> i32 {
                $word(self)
            }

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self.into()
            }

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                value as Self
            }
        }
    };
}

value!(u8, U8, i32::from);
value!(i16, I16, i32::from);
value!(f32, F32, |value: f32| value.to_bits() as i32);

/// Whether a float with these bits is NaN, found without floating-point code.
#[inline(always)]
pub(crate) const fn is_nan(bits: i32) -> bool {
    (bits as u32) << 1 > 0xff00_0000
}
