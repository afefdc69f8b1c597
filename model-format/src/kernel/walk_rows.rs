//! The walk of many rows through one tree after another, for a computer with caches.
//!
//! One row's walk waits for each node to load and mispredicts every other branch. Here several rows
//! step in turn without a branch, so their loads overlap, and a tree is read from memory only once.

use alloc::{vec, vec::Vec};

use super::walk::Walk;
use crate::input::{InputType, Value, is_nan};
use crate::record::ordered;
use crate::schema::{Forest, Width};

/// The rows that walk together. The nodes of more would not stay in registers.
const LANES: usize = 8;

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

/// # Safety
///
/// As for [`walk_rows`], and the forest's fields must have these widths in bytes.
unsafe fn run<K: Value, const LINK: usize, const THRESHOLD: usize>(
    forest: &Forest<'_>,
    keys: &[K],
    rows: usize,
    enough: usize,
) -> Vec<u32> {
    let ordered = ordered_floats(keys);
    let keys = ordered.as_deref().unwrap_or(keys);
    // SAFETY: the caller vouches for the forest and the widths.
    let mut walk = unsafe { Walk::<K, LINK, THRESHOLD>::new(forest, keys) };
    let mut undecided = Vec::from_iter(keys.chunks_exact(keys.len() / rows).enumerate());
    let (mut leaves, mut agreeing) = (vec![0; forest.trees() * rows], vec![0; rows]);
    for (tree, nodes) in forest.tree_ranges().enumerate() {
        let Some(root) = walk.next_root() else { break };
        let bytes =
            &forest.nodes[nodes.start * forest.node_bytes()..nodes.end * forest.node_bytes()];
        prefetch(bytes, undecided.len());
        for group in undecided.chunks(LANES) {
            let keys = core::array::from_fn(|lane| group[lane.min(group.len() - 1)].1);
            // SAFETY: it is a root, and the caller vouches for the keys of each row.
            let found = unsafe {
                match ordered {
                    Some(_) => descend::<K, LINK, THRESHOLD, true>(&walk, root, keys),
                    None => descend::<K, LINK, THRESHOLD, false>(&walk, root, keys),
                }
            };
            group.iter().zip(found).for_each(|(&(row, _), leaf)| leaves[tree * rows + row] = leaf);
        }
        if enough <= forest.trees() {
            let pairs = leaves.iter().zip(&leaves[tree * rows..]);
            for (agreeing, (first, latest)) in agreeing.iter_mut().zip(pairs) {
                *agreeing += u32::from(first == latest);
            }
        }
        if tree + 1 >= enough {
            undecided.retain(|&(row, _)| (agreeing[row] as usize) < enough);
        }
    }
    leaves
}

/// Floats of which none is missing, with the bits that [`ordered`] gives them. That saves every
/// node a third of its instructions.
fn ordered_floats<K: Value>(keys: &[K]) -> Option<Vec<K>> {
    let is_whole = || !keys.iter().fold(false, |any, key| any | is_nan(key.word()));
    let order = |key: &K| K::from_f32(f32::from_bits(ordered(key.word()) as u32));
    (K::TYPE == InputType::F32 && is_whole()).then(|| keys.iter().map(order).collect())
}

/// Reads a tree into the cache in order, which is faster if so many `rows` will visit much of it.
fn prefetch(tree: &[u8], rows: usize) {
    const CACHE_LINE: usize = 64;
    if tree.len() <= 8 * CACHE_LINE * rows {
        core::hint::black_box(tree.iter().step_by(CACHE_LINE).fold(0, |all, byte| all ^ byte));
    }
}

/// The leaves of several rows in one tree.
///
/// # Safety
///
/// `root` must be a root of the walk's forest, and the `keys` of each row as [`Walk::link`] requires.
#[inline(always)]
unsafe fn descend<K: Value, const LINK: usize, const THRESHOLD: usize, const ORDERED: bool>(
    walk: &Walk<'_, K, LINK, THRESHOLD>,
    root: *const u8,
    keys: [&[K]; LANES],
) -> [u32; LANES] {
    let (mut nodes, mut links) = ([root; LANES], [0; LANES]);
    loop {
        let mut jumps = 0;
        // A row that has reached its leaf stays at its last node, and finds that leaf again. So it
        // is enough to look for the end after every second step.
        for step in 0..2 {
            for lane in 0..LANES {
                // SAFETY: the node is a root, or was reached by a jump that the check has found to
                // land on a later node of the same tree.
                unsafe {
                    let link = walk.link::<ORDERED>(nodes[lane], keys[lane]);
                    let jump = link.saturating_sub(walk.last_leaf);
                    nodes[lane] = nodes[lane].add(jump * Walk::<K, LINK, THRESHOLD>::NODE_BYTES);
                    if step == 1 {
                        (links[lane], jumps) = (link as u32, jumps | jump);
                    }
                }
            }
        }
        if jumps == 0 {
            return links;
        }
    }
}
