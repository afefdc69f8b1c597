//! Columns as ranks, worked out once for every tree, fold and fit.

use rayon::prelude::*;

use super::radix::sort_by_radix;
use super::sample::WeightedRow;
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
    /// The distinct values, ascending.
    pub values: Vec<f32>,
    /// Ranks that index `values`. A missing value ranks just after the last.
    pub missing_last: Order,
    /// If any value is missing: ranks that are 0 for it, and one more for the others.
    pub missing_first: Option<Order>,
    /// The middle value, which a missing one follows where training gives no direction.
    pub median: f32,
    pub categorical: bool,
}

/// An order of the rows. A split sends those up to some rank to the left.
#[derive(Clone, Debug)]
pub(super) struct Order {
    /// The bin of each row. Bins are runs of ranks that hold about equally many rows.
    pub bins: Vec<u8>,
    /// The rank of each row; empty where every rank has a bin of its own.
    pub ranks: Vec<u32>,
    /// The highest rank in each bin.
    pub last_ranks: Vec<u32>,
}

/// Evaluates `$body` with `$rank` bound to a function from a row to its rank in an [`Order`], so
/// that a loop is compiled once for each width of rank.
macro_rules! with_rank {
    ($order:expr, $rank:ident => $body:expr) => {
        if $order.is_coarse() {
            let ranks = &$order.ranks[..];
            let $rank = move |row: u32| ranks[row as usize];
            $body
        } else {
            let bins = &$order.bins[..];
            let $rank = move |row: u32| u32::from(bins[row as usize]);
            $body
        }
    };
}
pub(super) use with_rank;

impl Ranked {
    /// Ranks every column.
    pub fn new(columns: &[Column]) -> Self {
        Self { columns: columns.par_iter().map(RankedColumn::new).collect() }
    }
}

impl RankedColumn {
    fn new(column: &Column) -> Self {
        let (values, ranks) =
            rank_by_counting(&column.values).unwrap_or_else(|| rank_by_sorting(&column.values));
        let mut counts = vec![0_u32; values.len() + 1];
        for &rank in &ranks {
            counts[rank as usize] += 1;
        }
        let missing = counts[values.len()] as usize;
        counts.truncate(values.len() + usize::from(missing > 0));

        let mut below = 0;
        let middle = counts.iter().position(|&count| {
            below += count as usize;
            2 * below >= ranks.len() - missing
        });
        let median = middle.and_then(|rank| values.get(rank).copied()).unwrap_or(0.0);

        let categorical = column.is_categorical();
        let missing_first = (missing > 0 && !categorical).then(|| {
            let mut counts = counts.clone();
            counts.rotate_right(1);
            Order::new(ranks.iter().map(|rank| (rank + 1) % counts.len() as u32).collect(), &counts)
        });
        Self {
            values,
            missing_last: Order::new(ranks, &counts),
            missing_first,
            median,
            categorical,
        }
    }

    /// The order in which missing values come first, if that is asked for and there are any.
    pub fn order(&self, missing_first: bool) -> &Order {
        self.missing_first.as_ref().filter(|_| missing_first).unwrap_or(&self.missing_last)
    }

    /// The value with a rank in [`Self::order`]; `None` for a missing one.
    pub fn value(&self, rank: u32, missing_first: bool) -> Option<f32> {
        self.values.get(rank.checked_sub(u32::from(missing_first))? as usize).copied()
    }

    /// Whether the column is numeric and any of these rows lacks a value.
    pub fn lacks_any(&self, samples: &[WeightedRow]) -> bool {
        self.missing_first.as_ref().is_some_and(
            |order| with_rank!(order, rank => samples.iter().any(|sample| rank(sample.row) == 0)),
        )
    }
}

impl Order {
    /// Bins the rows, given their ranks and the number of rows at each rank.
    fn new(ranks: Vec<u32>, counts: &[u32]) -> Self {
        let mut last_ranks = Vec::new();
        let (mut rows_left, mut filled) = (ranks.len(), 0);
        let bin_of_rank = counts.iter().enumerate().map(|(rank, &count)| {
            let (bin, bins_left) = (last_ranks.len(), BINS - last_ranks.len());
            filled += count as usize;
            if counts.len() - rank <= bins_left || filled * bins_left >= rows_left {
                last_ranks.push(rank as u32);
                rows_left -= std::mem::take(&mut filled);
            }
            bin as u8
        });
        let bin_of_rank: Vec<u8> = bin_of_rank.collect();
        let bins = ranks.iter().map(|&rank| bin_of_rank[rank as usize]).collect();
        Self { bins, ranks: if counts.len() > BINS { ranks } else { Vec::new() }, last_ranks }
    }

    /// Whether a bin may hold several ranks.
    pub fn is_coarse(&self) -> bool {
        !self.ranks.is_empty()
    }
}

/// The distinct values and each row's rank, if the values are whole numbers in a short range.
fn rank_by_counting(values: &[f32]) -> Option<(Vec<f32>, Vec<u32>)> {
    let mut wholes = Vec::with_capacity(values.len());
    for &value in values {
        let whole = value as i32;
        if whole as f32 != value || whole == i32::MAX {
            return None;
        }
        wholes.push(whole);
    }
    let (low, high) = (wholes.iter().copied().min()?, wholes.iter().copied().max()?);
    let slot = |whole: i32| whole.wrapping_sub(low) as u32 as usize;
    if slot(high) > 4 * values.len() {
        return None;
    }
    let mut rank_of_slot = vec![0; slot(high) + 1];
    for &whole in &wholes {
        rank_of_slot[slot(whole)] = 1;
    }
    let mut distinct = Vec::new();
    for (whole, rank) in (low..=high).zip(&mut rank_of_slot).filter(|(_, seen)| **seen == 1) {
        *rank = distinct.len() as u32;
        distinct.push(whole as f32);
    }
    Some((distinct, wholes.into_iter().map(|whole| rank_of_slot[slot(whole)]).collect()))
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
    let mut spare = vec![(0, 0); order.len()];
    let order = sort_by_radix(&mut order, &mut spare, &mut Vec::new(), u32::BITS, |pair| pair.0);

    let (mut keys, mut found) = (vec![0; order.len()], 0);
    let mut ranks = vec![u32::MAX; values.len()];
    // No number has a key of 0.
    let mut previous = 0;
    for &(key, row) in order {
        found += usize::from(std::mem::replace(&mut previous, key) != key);
        keys[found - 1] = key;
        ranks[row as usize] = found as u32 - 1;
    }
    ranks.iter_mut().for_each(|rank| *rank = (found as u32).min(*rank));
    let value = |&key: &u32| f32::from_bits(if key & SIGN == 0 { !key } else { key ^ SIGN });
    (keys[..found].iter().map(value).collect(), ranks)
}
