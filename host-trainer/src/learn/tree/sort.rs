//! Sorting a node's rows by rank, without branches that depend on the data.

use super::radix::sort_by_radix;
use super::ranked::{Order, with_rank};
use super::sample::WeightedRow;

/// Up to this many rows, comparing all pairs in vector registers beats a radix sort.
const FEW: usize = 64;

/// A sample with its rank in one column in place of its row.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Entry {
    pub rank: u32,
    pub weight: u32,
    pub target: u32,
}

impl Entry {
    fn new(rank: u32, sample: &WeightedRow) -> Self {
        Self { rank, weight: sample.weight, target: sample.target }
    }
}

/// Memory for sorting, kept from node to node.
#[derive(Debug, Default)]
pub(super) struct Sorter {
    entries: Vec<Entry>,
    spare: Vec<Entry>,
    starts: Vec<u32>,
}

impl Sorter {
    /// The samples by rising rank.
    #[inline]
    pub fn sort(&mut self, order: &Order, samples: &[WeightedRow]) -> &[Entry] {
        let last_rank = order.last_ranks[order.last_ranks.len() - 1];
        with_rank!(order, rank => self.sort_by(samples, last_rank, rank))
    }

    #[inline]
    fn sort_by(
        &mut self,
        samples: &[WeightedRow],
        last_rank: u32,
        rank: impl Fn(u32) -> u32,
    ) -> &[Entry] {
        let count = samples.len();
        if self.entries.len() < count {
            self.entries.resize(count, Entry::default());
            self.spare.resize(count, Entry::default());
        }
        let entries = &mut self.entries[..count];
        if count <= FEW && last_rank < i32::MAX as u32 / FEW as u32 {
            match count {
                ..=8 => sort_by_comparing::<8>(samples, rank, entries),
                9..=16 => sort_by_comparing::<16>(samples, rank, entries),
                17..=32 => sort_by_comparing::<32>(samples, rank, entries),
                _ => sort_by_comparing::<FEW>(samples, rank, entries),
            }
            return entries;
        }
        let (mut low, mut high) = (u32::MAX, 0);
        for (entry, sample) in entries.iter_mut().zip(samples) {
            *entry = Entry::new(rank(sample.row), sample);
            (low, high) = (low.min(entry.rank), high.max(entry.rank));
        }
        let bits = u32::BITS - high.saturating_sub(low).leading_zeros();
        sort_by_radix(entries, &mut self.spare[..count], &mut self.starts, bits, |entry| {
            entry.rank - low
        })
    }
}

/// Puts each of at most `N` samples after as many others as have a smaller key.
#[inline]
fn sort_by_comparing<const N: usize>(
    samples: &[WeightedRow],
    rank: impl Fn(u32) -> u32,
    sorted: &mut [Entry],
) {
    // The index makes keys distinct. They are signed because SSE2 has no unsigned comparison.
    let mut keys = [i32::MAX; N];
    for (index, (key, sample)) in keys.iter_mut().zip(samples).enumerate() {
        *key = (rank(sample.row) * FEW as u32 + index as u32) as i32;
    }
    let mut places = [0_u32; N];
    count_smaller(&keys, samples.len(), &mut places);
    for ((sample, key), place) in samples.iter().zip(&keys).zip(&places) {
        sorted[*place as usize] = Entry::new(*key as u32 / FEW as u32, sample);
    }
}

/// For each key, how many of the first `count` are below it.
#[inline(never)]
fn count_smaller<const N: usize>(keys: &[i32; N], count: usize, places: &mut [u32; N]) {
    // With an end that it cannot foresee, the compiler vectorises the inner loop, not this one.
    for key in keys.iter().take(count).take_while(|&&key| key != i32::MAX) {
        for (place, other) in places.iter_mut().zip(keys) {
            *place += u32::from(key < other);
        }
    }
}
