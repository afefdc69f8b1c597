//! Selects the window features of one model, from its own training rows alone.
//!
//! A feature can cost hundreds of bytes and thousands of instructions, which learners do not know,
//! and there are far more candidates than a learner could take. So a ridge regression stands in for
//! the learner. It selects greedily from each pool of candidates, and the best pool wins. Its gains
//! are those on held-out groups, so a level that differs from one sensor to the next gains nothing.

mod greedy;
mod pool;
mod ridge;
mod set;

use std::collections::BTreeSet;

use arbusto_model::window::Plan;
use rayon::prelude::*;

use self::greedy::{Greedy, Labels};
use self::pool::{Pool, Pools};
use self::set::{FeatureSet, Item, Prices};
use super::folds::Folding;
use super::options::{ClassWeight, TrainOptions};
use super::sample;
use crate::cost::Cost;
use crate::dataset::{Dataset, Signal, Target};
use crate::error::Result;
use crate::learn::{Constraint, linear};
use crate::window::columns;

/// The most windows on which candidates are compared. The time grows with their number.
const MOST_ROWS: usize = 2500;

/// The ridge's penalty for each row. For classes a heavy one keeps several features that tell the
/// same, which holds up better on new subjects. A quantity needs small corrections too.
const CLASS_PENALTY: f32 = 0.3;
const VALUE_PENALTY: f32 = 0.03;

/// The candidates for the features of a data set of windows. No label has a part in them.
pub struct Selector<'a> {
    data: &'a Dataset,
    plan: &'a Plan,
    signal: &'a Signal,
    folding: &'a Folding,
    /// The rows for which the pools have values, ascending.
    sample: Vec<u32>,
    pools: Vec<Pool>,
}

/// All windows with the features that one model may read. Its other columns are 0.
pub struct Selection {
    pub data: Dataset,
    /// What these features cost together.
    pub cost: Cost,
}

impl<'a> Selector<'a> {
    /// Computes the candidates, if `data` has windows. Models learn from some of `rows`.
    pub fn new(
        data: &'a Dataset,
        rows: &[u32],
        folding: &'a Folding,
        options: &TrainOptions,
    ) -> Result<Option<Self>> {
        let (Some(plan), Some(signal)) = (&data.window, &data.signal) else { return Ok(None) };
        let (sample, _) =
            sample::stratified(data, rows, MOST_ROWS, ClassWeight::None, options.seed);
        let make = Pools { data, plan, signal, rows: &sample };
        let mut pools = vec![make.standard()];
        if options.selects_features() || pools[0].candidates.is_empty() {
            pools.extend(make.with_shapes(options.seed)?);
            pools.extend(make.spectral()?);
        }
        Ok(Some(Self { data, plan, signal, folding, sample, pools }))
    }

    /// The features for a model that learns from `rows` within the budget of `constraint`. If the
    /// budget has room for none, it is the [`Selector::cheapest`].
    pub fn select(&self, rows: &[u32], constraint: Constraint<'_>) -> Result<Selection> {
        let (labels, prices) = (self.labels(rows), self.prices(constraint)?);
        let run = |pool| Greedy::new(pool, &labels, &prices, self.plan).run();
        let selected =
            self.pools.par_iter().with_max_len(1).map(run).collect::<Result<Vec<_>>>()?;
        match selected.into_iter().flatten().min_by(|a, b| a.score.total_cmp(&b.score)) {
            Some(best) => self.selection(best.set),
            None => self.cheapest(rows, constraint),
        }
    }

    /// The one feature that comes nearest to fitting the budget; of those the smallest, and of
    /// equals the most useful on `rows`. The smallest model of all reads only this one.
    pub fn cheapest(&self, rows: &[u32], constraint: Constraint<'_>) -> Result<Selection> {
        let (labels, prices) = (self.labels(rows), self.prices(constraint)?);
        let (mut sets, mut seen) = (Vec::new(), BTreeSet::new());
        for pool in &self.pools {
            let empty = FeatureSet::empty(self.plan, pool.spectrum.clone());
            for (at, _) in Greedy::new(pool, &labels, &prices, self.plan).ranked() {
                let item = pool.candidates[at].0;
                if matches!(item, Item::Extra(..)) || seen.insert(item) {
                    let set = empty.with([item]);
                    let cost = set.cost()?;
                    let order = (cost.flash_bytes, cost.max_instructions, cost.ram_bytes);
                    sets.push((prices.excess(cost), order, set));
                }
            }
        }
        let least = sets.into_iter().min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        self.selection(least.map_or_else(|| FeatureSet::empty(self.plan, None), |least| least.2))
    }

    fn selection(&self, set: FeatureSet) -> Result<Selection> {
        let places = set.places();
        let columns = columns(self.signal, &self.signal.windows, &set.plan, |at| places[at])?;
        let cost = set.cost()?;
        Ok(Selection {
            data: Dataset { columns, window: Some(set.plan), ..self.data.clone() },
            cost,
        })
    }

    fn prices(&self, constraint: Constraint<'_>) -> Result<Prices> {
        let head =
            Constraint { data: self.data, features: Cost::default(), ..constraint }.overhead()?;
        let scores = linear::scores(self.data.classes().len());
        Ok(Prices::new(constraint.budget, head, self.plan.length, scores))
    }

    /// The labels of those of `rows` that are in the sample, with the folds that validation would
    /// make of them.
    fn labels(&self, rows: &[u32]) -> Labels {
        let sampled = Vec::from_iter(
            self.sample.iter().copied().filter(|row| rows.binary_search(row).is_ok()),
        );
        let mut folds = self.folding.folds(self.data, &sampled);
        if folds.len() < 2 {
            folds = Folding::plain().folds(self.data, &sampled);
        }
        let (mut order, mut held_out) = (Vec::new(), Vec::new());
        for mut fold in folds {
            fold.held_out.retain(|row| sampled.binary_search(row).is_ok());
            held_out.push(order.len()..order.len() + fold.held_out.len());
            order.extend(fold.held_out);
        }
        let held = BTreeSet::from_iter(order.iter().copied());
        order.extend(sampled.iter().filter(|row| !held.contains(row)));
        let (outputs, penalty) = match &self.data.target {
            Target::Classes { names, labels } => {
                let is =
                    |at: usize, class| f32::from(usize::from(labels[order[at] as usize]) == class);
                let mut outputs = faer::Mat::from_fn(order.len(), names.len(), is);
                for column in outputs.col_iter_mut() {
                    let mean = column.as_ref().sum() / order.len() as f32;
                    column.iter_mut().for_each(|value| *value -= mean);
                }
                (outputs, CLASS_PENALTY)
            }
            Target::Values(values) => {
                let rows = Vec::from_iter(order.iter().map(|&row| row as usize));
                (ridge::standardised(&[values], &rows), VALUE_PENALTY)
            }
        };
        let rows =
            order.iter().map(|row| self.sample.partition_point(|other| other < row)).collect();
        Labels { rows, held_out, outputs, penalty, has_groups: self.data.groups.is_some() }
    }
}
