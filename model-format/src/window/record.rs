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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

/// What is computed for one channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Uses {
    /// The passes over its samples. Without any, the samples are not kept.
    pub flags: u8,
    /// Bit `n` asks for its correlation with the axis `n + 1` places on.
    pub correlations: u8,
    /// Bit `n` asks for the band of blocks of `2^n` samples.
    pub bands: u16,
}

impl Uses {
    /// The bytes in a record.
    pub const BYTES: usize = 4;
    /// The pass that gives mean, minimum, maximum and difference.
    pub const LEVEL: u8 = 1;
    /// The pass that gives deviation and crossings. It needs [`Uses::LEVEL`].
    pub const SPREAD: u8 = 2;
    /// A pass for each of `correlations`. Both axes need [`Uses::SPREAD`].
    pub const CORRELATIONS: u8 = 4;
    /// A pass for each of `bands`.
    pub const BANDS: u8 = 8;

    /// Reads a record.
    #[inline(always)]
    pub const fn read(&[flags, correlations, b0, b1]: &[u8; Self::BYTES]) -> Self {
        Self { flags, correlations, bands: u16::from_le_bytes([b0, b1]) }
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        let [b0, b1] = self.bands.to_le_bytes();
        [self.flags, self.correlations, b0, b1]
    }
}
