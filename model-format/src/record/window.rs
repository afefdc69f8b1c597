//! The records in a window's tables. Each reader stands beside its writer.

/// How an axis's values become `i16`: `ceil(value / 2^shift) - offset`, saturated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// One step is `2^shift`.
    pub shift: i8,
    /// The step that becomes 0; see [`Axis::OFFSETS`].
    pub offset: i32,
    /// A missing value repeats the one before it. This stands in at the start of a recording.
    pub first: i16,
}

impl Axis {
    /// The bytes in a record.
    pub const BYTES: usize = 6;
    /// The offsets that a record can hold.
    pub const OFFSETS: core::ops::Range<i32> = -(1 << 23)..1 << 23;
    /// Leaves whole numbers as they are.
    pub const UNCHANGED: Self = Self { shift: 0, offset: 0, first: 0 };

    /// Reads a record.
    #[inline(always)]
    pub const fn read(&[shift, o0, o1, o2, f0, f1]: &[u8; Self::BYTES]) -> Self {
        let offset = i32::from_le_bytes([0, o0, o1, o2]) >> 8;
        Self { shift: shift as i8, offset, first: i16::from_le_bytes([f0, f1]) }
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        let ([o0, o1, o2, _], [f0, f1]) = (self.offset.to_le_bytes(), self.first.to_le_bytes());
        [self.shift as u8, o0, o1, o2, f0, f1]
    }
}

/// The features that every channel has, in the order of their places in the row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Statistic {
    /// The mean, to the nearest step.
    Mean,
    /// The population standard deviation about that mean, rounded down.
    Deviation,
    /// The least value.
    Minimum,
    /// The greatest value.
    Maximum,
    /// The mean absolute difference between neighbours, rounded down, less 32,768 so that it fits.
    Difference,
    /// How often one of two neighbours is below the mean and the other is not.
    Crossings,
}

impl Statistic {
    /// All of them, in order.
    pub const ALL: [Self; 6] = [
        Self::Mean,
        Self::Deviation,
        Self::Minimum,
        Self::Maximum,
        Self::Difference,
        Self::Crossings,
    ];
}

/// What a [`FeatureRecord`] computes. The numbers are part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureKind {
    /// Fills the last ring with the magnitudes of three others, less 32,768 so that they fit.
    Magnitude = 0,
    /// Gives all of a ring's [`Statistic`]s but deviation and crossings. The place is its mean's.
    Level = 1,
    /// Gives those two, after [`FeatureKind::Level`]. The place is again the mean's.
    Spread = 2,
    /// Gives the correlation with the ring `parameter` places on, after the spread of both.
    Correlation = 3,
    /// Gives the band of blocks of `2^parameter` samples.
    Band = 4,
    /// Gives a shape's count, maximum and minimum. Its [`Taps`] follow the record, and the extremes
    /// are shifted right by `parameter`.
    Shape = 5,
    /// Keeps frames. It can only be the first record, and is read by
    /// [`Spectrum::read`](crate::window::Spectrum::read).
    Spectrum = 6,
    /// This and the next three give the [`Summary`](crate::window::Summary) of the same name. `ring`
    /// is a place among the spectrum's axes.
    Energy = 7,
    /// See [`FeatureKind::Energy`].
    Profile = 8,
    /// See [`FeatureKind::Energy`].
    Parts = 9,
    /// See [`FeatureKind::Energy`].
    Dynamics = 10,
}

impl FeatureKind {
    /// Its bit in a window's `kinds`.
    #[inline(always)]
    pub const fn bit(self) -> u32 {
        1 << self as u8
    }

    /// The first byte of its record. From 7 on, a kind takes the bits of the parameter.
    pub const fn code(self, parameter: u8) -> u8 {
        match self as u8 {
            kind @ ..7 => parameter << 3 | kind,
            kind => (kind - 7) << 3 | 7,
        }
    }
}

/// One feature, or a few that are computed together, of a full window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FeatureRecord {
    /// What it computes.
    pub kind: FeatureKind,
    /// A number below 32 whose meaning depends on the kind.
    pub parameter: u8,
    /// The ring that holds its channel.
    pub ring: u8,
    /// The place in the row that it fills. For a magnitude, its two bytes are the other rings.
    pub place: u16,
}

impl FeatureRecord {
    /// The bytes in a record.
    pub const BYTES: usize = 4;

    /// Reads a record, unless this release does not know its kind.
    #[inline(always)]
    pub const fn read(&[code, ring, p0, p1]: &[u8; Self::BYTES]) -> Option<Self> {
        let kind = match code & 7 {
            0 => FeatureKind::Magnitude,
            1 => FeatureKind::Level,
            2 => FeatureKind::Spread,
            3 => FeatureKind::Correlation,
            4 => FeatureKind::Band,
            5 => FeatureKind::Shape,
            6 => FeatureKind::Spectrum,
            _ => match code >> 3 {
                0 => FeatureKind::Energy,
                1 => FeatureKind::Profile,
                2 => FeatureKind::Parts,
                3 => FeatureKind::Dynamics,
                _ => return None,
            },
        };
        Some(Self { kind, parameter: code >> 3, ring, place: u16::from_le_bytes([p0, p1]) })
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        let [p0, p1] = self.place.to_le_bytes();
        [self.kind.code(self.parameter), self.ring, p0, p1]
    }
}

/// What follows the record of a shape. With `a` for the record's ring and `b` for the `other`, the
/// shape at position `t` is `a[t + offsets[0]] - a[t + offsets[1]] + b[t + offsets[2]] - b[t + offsets[3]]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Taps {
    /// Where the four samples lie.
    pub offsets: [u16; 4],
    /// The second ring, which may be the first.
    pub other: u8,
    /// The positions at which the shape is greater are counted. It has 24 bits.
    pub threshold: i32,
}

impl Taps {
    /// Its bytes.
    pub const BYTES: usize = 12;
    /// The places that a shape fills.
    pub const PLACES: usize = 3;

    /// Reads it.
    #[inline(always)]
    pub const fn read(
        &[a0, a1, b0, b1, c0, c1, d0, d1, other, t0, t1, t2]: &[u8; Self::BYTES],
    ) -> Self {
        let (a, b) = (u16::from_le_bytes([a0, a1]), u16::from_le_bytes([b0, b1]));
        let (c, d) = (u16::from_le_bytes([c0, c1]), u16::from_le_bytes([d0, d1]));
        Self { offsets: [a, b, c, d], other, threshold: i32::from_le_bytes([0, t0, t1, t2]) >> 8 }
    }

    /// Writes it.
    pub fn write(&self) -> [u8; Self::BYTES] {
        let [[a0, a1], [b0, b1], [c0, c1], [d0, d1]] = self.offsets.map(u16::to_le_bytes);
        let [t0, t1, t2, _] = self.threshold.to_le_bytes();
        [a0, a1, b0, b1, c0, c1, d0, d1, self.other, t0, t1, t2]
    }

    /// The greatest offset.
    #[inline(always)]
    pub const fn reach(&self) -> usize {
        let [a, b, c, d] = self.offsets;
        let (first, second) = (if a > b { a } else { b }, if c > d { c } else { d });
        (if first > second { first } else { second }) as usize
    }
}
