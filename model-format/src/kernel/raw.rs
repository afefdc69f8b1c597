//! All of the evaluator's `unsafe`: the walk through checked trees, and views of scratch memory.

use core::{marker::PhantomData, mem::MaybeUninit, ptr, slice};

use super::value::{Value, is_nan};
use crate::record::ordered;
use crate::schema::{Forest, InputType};

/// The trees that [`Walk::abreast`] walks at once.
#[cfg(not(target_os = "none"))]
const LANES: usize = 8;

/// The leaf of each tree of a forest, in turn.
///
/// `LINK` and `THRESHOLD` are the widths of a node's fields in bytes.
pub(super) struct Walk<'a, K, const LINK: usize, const THRESHOLD: usize> {
    root: *const u8,
    sizes: slice::Iter<'a, u8>,
    last_leaf: usize,
    keys: *const K,
    borrows: PhantomData<&'a [K]>,
}

/// Reads a little-endian field at any alignment.
///
/// # Safety
///
/// `BYTES` bytes from `at` must be readable.
#[inline(always)]
unsafe fn field<const BYTES: usize>(at: *const u8) -> u32 {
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
    const NODE_BYTES: usize = 3 * LINK + THRESHOLD;

    /// Starts at the first tree.
    ///
    /// Only [`super::scorer`] calls this, and only for a `Model`. So `check::forest` has passed
    /// `forest` for these widths, this key type, and at most `keys.len()` keys.
    #[inline(always)]
    pub(super) fn new(forest: &Forest<'a>, keys: &'a [K]) -> Self {
        Self {
            root: forest.nodes.as_ptr(),
            sizes: forest.sizes.iter(),
            // The last node of a tree cannot jump, so there is a leaf.
            last_leaf: forest.leaves.wrapping_sub(1) as usize,
            keys: keys.as_ptr(),
            borrows: PhantomData,
        }
    }

    /// Moves on to the next tree.
    #[inline(always)]
    fn next_root(&mut self) -> Option<*const u8> {
        let sizes = self.sizes.as_slice();
        if sizes.is_empty() {
            return None;
        }
        let root = self.root;
        // SAFETY: the check has found that `sizes` holds whole entries, that the sizes add up to
        // the table of nodes, and that no tree is empty.
        unsafe {
            let (size, bytes) = match LINK {
                4 => (field::<4>(sizes.as_ptr()), 4),
                _ => (field::<2>(sizes.as_ptr()), 2),
            };
            self.sizes = sizes.get_unchecked(bytes..).iter();
            // Put off until after the walk, this would cost a Cortex-M0 two of its registers.
            self.root = root.with_addr(opaque(root.add(size as usize * Self::NODE_BYTES).addr()));
        }
        Some(root)
    }

    /// The same leaves, found for several trees at once. A desktop processor spends most of a walk
    /// waiting for loads and undoing wrong guesses; steps without branches in other trees fill
    /// that time.
    #[cfg(not(target_os = "none"))]
    #[inline(always)]
    pub(super) fn abreast(mut self) -> impl Iterator<Item = usize> {
        let mut found = [0; LANES].into_iter();
        found.by_ref().for_each(drop);
        core::iter::from_fn(move || {
            if found.len() == 0 && self.sizes.len() >= LANES * if LINK == 4 { 4 } else { 2 } {
                found = self.next_leaves()?.into_iter();
            }
            found.next().or_else(|| self.next())
        })
    }

    #[cfg(not(target_os = "none"))]
    #[inline(never)]
    fn next_leaves(&mut self) -> Option<[usize; LANES]> {
        let (mut nodes, mut links) = ([self.root; LANES], [0; LANES]);
        for node in &mut nodes {
            *node = self.next_root()?;
        }
        loop {
            let mut jumps = 0;
            // A tree that has reached its leaf stays at its last node, and finds that leaf again.
            for (node, link) in nodes.iter_mut().zip(&mut links) {
                // SAFETY: as in `descend`.
                unsafe {
                    *link = self.link(*node);
                    let jump = link.saturating_sub(self.last_leaf);
                    *node = node.add(jump * Self::NODE_BYTES);
                    jumps |= jump;
                }
            }
            if jumps == 0 {
                return Some(links);
            }
        }
    }

    /// The leaf of the first tree, for a walk that has not begun and goes no further.
    #[inline(always)]
    pub(super) fn first(self) -> usize {
        // SAFETY: the check has found that there is a tree.
        unsafe { self.descend(self.root) }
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
                self.link(node)
            };
            jump = link.wrapping_sub(self.last_leaf);
            if link <= self.last_leaf {
                return link;
            }
        }
    }

    /// The link that a walk takes at `node`.
    ///
    /// # Safety
    ///
    /// `node` must point at a node of the forest.
    #[inline(always)]
    unsafe fn link(&self, node: *const u8) -> usize {
        let missing_bit = if K::TYPE == InputType::F32 { 1 << (8 * LINK - 1) } else { 0 };
        // SAFETY: both fields lie inside the node, and the check has found its key index to be
        // below the number of keys.
        let (index, key, threshold) = unsafe {
            let index = field::<LINK>(node.add(2 * LINK));
            let key = self.keys.add((index & !missing_bit) as usize).read();
            (index, key.word(), field::<THRESHOLD>(node.add(3 * LINK)) as i32)
        };
        // The sign of a difference is an offset in fewer instructions than a comparison is.
        let is_below = |threshold: i32| opaque((threshold - key) as u32 as usize) >> 31;
        let side = match THRESHOLD {
            1 => is_below(threshold),
            2 => is_below((threshold as i16).into()),
            _ if is_nan(key) => (index & missing_bit == 0).into(),
            _ => (ordered(key) > threshold).into(),
        };
        // SAFETY: `side` is 0 or 1, and a node starts with its two links.
        unsafe { field::<LINK>(node.add(side * LINK)) as usize }
    }
}

/// `value`, by a way that the compiler for a Cortex-M can neither see through nor put off. It takes
/// no instruction.
#[inline(always)]
pub(crate) fn opaque(value: usize) -> usize {
    #[cfg(all(target_arch = "arm", target_os = "none"))]
    let mut value = value;
    #[cfg(all(target_arch = "arm", target_os = "none"))]
    // SAFETY: the template is a comment.
    unsafe {
        core::arch::asm!("/* {0} */", inout(reg) value, options(nomem, nostack, preserves_flags));
    }
    value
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

/// The count of a class in a vote.
///
/// Only [`super::leaves::Vote`] calls this, with the scores of a `Model` and a leaf of its forest.
#[inline(always)]
pub(super) fn count_of(votes: &mut [i32], leaf: usize) -> &mut i32 {
    // SAFETY: the check has found that a vote has as many scores as its forest has leaves.
    unsafe { votes.get_unchecked_mut(leaf) }
}

/// Scratch memory as twice as many `i16`.
#[inline(always)]
pub(super) fn as_i16(words: &mut [i32]) -> &mut [i16] {
    // SAFETY: the same bytes with a looser alignment, and every pattern is an `i16`.
    unsafe { slice::from_raw_parts_mut(words.as_mut_ptr().cast(), 2 * words.len()) }
}

/// Scratch memory as `f32`.
#[inline(always)]
pub(super) fn as_f32(words: &mut [i32]) -> &mut [f32] {
    // SAFETY: the same size and alignment, and every pattern is an `f32`.
    unsafe { slice::from_raw_parts_mut(words.as_mut_ptr().cast(), words.len()) }
}

/// Stores a word so that the compiler cannot turn the loop around it into `memset` or `memcpy`,
/// which would link more code than the whole evaluator has.
#[inline(always)]
pub(super) fn store(place: &mut i32, word: i32) {
    // SAFETY: a mutable reference is valid and aligned.
    unsafe { ptr::write_volatile(place, word) }
}

/// Lends `N` zeros on the stack. Unlike an array's, they link neither `memset` nor `memcpy`.
#[inline(always)]
pub fn with_zeros<T: Copy + Default, const N: usize, R>(then: impl FnOnce(&mut [T; N]) -> R) -> R {
    let mut array = MaybeUninit::<[T; N]>::uninit();
    // SAFETY: each place lies in the array, and all have been written before it is lent.
    then(unsafe {
        for at in (0..N).rev() {
            array.as_mut_ptr().cast::<T>().add(at).write_volatile(T::default());
        }
        array.assume_init_mut()
    })
}

/// [`Value::word`], read exactly where the call stands. Branching code uses it, because the
/// compiler would otherwise load columns ahead of their use and then spill them.
#[inline(always)]
pub fn read<T: Value>(value: &T) -> i32 {
    let at = ptr::from_ref(value);
    // SAFETY: a reference is valid and aligned, and `f32` has the layout of `i32`.
    unsafe {
        match T::TYPE {
            InputType::F32 => at.cast::<i32>().read_volatile(),
            _ => at.read_volatile().word(),
        }
    }
}

/// [`read`] for a word of a table.
#[inline(always)]
pub fn read_word(word: &i32) -> i32 {
    // SAFETY: a reference is valid and aligned.
    unsafe { ptr::read_volatile(word) }
}
