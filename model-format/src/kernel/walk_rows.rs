//! The walk of many rows through one tree after another, for a computer with caches.
//!
//! One row's walk waits for each node to load and mispredicts every other branch. Here all rows take
//! a step in turn without a branch, so their loads overlap, and a tree is read from memory only once.

use alloc::{vec, vec::Vec};

use super::walk::Walk;
use crate::input::{InputType, Value};
use crate::schema::{Forest, Width};

/// Gives the leaf of each of `rows` rows in the first tree, then in the second, and so on.
///
/// A row stops once `enough` trees have given it the leaf of the first, and has leaf 0 in the rest.
///
/// # Safety
///
/// The loader's checks must have passed `forest` for keys of type `K`. `keys` must hold equally
/// many for each row, and no fewer than the checks assumed.
pub(crate) unsafe fn walk_rows<K: Value>(
    forest: &Forest<'_>,
    keys: &[K],
    rows: usize,
    enough: usize,
) -> Vec<u32> {
    // The checks allow only these pairs of key type and threshold.
    let run = match (K::TYPE, forest.threshold) {
        (InputType::U8, _) | (InputType::I16, Width::One) => by_link::<K, 1>(forest.link),
        (InputType::I16, _) => by_link::<K, 2>(forest.link),
        (InputType::F32, _) => by_link::<K, 4>(forest.link),
    };
    // SAFETY: the widths are the forest's, and the caller vouches for the rest.
    unsafe { run(forest, keys, rows, enough) }
}

type Run<K> = unsafe fn(&Forest<'_>, &[K], usize, usize) -> Vec<u32>;

fn by_link<K: Value, const THRESHOLD: usize>(link: Width) -> Run<K> {
    match link {
        Width::One => run::<K, 1, THRESHOLD>,
        Width::Two => run::<K, 2, THRESHOLD>,
        Width::Four => run::<K, 4, THRESHOLD>,
    }
}

/// A row on its way through a tree.
#[derive(Clone, Copy)]
struct Position {
    node: *const u8,
    row: usize,
}

/// # Safety
///
/// As for [`walk_rows`], and the forest's fields must have these widths in bytes.
unsafe fn run<K: Value, const LINK: usize, const THRESHOLD: usize>(
    forest: &Forest<'_>,
    keys: &[K],
    rows: usize,
    enough: usize,
) -> Vec<u32> {
    // SAFETY: the caller vouches for the forest and the widths.
    let mut walk = unsafe { Walk::<K, LINK, THRESHOLD>::new(forest, keys) };
    let (mut leaves, width) = (vec![0; forest.trees() * rows], keys.len() / rows);
    let (mut undecided, mut agreeing) = (Vec::from_iter(0..rows), vec![0; rows]);
    let mut positions = Vec::with_capacity(rows);
    for tree in 0..forest.trees() {
        let (Some(node), found) = (walk.next_root(), &mut leaves[tree * rows..][..rows]) else {
            break;
        };
        positions.extend(undecided.iter().map(|&row| Position { node, row }));
        while !positions.is_empty() {
            // SAFETY: each position starts at a root, and its row is one of those in `keys`.
            let left = unsafe { step(&walk, width, &mut positions, found) };
            positions.truncate(left);
        }
        if enough <= forest.trees() {
            let pairs = leaves.iter().zip(&leaves[tree * rows..]);
            for (agreeing, (first, latest)) in agreeing.iter_mut().zip(pairs) {
                *agreeing += u32::from(first == latest);
            }
        }
        if tree + 1 >= enough {
            undecided.retain(|&row| (agreeing[row] as usize) < enough);
        }
    }
    leaves
}

/// Takes one step from each position, and notes its link in `found`. Those that have not reached a
/// leaf move to the front; gives their number.
///
/// # Safety
///
/// Each position must be at a node of the forest. Its row must have a place in `found`, and `width`
/// of the walk's keys.
#[inline(never)]
unsafe fn step<K: Value, const LINK: usize, const THRESHOLD: usize>(
    walk: &Walk<'_, K, LINK, THRESHOLD>,
    width: usize,
    positions: &mut [Position],
    found: &mut [u32],
) -> usize {
    let mut left = 0;
    for at in 0..positions.len() {
        let Position { node, row } = positions[at];
        debug_assert!(row < found.len() && (row + 1) * width <= walk.keys.len(), "a stray row");
        // SAFETY: the caller vouches for the node and the row. The checks have found that a jump
        // lands on a node of the same tree, and `left` is at most `at`.
        unsafe {
            let link = walk.link(node, walk.keys.get_unchecked(row * width..(row + 1) * width));
            let jump = link.saturating_sub(walk.last_leaf);
            *found.get_unchecked_mut(row) = link as u32;
            let node = node.add(jump * Walk::<K, LINK, THRESHOLD>::NODE_BYTES);
            *positions.get_unchecked_mut(left) = Position { node, row };
            left += usize::from(jump > 0);
        }
    }
    left
}
