//! The walk through a checked forest, which reads its tables without bounds checks.
//!
//! With debug assertions, as in every test, each of those reads is checked after all.

use core::slice;

use super::leaves::Accumulator;
use super::raw::{opaque, store};
use crate::input::{InputType, Value, is_nan};
use crate::record::ordered;
use crate::schema::{Forest, Width};

/// Gives the leaf of each tree to `accumulator`.
///
/// # Safety
///
/// The loader's checks must have passed `forest` for keys of type `K`, and for no more of them than
/// `keys` holds.
#[inline(always)]
pub(crate) unsafe fn walk<K: Value, A: Accumulator>(
    forest: &Forest<'_>,
    keys: &[K],
    accumulator: A,
) -> A::Output {
    // SAFETY: the checks allow only these pairs of key type and threshold.
    unsafe {
        match (K::TYPE, forest.threshold) {
            (InputType::U8, _) | (InputType::I16, Width::One) => {
                by_link::<K, A, 1>(forest, keys, accumulator)
            }
            (InputType::I16, _) => by_link::<K, A, 2>(forest, keys, accumulator),
            (InputType::F32, _) => by_link::<K, A, 4>(forest, keys, accumulator),
        }
    }
}

/// # Safety
///
/// As for [`walk`], and the forest's thresholds must have `THRESHOLD` bytes.
#[inline(always)]
unsafe fn by_link<K: Value, A: Accumulator, const THRESHOLD: usize>(
    forest: &Forest<'_>,
    keys: &[K],
    accumulator: A,
) -> A::Output {
    // SAFETY: each arm passes the width of the links on.
    unsafe {
        match forest.link {
            Width::One => run::<K, A, 1, THRESHOLD>(forest, keys, accumulator),
            Width::Two => run::<K, A, 2, THRESHOLD>(forest, keys, accumulator),
            Width::Four => run::<K, A, 4, THRESHOLD>(forest, keys, accumulator),
        }
    }
}

/// # Safety
///
/// As for [`by_link`], and the forest's links must have `LINK` bytes.
#[inline]
unsafe fn run<K: Value, A: Accumulator, const LINK: usize, const THRESHOLD: usize>(
    forest: &Forest<'_>,
    keys: &[K],
    accumulator: A,
) -> A::Output {
    // SAFETY: the caller vouches for the forest, the keys and the widths.
    let leaves = unsafe { Walk::<K, LINK, THRESHOLD>::new(forest, keys) };
    if A::IS_FIRST {
        // SAFETY: the checks have found that there is a tree.
        return accumulator.add(core::iter::once(unsafe { leaves.descend(leaves.root) }));
    }
    accumulator.add(leaves)
}

/// Counts votes upwards from `start`, which is negative, and gives the first class to reach 0.
pub(crate) struct Vote<'a> {
    start: i32,
    votes: &'a mut [i32],
}

impl<'a> Vote<'a> {
    /// # Safety
    ///
    /// The result must be given only leaves below `votes.len()`.
    #[inline(always)]
    pub(crate) unsafe fn new(start: i32, votes: &'a mut [i32]) -> Self {
        Self { start, votes }
    }
}

impl Accumulator for Vote<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn add(self, leaves: impl Iterator<Item = usize>) -> Option<usize> {
        for count in &mut *self.votes {
            store(count, self.start);
        }
        for class in leaves {
            debug_assert!(class < self.votes.len(), "a stray read of a vote");
            // SAFETY: the caller of `Vote::new` vouches for the leaf.
            let count = unsafe { self.votes.get_unchecked_mut(class) };
            *count = count.wrapping_add(1);
            if *count >= 0 {
                return Some(class);
            }
        }
        None
    }
}

/// The leaf of each tree of a forest, in turn.
///
/// `LINK` and `THRESHOLD` are the widths of a node's fields in bytes.
pub(super) struct Walk<'a, K, const LINK: usize, const THRESHOLD: usize> {
    nodes: &'a [u8],
    root: *const u8,
    sizes: slice::Iter<'a, u8>,
    pub(super) last_leaf: usize,
    keys: &'a [K],
}

/// Reads a little-endian field at any alignment.
///
/// # Safety
///
/// The `BYTES` bytes from `at` must lie in `table`.
#[inline(always)]
unsafe fn field<const BYTES: usize>(table: &[u8], at: *const u8) -> u32 {
    let bounds = table.as_ptr_range();
    debug_assert!(
        bounds.start <= at && at.wrapping_add(BYTES) <= bounds.end,
        "a stray read of a table"
    );
    // SAFETY: the caller vouches for the bytes, and each arm reads `BYTES` of them.
    unsafe {
        match BYTES {
            1 => at.read().into(),
            2 => u16::from_le_bytes(at.cast::<[u8; 2]>().read()).into(),
            _ => u32::from_le_bytes(at.cast::<[u8; 4]>().read()),
        }
    }
}

impl<'a, K: Value, const LINK: usize, const THRESHOLD: usize> Walk<'a, K, LINK, THRESHOLD> {
    pub(super) const NODE_BYTES: usize = 3 * LINK + THRESHOLD;

    /// # Safety
    ///
    /// As for [`run`].
    #[inline(always)]
    pub(super) unsafe fn new(forest: &Forest<'a>, keys: &'a [K]) -> Self {
        Self {
            nodes: forest.nodes,
            root: forest.nodes.as_ptr(),
            sizes: forest.sizes.iter(),
            // The last node of a tree cannot jump, so there is a leaf.
            last_leaf: forest.leaves.wrapping_sub(1) as usize,
            keys,
        }
    }

    /// Moves on to the next tree.
    #[inline(always)]
    pub(super) fn next_root(&mut self) -> Option<*const u8> {
        let sizes = self.sizes.as_slice();
        if sizes.is_empty() {
            return None;
        }
        let root = self.root;
        // SAFETY: the check has found that `sizes` holds whole entries, that the sizes add up to
        // the table of nodes, and that no tree is empty.
        unsafe {
            let (size, bytes) = match LINK {
                4 => (field::<4>(sizes, sizes.as_ptr()), 4),
                _ => (field::<2>(sizes, sizes.as_ptr()), 2),
            };
            self.sizes = sizes.get_unchecked(bytes..).iter();
            // Put off until after the walk, this would cost a Cortex-M0 two of its registers.
            self.root = root.with_addr(opaque(root.add(size as usize * Self::NODE_BYTES).addr()));
        }
        Some(root)
    }

    /// The leaf of a tree.
    ///
    /// # Safety
    ///
    /// `node` must point at a root of the forest.
    #[inline(always)]
    unsafe fn descend(&self, mut node: *const u8) -> usize {
        // Measured from the last leaf, a link is a jump exactly if it is above zero.
        let mut jump = 0;
        loop {
            // SAFETY: `node` is a root, or was reached by a jump that the check has found to land
            // on a later node of the same tree.
            let link = unsafe {
                node = node.add(jump * Self::NODE_BYTES);
                self.link::<false>(node, self.keys)
            };
            jump = link.wrapping_sub(self.last_leaf);
            if link <= self.last_leaf {
                return link;
            }
        }
    }

    /// The link that a walk takes at `node`. Float keys may have been [`ordered`] already.
    ///
    /// # Safety
    ///
    /// `node` must point at a node of the forest, and `keys` must be as [`walk`] requires.
    #[inline(always)]
    pub(super) unsafe fn link<const ORDERED: bool>(&self, node: *const u8, keys: &[K]) -> usize {
        let missing_bit = if K::TYPE == InputType::F32 { 1 << (8 * LINK - 1) } else { 0 };
        // SAFETY: both fields lie inside the node, and the check has found its key index to be
        // below the number of keys.
        let (index, key, threshold) = unsafe {
            let index = field::<LINK>(self.nodes, node.add(2 * LINK));
            let place = (index & !missing_bit) as usize;
            debug_assert!(place < keys.len(), "a stray read of a key");
            let key = keys.as_ptr().add(place).read();
            (index, key.word(), field::<THRESHOLD>(self.nodes, node.add(3 * LINK)) as i32)
        };
        // The sign of a difference is an offset in fewer instructions than a comparison is.
        let is_below = |threshold: i32| opaque((threshold - key) as u32 as usize) >> 31;
        let side = match THRESHOLD {
            1 => is_below(threshold),
            2 => is_below((threshold as i16).into()),
            _ if ORDERED => (key > threshold).into(),
            _ if is_nan(key) => (index & missing_bit == 0).into(),
            _ => (ordered(key) > threshold).into(),
        };
        // SAFETY: `side` is 0 or 1, and a node starts with its two links.
        unsafe { field::<LINK>(self.nodes, node.add(side * LINK)) as usize }
    }
}

impl<K: Value, const LINK: usize, const THRESHOLD: usize> Iterator
    for Walk<'_, K, LINK, THRESHOLD>
{
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let root = self.next_root()?;
        // SAFETY: it is a root.
        Some(unsafe { self.descend(root) })
    }
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use super::*;

    /// Counts the vote of a tree of one node that the loader would refuse, on one key and two
    /// leaves.
    fn vote_of(node: [u8; 4], classes: usize) {
        let forest = Forest {
            link: Width::One,
            threshold: Width::One,
            leaves: 2,
            sizes: &[1, 0],
            nodes: &node,
        };
        // SAFETY: the assertions stop the stray read, and no pointer goes beyond its table's end.
        unsafe { walk(&forest, &[0u8], Vote::new(-1, &mut [0; 2][..classes])) };
    }

    #[test]
    #[should_panic = "a stray read of a table"]
    fn a_jump_out_of_the_table_is_caught() {
        vote_of([2, 2, 0, 0], 2);
    }

    #[test]
    #[should_panic = "a stray read of a key"]
    fn a_key_beyond_the_row_is_caught() {
        vote_of([0, 1, 1, 0], 2);
    }

    #[test]
    #[should_panic = "a stray read of a vote"]
    fn a_leaf_beyond_the_votes_is_caught() {
        vote_of([1, 1, 0, 0], 1);
    }
}
