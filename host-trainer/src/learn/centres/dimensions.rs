//! Turns columns into the keys along which distances are measured.

use arbusto_model::record::{Coordinate, KeyKind, NarrowKey};
use arbusto_model::schema::Centres;

use crate::dataset::Dataset;
use crate::learn::moments::Moments;

/// The steps into which the range of a column is cut at most. They all fit a centre's position.
const STEPS: f64 = 2000.0;
/// The values beyond the bulk widen the range by at most this many times the bulk's width on each
/// side. One reading of 1e9 would otherwise round all others to 0.
const REACH: f64 = 8.0;
/// A constant's step is this power of two of its size, so that any real movement is far.
const CONSTANT_SHIFT: i32 = -16;
/// The most categories of a column that get a key, of those that occur and of those that do not.
const MOST_CATEGORIES: usize = 16;

// The least spreads, in steps.
/// A spread below two steps would be mostly rounding.
const ROUNDING: f64 = 2.0;
/// A known category in the wrong cluster is then some 7 standard deviations away.
const KNOWN_CATEGORY: f64 = 0.15;
/// As narrow as a centre can be: a category that never occurred is 48 standard deviations away.
const UNSEEN_CATEGORY: f64 = 1.0 / 48.0;
/// A column that is constant but for rare values has at least this share of its range as its
/// spread. Otherwise those values would set so high a threshold that nothing else reaches it.
const RARE_VALUES: f64 = 1.0 / 16.0;

/// One key, and how widely the training rows lie along it.
#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    pub key: NarrowKey,
    /// The standard deviation of all rows, in steps.
    pub spread: f64,
    /// No cluster is narrower than this.
    pub least_spread: f64,
}

impl Dimension {
    /// The key of a value, as far as a centre can follow it. It is NaN for a missing one.
    pub fn position(&self, value: f32) -> f32 {
        let (low, high) = Coordinate::POSITIONS.into_inner();
        if value.is_nan() { value } else { self.key.apply(value, high).max(low).into() }
    }
}

/// The dimensions of a `column`, for some `classes` of rows. A share `wild` of each class, at
/// either end, may be far from the rest.
///
/// A gap counts for nothing if these rows have one, and otherwise it is as far as can be.
pub fn dimensions(
    data: &Dataset,
    column: usize,
    classes: &[Vec<u32>],
    wild: f64,
) -> Vec<Dimension> {
    let own = &data.columns[column];
    let values = || classes.iter().flatten().map(|&row| own.values[row as usize]);
    let missing = if values().any(f32::is_nan) { Centres::SKIPPED } else { i16::MAX };
    let key = NarrowKey { column: column as u16, kind: KeyKind::Is, shift: 0, offset: 0, missing };
    let mut found = match own.info.categories.len() {
        0 => {
            let ranges = classes.iter().filter_map(|rows| Range::of(&own.values, rows, wild));
            vec![number(data, key, ranges.reduce(Range::union).unwrap_or_default())]
        }
        count => categories(key, count, values()),
    };
    for dimension in &mut found {
        dimension.spread = Moments::of(values().map(|value| dimension.position(value))).spread();
    }
    found
}

/// A key for each of the most frequent categories, and for those that `values` lack.
fn categories(key: NarrowKey, count: usize, values: impl Iterator<Item = f32>) -> Vec<Dimension> {
    // The index after the last is that of any category which the model does not know.
    let mut rows = vec![0; count + 1];
    values.filter(|value| !value.is_nan()).for_each(|value| rows[value as usize] += 1);
    let (mut known, unseen): (Vec<_>, Vec<_>) = (0..=count).rev().partition(|&at| rows[at] > 0);
    known.sort_by_key(|&at| std::cmp::Reverse(rows[at]));
    let keys = |indices: Vec<usize>, least_spread| {
        let key = move |at| NarrowKey { offset: at as i32, ..key };
        let dimension = move |at| Dimension { key: key(at), spread: 0.0, least_spread };
        indices.into_iter().take(MOST_CATEGORIES).map(dimension)
    };
    keys(known, KNOWN_CATEGORY).chain(keys(unseen, UNSEEN_CATEGORY)).collect()
}

/// The finest key whose steps cover `range`.
fn number(data: &Dataset, key: NarrowKey, range: Range) -> Dimension {
    let (middle, width) = (range.low.midpoint(range.high), range.high - range.low);
    let finest = match middle.abs() {
        // A window's features are rounded to whole numbers.
        _ if data.window.is_some() => 0.25,
        _ if width > 0.0 => middle.abs() / f64::from(NarrowKey::OFFSETS.end / 2),
        0.0 => f64::from(CONSTANT_SHIFT).exp2(),
        size => size * f64::from(CONSTANT_SHIFT).exp2(),
    };
    let (first, last) = NarrowKey::shifts(data.input).into_inner();
    let shift = (width / STEPS).max(finest).log2().ceil().clamp(first.into(), last.into());
    let offsets = NarrowKey::OFFSETS;
    let offset = ((middle / shift.exp2()).ceil() as i32).clamp(offsets.start, offsets.end - 1);
    let rare = if range.is_mostly_constant { RARE_VALUES * width / shift.exp2() } else { 0.0 };
    let key = NarrowKey { kind: KeyKind::Value, shift: shift as i8, offset, ..key };
    Dimension { key, spread: 0.0, least_spread: ROUNDING.max(rare) }
}

/// Where the values of a column lie, wild ones aside.
#[derive(Clone, Copy, Default)]
struct Range {
    low: f64,
    high: f64,
    is_mostly_constant: bool,
}

impl Range {
    fn of(values: &[f32], rows: &[u32], wild: f64) -> Option<Self> {
        let values = rows.iter().map(|&row| values[row as usize]);
        let mut values = Vec::from_iter(values.filter(|value| !value.is_nan()));
        let last = values.len().checked_sub(1)?;
        let tail = ((wild * values.len() as f64).ceil() as usize).min(last / 4);
        let [least, low, high, greatest] = [0, tail, last - tail, last]
            .map(|rank| f64::from(*values.select_nth_unstable_by(rank, f32::total_cmp).1));
        let reach = if low == high { f64::INFINITY } else { REACH * (high - low) };
        let is_mostly_constant = low == high;
        Some(Self {
            low: least.max(low - reach),
            high: greatest.min(high + reach),
            is_mostly_constant,
        })
    }

    fn union(self, other: Self) -> Self {
        let is_mostly_constant = self.is_mostly_constant && other.is_mostly_constant;
        Self { low: self.low.min(other.low), high: self.high.max(other.high), is_mostly_constant }
    }
}
