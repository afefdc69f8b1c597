//! The three types that a row can have.

use crate::schema::InputType;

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
pub(super) const fn is_nan(bits: i32) -> bool {
    (bits as u32) << 1 > 0xff00_0000
}
