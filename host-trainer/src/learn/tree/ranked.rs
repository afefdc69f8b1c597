//! Columns as ranks, worked out once for every tree, fold and fit.

use rayon::prelude::*;

use crate::dataset::Column;

/// The most bins in a histogram, so that a bin's number is a byte.
pub(super) const BINS: usize = 256;

/// The columns of a data set, in the form that trees are grown from.
#[derive(Clone, Debug)]
pub struct Ranked {
    pub(super) columns: Vec<RankedColumn>,
}

/// A column whose values are replaced by their places among its distinct values.
#[derive(Clone, Debug)]
pub(super) struct RankedColumn {
    /// The distinct values, ascending. A missing value ranks just after the last.
    pub values: Vec<f32>,
    /// The bin of each row. Bins are runs of ranks that hold about equally many rows.
    pub bins: Vec<u8>,
    /// The rank of each row; empty where every rank has a bin of its own.
    pub ranks: Vec<u32>,
    /// The highest rank in each bin.
    pub last_ranks: Vec<u32>,
    /// The middle value, which a missing one follows where training gives no direction.
    pub median: f32,
    pub has_missing: bool,
    pub categorical: bool,
}

/// Evaluates `$body` with `$ranks` bound to a column's ranks, whatever their width.
macro_rules! with_ranks {
    ($column:expr, $ranks:ident => $body:expr) => {
        if $column.is_coarse() {
            let $ranks = &$column.ranks[..];
            $body
        } else {
            let $ranks = &$column.bins[..];
            $body
        }
    };
}
pub(super) use with_ranks;

impl Ranked {
    /// Ranks every column.
    pub fn new(columns: &[Column]) -> Self {
        Self { columns: columns.par_iter().map(RankedColumn::new).collect() }
    }
}

impl RankedColumn {
    fn new(column: &Column) -> Self {
        let rows = column.values.len();
        let (values, mut ranks) =
            rank_by_counting(&column.values).unwrap_or_else(|| rank_by_sorting(&column.values));
        let mut counts = vec![0_u32; values.len() + 1];
        for &rank in &ranks {
            counts[rank as usize] += 1;
        }
        let present = rows - counts[values.len()] as usize;
        let has_missing = present < rows;
        counts.truncate(values.len() + usize::from(has_missing));

        let mut below = 0;
        let middle = counts.iter().position(|&count| {
            below += count as usize;
            2 * below >= present
        });
        let median = middle.and_then(|rank| values.get(rank).copied()).unwrap_or(0.0);

        let (bin_of_rank, last_ranks) = divide_into_bins(&counts, rows);
        let bins = ranks.iter().map(|&rank| bin_of_rank[rank as usize]).collect();
        if counts.len() <= BINS {
            ranks = Vec::new();
        }
        let categorical = column.is_categorical();
        Self { values, bins, ranks, last_ranks, median, has_missing, categorical }
    }

    /// Whether a bin may hold several ranks.
    pub fn is_coarse(&self) -> bool {
        !self.ranks.is_empty()
    }

    /// The rank of a missing value.
    pub fn missing_rank(&self) -> u32 {
        self.values.len() as u32
    }
}

/// The distinct values and each row's rank, if the values are whole numbers in a short range.
fn rank_by_counting(values: &[f32]) -> Option<(Vec<f32>, Vec<u32>)> {
    let (mut low, mut high) = (i32::MAX, i32::MIN);
    for &value in values {
        let whole = value as i32;
        if whole as f32 != value || whole == i32::MAX {
            return None;
        }
        (low, high) = (low.min(whole), high.max(whole));
    }
    let span = usize::try_from(i64::from(high) - i64::from(low)).ok()?;
    if span > 4 * values.len() {
        return None;
    }
    let slot = |value: f32| (value as i32).abs_diff(low) as usize;
    let mut rank_of_slot = vec![0; span + 1];
    for &value in values {
        rank_of_slot[slot(value)] = 1;
    }
    let mut distinct = Vec::new();
    for (whole, rank) in (low..=high).zip(&mut rank_of_slot).filter(|(_, seen)| **seen == 1) {
        *rank = distinct.len() as u32;
        distinct.push(whole as f32);
    }
    Some((distinct, values.iter().map(|&value| rank_of_slot[slot(value)]).collect()))
}

/// The distinct values and each row's rank.
fn rank_by_sorting(values: &[f32]) -> (Vec<f32>, Vec<u32>) {
    const SIGN: u32 = 1 << 31;
    let present = values.iter().zip(0_u32..).filter(|(value, _)| !value.is_nan());
    let mut order = Vec::with_capacity(values.len());
    order.extend(present.map(|(&value, row)| {
        // Adding zero turns -0.0 into 0.0, which no threshold could tell apart.
        let bits = (value + 0.0).to_bits();
        (if bits & SIGN == 0 { bits | SIGN } else { !bits }, row)
    }));
    sort_by_radix(&mut order);

    let runs = || order.chunk_by(|a, b| a.0 == b.0);
    let mut distinct = Vec::with_capacity(runs().count());
    let mut ranks = vec![runs().count() as u32; values.len()];
    for (run, rank) in runs().zip(0..) {
        let key = run[0].0;
        distinct.push(f32::from_bits(if key & SIGN == 0 { !key } else { key ^ SIGN }));
        for &(_, row) in run {
            ranks[row as usize] = rank;
        }
    }
    (distinct, ranks)
}

/// Sorts pairs by their first number, in time that grows only with their count.
fn sort_by_radix(pairs: &mut Vec<(u32, u32)>) {
    const BITS: usize = 11;
    let mut sorted = vec![(0, 0); pairs.len()];
    for shift in (0..32).step_by(BITS) {
        let digit = |key: u32| (key >> shift) as usize % (1 << BITS);
        let mut starts = [0_u32; 1 << BITS];
        for &(key, _) in pairs.iter() {
            starts[digit(key)] += 1;
        }
        counts_to_starts(&mut starts);
        for &pair in pairs.iter() {
            let start = &mut starts[digit(pair.0)];
            sorted[*start as usize] = pair;
            *start += 1;
        }
        std::mem::swap(pairs, &mut sorted);
    }
}

/// Replaces each count by the sum of those before it.
pub(super) fn counts_to_starts(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += std::mem::replace(count, total);
    }
}

/// The bin of each rank and the last rank of each bin, given the rows at each rank.
fn divide_into_bins(counts: &[u32], rows: usize) -> (Vec<u8>, Vec<u32>) {
    let mut last_ranks = Vec::new();
    let (mut rows_left, mut filled) = (rows, 0);
    let bins = counts.iter().enumerate().map(|(rank, &count)| {
        let (bin, bins_left) = (last_ranks.len(), BINS - last_ranks.len());
        filled += count as usize;
        if counts.len() - rank <= bins_left || filled * bins_left >= rows_left {
            last_ranks.push(rank as u32);
            rows_left -= std::mem::take(&mut filled);
        }
        bin as u8
    });
    (bins.collect(), last_ranks)
}
