//! Division, roots and logarithms from shifts, sums and 32-bit products.
//!
//! A Cortex-M0 has no more than these, and the compiler's helpers for the rest are larger than all
//! the window's kernels together.

use super::LOG_BITS;

/// `sqrt(n << 26) / 2` for `n` from 16 to 64, rounded.
pub const ROOTS: [u16; 49] = {
    let (mut roots, mut at) = ([0; 49], 0);
    while at < roots.len() {
        roots[at] = ((at as u64 + 16) << 26).isqrt().div_ceil(2) as u16;
        at += 1;
    }
    roots
};

/// `dividend / divisor`, for a divisor from 1 to 2³¹ and a quotient that fits.
#[inline(never)]
pub(super) fn divide(mut dividend: u64, mut divisor: u32) -> u32 {
    // Most windows are a power of two long, and then these shifts are the whole division.
    for _ in 0..31 {
        if divisor & 1 != 0 {
            break;
        }
        (dividend, divisor) = (dividend >> 1, divisor >> 1);
    }
    if divisor > 1 {
        // The quotient's bits enter at the bottom as the dividend's leave at the top.
        for _ in 0..32 {
            dividend <<= 1;
            if let Some(rest) = ((dividend >> 32) as u32).checked_sub(divisor) {
                dividend = u64::from(rest) << 32 | u64::from(dividend as u32 | 1);
            }
        }
    }
    dividend as u32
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

/// Half the square root of at most `3 << 30`, to within a step and one part in 8,000.
///
/// It runs for every sample, where [`root`] would take four times as long.
#[inline(always)]
pub(super) fn half_root(mut square: u32) -> i16 {
    let mut places = 0;
    for step in [8, 4, 2, 1] {
        if square >> (32 - 2 * step) == 0 {
            square <<= 2 * step;
            places += step;
        }
    }
    let at = ((square >> 26) as usize).wrapping_sub(16);
    let Some(&[below, above, ..]) = ROOTS.get(at..) else { return 0 };
    let rise = u32::from(above.wrapping_sub(below)).wrapping_mul(square << 6 >> 16) >> 16;
    ((u32::from(below) + rise) >> places) as i16
}

/// `log2(value + 1) << LOG_BITS` for a value below 2⁴⁸, to within 0.012 before the shift.
#[inline(always)]
pub(super) fn logarithm(value: u64) -> i16 {
    const ONE: u32 = 1 << LOG_BITS;
    let (mut rest, mut whole) = (value.wrapping_add(1) << LOG_BITS, 0);
    while rest >= u64::from(2 * ONE) {
        (rest, whole) = (rest >> 1, whole + ONE);
    }
    // log2(1 + f) is close to f + 0.344 f (1 - f).
    let fraction = rest as u32 % ONE;
    (whole + fraction + ((11 * fraction * (ONE - fraction)) >> (LOG_BITS + 5))) as i16
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn division_is_exact(quotient: u32, divisor in 1..=1u32 << 31, less in 0..32u32, rest: u32) {
            let divisor = (divisor >> less).max(1);
            let dividend = u64::from(quotient) * u64::from(divisor) + u64::from(rest % divisor);
            prop_assert_eq!(divide(dividend, divisor), quotient);
        }

        #[test]
        fn roots_are_as_close_as_they_say(square in 0..=3u32 << 30, less in 0..32u32) {
            let square = square >> less;
            prop_assert_eq!(root(square) as u32, square.isqrt().min(32767));
            let half = f64::from(square).sqrt() / 2.0;
            prop_assert!((f64::from(half_root(square)) - half).abs() <= 1.0 + half / 8000.0);
        }

        #[test]
        fn logarithms_are_as_close_as_they_say(value in 0..1u64 << 48, less in 0..49u32) {
            let value = value >> less;
            let found = f64::from(logarithm(value)) / 512.0;
            prop_assert!((found - (value as f64 + 1.0).log2()).abs() <= 0.012);
        }
    }
}
