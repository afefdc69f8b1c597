//! From full rings to a row of features.
//!
//! Rings hold each value plus 32,768, without a sign: a Cortex-M0 loads such numbers faster, and
//! the product of two fits 32 bits.
//!
//! Most features ignore the order of samples, or only ask which are neighbours. Their passes run
//! straight through a ring as if it were a circle, and then subtract the pair of the newest
//! sample and the oldest, which are not neighbours. No sum can overflow for up to
//! [`MAX_KEPT`](super::MAX_KEPT) samples.

use super::arithmetic::{
    WideSum, approximate_root, divide, lift, logarithm, long_division, opaque_u32, root,
};
use super::shape::shape;
use crate::record::spectrum::Summary;
use crate::record::window::FeatureKind::{
    Band, Correlation, Dynamics, Energy, Level, Magnitude, Parts, Profile, Shape, Spectrum, Spread,
};
use crate::record::window::{FeatureRecord, Statistic, Taps};
use crate::schema::window::{CORRELATION_BITS, Window, take};

/// The places in front of a ring's samples, for what one kind of feature leaves for the next: the
/// lifted mean, how far the sum exceeds that mean's multiple, and the deviation.
pub(super) const SUMMARY: usize = 3;

/// A channel's places in the row, up to its bands.
type Statistics = [i16; Statistic::ALL.len()];

#[inline(always)]
fn unsigned(lifted: i16) -> u32 {
    (lifted as u16).into()
}

impl Window<'_> {
    /// Computes every record that reads the rings. Each starts with its `newer` latest samples, and
    /// the older follow.
    #[inline]
    pub(super) fn compute(&self, rings: &mut [i16], newer: usize, row: &mut [i16]) -> Option<()> {
        let (stride, mut table) = (self.stride(), self.spectrum().1);
        while let Some(record) = take(&mut table) {
            let FeatureRecord { kind, parameter, ring, place } = FeatureRecord::read(record)?;
            if self.has(Spectrum) && Summary::of(kind).is_some() {
                continue;
            }
            let (_, later) = rings.split_at_mut_checked(usize::from(ring) * stride)?;
            let own = later.get_mut(..stride)?;
            // For a constant window, the guards leave out the code of the kinds that it lacks.
            match kind {
                Magnitude if self.has(Magnitude) => {
                    let (axes, last) = rings.split_at_mut_checked(self.kept.len() * stride)?;
                    let axis = |ring: u8| axes.get(usize::from(ring) * stride + SUMMARY..);
                    let [y, z] = place.to_le_bytes();
                    magnitudes(last.get_mut(SUMMARY..stride)?, axis(ring)?, axis(y)?, axis(z)?);
                }
                Level if self.has(Level) => {
                    level(own, newer, row.get_mut(place.into()..)?.first_chunk_mut()?);
                }
                Spread if self.has(Spread) => {
                    spread(own, newer, row.get_mut(place.into()..)?.first_chunk_mut()?);
                }
                Correlation if self.has(Correlation) => {
                    let other = later.get(usize::from(parameter) * stride..)?;
                    *row.get_mut(usize::from(place))? = correlation(later.get(..stride)?, other)?;
                }
                Band if self.has(Band) => {
                    let (newer, older) = own.get(SUMMARY..)?.split_at_checked(newer)?;
                    *row.get_mut(usize::from(place))? = band(&[older, newer], parameter.into());
                }
                Shape if self.has(Shape) => {
                    let taps = take(&mut table)?;
                    let axis =
                        |ring: u8| rings.get(usize::from(ring) * stride..)?.get(SUMMARY..stride);
                    let places = row.get_mut(place.into()..)?.first_chunk_mut()?;
                    shape(
                        axis(ring)?,
                        axis(Taps::read(taps).other)?,
                        newer,
                        taps,
                        parameter,
                        places,
                    );
                }
                Magnitude | Level | Spread | Correlation | Band | Shape => {}
                Spectrum | Energy | Profile | Parts | Dynamics => {}
            }
        }
        Some(())
    }
}

/// Visits each sample, four in each iteration, since the loop would take a third of the time.
#[inline(always)]
fn for_each_unrolled(samples: &[i16], mut visit: impl FnMut(u32)) {
    let (fours, rest) = samples.as_chunks();
    for [a, b, c, d] in fours {
        visit(unsigned(*a));
        visit(unsigned(*b));
        visit(unsigned(*c));
        visit(unsigned(*d));
    }
    rest.iter().for_each(|&value| visit(unsigned(value)));
}

/// The newest sample and the oldest.
#[inline(always)]
fn seam(samples: &[i16], newer: usize) -> Option<[u32; 2]> {
    let oldest = samples.get(newer).or(samples.first())?;
    Some([unsigned(*samples.get(newer.wrapping_sub(1))?), unsigned(*oldest)])
}

#[inline(never)]
fn magnitudes(out: &mut [i16], x: &[i16], y: &[i16], z: &[i16]) -> Option<()> {
    let square = |lifted: i16| (unsigned(lifted) as i32 - 32768).pow(2) as u32;
    let (x, y, z) = (x.get(..out.len())?, y.get(..out.len())?, z.get(..out.len())?);
    // Counting down leaves a register free.
    for at in (0..out.len()).rev() {
        out[at] = approximate_root(square(x[at]) + square(y[at]) + square(z[at])) as i16;
    }
    Some(())
}

#[inline(never)]
fn level(ring: &mut [i16], newer: usize, places: &mut Statistics) -> Option<()> {
    let ([lifted_mean, excess, _], samples) = ring.split_first_chunk_mut::<SUMMARY>()?;
    let (length, last) = (samples.len() as u32, unsigned(*samples.last()?));
    let mut extremes = (last, last as u16);
    let (sum, rises) = sum_and_rises(samples, last, &mut extremes);
    let [mean, _, minimum, maximum, difference, _] = places;
    (*minimum, *maximum) = (lift(extremes.0 as i32), lift(extremes.1.into()));
    let divided = divide(sum + length / 2, length);
    (*mean, *lifted_mean) = (lift(divided as i32), divided as i16);
    *excess = (divided >> 16).wrapping_sub(length / 2) as i16;
    // In a circle the falls add up to as much as the rises, so twice the rises is the total.
    let [newest, oldest] = seam(samples, newer)?;
    *difference = lift(long_division(2 * rises - newest.abs_diff(oldest), length - 1) as i32);
    Some(())
}

/// The sum of the samples, and that of the rises from one to the next.
///
/// The extremes stay in memory, for want of registers. Their types differ so that the compiler
/// cannot merge the two stores, which costs two instructions for every sample.
#[inline(never)]
fn sum_and_rises(
    samples: &[i16],
    mut previous: u32,
    (least, greatest): &mut (u32, u16),
) -> (u32, u32) {
    let (mut sum, mut rises) = (0, 0);
    for_each_unrolled(samples, |value| {
        sum += value;
        if value > previous {
            rises += value - previous;
            if value > u32::from(*greatest) {
                *greatest = value as u16;
            }
        } else if value < *least {
            *least = value;
        }
        previous = value;
    });
    (sum, rises)
}

#[inline(never)]
fn spread(ring: &mut [i16], newer: usize, places: &mut Statistics) -> Option<()> {
    let ([mean, _, kept], samples) = ring.split_first_chunk_mut::<SUMMARY>()?;
    let centred = |value: u32| value.wrapping_sub(unsigned(*mean));
    // The count's top bit says whether the last sample was below the mean, which saves a register.
    const BELOW: u32 = 1 << 31;
    let (mut count, mut squares) =
        (centred(unsigned(*samples.last()?)) & BELOW, WideSum::default());
    for_each_unrolled(samples, |value| {
        let value = centred(value);
        if (value ^ count) & BELOW != 0 {
            count = opaque_u32(count.wrapping_add(BELOW + 1));
        }
        squares.add(value.wrapping_mul(value));
    });
    let [_, deviation, .., crossings] = places;
    let [newest, oldest] = seam(samples, newer)?;
    *crossings = count.wrapping_sub((centred(newest) ^ centred(oldest)) >> 31) as i16;
    *deviation = root(squares.mean(samples.len() as u32));
    *kept = *deviation;
    Some(())
}

/// The covariance over the product of the deviations, each of which is first raised by a step. So
/// a still axis gives 0, and one that flickers by a step cannot swing between -1 and 1.
#[inline(never)]
fn correlation(first: &[i16], second: &[i16]) -> Option<i16> {
    let (&[mean, excess, deviation], first) = first.split_first_chunk::<SUMMARY>()?;
    let (&[other_mean, other_excess, other_deviation], second) = second.split_first_chunk()?;
    let length = first.len() as u32;
    // The loop multiplies the samples as they are, and the means' share comes off outside it.
    // Meanwhile 2¹⁶ for each sample keeps the sum from going below zero.
    let cross = |mean, excess: i16| unsigned(mean).wrapping_mul(excess as u32);
    let crosses = cross(mean, other_excess).wrapping_add(cross(other_mean, excess));
    let mut total = products(first, second.get(..first.len())?);
    total.add((length << 16).wrapping_sub(crosses));
    let means = unsigned(mean) * unsigned(other_mean) + (1 << 16);
    let covariance = total.mean(length).wrapping_sub(means) as i32;

    let mut size = covariance.unsigned_abs();
    let mut most = (unsigned(deviation) + 1).wrapping_mul(unsigned(other_deviation) + 1);
    while most >> 15 != 0 {
        (size, most) = (size >> 1, most >> 1);
    }
    let size = long_division(size << CORRELATION_BITS, most) as i16;
    Some(if covariance < 0 { size.wrapping_neg() } else { size })
}

#[inline(never)]
fn products(first: &[i16], second: &[i16]) -> WideSum {
    let mut total = WideSum::default();
    let mut add = |first: &i16, second: &i16| total.add(unsigned(*first) * unsigned(*second));
    let ((fours, rest), (others, other_rest)) = (first.as_chunks(), second.as_chunks());
    for ([a, b, c, d], [e, f, g, h]) in fours.iter().zip(others) {
        add(a, e);
        add(b, f);
        add(c, g);
        add(d, h);
    }
    rest.iter().zip(other_rest).for_each(|(first, second)| add(first, second));
    total
}

/// The logarithm of the energy in one octave of a Haar transform: cuts the window into blocks of
/// `2^octave` samples, and adds up the squared differences between the means of neighbours. `parts`
/// are the window's older samples and its newer.
#[inline(never)]
fn band(parts: &[&[i16]; 2], octave: u32) -> i16 {
    // `total` is the sum of all samples so far, and `start` what it was before this block.
    let (mut total, mut start, mut left) = (0u32, 0, 1u32 << octave);
    let (mut previous, mut energy) = (None, 0u64);
    for part in parts {
        for &value in *part {
            (total, left) = (total + unsigned(value), left - 1);
            if left == 0 {
                let sum = total - start;
                let difference = sum.wrapping_sub(previous.unwrap_or(sum)) as i32 >> octave;
                energy += u64::from(difference.wrapping_mul(difference) as u32);
                (start, left, previous) = (total, 1 << octave, Some(sum));
            }
        }
    }
    logarithm(energy)
}
