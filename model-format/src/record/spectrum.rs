//! The record of a window's spectrum, which comes before all others.

use super::window::FeatureKind;

/// How a stream of samples is cut into frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Framing {
    /// This many samples are added up to one *point*, which lowers the rate.
    pub decimation: u8,
    /// A frame has `2^bits` points.
    pub bits: u8,
    /// The points from one frame to the next.
    pub step: u16,
    /// The frames that are kept: those of one window.
    pub frames: u16,
}

impl Framing {
    /// The least and the greatest `bits`.
    pub const BITS: [u8; 2] = [4, 8];
    /// The most frames in a window. The sum of their weights then fits 15 bits.
    pub const MAX_FRAMES: u16 = 512;

    /// The points in a frame.
    #[inline(always)]
    pub const fn size(&self) -> usize {
        1 << self.bits
    }

    /// The samples from the start of a window's first frame to the end of its last.
    pub const fn span(&self) -> u64 {
        let steps = (self.frames as u64).saturating_sub(1);
        (steps * self.step as u64 + self.size() as u64) * self.decimation as u64
    }

    /// How far the sum of a point's samples is shifted right, so that it fits 16 bits.
    #[inline(always)]
    pub const fn shift(&self) -> u32 {
        let mut shift = 0;
        while 1 << shift < self.decimation as u32 {
            shift += 1;
        }
        shift
    }
}

/// The frames that a window computes as its samples arrive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spectrum<'a> {
    /// Where the frames lie.
    pub framing: Framing,
    /// The axes that have frames.
    pub axes: &'a [u8],
    /// The bins in each band, from bin 1 upwards.
    pub widths: &'a [u8],
}

impl<'a> Spectrum<'a> {
    /// The most bands.
    pub const MAX_BANDS: usize = 64;
    /// The parts into which [`FeatureKind::Parts`] cuts a sound.
    pub const PARTS: usize = 4;
    /// The places in the state that all axes share: the samples in the unfinished point, the place
    /// of the next point, the points until the next frame, and the first byte of the oldest frame.
    pub(crate) const HEADER: usize = 4;
    /// The places in front of an axis's points: its last value, and the two halves of the sum of
    /// the unfinished point.
    pub(crate) const AXIS_HEADER: usize = 3;

    /// Reads the record at the start of `table`, and gives what follows it.
    #[inline(always)]
    pub const fn read(table: &'a [u8]) -> Option<(Self, &'a [u8])> {
        let [code, axes, s0, s1, f0, f1, decimation, bands, ref rest @ ..] = *table else {
            return None;
        };
        let Some((axes, rest)) = rest.split_at_checked(axes as usize) else { return None };
        let Some((widths, rest)) = rest.split_at_checked(bands as usize) else { return None };
        let (step, frames) = (u16::from_le_bytes([s0, s1]), u16::from_le_bytes([f0, f1]));
        let framing = Framing { decimation, bits: code >> 3, step, frames };
        Some((Self { framing, axes, widths }, rest))
    }

    /// Writes the record.
    #[cfg(feature = "alloc")]
    pub fn write(&self) -> alloc::vec::Vec<u8> {
        let Self { framing: Framing { decimation, bits, step, frames }, axes, widths } = *self;
        let start = [FeatureKind::Spectrum.code(bits), axes.len() as u8];
        let counts = [decimation, widths.len() as u8];
        [&start, &step.to_le_bytes(), &frames.to_le_bytes(), &counts, axes, widths].concat()
    }

    /// The bytes of an axis's frames. Each has one for each band, and then the greatest of those.
    #[inline(always)]
    pub const fn frame_bytes(&self) -> usize {
        self.framing.frames as usize * (self.widths.len() + 1)
    }

    /// The places that one axis takes in the state.
    #[inline(always)]
    pub(crate) const fn stride(&self) -> usize {
        Self::AXIS_HEADER + self.framing.size() + self.frame_bytes().div_ceil(2)
    }

    /// The places that it takes in the state: its header, room for one FFT, and its axes.
    #[inline(always)]
    pub(crate) const fn state_len(&self) -> usize {
        Self::HEADER + self.framing.size() + self.axes.len() * self.stride()
    }
}

/// The features that a record takes from the frames of an axis. Loud frames weigh more, and silent
/// ones nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Summary {
    /// Each band's mean. Of all summaries only this one changes with the gain.
    Energy,
    /// Each band's mean less the mean of all bands, and then that mean, measured from the peak.
    Profile,
    /// For each of [`Spectrum::PARTS`] parts of equal weight, its profile less the parts' mean.
    Parts,
    /// Each band's maximum, each band's mean change, the sum of the weights, and that of their rises.
    Dynamics,
}

impl Summary {
    /// All of them.
    pub const ALL: [Self; 4] = [Self::Energy, Self::Profile, Self::Parts, Self::Dynamics];

    /// The kind of its record.
    pub const fn kind(self) -> FeatureKind {
        match self {
            Self::Energy => FeatureKind::Energy,
            Self::Profile => FeatureKind::Profile,
            Self::Parts => FeatureKind::Parts,
            Self::Dynamics => FeatureKind::Dynamics,
        }
    }

    /// The summary that a kind of record computes, if it is one.
    #[inline(always)]
    pub const fn of(kind: FeatureKind) -> Option<Self> {
        match (kind as usize).checked_sub(FeatureKind::Energy as usize) {
            Some(at) if at < Self::ALL.len() => Some(Self::ALL[at]),
            _ => None,
        }
    }

    /// The places that it fills.
    #[inline(always)]
    pub const fn places(self, bands: usize) -> usize {
        match self {
            Self::Energy => bands,
            Self::Profile => bands + 1,
            Self::Parts => Spectrum::PARTS * (bands + 1),
            Self::Dynamics => 2 * bands + 2,
        }
    }
}
