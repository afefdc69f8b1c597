//! From the frames of a window to its features.
//!
//! A frame weighs the more the nearer it is to the loudest one. So a sound gives the same features
//! wherever it lies in the window, however loud it is, and whatever faint noise surrounds it.

use super::arithmetic::long_division;
use crate::record::spectrum::Spectrum;

/// A frame that is this many steps below the peak weighs nothing: 30 dB, which keeps the weak
/// consonants of a word.
pub(super) const WEIGHED: u32 = 40;
/// Bands are followed this many steps down from the peak: 48 dB. Below that, recordings show the
/// noise of their room.
pub(super) const DEPTH: u32 = 64;
/// Means have this many bits after the point.
pub(super) const FRACTION_BITS: u32 = 4;

/// The frames of one axis.
pub(super) struct Frames<'a> {
    /// A ring of frames.
    bytes: &'a [u8],
    /// The first byte of the oldest.
    oldest: usize,
    bands: usize,
    /// The greatest byte.
    peak: u32,
    /// The sum of the weights.
    total: u32,
}

impl<'a> Frames<'a> {
    /// Weighs the frames.
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8], oldest: usize, bands: usize) -> Option<Self> {
        let mut frames = Self { bytes, oldest, bands, peak: 0, total: 0 };
        frames.weigh()?;
        Some(frames)
    }

    #[inline(never)]
    fn weigh(&mut self) -> Option<()> {
        let mut at = self.bands;
        while let Some(&loudest) = self.bytes.get(at) {
            (self.peak, at) = (self.peak.max(loudest.into()), at + self.bands + 1);
        }
        let mut total = 0;
        self.for_each(self.bands, |weight, _| {
            total += weight;
            Some(())
        })?;
        self.total = total;
        Some(())
    }

    /// Visits the weight of each frame and its byte for `band`, from the oldest frame on.
    #[inline(always)]
    fn for_each(&self, band: usize, mut visit: impl FnMut(u32, u32) -> Option<()>) -> Option<()> {
        let (stride, mut at, mut done) = (self.bands + 1, self.oldest, 0);
        while done < self.bytes.len() {
            let loudest = u32::from(*self.bytes.get(at + self.bands)?);
            visit(
                (loudest + WEIGHED).saturating_sub(self.peak),
                (*self.bytes.get(at + band)?).into(),
            )?;
            (at, done) = (at + stride, done + stride);
            if at >= self.bytes.len() {
                at = 0;
            }
        }
        Some(())
    }

    /// A weighted sum over the sum of all weights.
    #[inline(always)]
    fn mean(&self, sum: u32) -> i16 {
        long_division(sum << FRACTION_BITS, self.total) as i16
    }

    /// Cuts the frames into `parts` of equal weight, and gives each a row of `bands + 1` places with
    /// the mean of how far each band lies above `floor`.
    #[inline(never)]
    fn means(&self, parts: u32, floor: i32, out: &mut [i16]) -> Option<()> {
        for band in 0..self.bands {
            let (mut place, mut sum, mut room) = (band, 0, self.total);
            self.for_each(band, |weight, byte| {
                let (mut weight, height) = (weight * parts, (byte as i32 - floor).max(0) as u32);
                while weight >= room {
                    *out.get_mut(place)? = self.mean(sum + room * height);
                    (weight, place) = (weight - room, place + self.bands + 1);
                    (sum, room) = (0, self.total);
                }
                (sum, room) = (sum + weight * height, room - weight);
                Some(())
            })?;
        }
        Some(())
    }

    /// Fills the places of [`Summary::Energy`](super::Summary::Energy).
    #[inline(always)]
    pub(super) fn energy(&self, out: &mut [i16]) -> Option<()> {
        self.means(1, 0, out)
    }

    /// Fills the places of a [`Summary::Profile`](super::Summary::Profile) for each of `parts`.
    #[inline(never)]
    pub(super) fn profiles(&self, parts: u32, mut out: &mut [i16]) -> Option<()> {
        self.means(parts, self.peak as i32 - DEPTH as i32, out)?;
        for _ in 0..parts {
            let (bands, [level, later @ ..]) = out.split_at_mut_checked(self.bands)? else {
                return None;
            };
            let mut sum = 0;
            for band in &*bands {
                sum += u32::from(*band as u16);
            }
            *level = long_division(sum, self.bands as u32) as i16;
            for band in bands {
                *band = band.wrapping_sub(*level);
            }
            out = later;
        }
        Some(())
    }

    /// Fills the places of [`Summary::Parts`](super::Summary::Parts).
    #[inline(never)]
    pub(super) fn parts(&self, out: &mut [i16]) -> Option<()> {
        self.profiles(Spectrum::PARTS as u32, out)?;
        let stride = self.bands + 1;
        for first in 0..stride {
            let mut sum = 0;
            for part in 0..Spectrum::PARTS {
                sum += i32::from(*out.get(first + part * stride)?);
            }
            for part in 0..Spectrum::PARTS {
                let place = out.get_mut(first + part * stride)?;
                *place = place.wrapping_sub((sum >> Spectrum::PARTS.ilog2()) as i16);
            }
        }
        Some(())
    }

    /// Fills the places of [`Summary::Dynamics`](super::Summary::Dynamics).
    #[inline(never)]
    pub(super) fn dynamics(&self, out: &mut [i16]) -> Option<()> {
        let mut rises = 0;
        for band in 0..self.bands {
            let (mut greatest, mut change, mut last_weight, mut last) = (0, 0, 0, 0);
            rises = 0;
            self.for_each(band, |weight, byte| {
                let height = (byte + DEPTH).saturating_sub(self.peak);
                let shared = weight.min(last_weight);
                (change, rises) =
                    (change + shared * height.abs_diff(last), rises + weight - shared);
                (greatest, last_weight, last) = (greatest.max(height), weight, height);
                Some(())
            })?;
            *out.get_mut(band)? = (greatest << FRACTION_BITS) as i16;
            *out.get_mut(self.bands + band)? = self.mean(change);
        }
        let [duration, onsets] = out.get_mut(2 * self.bands..)?.first_chunk_mut()?;
        (*duration, *onsets) = (self.total as i16, rises as i16);
        Some(())
    }
}
