//! The record of one coordinate of a centre.

/// Where a centre lies along one key, and how widely its rows are spread there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Coordinate {
    /// The key at the centre; see [`Coordinate::POSITIONS`].
    pub position: i16,
    /// Chooses the [weight](Coordinate::weight); see [`Coordinate::PRECISIONS`].
    pub precision: u8,
}

impl Coordinate {
    /// The bytes in a record.
    pub const BYTES: usize = 2;
    /// The positions that a record can hold.
    pub const POSITIONS: core::ops::RangeInclusive<i16> = -1024..=1023;
    /// The precisions that a record can hold.
    pub const PRECISIONS: core::ops::RangeInclusive<u8> = 0..=31;
    /// A weight is this number, divided by the standard deviation in steps of the key.
    pub const UNIT_WEIGHT: u32 = 2048;

    /// Reads a record.
    #[inline(always)]
    pub const fn read(record: &[u8; Self::BYTES]) -> Self {
        Self { position: i16::from_le_bytes(*record) >> 5, precision: record[0] & 31 }
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        (self.position << 5 | self.precision as i16).to_le_bytes()
    }

    /// The weights are 2, 3, 4, 6, 8, 12 and so on, up to 98,304.
    #[inline(always)]
    pub const fn weight(&self) -> u32 {
        (2 + (self.precision & 1) as u32) << (self.precision >> 1 & 15)
    }
}
