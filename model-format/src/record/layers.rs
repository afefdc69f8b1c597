//! The records of a network: how each term is scaled, and each layer.

/// The rows of a layer that come before those of its inputs. They multiply constants, and so are
/// its bias.
pub const BIAS_ROWS: usize = 2;

/// What follows the last layer: a header's 0 units, and room for the evaluator to read four bytes
/// from any place in the last row.
pub(crate) const END: [u8; 3] = [0; 3];

/// Turns a term into an input of the first layer: `ceil(term / 2^shift) - offset`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scale {
    /// One step is `2^shift`; see [`NarrowKey::shifts`](super::NarrowKey::shifts).
    pub shift: i8,
    /// The step that becomes 0.
    pub offset: i16,
}

impl Scale {
    /// The bytes in a record.
    pub const BYTES: usize = 3;

    /// Reads a record.
    #[inline(always)]
    pub const fn read(&[shift, low, high]: &[u8; Self::BYTES]) -> Self {
        Self { shift: shift as i8, offset: i16::from_le_bytes([low, high]) }
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        let [low, high] = self.offset.to_le_bytes();
        [self.shift as u8, low, high]
    }
}

/// What stands before a layer's rows of weights. A row has a weight from -8 to 7 for each unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LayerHeader {
    /// The number of sums that the layer gives.
    pub units: u8,
    /// Each input is shifted right by this.
    pub shift: u8,
    /// Each input is then clamped to `0..=top`.
    pub top: u8,
    /// What the first row multiplies. The second multiplies 16 times this.
    pub constant: u8,
}

impl LayerHeader {
    /// The bytes in a record.
    pub const BYTES: usize = 4;

    /// Reads a record.
    #[inline(always)]
    pub const fn read(&[units, shift, top, constant]: &[u8; Self::BYTES]) -> Self {
        Self { units, shift, top, constant }
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        [self.units, self.shift, self.top, self.constant]
    }

    /// The bytes in one row.
    #[inline(always)]
    pub const fn row_bytes(&self) -> usize {
        (self.units as usize).div_ceil(2)
    }

    /// What a weight multiplies if the layer is given `input`, unless that is 0.
    #[inline(always)]
    pub fn activation(&self, input: i32) -> Option<i32> {
        let shifted = input.wrapping_shr(self.shift.into());
        if shifted > 0 { Some(shifted.min(self.top.into())) } else { None }
    }
}

/// One layer as it is stored.
#[derive(Clone, Copy, Debug)]
pub struct EncodedLayer<'a> {
    /// Its header.
    pub header: LayerHeader,
    /// The number of its inputs.
    pub inputs: usize,
    /// Its weights plus 8, two in a byte, the low half first.
    pub rows: &'a [u8],
}

impl<'a> EncodedLayer<'a> {
    /// The layer of `inputs` inputs with which `table` starts, if it does, and the rest.
    pub const fn split(table: &'a [u8], inputs: usize) -> Option<(Self, &'a [u8])> {
        let Some((header @ [1..=255, _, _, _], rest)) = table.split_first_chunk() else {
            return None;
        };
        let header = LayerHeader::read(header);
        match rest.split_at_checked((BIAS_ROWS + inputs) * header.row_bytes()) {
            Some((rows, rest)) => Some((Self { header, inputs, rows }, rest)),
            None => None,
        }
    }

    /// The layers in `table`, of which the first has `inputs` inputs.
    pub fn all(table: &'a [u8], inputs: usize) -> impl Iterator<Item = Self> {
        let next = |&(layer, rest): &(Self, _)| Self::split(rest, layer.header.units.into());
        core::iter::successors(Self::split(table, inputs), next).map(|(layer, _)| layer)
    }

    /// The weight of `unit` in `row`; 0 past the last row.
    pub const fn weight(&self, row: usize, unit: usize) -> i8 {
        let at = row * self.header.row_bytes() + unit / 2;
        let Some((_, [byte, ..])) = self.rows.split_at_checked(at) else { return 0 };
        (*byte >> (unit % 2 * 4) & 15) as i8 - 8
    }

    /// A sum that some inputs give and that no `i16` holds, if there is one.
    pub const fn overflow(&self) -> Option<i32> {
        let (top, mut unit) = (self.header.top as i32, 0);
        while unit < self.header.units as usize {
            let bias = self.weight(0, unit) as i32 + 16 * self.weight(1, unit) as i32;
            let (mut least, mut row) = (bias * self.header.constant as i32, BIAS_ROWS);
            let mut most = least;
            while row < BIAS_ROWS + self.inputs {
                let product = top * self.weight(row, unit) as i32;
                *(if product < 0 { &mut least } else { &mut most }) += product;
                row += 1;
            }
            if least < i16::MIN as i32 {
                return Some(least);
            }
            if most > i16::MAX as i32 {
                return Some(most);
            }
            unit += 1;
        }
        None
    }
}
