//! One frame of a spectrum: from samples to the logarithm of the power in each band.
//!
//! The loops are small functions of their own, since a Cortex-M0 has registers for no more.

use core::cell::Cell;

use super::arithmetic::opaque_u32;

/// A cosine of 1 is `1 << COSINE_BITS`.
const COSINE_BITS: u32 = 14;
/// The steps of [`COSINES`] in half a turn, which is also half of the largest frame.
const HALF_TURN: usize = 128;

/// `16384 cos(2πk / 256)` for `k` from 0 to 128, to the nearest whole number.
pub const COSINES: [i16; HALF_TURN + 1] = {
    let (mut cosines, mut k) = ([0; HALF_TURN + 1], 0);
    while k <= HALF_TURN {
        // The Taylor series, since `cos` is not available to constants.
        let angle = core::f64::consts::PI * k as f64 / HALF_TURN as f64;
        let (mut sum, mut term, mut n) = (0.0, (1 << COSINE_BITS) as f64, 0.0);
        while n < 40.0 {
            (sum, n) = (sum + term, n + 2.0);
            term *= -angle * angle / (n * (n - 1.0));
        }
        cosines[k] = (sum + 0.5f64.copysign(sum)) as i16;
        k += 1;
    }
    cosines
};

/// A real and an imaginary part. Cells let one loop have two places in the same points.
type Complex = [Cell<i16>; 2];

/// Fills `frame` with a byte for each band, and then the greatest of them. `samples` is a ring of
/// `2^bits` lifted values that starts at `oldest`, and `scratch` is as long.
#[inline(always)]
pub(super) fn compute(
    (samples, oldest): (&[i16], usize),
    bits: u8,
    scratch: &mut [i16],
    widths: &[u8],
    frame: &mut [u8],
) -> Option<()> {
    let (turn, [sum, least, greatest]) = ((2 * HALF_TURN) >> bits, sum_and_extremes(samples));
    // The bits of the range, which hold any sample's distance from the mean.
    let exponent = 32 - normalise(greatest.wrapping_sub(least) | 1).1;
    taper(scratch, samples, oldest, turn, (sum >> bits) as i32, exponent + 1)?;
    let points = Cell::from_mut(scratch).as_slice_of_cells().as_chunks().0;
    transform(points);
    let (loudest, bands) = frame.split_last_mut()?;
    let mut bin = 1;
    *loudest = 0;
    for (byte, &width) in bands.iter_mut().zip(widths) {
        let mut sum = 1u32;
        for _ in 0..width {
            sum = sum.wrapping_add(power(points, bin, bin * turn));
            bin += 1;
        }
        let (top, zeros) = normalise(sum);
        // The four bits after the first round to a quarter of an octave.
        *byte = (8 * exponent + 120 + (((top >> 27) + 3) >> 2)).wrapping_sub(4 * zeros) as u8;
        *loudest = (*loudest).max(*byte);
    }
    Some(())
}

/// The sum, the least and the greatest of lifted samples.
#[inline(never)]
fn sum_and_extremes(samples: &[i16]) -> [u32; 3] {
    let (mut sum, mut least, mut greatest) = (0, u32::MAX, 0);
    for [first, second] in samples.as_chunks().0 {
        let (first, second) = (u32::from(*first as u16), u32::from(*second as u16));
        let (low, high) = if first < second { (first, second) } else { (second, first) };
        (sum, least, greatest) = (sum + low + high, least.min(low), greatest.max(high));
    }
    [sum, least, greatest]
}

/// Shifts a number until its top bit is set, and counts the places.
#[inline(never)]
fn normalise(mut value: u32) -> (u32, u32) {
    let mut places = 0;
    while value >> 26 == 0 && places < 30 {
        (value, places) = (value << 6, places + 6);
    }
    while value as i32 > 0 {
        (value, places) = (value << 1, places + 1);
    }
    (value, places)
}

/// Removes the mean, applies a Hann window and does the first stage of the FFT, whose pairs lie
/// half a frame apart, where the weights add up to 1. Each two samples are one complex point, and
/// a point goes to the place whose bits are those of its own in reverse.
#[inline(never)]
fn taper(
    out: &mut [i16],
    samples: &[i16],
    mut at: usize,
    turn: usize,
    mean: i32,
    shift: u32,
) -> Option<()> {
    let (half, last) = (samples.len() / 2, samples.len().checked_sub(1)?);
    let (mut place, mut angle) = (0, 0);
    while angle < HALF_TURN {
        let weight = ((1 << COSINE_BITS) - i32::from(COSINES[angle])) >> 1;
        let early = (i32::from(samples[at & last] as u16) - mean) * weight;
        let late =
            (i32::from(samples[(at ^ half) & last] as u16) - mean) * ((1 << COSINE_BITS) - weight);
        let [sum, _, difference] = out.get_mut(place..)?.first_chunk_mut()?;
        (*sum, *difference) = (((early + late) >> shift) as i16, ((early - late) >> shift) as i16);
        (at, angle, place) = (at.wrapping_add(1), angle + turn, place ^ 1);
        if place & 1 == 0 {
            let mut bit = half;
            while place & bit != 0 {
                (place, bit) = (place ^ bit, bit >> 1);
            }
            place |= bit;
        }
    }
    Some(())
}

/// The cosine and the sine.
#[inline(always)]
fn twiddle(angle: usize) -> Option<(i32, i32)> {
    Some(((*COSINES.get(angle)?).into(), (*COSINES.get(angle.abs_diff(HALF_TURN / 2))?).into()))
}

/// The other stages of a radix-2 FFT, each of which halves its results.
#[inline(never)]
fn transform(points: &[Complex]) {
    let (mut half, mut turn) = (2, HALF_TURN / 2);
    while half < points.len() {
        let (mut angle, mut rest) = (0, points);
        while let ([_, later @ ..], true) = (rest, angle < HALF_TURN) {
            butterflies(rest, half, angle);
            (rest, angle) = (later, angle + turn);
        }
        (half, turn) = (2 * half, turn / 2);
    }
}

/// The butterflies of one stage that share a twiddle factor, from the first of `points` on.
#[inline(never)]
fn butterflies(points: &[Complex], half: usize, angle: usize) -> Option<()> {
    let (cosine, sine) = twiddle(angle)?;
    let (second, mut at) = (points.get(half..)?, 0);
    let first = points.get(..second.len())?;
    while let (Some(a), Some(b)) = (first.get(at), second.get(at)) {
        let (re, im) = (i32::from(b[0].get()), i32::from(b[1].get()));
        let p = opaque_u32(((re * cosine + im * sine) >> COSINE_BITS) as u32) as i32;
        let q = opaque_u32(((im * cosine - re * sine) >> COSINE_BITS) as u32) as i32;
        combine(&a[0], &b[0], p);
        combine(&a[1], &b[1], q);
        at += 2 * half;
    }
    Some(())
}

#[inline(always)]
fn combine(first: &Cell<i16>, second: &Cell<i16>, turned: i32) {
    let own = i32::from(first.get());
    first.set(((own + turned) >> 1) as i16);
    second.set(((own - turned) >> 1) as i16);
}

/// The power in one bin of the real samples' transform, from that of the complex points.
#[inline(never)]
fn power(points: &[Complex], bin: usize, angle: usize) -> u32 {
    let own = points.get(bin).or(points.first());
    let (Some([a, b]), Some([c, d])) = (own, points.get(points.len().wrapping_sub(bin))) else {
        return 0;
    };
    let Some((cosine, sine)) = twiddle(angle) else { return 0 };
    let (a, c) = (i32::from(a.get()), i32::from(c.get()));
    let (b, d) = (i32::from(b.get()), i32::from(d.get()));
    let re = (a + c + (((b + d) * cosine - (a - c) * sine) >> COSINE_BITS)) >> 1;
    let im = (b - d - (((a - c) * cosine + (b + d) * sine) >> COSINE_BITS)) >> 1;
    (re.wrapping_mul(re) as u32).wrapping_add(im.wrapping_mul(im) as u32)
}
