//! A set of window features, and what it costs.

use std::collections::BTreeSet;

use arbusto_model::window::{Extra, Plan, SpectrumPlan};

use crate::cost::Cost;
use crate::error::Result;
use crate::learn::Budget;

/// Flash, RAM and instructions.
pub(super) type Resources = [f64; 3];

/// Of what the smallest head leaves of each limit, the features may take this share. A head needs
/// flash to grow, but little RAM, and few instructions beside those of a window.
const SHARES: Resources = [0.75, 0.9, 0.9];

/// Where there is no limit, a price is measured against the flash that `auto` assumes, the RAM of
/// the smallest board, and for each sample what a 16 MHz core can do at 4 kHz.
const USUAL: Resources = [32_768.0, 16_384.0, 4000.0];

/// One candidate feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Item {
    /// The feature in a standard place.
    Standard(usize),
    /// The feature in this place of a shape or a summary.
    Extra(Extra, usize),
}

/// Some features of one window.
#[derive(Clone)]
pub(super) struct FeatureSet {
    /// It has the set's extras and no others.
    pub plan: Plan,
    items: BTreeSet<Item>,
}

impl FeatureSet {
    pub fn empty(plan: &Plan, spectrum: Option<SpectrumPlan>) -> Self {
        Self { plan: Plan { spectrum, extras: Vec::new(), ..plan.clone() }, items: BTreeSet::new() }
    }

    /// The same set with `items`.
    pub fn with(&self, items: impl IntoIterator<Item = Item>) -> Self {
        let mut set = self.clone();
        for item in items {
            set.items.insert(item);
            if let Item::Extra(extra, _) = item
                && let Err(at) = set.plan.extras.binary_search(&extra)
            {
                set.plan.extras.insert(at, extra);
            }
        }
        set
    }

    /// Whether each place in the row of its plan belongs to it. A shape has all its three.
    pub fn places(&self) -> Vec<bool> {
        let standard = (0..self.plan.standard_features().count()).map(Item::Standard);
        let has =
            |item| matches!(item, Item::Extra(Extra::Shape(_), _)) || self.items.contains(&item);
        standard.chain(extra_items(&self.plan)).map(has).collect()
    }

    /// What it takes to collect a window and compute the set.
    pub fn cost(&self) -> Result<Cost> {
        let places = self.places();
        Ok(Cost::of_window(self.plan.tables(|place| places[place])?.window()))
    }
}

/// The features after the standard ones in the row of `plan`.
pub(super) fn extra_items(plan: &Plan) -> impl Iterator<Item = Item> {
    plan.extras.iter().flat_map(|&it| (0..plan.places(it)).map(move |at| Item::Extra(it, at)))
}

/// What a budget leaves for features, and how dear each resource is.
pub(super) struct Prices {
    /// The limits less the smallest head; infinite where there is no limit.
    spare: Resources,
    /// The amounts that have a price of 1.
    units: Resources,
    /// What the head needs for each feature that it reads.
    term: Resources,
}

impl Prices {
    /// For windows of `length` samples, and a head that costs at least `head` and has `scores`.
    pub fn new(budget: Budget, head: Cost, length: u16, scores: usize) -> Self {
        let (limits, head) = ([budget.flash, budget.ram, budget.max_instructions], resources(head));
        let usual = [USUAL[0], USUAL[1], USUAL[2] * f64::from(length.max(128))];
        let limits = limits.map(|limit| limit.map_or(f64::INFINITY, |limit| limit as f64));
        Self {
            spare: [0, 1, 2].map(|at| limits[at] - head[at]),
            units: [0, 1, 2].map(|at| limits[at].clamp(1.0, usual[at])),
            // These are a key and a one-byte weight for each score.
            term: [8.0 + scores as f64, 2.0, 80.0 + 8.0 * scores as f64],
        }
    }

    /// The price of features that cost `cost`, with `terms` of them in the head.
    pub fn of(&self, cost: Cost, terms: usize) -> f64 {
        let cost = resources(cost);
        (0..3).map(|at| (cost[at] + terms as f64 * self.term[at]) / self.units[at]).sum()
    }

    /// Whether such features leave the head its share, and room for those terms.
    pub fn allow(&self, cost: Cost, terms: usize) -> bool {
        let cost = resources(cost);
        (0..3).all(|at| {
            let spare = self.spare[at];
            cost[at] <= SHARES[at] * spare && cost[at] + terms as f64 * self.term[at] <= spare
        })
    }

    /// By how much such features and the smallest head exceed the limits, as a price.
    pub fn excess(&self, cost: Cost) -> f64 {
        let cost = resources(cost);
        (0..3).map(|at| (cost[at] + self.term[at] - self.spare[at]).max(0.0) / self.units[at]).sum()
    }
}

fn resources(cost: Cost) -> Resources {
    [cost.flash_bytes, cost.ram_bytes, cost.max_instructions].map(|amount| amount as f64)
}
