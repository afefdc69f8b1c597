//! The fixed-size records in a model's tables. Each reader stands beside its writer.

use crate::schema::{Forest, Width};

/// The most columns that a row can have: a key record has 14 bits for one.
pub const MAX_COLUMNS: usize = 1 << KIND_SHIFT;

const KIND_SHIFT: u32 = 14;

/// What a key takes from its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum KeyKind {
    /// The value.
    Value = 0,
    /// 1 if the value is one category, otherwise 0.
    Is = 1,
    /// 0, so that only a missing value stands out.
    Zero = 2,
}

#[inline(always)]
const fn read_source(bytes: [u8; 2]) -> (u16, KeyKind) {
    let source = u16::from_le_bytes(bytes);
    let kind = match source >> KIND_SHIFT {
        0 => KeyKind::Value,
        1 => KeyKind::Is,
        _ => KeyKind::Zero,
    };
    (source & (MAX_COLUMNS as u16 - 1), kind)
}

/// Whether the key record that starts with these bytes has a kind and one of `columns` columns.
pub(crate) const fn source_exists(bytes: [u8; 2], columns: u16) -> bool {
    u16::from_le_bytes(bytes) >> KIND_SHIFT <= KeyKind::Zero as u16
        && read_source(bytes).0 < columns
}

const fn write_source(column: u16, kind: KeyKind) -> [u8; 2] {
    (column | (kind as u16) << KIND_SHIFT).to_le_bytes()
}

/// An integer key. With `step = ceil(value / 2^shift)`, it is `step - offset`, saturated, or for
/// [`KeyKind::Is`] whether `step == offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NarrowKey {
    /// The column that it reads.
    pub column: u16,
    /// What it takes from the column.
    pub kind: KeyKind,
    /// One step is `2^shift`; see [`NarrowKey::shifts`].
    pub shift: i8,
    /// The step that becomes key 0; see [`NarrowKey::OFFSETS`].
    pub offset: i32,
    /// The key of a missing value.
    pub missing: i16,
}

impl NarrowKey {
    /// The bytes in a record.
    pub const BYTES: usize = 8;
    /// The offsets that a record can hold.
    pub const OFFSETS: core::ops::Range<i32> = -(1 << 23)..1 << 23;

    /// The shifts for which the key is exact on every value of `input`.
    pub const fn shifts(input: crate::InputType) -> core::ops::RangeInclusive<i8> {
        match input {
            crate::InputType::F32 => -125..=99,
            _ => -14..=17,
        }
    }

    /// Whether `shift` is one of [`NarrowKey::shifts`].
    pub(crate) const fn allows(input: crate::InputType, shift: i8) -> bool {
        let shifts = Self::shifts(input);
        *shifts.start() <= shift && shift <= *shifts.end()
    }

    /// Reads a record.
    #[inline(always)]
    pub const fn read(&[c0, c1, shift, o0, o1, o2, m0, m1]: &[u8; Self::BYTES]) -> Self {
        let (column, kind) = read_source([c0, c1]);
        let offset = i32::from_le_bytes([0, o0, o1, o2]) >> 8;
        Self { column, kind, shift: shift as i8, offset, missing: i16::from_le_bytes([m0, m1]) }
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        let [c0, c1] = write_source(self.column, self.kind);
        let [o0, o1, o2, _] = self.offset.to_le_bytes();
        let [m0, m1] = self.missing.to_le_bytes();
        [c0, c1, self.shift as u8, o0, o1, o2, m0, m1]
    }
}

/// A float key: `value * scale - centre`, or for [`KeyKind::Is`] whether that is zero.
///
/// This order serves both kinds of scaler. It rounds as one that scales first does; and with a
/// power of two for `scale`, a large constant part costs no digits, as if it were subtracted first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScaledKey {
    /// The column that it reads.
    pub column: u16,
    /// What it takes from the column.
    pub kind: KeyKind,
    /// Subtracted from the scaled value.
    pub centre: f32,
    /// The factor.
    pub scale: f32,
    /// The key of a missing value.
    pub missing: f32,
}

impl ScaledKey {
    /// The bytes in a record.
    pub const BYTES: usize = 14;

    /// Reads a record.
    #[inline(always)]
    pub const fn read(record: &[u8; Self::BYTES]) -> Self {
        let &[k0, k1, c0, c1, c2, c3, s0, s1, s2, s3, m0, m1, m2, m3] = record;
        let (column, kind) = read_source([k0, k1]);
        Self {
            column,
            kind,
            centre: f32::from_le_bytes([c0, c1, c2, c3]),
            scale: f32::from_le_bytes([s0, s1, s2, s3]),
            missing: f32::from_le_bytes([m0, m1, m2, m3]),
        }
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        let [k0, k1] = write_source(self.column, self.kind);
        let [c0, c1, c2, c3] = self.centre.to_le_bytes();
        let [s0, s1, s2, s3] = self.scale.to_le_bytes();
        let [m0, m1, m2, m3] = self.missing.to_le_bytes();
        [k0, k1, c0, c1, c2, c3, s0, s1, s2, s3, m0, m1, m2, m3]
    }
}

/// An integer term that is `(terms[first] * terms[second]) >> shift`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Product {
    /// An earlier term.
    pub first: u8,
    /// An earlier term, which may be the same.
    pub second: u8,
    /// From 0 to 31.
    pub shift: u8,
}

impl Product {
    /// The bytes in a record.
    pub const BYTES: usize = 3;

    /// Reads a record.
    #[inline(always)]
    pub const fn read(&[first, second, shift]: &[u8; Self::BYTES]) -> Self {
        Self { first, second, shift }
    }

    /// Writes a record.
    pub const fn write(&self) -> [u8; Self::BYTES] {
        [self.first, self.second, self.shift]
    }
}

/// The bytes in the record of a float product: the `u16` indices of two earlier terms.
pub const FLOAT_PRODUCT_BYTES: usize = 4;

/// Reads the record of a float product.
#[inline(always)]
pub const fn read_float_product(&[a0, a1, b0, b1]: &[u8; FLOAT_PRODUCT_BYTES]) -> [u16; 2] {
    [u16::from_le_bytes([a0, a1]), u16::from_le_bytes([b0, b1])]
}

/// Writes the record of a float product.
pub const fn write_float_product([first, second]: [u16; 2]) -> [u8; FLOAT_PRODUCT_BYTES] {
    ((second as u32) << 16 | first as u32).to_le_bytes()
}

/// A node of a [`Forest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    /// The index of the key that it tests.
    pub key: u32,
    /// Whether NaN goes left. Only nodes with float thresholds store it, in the top bit of `key`.
    pub missing_left: bool,
    /// The left link, for `key <= threshold`, and the right one.
    pub links: [u32; 2],
    /// An integer, or a float as [`ordered`] gives it.
    pub threshold: i32,
}

/// The integer that sorts as the float with these bits does; both zeros give 0.
#[inline(always)]
pub const fn ordered(bits: i32) -> i32 {
    if bits < 0 { i32::MIN.wrapping_sub(bits) } else { bits }
}

/// The float that [`ordered`] maps to `key`.
pub const fn unordered(key: i32) -> f32 {
    f32::from_bits(ordered(key) as u32)
}

/// The little-endian number in `width` bytes of `table` from `at`, or 0 past the table's end.
#[inline]
const fn field(table: &[u8], at: usize, width: usize) -> u32 {
    match (table.split_at_checked(at), width) {
        (Some((_, &[a, ..])), 1) => a as u32,
        (Some((_, &[a, b, ..])), 2) => u16::from_le_bytes([a, b]) as u32,
        (Some((_, &[a, b, c, d, ..])), _) => u32::from_le_bytes([a, b, c, d]),
        _ => 0,
    }
}

impl Forest<'_> {
    /// The bytes in a node.
    #[inline]
    pub const fn node_bytes(&self) -> usize {
        3 * self.link.bytes() + self.threshold.bytes()
    }

    /// The bytes in an entry of `sizes`.
    pub const fn size_bytes(&self) -> usize {
        if matches!(self.link, Width::Four) { 4 } else { 2 }
    }

    /// The number of trees.
    pub const fn trees(&self) -> usize {
        if matches!(self.link, Width::Four) { self.sizes.len() / 4 } else { self.sizes.len() / 2 }
    }

    /// The number of nodes in a tree.
    pub const fn tree_size(&self, tree: usize) -> usize {
        field(self.sizes, tree * self.size_bytes(), self.size_bytes()) as usize
    }

    /// The bit of a node's key field that says where NaN goes, or 0 if there is none.
    pub(crate) const fn missing_bit(&self) -> u32 {
        if matches!(self.threshold, Width::Four) { 1 << (8 * self.link.bytes() - 1) } else { 0 }
    }

    /// Reads a node, counting through all trees.
    #[inline]
    pub const fn node(&self, index: usize) -> Node {
        let (at, link) = (index * self.node_bytes(), self.link.bytes());
        let key = field(self.nodes, at + 2 * link, link);
        let threshold = field(self.nodes, at + 3 * link, self.threshold.bytes());
        Node {
            key: key & !self.missing_bit(),
            missing_left: key & self.missing_bit() != 0,
            links: [field(self.nodes, at, link), field(self.nodes, at + link, link)],
            threshold: match self.threshold {
                Width::Two => threshold as i16 as i32,
                Width::One | Width::Four => threshold as i32,
            },
        }
    }

    /// Appends a node in this forest's layout to `table`.
    #[cfg(feature = "alloc")]
    pub(crate) fn write_node(&self, node: Node, table: &mut alloc::vec::Vec<u8>) {
        let key = node.key | if node.missing_left { self.missing_bit() } else { 0 };
        let [left, right] = node.links;
        let mut put = |value: u32, width: Width| match width {
            Width::One => table.push(value as u8),
            Width::Two => table.extend((value as u16).to_le_bytes()),
            Width::Four => table.extend(value.to_le_bytes()),
        };
        put(left, self.link);
        put(right, self.link);
        put(key, self.link);
        put(node.threshold as u32, self.threshold);
    }

    /// The range of nodes of each tree.
    pub fn tree_ranges(&self) -> impl Iterator<Item = core::ops::Range<usize>> {
        (0..self.trees()).scan(0, |start, tree| {
            let range = *start..*start + self.tree_size(tree);
            *start = range.end;
            Some(range)
        })
    }

    /// The node that `link` leads to from node `from`, or `None` if it is a leaf.
    #[inline]
    pub const fn target(&self, from: usize, link: u32) -> Option<usize> {
        match link.checked_sub(self.leaves) {
            Some(jump) => Some((from + 1).saturating_add(jump as usize)),
            None => None,
        }
    }
}
