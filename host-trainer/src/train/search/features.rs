//! Chooses the features of a window that a budget can pay for.
//!
//! The first use of a feature can cost hundreds of bytes and thousands of instructions. Learners do
//! not know that, and would spend a small budget on their first few splits.

use std::borrow::Cow;

use crate::cost::Cost;
use crate::dataset::{Column, Dataset, Target};
use crate::error::Result;
use crate::learn::Constraint;

/// Of what the smallest model leaves of each limit, further features may take this share.
const SHARE: f64 = 2.0 / 3.0;

/// The most features that are priced one by one.
const MOST_PRICED: usize = 512;

/// The features of a windowed data set.
pub(super) struct Features<'a> {
    constraint: Constraint<'a>,
    /// Those that vary, the most informative first.
    ranked: Vec<u16>,
    /// The most informative of those that cost least.
    cheapest: u16,
}

impl<'a> Features<'a> {
    /// Ranks the features on `rows`, if the data is windowed and any of them varies.
    pub fn new(constraint: Constraint<'a>, rows: &[u32]) -> Result<Option<Self>> {
        let data = constraint.data;
        if data.window.is_none() {
            return Ok(None);
        }
        let shares = data.columns.iter().map(|column| explained(column, &data.target, rows));
        let mut ranked: Vec<_> = (0..).zip(shares).filter(|(_, share)| share.is_finite()).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        let ranked: Vec<u16> = ranked.into_iter().map(|(feature, _)| feature).collect();
        let price = |&feature: &u16| Ok((feature, constraint.window_cost(&[feature])?));
        let prices = ranked.iter().take(MOST_PRICED).map(price).collect::<Result<Vec<_>>>()?;
        let cheapest = prices
            .into_iter()
            .min_by_key(|(_, it)| (it.flash_bytes, it.max_instructions, it.ram_bytes));
        Ok(cheapest.map(|(cheapest, _)| Self { constraint, ranked, cheapest }))
    }

    /// The data with only the cheapest feature, on which the smallest model is trained.
    pub fn cheapest_only(&self) -> Dataset {
        self.only(&[self.cheapest])
    }

    /// The data with the features that leave constraint for a model, and what they cost. `smallest` is
    /// the cost of a model of [`Features::cheapest_only`].
    pub fn affordable(&self, smallest: Cost) -> Result<(Cow<'a, Dataset>, Cost)> {
        let (constraint, paid) = (self.constraint, self.constraint.window_cost(&[self.cheapest])?);
        let is_affordable = |features: &[u16]| -> Result<bool> {
            let price = constraint.window_cost(features)?;
            let within = |limit: Option<u64>, part: fn(&Cost) -> u64| {
                let spare = limit.unwrap_or(u64::MAX).saturating_sub(part(&smallest));
                part(&price).saturating_sub(part(&paid)) as f64 <= SHARE * spare as f64
            };
            Ok(within(constraint.budget.flash, |cost| cost.flash_bytes)
                && within(constraint.budget.ram, |cost| cost.ram_bytes)
                && within(constraint.budget.max_instructions, |cost| cost.max_instructions))
        };
        if is_affordable(&self.ranked)? {
            return Ok((Cow::Borrowed(constraint.data), constraint.window_cost(&self.ranked)?));
        }
        let mut kept = vec![self.cheapest];
        for &feature in self.ranked.iter().take(MOST_PRICED).filter(|&&at| at != self.cheapest) {
            kept.push(feature);
            if !is_affordable(&kept)? {
                kept.pop();
            }
        }
        Ok((Cow::Owned(self.only(&kept)), constraint.window_cost(&kept)?))
    }

    /// The data with all but `features` set to 0, so that no learner uses them.
    fn only(&self, features: &[u16]) -> Dataset {
        let mut data = self.constraint.data.clone();
        let others = (0..).zip(&mut data.columns).filter(|(at, _)| !features.contains(at));
        others.for_each(|(_, column)| column.values.fill(0.0));
        data
    }
}

/// The share of a column's variance on `rows` that the classes, or a line in the quantity, explain.
/// It is not finite for a column that never varies.
fn explained(column: &Column, target: &Target, rows: &[u32]) -> f64 {
    let centred = |values: &[f32]| -> Vec<f64> {
        let values = || rows.iter().map(|&row| f64::from(values[row as usize]));
        let mean = values().sum::<f64>() / rows.len() as f64;
        values().map(|value| value - mean).collect()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let gaps = centred(&column.values);
    let explained = match target {
        Target::Values(values) => {
            let values = centred(values);
            dot(&gaps, &values).powi(2) / dot(&values, &values).max(f64::MIN_POSITIVE)
        }
        Target::Classes { names, labels } => {
            let mut classes = vec![(0.0, 0.0); names.len()];
            for (&row, gap) in rows.iter().zip(&gaps) {
                let (sum, count) = &mut classes[usize::from(labels[row as usize])];
                (*sum, *count) = (*sum + gap, *count + 1.0);
            }
            classes.iter().map(|&(sum, count)| sum * sum / f64::max(count, 1.0)).sum()
        }
    };
    explained / dot(&gaps, &gaps)
}
