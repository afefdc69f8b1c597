//! The terms as the device computes them: products of centred and scaled keys.
//!
//! The solver sees exactly these values, so a column such as 101325 ± 10 loses no digits on either
//! side. Only the weights that people read are converted to the columns' own units.

use std::collections::{BTreeMap, BTreeSet};

use arbusto_model::kernel::keys::saturate;
use arbusto_model::record::{KeyKind, ScaledKey};
use arbusto_model::spec::Linear;
use rayon::prelude::*;

use super::terms::{Factor, Part, Term};
use crate::dataset::Dataset;

/// What is done to numeric columns before they are multiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Centring {
    /// Nothing.
    None,
    /// Only what leaves every weight but the intercept as it is, up to a known factor.
    OutsideProducts,
    /// Whatever leaves the set of possible models as it is.
    Full,
}

/// A list of terms, and the key of each of their factors.
pub(super) struct Basis {
    pub terms: Vec<Term>,
    keys: BTreeMap<Factor, ScaledKey>,
}

impl Basis {
    /// Keys that take each column as it is, and 0 for a missing value.
    pub fn plain(terms: Vec<Term>) -> Self {
        let keys = terms.iter().flatten().map(|&factor| {
            let (kind, centre, missing) = match factor.part {
                Part::Value => (KeyKind::Value, 0.0, 0.0),
                Part::Category(index) => (KeyKind::Is, index.into(), 0.0),
                Part::Missing => (KeyKind::Zero, 0.0, 1.0),
            };
            (factor, ScaledKey { column: factor.column, kind, centre, scale: 1.0, missing })
        });
        Self { keys: keys.collect(), terms }
    }

    /// Keys that suit `rows` of `data`, with the median for a missing value.
    pub fn fitted(terms: Vec<Term>, data: &Dataset, rows: &[u32], centring: Centring) -> Self {
        let pinned = pinned(&terms, centring);
        let mut basis = Self::plain(terms);
        basis.keys.par_iter_mut().filter(|(factor, _)| factor.part == Part::Value).for_each(
            |(factor, key)| {
                let column = &data.columns[usize::from(factor.column)].values;
                let mut values: Vec<_> = rows.iter().map(|&row| column[row as usize]).collect();
                values.retain(|value| !value.is_nan());
                if centring != Centring::None {
                    normalise(key, &values, !pinned.contains(factor));
                }
                key.missing = key.apply(median(&mut values));
            },
        );
        basis
    }

    /// Writes the value of each term for `rows`, term after term.
    pub fn fill(&self, data: &Dataset, rows: &[u32], out: &mut [f32]) {
        for (term, out) in self.terms.iter().zip(out.chunks_exact_mut(rows.len())) {
            for (index, key) in term.iter().map(|factor| self.keys[factor]).enumerate() {
                let column = &data.columns[usize::from(key.column)].values;
                for (out, &row) in out.iter_mut().zip(rows) {
                    let value = column[row as usize];
                    let factor = if value.is_nan() { key.missing } else { key.apply(value) };
                    *out = if index == 0 { factor } else { saturate(*out * factor) };
                }
            }
        }
    }

    /// What the keys' scales multiply a term by.
    pub fn scale(&self, term: &[Factor]) -> f64 {
        term.iter().map(|factor| f64::from(self.keys[factor].scale)).product()
    }

    /// The device's model for `weights`: a row for each score, intercept first. Terms that no score
    /// uses, such as those of constant columns, are left out.
    pub fn head(&self, weights: &[Vec<f64>]) -> Linear {
        let is_used = |&(term, _): &(usize, _)| weights.iter().any(|row| row[term + 1] != 0.0);
        let used: Vec<_> = self.terms.iter().enumerate().filter(is_used).collect();
        let factors: BTreeSet<_> = used.iter().flat_map(|(_, term)| term.iter()).collect();
        let singles = factors.iter().map(|&factor| std::slice::from_ref(factor));
        let mut places: BTreeMap<_, _> = singles.zip(0..).collect();
        let mut products = Vec::new();
        for (_, term) in &used {
            for end in 2..=term.len() {
                if !places.contains_key(&term[..end]) {
                    products.push([places[&term[..end - 1]], places[&term[end - 1..end]]]);
                    places.insert(&term[..end], places.len() as u16);
                }
            }
        }
        let width = factors.len() + products.len();
        let mut flat = vec![0.0; weights.len() * width];
        for (index, term) in used {
            let place = usize::from(places[&term[..]]);
            for (score, row) in weights.iter().enumerate() {
                flat[score * width + place] = row[index + 1] as f32;
            }
        }
        Linear {
            keys: factors.iter().map(|&factor| self.keys[factor]).collect(),
            products,
            weights: flat,
            bias: weights.iter().map(|row| row[0] as f32).collect(),
        }
    }

    /// The same model as `weights`, for terms made of the columns as they are.
    pub fn in_column_units(&self, weights: &[Vec<f64>]) -> Vec<Vec<f64>> {
        let terms = [&[][..]].into_iter().chain(self.terms.iter().map(Vec::as_slice));
        let places: BTreeMap<_, _> = terms.zip(0..).collect();
        let mut plain = vec![vec![0.0; places.len()]; weights.len()];
        for (&term, &from) in &places {
            for (part, share) in self.multiply_out(term) {
                let to: usize = places[&part[..]];
                plain.iter_mut().zip(weights).for_each(|(sum, row)| sum[to] += share * row[from]);
            }
        }
        plain
    }

    /// A product of keys as a sum of products of columns.
    fn multiply_out(&self, term: &[Factor]) -> BTreeMap<Term, f64> {
        let mut sum = BTreeMap::from([(Term::new(), self.scale(term))]);
        for &factor in term {
            let ScaledKey { centre, scale, .. } = self.keys[&factor];
            let centre = if factor.part == Part::Value { centre / scale } else { 0.0 };
            for (part, share) in std::mem::take(&mut sum) {
                *sum.entry([&part[..], &[factor]].concat()).or_default() += share;
                if centre != 0.0 {
                    *sum.entry(part).or_default() -= share * f64::from(centre);
                }
            }
        }
        sum
    }
}

/// The factors that must keep their zero. Centring `x` turns `x^2` into a mix of `x^2`, `x` and 1,
/// which is another model unless `x` is a term too.
fn pinned(terms: &[Term], centring: Centring) -> BTreeSet<Factor> {
    let listed: BTreeSet<_> = terms.iter().collect();
    let mut pinned = BTreeSet::new();
    for term in terms.iter().filter(|term| term.len() > 1) {
        for (at, &factor) in term.iter().enumerate() {
            let rest = [&term[..at], &term[at + 1..]].concat();
            if centring != Centring::Full || !listed.contains(&rest) {
                pinned.insert(factor);
            }
        }
    }
    pinned
}

/// Brings `values` near the range -1 to 1, by a power of two so that the scaling rounds nothing.
fn normalise(key: &mut ScaledKey, values: &[f32], may_centre: bool) {
    let Some(&first) = values.first() else { return };
    let (low, high, sum) = values.iter().fold((first, first, 0.0), |(low, high, sum), &value| {
        let low = if value < low { value } else { low };
        (low, if value > high { value } else { high }, sum + f64::from(value))
    });
    if may_centre && (high - low).is_finite() {
        key.centre = (sum / values.len() as f64) as f32;
    }
    let size = (high - key.centre).max(key.centre - low);
    if size > 0.0 {
        key.scale = 2f32.powi(-(size.log2() as i32).clamp(-126, 126));
        key.centre *= key.scale;
    }
}

/// The median, or 0 if there are no values.
fn median(values: &mut [f32]) -> f32 {
    let count = values.len();
    if count == 0 {
        return 0.0;
    }
    let (below, &mut middle, _) = values.select_nth_unstable_by(count / 2, f32::total_cmp);
    match below.iter().copied().reduce(f32::max) {
        Some(lower) if count.is_multiple_of(2) => lower.midpoint(middle),
        _ => middle,
    }
}
