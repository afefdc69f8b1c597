//! The terms that an integer linear model can have, and their values on the training rows.

use arbusto_model::kernel::keys::step;
use arbusto_model::record::{KeyKind, NarrowKey};

use crate::dataset::Column;
use crate::learn::Training;
use crate::learn::moments::moments;

/// Terms are shifted so that their standard deviations lie between this and twice this. Weights of
/// equal effect are then of about equal size, which is what lets one byte hold them all.
const SPREAD: f64 = 160.0;

/// The key of a missing value, in a term that says only whether it is missing.
const MISSING: i16 = 2 * SPREAD as i16;

/// The values of a column from which its keys are chosen.
const SAMPLE: usize = 4096;

/// The most categories of a column that can have a term.
const MOST_CATEGORIES: usize = 256;

/// The quantiles on which ramps are centred.
const RAMP_CENTRES: [f64; 7] = [0.03, 0.15, 0.32, 0.5, 0.68, 0.85, 0.97];

/// By how many doublings a ramp is steeper than its column's plain key.
const RAMP_STEEPNESS: [i8; 2] = [2, 4];

/// What a term computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Formula {
    /// A key that follows a column over its usual range, or tests it.
    Key(NarrowKey),
    /// A key so steep that it saturates within that range: a soft threshold.
    Ramp(NarrowKey),
    /// The product of two earlier terms.
    Product(usize, usize),
}

impl Formula {
    pub fn key(self) -> Option<NarrowKey> {
        match self {
            Self::Key(key) | Self::Ramp(key) => Some(key),
            Self::Product(..) => None,
        }
    }
}

/// A term with its values, exactly as the device computes them.
#[derive(Clone, Debug)]
pub(super) struct Term {
    pub formula: Formula,
    /// How far a product is shifted right.
    pub shift: u8,
    /// The places of the keys that are multiplied in it, ascending; empty for a key.
    pub factors: Vec<usize>,
    /// Its greatest magnitude on any input.
    pub bound: u32,
    pub values: Vec<i16>,
    pub mean: f64,
    /// The solver sees `(value - mean) / scale`, and penalises all weights alike.
    pub scale: f64,
}

impl Term {
    /// Computes `formula` on the rows at `places` of `training`. Its factors are among `earlier`.
    pub fn new(
        formula: Formula,
        earlier: &[Self],
        training: Training<'_>,
        places: &[u32],
        limit: i16,
    ) -> Self {
        let places = places.iter().map(|&place| place as usize);
        let (mut shift, mut bound, mut factors) = (0, limit as u32 + 1, Vec::new());
        let values: Vec<i16> = match formula {
            Formula::Key(key) | Formula::Ramp(key) => {
                let column = &training.data.columns[usize::from(key.column)].values;
                let key = |x: f32| if x.is_nan() { key.missing } else { key.apply(x, limit) };
                places.map(|place| key(column[training.rows[place] as usize])).collect()
            }
            Formula::Product(first, second) => {
                factors = product_factors(earlier, first, second);
                let (first, second) = (&earlier[first], &earlier[second]);
                let product =
                    |at: usize| i32::from(first.values[at]) * i32::from(second.values[at]);
                let products: Vec<i32> = places.map(product).collect();
                let (_, spread) = moments(products.iter().copied());
                shift = (spread / SPREAD).log2().clamp(0.0, 30.0) as u8;
                while (first.bound * second.bound).div_ceil(1 << shift) > i16::MAX as u32 {
                    shift += 1;
                }
                bound = (first.bound * second.bound).div_ceil(1 << shift);
                products.iter().map(|product| (product >> shift) as i16).collect()
            }
        };
        let (mean, mut scale) = moments(values.iter().copied());
        // A test is scaled as if it held for half the rows, so a rare one gets no huge weight.
        match formula.key().map(|key| key.kind) {
            Some(KeyKind::Is) => (bound, scale) = (1, 0.5),
            Some(KeyKind::Zero) => (bound, scale) = (MISSING as u32, SPREAD),
            _ => {}
        }
        Self { formula, shift, factors, bound, values, mean, scale: scale.max(0.5) }
    }

    /// The values as the solver sees them.
    pub fn standardised(&self) -> impl Iterator<Item = f32> {
        let (mean, factor) = (self.mean as f32, self.scale.recip() as f32);
        self.values.iter().map(move |&value| (f32::from(value) - mean) * factor)
    }
}

/// The places of the keys in the product of two of `terms`, ascending.
pub(super) fn product_factors(terms: &[Term], first: usize, second: usize) -> Vec<usize> {
    let keys = |at: usize| match &terms[at].factors[..] {
        [] => vec![at],
        factors => factors.to_vec(),
    };
    let mut factors = [keys(first), keys(second)].concat();
    factors.sort_unstable();
    factors
}

/// The keys that follow a column over its usual range, or test it.
pub(crate) fn plain_keys(training: Training<'_>) -> impl Iterator<Item = NarrowKey> {
    keys(training, false).into_iter().filter_map(Formula::key)
}

/// Every key that a model of `training` could use.
pub(super) fn keys(training: Training<'_>, with_ramps: bool) -> Vec<Formula> {
    let mut keys = Vec::new();
    for (index, column) in (0..).zip(&training.data.columns) {
        let values = training.rows.iter().map(|&row| column.values[row as usize]);
        let mut present: Vec<f32> = values.filter(|value| !value.is_nan()).collect();
        let blank =
            NarrowKey { column: index, kind: KeyKind::Zero, shift: 0, offset: 0, missing: 0 };
        if present.len() < training.rows.len() {
            keys.push(Formula::Key(NarrowKey { missing: MISSING, ..blank }));
        }
        if column.is_categorical() {
            let is = |offset| Formula::Key(NarrowKey { kind: KeyKind::Is, offset, ..blank });
            keys.extend(frequent_categories(column, &present).map(is));
        } else if !present.is_empty() {
            let (_, whole_spread) = moments(present.iter().copied());
            present = present.iter().copied().step_by(present.len().div_ceil(SAMPLE)).collect();
            present.sort_unstable_by(f32::total_cmp);
            let quantile = |share: f64| present[(share * present.len() as f64) as usize];
            // A few far values must not squeeze all others into one step.
            let (low, high) = (quantile(0.002), quantile(0.998));
            let (mean, spread) = moments(present.iter().map(|value| value.clamp(low, high)));
            let spread = if spread > 0.0 { spread } else { whole_spread };
            let key = |centre: f32, steeper: i8| {
                let (finest, coarsest) = NarrowKey::shifts(training.data.input).into_inner();
                let ideal = ((spread / SPREAD).log2().floor() as i8).saturating_sub(steeper);
                let mut shifts = ideal.clamp(finest, coarsest)..=coarsest;
                let shift =
                    shifts.find(|&shift| NarrowKey::OFFSETS.contains(&step(centre, shift)))?;
                Some(NarrowKey {
                    kind: KeyKind::Value,
                    shift,
                    offset: step(centre, shift),
                    ..blank
                })
            };
            keys.extend(key(mean as f32, 0).filter(|_| spread > 0.0).map(Formula::Key));
            let mut centres = RAMP_CENTRES.map(quantile).to_vec();
            centres.dedup();
            // On a column of two values every ramp is the plain key again.
            let bends = present.iter().any(|&value| low < value && value < high);
            for centre in centres.into_iter().filter(|_| with_ramps && bends) {
                keys.extend(
                    RAMP_STEEPNESS.iter().filter_map(|&by| key(centre, by)).map(Formula::Ramp),
                );
            }
        }
    }
    keys
}

fn frequent_categories(column: &Column, values: &[f32]) -> impl Iterator<Item = i32> {
    let mut counts: Vec<_> = (0..column.info.categories.len() as i32).map(|at| (0, at)).collect();
    values.iter().for_each(|&value| counts[value as usize].0 += 1);
    counts.sort_by_key(|&(count, _)| std::cmp::Reverse(count));
    counts.into_iter().take_while(|&(count, _)| count > 0).take(MOST_CATEGORIES).map(|(_, at)| at)
}
