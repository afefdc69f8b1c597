//! The two types of score. In memory both are 32-bit words.

use crate::input::is_nan;
use crate::record::ordered;
use crate::schema::Number;

/// The only NaN that a model returns. Cores differ in the one that their arithmetic makes.
const NAN: f32 = f32::from_bits(0x7fc0_0000);

#[inline(always)]
pub(super) fn float(word: i32) -> f32 {
    f32::from_bits(word as u32)
}

#[inline(always)]
pub(super) fn word(value: f32) -> i32 {
    value.to_bits() as i32
}

/// Replaces any NaN by [`NAN`].
#[inline(always)]
pub(super) fn canonical(value: f32) -> f32 {
    if is_nan(word(value)) { NAN } else { value }
}

impl Number {
    #[inline(always)]
    pub(super) fn add(self, first: i32, second: i32) -> i32 {
        match self {
            Self::Integer => first.wrapping_add(second),
            Self::Float => word(float(first) + float(second)),
        }
    }

    /// An integer that sorts as the score does, with NaN lowest.
    #[inline(always)]
    pub(super) fn rank(self, score: i32) -> i32 {
        match self {
            Self::Integer => score,
            Self::Float if is_nan(score) => i32::MIN,
            Self::Float => ordered(score),
        }
    }

    /// The number that a score stands for.
    #[inline(always)]
    pub fn to_f32(self, score: i32) -> f32 {
        match self {
            Self::Integer => score as f32,
            Self::Float => canonical(float(score)),
        }
    }
}
