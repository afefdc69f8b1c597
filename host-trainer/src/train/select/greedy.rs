//! Takes features from one pool, each time the one that gains most on held-out rows for its price.

use std::ops::Range;

use arbusto_model::window::{Feature, Plan, Statistic};
use faer::Mat;

use super::pool::Pool;
use super::ridge::{Ridge, standardised};
use super::set::{FeatureSet, Item, Prices};
use crate::error::Result;

/// A whole budget is worth this share of the loss. A feature that gains less for its price is left.
const WORTH: f64 = 0.1;

/// Differences below this share of the first loss are the ridge's shrinkage, and not errors.
const LEAST_LOSS: f64 = 0.05;

/// The most features that are taken, and the most shapes or summaries among them. On six sets of
/// gestures, 48 shapes validate no better than 32.
const MOST_TERMS: usize = 128;
const MOST_EXTRAS: usize = 40;

/// Many weak features together still help a learner. So selection goes on after the last feature
/// that beats luck, to this many times as many and this many more.
const BEYOND_LUCK: [usize; 2] = [4, 12];

/// At each step this many standard features are priced, and as many others: those that gain most.
const SHORTLIST: usize = 12;

/// The most standard features that are priced one by one to fill up the budget.
const MOST_PRICED: usize = 512;

/// A standard feature misleads if alone it raises the held-out loss by this share of one output's.
const MISLEADING: f64 = 0.02;

/// The labels of some of the sampled rows, and the ways in which they are held out.
pub(super) struct Labels {
    /// Places in the sample. Those that a split holds out lie together.
    pub rows: Vec<usize>,
    pub held_out: Vec<Range<usize>>,
    /// A centred column for each class, or one for a quantity.
    pub outputs: Mat<f32>,
    pub penalty: f32,
    /// Whether the splits hold out groups that the user has named.
    pub has_groups: bool,
}

/// The features that were taken from a pool.
pub(super) struct Selected {
    pub set: FeatureSet,
    /// The logarithm of the held-out loss, with what the features cost and what luck has gained,
    /// after the last feature that beats luck.
    pub score: f64,
}

/// A selection from one pool, as far as it has come.
pub(super) struct Greedy<'a> {
    pool: &'a Pool,
    labels: &'a Labels,
    prices: &'a Prices,
    ridge: Ridge,
    set: FeatureSet,
    /// Whether each candidate may still be taken.
    open: Vec<bool>,
    terms: usize,
    price: f64,
}

impl<'a> Greedy<'a> {
    pub fn new(pool: &'a Pool, labels: &'a Labels, prices: &'a Prices, plan: &Plan) -> Self {
        let columns = Vec::from_iter(pool.candidates.iter().map(|(_, values)| &values[..]));
        let design = standardised(&columns, &labels.rows);
        let open = design.col_iter().map(|column| column.iter().any(|&it| it != 0.0)).collect();
        let ridge = Ridge::new(design, labels.outputs.as_ref(), &labels.held_out, labels.penalty);
        let set = FeatureSet::empty(plan, pool.spectrum.clone());
        Self { pool, labels, prices, ridge, set, open, terms: 0, price: 0.0 }
    }

    /// Each candidate that varies, with its gain when it is taken alone, the best first.
    pub fn ranked(&self) -> Vec<(usize, f64)> {
        let gains = self.ridge.gains().into_iter().map(f64::from).enumerate();
        let mut ranked = Vec::from_iter(gains.filter(|&(at, _)| self.open[at]));
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    /// Takes features for as long as they are worth their price. `None` if not one can be paid for.
    pub fn run(mut self) -> Result<Option<Selected>> {
        let first_loss = self.ridge.loss.max(f64::MIN_POSITIVE);
        let standard = self.drop_misleading(first_loss);
        let (luck, mut score, mut proven) = (self.luck(), f64::INFINITY, 0);
        while self.terms < MOST_TERMS.min(BEYOND_LUCK[0] * proven + BEYOND_LUCK[1])
            && let Some((at, set, price)) = self.next(LEAST_LOSS * first_loss)?
        {
            self.ridge.add(at);
            (self.open[at], self.set, self.price) = (false, set, price);
            self.terms += 1;
            let loss = (self.ridge.loss.max(0.0) / first_loss + LEAST_LOSS).ln();
            let latest = loss + WORTH * price + luck * self.terms as f64;
            if latest < score {
                (score, proven) = (latest, self.terms);
            }
        }
        if self.terms == 0 {
            return Ok(None);
        }
        let score = score + self.pool.handicap;
        Ok(Some(Selected { set: fill(self.set, &standard, self.prices)?, score }))
    }

    /// Rules out the standard features that mislead when each is taken alone. Gives the others, the
    /// best first.
    fn drop_misleading(&mut self, first_loss: f64) -> Vec<Item> {
        use Statistic::{Maximum, Mean, Minimum};
        let harm = first_loss * (MISLEADING / self.freedom() + 3.0 / self.labels.rows.len() as f64);
        let features = Vec::from_iter(self.set.plan.standard_features());
        let mut harmless = Vec::new();
        for (at, gain) in self.ranked() {
            let item @ Item::Standard(place) = self.pool.candidates[at].0 else { continue };
            // A level moves with the offset of each sensor, so it has to show a gain.
            let is_level =
                matches!(features[place], Feature::Statistic(_, Mean | Minimum | Maximum));
            self.open[at] = gain >= if is_level && self.labels.has_groups { 0.0 } else { -harm };
            harmless.extend(self.open[at].then_some(item));
        }
        harmless
    }

    /// The candidate to take next, with the set and the price that it leads to.
    fn next(&mut self, least_loss: f64) -> Result<Option<(usize, FeatureSet, f64)>> {
        let (mut best, mut priced) = (None, [0; 2]);
        // What a pool is about comes first, or the code that it links would keep it out for ever.
        let has_extras = self.pool.candidates.iter().any(|it| matches!(it.0, Item::Extra(..)));
        let is_first = self.terms == 0;
        for (at, gain) in self.ranked() {
            let (item, gain) = (self.pool.candidates[at].0, gain / (self.ridge.loss + least_loss));
            let is_extra = matches!(item, Item::Extra(..));
            if gain <= 0.0 && !is_first {
                break;
            }
            if priced[usize::from(is_extra)] == SHORTLIST || (is_first && has_extras && !is_extra) {
                continue;
            }
            let set = self.set.with([item]);
            let cost = if set.plan.extras.len() <= MOST_EXTRAS { Some(set.cost()?) } else { None };
            let Some(cost) = cost.filter(|&cost| self.prices.allow(cost, self.terms + 1)) else {
                self.open[at] = false;
                continue;
            };
            priced[usize::from(is_extra)] += 1;
            let price = self.prices.of(cost, self.terms + 1);
            // Later features share the code and the rings that one brings, so by the plain ratio
            // cheap weak features would use up the budget of a dear strong one.
            let merit = gain / (price - self.price).sqrt();
            let is_worth = is_first || gain >= WORTH * (price - self.price);
            if is_worth && best.as_ref().is_none_or(|&(most, _)| merit > most) {
                best = Some((merit, (at, set, price)));
            }
        }
        Ok(best.map(|(_, next)| next))
    }

    /// The share of the loss that the best of the pool's candidates gains if all are noise: about
    /// the greatest of so many χ² variables, less what holding rows out takes from each.
    fn luck(&self) -> f64 {
        let (log, freedom) = ((self.pool.candidates.len() as f64).ln(), self.freedom());
        let greatest = ((freedom * log).sqrt() + log - freedom / 2.0).max(0.0);
        greatest / (freedom * self.labels.rows.len() as f64)
    }

    /// The outputs that vary independently.
    fn freedom(&self) -> f64 {
        (self.labels.outputs.ncols() - 1).max(1) as f64
    }
}

/// Adds as many of `items` as the budget allows, in their order. Trees and products can use a
/// feature in which a line finds nothing.
fn fill(mut set: FeatureSet, items: &[Item], prices: &Prices) -> Result<FeatureSet> {
    let all = set.with(items.iter().copied());
    if prices.allow(all.cost()?, 0) {
        return Ok(all);
    }
    for &item in items.iter().take(MOST_PRICED) {
        let larger = set.with([item]);
        if prices.allow(larger.cost()?, 0) {
            set = larger;
        }
    }
    Ok(set)
}
