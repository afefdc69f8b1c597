//! From full rings to a row of features.
//!
//! Most features ignore the order of samples, or only ask which are neighbours. Their passes run
//! straight through a ring as if it were a circle, and then take back the seam between the newest
//! sample and the oldest. No sum can overflow for up to [`MAX_LENGTH`](super::MAX_LENGTH) samples.

use super::arithmetic::{divide, logarithm, root};
use super::{CORRELATION_BITS, PARTNERS, Statistic, Uses, Window};

const STATISTICS: usize = Statistic::ALL.len();
const MEAN: usize = Statistic::Mean as usize;
const DEVIATION: usize = Statistic::Deviation as usize;

/// A channel's places in the row, up to its bands.
type Statistics = [i16; STATISTICS];

impl Window<'_> {
    /// Fills the places of `row` that the model reads. Each ring starts at `oldest`.
    #[inline(always)]
    pub(super) fn compute(&self, rings: &[i16], oldest: usize, row: &mut [i16]) -> Option<()> {
        let mut rest = rings;
        let mut places = &mut *row;
        for uses in self.channels() {
            let (statistics, later) = places.split_first_chunk_mut()?;
            let bands;
            (bands, places) = later.split_at_mut_checked(self.bands.into())?;
            if uses.flags == 0 {
                continue;
            }
            let ring;
            (ring, rest) = rest.split_at_checked(self.length.into())?;
            let flags = uses.flags & self.totals.flags;
            if flags & Uses::LEVEL != 0 {
                level(ring, oldest, statistics);
            }
            if flags & Uses::SPREAD != 0 {
                spread(ring, oldest, statistics);
            }
            if flags & Uses::BANDS != 0 {
                for (octave, place) in (0..).zip(bands) {
                    if uses.bands.wrapping_shr(octave) & 1 != 0 {
                        *place = band(ring, oldest, octave);
                    }
                }
            }
        }
        if self.totals.flags & Uses::CORRELATIONS != 0 { self.correlate(rings, row) } else { None }
    }

    #[inline(always)]
    fn correlate(&self, mut rings: &[i16], row: &mut [i16]) -> Option<()> {
        let (length, stride) = (usize::from(self.length), STATISTICS + usize::from(self.bands));
        let channels = self.uses.as_chunks().0;
        let (mut statistics, places) = row.split_at_mut_checked(channels.len() * stride)?;
        let (mut axes, mut places) = (channels.get(..self.axes.into())?, places.iter_mut());
        while let [first, partners @ ..] = axes {
            let Uses { flags, mut correlations, .. } = Uses::read(first);
            let (mut ring, mut at) = (length, stride);
            for partner in partners.iter().take(PARTNERS) {
                let place = places.next()?;
                if correlations & 1 != 0 {
                    *place = correlation(
                        [rings.get(..length)?, rings.get(ring..)?],
                        [statistics.first_chunk()?, statistics.get(at..)?.first_chunk()?],
                    );
                }
                if Uses::read(partner).flags != 0 {
                    ring += length;
                }
                (correlations, at) = (correlations >> 1, at + stride);
            }
            if flags != 0 {
                rings = rings.get(length..)?;
            }
            (axes, statistics) = (partners, statistics.get_mut(stride..)?);
        }
        Some(())
    }
}

/// The newest sample and the oldest.
#[inline(always)]
fn seam(ring: &[i16], oldest: usize) -> Option<(i32, i32)> {
    let newest = ring.get(oldest.wrapping_sub(1)).or(ring.last())?;
    Some((i32::from(*newest), i32::from(*ring.get(oldest)?)))
}

#[inline(never)]
fn level(ring: &[i16], oldest: usize, statistics: &mut Statistics) -> Option<()> {
    let mut previous = i32::from(*ring.last()?);
    let (mut sum, mut rises, mut least, mut greatest) = (0i32, 0i32, previous, previous);
    for &value in ring {
        let value = i32::from(value);
        sum = sum.wrapping_add(value);
        if value > previous {
            rises = rises.wrapping_add(value - previous);
            greatest = greatest.max(value);
        } else {
            least = least.min(value);
        }
        previous = value;
    }
    // Round a circle, the falls add up to as much as the rises.
    let (length, (newest, oldest)) = (ring.len() as u32, seam(ring, oldest)?);
    let travel = (2 * rises as u32).wrapping_sub(newest.abs_diff(oldest));
    let lifted = (sum as u32).wrapping_add((length << 15) + length / 2);
    let [mean, _, minimum, maximum, difference, _] = statistics;
    (*minimum, *maximum) = (least as i16, greatest as i16);
    *mean = divide(lifted.into(), length) as i16 ^ i16::MIN;
    *difference = divide(travel.into(), length - 1) as i16 ^ i16::MIN;
    Some(())
}

#[inline(never)]
fn spread(ring: &[i16], oldest: usize, statistics: &mut Statistics) -> Option<()> {
    let [mean, deviation, .., crossings] = statistics;
    let mean = i32::from(*mean);
    let (mut previous, mut count, mut squares) = (i32::from(*ring.last()?) - mean, 0u32, 0u64);
    for &value in ring {
        let value = i32::from(value) - mean;
        count += (value ^ previous) as u32 >> 31;
        squares += u64::from(value.wrapping_mul(value) as u32);
        previous = value;
    }
    let (newest, oldest) = seam(ring, oldest)?;
    *crossings = count.wrapping_sub(((newest - mean) ^ (oldest - mean)) as u32 >> 31) as i16;
    *deviation = root(divide(squares, ring.len() as u32));
    Some(())
}

/// The covariance over the product of the deviations, each of which is first raised by a step. So
/// a still axis gives 0, and one that flickers by a step cannot swing between -1 and 1.
#[inline(never)]
fn correlation([first, second]: [&[i16]; 2], [of_first, of_second]: [&Statistics; 2]) -> i16 {
    let (first_mean, second_mean) = (i32::from(of_first[MEAN]), i32::from(of_second[MEAN]));
    let mut sum = 0i64;
    for (&first, &second) in first.iter().zip(second) {
        // Halving one factor lets the product fit 32 bits.
        let half = (i32::from(first) - first_mean) >> 1;
        sum += i64::from(half.wrapping_mul(i32::from(second) - second_mean));
    }
    let covariance = divide(sum.unsigned_abs() << 1, first.len() as u32);
    let raised = |statistics: &Statistics| u32::from(statistics[DEVIATION] as u16) + 1;
    let deviations = raised(of_first).wrapping_mul(raised(of_second));
    let size = divide(u64::from(covariance) << CORRELATION_BITS, deviations) as i16;
    if sum < 0 { size.wrapping_neg() } else { size }
}

/// The logarithm of the energy in one octave of a Haar transform: cuts the window into blocks of
/// `2^octave` samples, and adds up the squared differences between the means of neighbours.
#[inline(never)]
fn band(ring: &[i16], oldest: usize, octave: u32) -> i16 {
    let (mut at, mut previous, mut energy) = (oldest, None, 0u64);
    for _ in 0..ring.len().wrapping_shr(octave) {
        let mut sum = 0i32;
        for _ in 0..1u32.wrapping_shl(octave) {
            if at >= ring.len() {
                at = 0;
            }
            sum = sum.wrapping_add(ring.get(at).map_or(0, |&value| value.into()));
            at += 1;
        }
        let difference = sum.wrapping_sub(previous.unwrap_or(sum)).wrapping_shr(octave);
        energy += u64::from(difference.wrapping_mul(difference) as u32);
        previous = Some(sum);
    }
    logarithm(energy)
}
