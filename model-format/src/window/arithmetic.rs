//! Division, roots and logarithms from shifts, sums and 32-bit products.
//!
//! A Cortex-M0 has no more than these, and the compiler's helpers for the rest are larger than all
//! the window's kernels together.

use crate::kernel::opaque;
use crate::schema::window::LOG_BITS;

/// `sqrt(n << 26)` for `n` from 0 to 64, rounded down and limited to 16 bits.
pub const ROOTS: [u16; 65] = {
    let (mut roots, mut at) = ([u16::MAX; 65], 0);
    while at < roots.len() - 1 {
        roots[at] = ((at as u32) << 26).isqrt() as u16;
        at += 1;
    }
    roots
};

/// Adds 32,768 to a value, or takes it away again.
#[inline(always)]
pub(super) fn lift(value: i32) -> i16 {
    value as i16 ^ i16::MIN
}

/// The quotient, which must fit 16 bits, and above it the remainder. The divisor is at most 2¹⁵.
#[inline(always)]
pub(super) fn divide(dividend: u32, divisor: u32) -> u32 {
    // Most windows are a power of two long, and for a constant model the compiler knows it.
    if divisor.is_power_of_two() {
        (dividend & (divisor - 1)) << 16 | dividend >> divisor.trailing_zeros()
    } else {
        long_division(dividend, divisor)
    }
}

/// [`divide`], for any divisor in the same time.
#[inline(never)]
pub(super) fn long_division(mut dividend: u32, divisor: u32) -> u32 {
    // The quotient's bits enter at the bottom as the dividend's leave at the top.
    let step = (divisor << 16).wrapping_sub(1);
    for _ in 0..16 {
        dividend <<= 1;
        if dividend > step {
            dividend -= step;
        }
    }
    dividend
}

/// Makes the compiler compute `value` at this point. It would otherwise regroup the sums of an
/// unrolled loop, for which a Cortex-M0 has too few registers.
#[inline(always)]
pub(super) fn opaque_u32(value: u32) -> u32 {
    opaque(value as usize) as u32
}

/// A sum of up to 2¹⁵ numbers of 32 bits, without the carries that would cost a register.
#[derive(Clone, Copy, Default)]
pub(super) struct WideSum {
    /// The sum's low 32 bits.
    wrapped: u32,
    /// The sum of the numbers' high halves.
    highs: u32,
}

impl WideSum {
    #[inline(always)]
    pub(super) fn add(&mut self, value: u32) {
        self.wrapped = opaque_u32(self.wrapped.wrapping_add(value));
        self.highs = opaque_u32(self.highs + (value >> 16));
    }

    /// The sum divided by `count`, rounded down, which must fit 32 bits.
    #[inline(never)]
    pub(super) fn mean(self, count: u32) -> u32 {
        let lows = self.wrapped.wrapping_sub(self.highs << 16);
        let high = divide(self.highs + (lows >> 16), count);
        high << 16 | divide(high & 0xffff_0000 | lows & 0xffff, count) & 0xffff
    }
}

/// The square root, rounded down and limited to 32,767.
#[inline(always)]
pub(super) fn root(square: u32) -> i16 {
    let (mut root, mut bit) = (0u32, 1 << 14);
    while bit != 0 {
        if (root | bit).wrapping_mul(root | bit) <= square {
            root |= bit;
        }
        bit >>= 1;
    }
    root as i16
}

/// The square root of at most `3 << 30`, to within two steps and one part in 8,000, by a straight
/// line between two [`ROOTS`]. It runs for every sample, where [`root`] would take five times as
/// long.
#[inline(always)]
pub(super) fn approximate_root(square: u32) -> u16 {
    let (mut square, mut weight) = (square.wrapping_add(1), 1 << 16);
    // Sensors of 12 bits are common, and would take five iterations.
    if square >> 22 == 0 {
        (square, weight) = (opaque_u32(square << 10), weight >> 5);
    }
    while square < 1 << 30 {
        (square, weight) = (square << 2, weight >> 1);
    }
    let at = (square >> 26) as usize;
    let (below, above) = (u32::from(ROOTS[at]), u32::from(ROOTS[at + 1]));
    let fraction = (square >> 10) & 0xffff;
    (((below + (((above - below) * fraction) >> 16)) * weight) >> 16) as u16
}

/// `log2(value + 1) << LOG_BITS` for a value below 2⁴⁷, to within 0.014 before the shift.
#[inline(always)]
pub(super) fn logarithm(value: u64) -> i16 {
    const ONE: u32 = 1 << LOG_BITS;
    let (mut rest, mut whole) = match value + 1 {
        value if value >> 32 == 0 => (value as u32, 31 * ONE),
        value => ((value >> 16) as u32, 47 * ONE),
    };
    while rest < 1 << 31 {
        (rest, whole) = (rest << 1, whole - ONE);
    }
    // log2(1 + f) is close to f + 0.344 f (1 - f).
    let fraction = (rest >> (31 - LOG_BITS)) % ONE;
    (whole + fraction + ((11 * fraction * (ONE - fraction)) >> (LOG_BITS + 5))) as i16
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Numbers of every size up to `bits` bits, with the ends of each.
    fn numbers(bits: u32) -> impl Iterator<Item = u64> {
        let patterns = (0..300u64).map(|at| at.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let patterns = patterns.chain([1 << 63, u64::MAX]);
        patterns.flat_map(move |pattern| (1..=bits).map(move |size| pattern >> (64 - size)))
    }

    #[test]
    fn division_gives_the_quotient_and_the_remainder() {
        for divisor in numbers(15).map(|number| number as u32 + 1) {
            for (quotient, rest) in [(0, 0), (1, divisor / 2), (40_001, 0), (65_535, divisor - 1)] {
                assert_eq!(divide(quotient * divisor + rest, divisor), rest << 16 | quotient);
            }
        }
    }

    #[test]
    fn a_total_of_the_largest_numbers_does_not_overflow() {
        let mut total = WideSum::default();
        (0..1 << 15).for_each(|_| total.add(u32::MAX));
        assert_eq!(total.mean(1 << 15), u32::MAX);
    }

    #[test]
    fn roots_are_as_close_as_they_say() {
        for square in numbers(32).map(|number| number as u32) {
            assert_eq!(root(square) as u32, square.isqrt().min(32767));
            let square = square.min(3 << 30);
            let exact = f64::from(square).sqrt();
            assert!((f64::from(approximate_root(square)) - exact).abs() <= 2.0 + exact / 8000.0);
        }
    }

    #[test]
    fn logarithms_are_as_close_as_they_say() {
        for value in numbers(47) {
            let found = f64::from(logarithm(value)) / 512.0;
            assert!((found - (value as f64 + 1.0).log2()).abs() <= 0.014, "{value}");
        }
    }
}
