//! Trees as they are stored, and the checked way to read and write their nodes.

use serde::{Deserialize, Serialize};

/// Trees whose nodes all have one size: left link, right link, key index, threshold.
///
/// A link below `leaves` is that leaf. Any other jumps `link - leaves + 1` nodes forward.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Forest<'a> {
    /// The width of a key index and of each link.
    pub link: Width,
    /// The width of a threshold: a `u8`, an `i16`, or an `f32` as an order-preserving `i32`.
    pub threshold: Width,
    /// The number of different leaves.
    pub leaves: u32,
    /// The number of nodes in each tree: a `u32` where links have four bytes, otherwise a `u16`.
    pub sizes: &'a [u8],
    /// The nodes, tree after tree, each tree's root first.
    #[serde(serialize_with = "as_bytes")]
    pub nodes: &'a [u8],
}

/// The size of a field of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Width {
    /// One byte.
    One,
    /// Two bytes.
    Two,
    /// Four bytes.
    Four,
}

impl Width {
    /// The number of bytes.
    pub const fn bytes(self) -> usize {
        match self {
            Self::One => 1,
            Self::Two => 2,
            Self::Four => 4,
        }
    }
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
    /// An integer, or a float as [`ordered`](crate::record::ordered) gives it.
    pub threshold: i32,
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
    pub(crate) const fn tree_size(&self, tree: usize) -> usize {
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
    #[inline]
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

    /// The votes with which a class has won, whatever the other trees say.
    #[inline(always)]
    pub fn decisive_votes(&self, quorum: u16) -> usize {
        (self.trees() / 2 + 1).max(quorum.into())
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

/// Writes a large table in one piece. postcard gives the same bytes as it does one by one.
pub(super) fn as_bytes<S: serde::Serializer>(
    table: &&[u8],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(table)
}
