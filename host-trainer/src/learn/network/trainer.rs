//! Chooses a network's inputs, layers and number of steps for a budget, and trains it.

use std::borrow::Cow;

use arbusto_model::record::NarrowKey;
use arbusto_model::spec::Network;

use super::descent::{self, BATCH, Plan};
use super::inputs::{self, Inputs};
use super::objective::Objective;
use super::round::rounded;
use super::shape::{AMPLE_UNITS, Ends, Fits, LEAST_UNITS, largest};
use crate::error::{Error, Result};
use crate::learn::Training;

/// The most inputs. With more, 16-bit sums would leave each only a few bits.
pub const MOST_INPUTS: usize = 256;

/// With fewer hidden units than this, leaving out inputs may serve a network better.
const CRAMPED_UNITS: usize = 8;

/// Up to this many inputs in place take less flash than the code that picks one from a row, and not
/// much more time.
const CHEAP_INPUTS: usize = 16;

/// A quantity gets this share of the noise, since noise flattens its slopes.
const QUANTITY_NOISE: f32 = 0.25;

/// The fewest steps. They are enough to tell which inputs matter.
const FEWEST_STEPS: usize = 200;

/// A long table is passed over [`PASSES`] times. A short one needs as many steps but has few rows,
/// so it gets [`ENOUGH_STEPS`] unless that is more than [`MOST_PASSES`].
const PASSES: usize = 40;
const ENOUGH_STEPS: usize = 1500;
const MOST_PASSES: usize = 150;

/// The most steps of a model that is only scored, and the most steps times weights. These hold it
/// to about a third of a second.
const MOST_STEPS: usize = 4000;
const MOST_WORK: usize = 15_000_000;

/// The model that is kept gets this many times the steps, if it has [`LONG_TABLE`] rows. On fewer it
/// would only learn them by rote.
const FINAL_STEPS: usize = 5;
const LONG_TABLE: usize = 5000;

/// The number of inputs, and the units of each hidden layer.
#[derive(Clone, Debug, PartialEq)]
struct Shape {
    inputs: usize,
    hidden: Vec<usize>,
}

/// Trains networks of any size on the rows of one training.
pub(super) struct Trainer<'a> {
    training: Training<'a>,
    noise: f32,
    /// All that it could use.
    inputs: Inputs,
    objective: Objective,
    /// The places of the inputs, the most useful first. It is empty until some must be left out.
    ranked: Vec<usize>,
    latest: Option<(Shape, Network)>,
}

impl<'a> Trainer<'a> {
    pub fn new(training: Training<'a>, noise: f32) -> Result<Self> {
        let training = training.without_outliers();
        let (inputs, objective) = (Inputs::all(training), Objective::new(training));
        if inputs.count() == 0 {
            return Err(Error::Data("no column varies, so a network has no input".to_owned()));
        }
        let noise = if objective.units.is_some() { QUANTITY_NOISE * noise } else { noise };
        Ok(Self { training, noise, inputs, objective, ranked: Vec::new(), latest: None })
    }

    /// The network that costs least.
    pub fn smallest(&mut self) -> Network {
        let (all, whole) = (self.inputs.count(), self.ends(self.inputs.keys()));
        let inputs = if whole.keyed.keys.is_none() && all <= CHEAP_INPUTS { all } else { 1 };
        self.train(&Shape { inputs, hidden: vec![LEAST_UNITS] }, |_, _| FEWEST_STEPS)
    }

    /// The largest network that `fits`, if any does.
    pub fn largest(&mut self, fits: Fits<'_>) -> Result<Option<Network>> {
        let mut shape = self.shape(self.inputs.keys(), fits)?;
        let units = |shape: &Option<Shape>| shape.as_ref().map_or(0, |shape| shape.hidden[0]);
        if units(&shape) < CRAMPED_UNITS {
            let narrower = self.narrower(fits)?;
            shape = if units(&narrower) > units(&shape) { narrower } else { shape };
        }
        let Some(shape) = shape else { return Ok(None) };
        if self.latest.as_ref().is_none_or(|(latest, _)| *latest != shape) {
            self.latest = Some((shape.clone(), self.train(&shape, Self::steps)));
        }
        Ok(self.latest.as_ref().map(|(_, network)| network.clone()))
    }

    /// The largest shape on `keys` that `fits`.
    fn shape(&self, keys: &[NarrowKey], fits: Fits<'_>) -> Result<Option<Shape>> {
        if keys.len() > MOST_INPUTS {
            return Ok(None);
        }
        let hidden = self.ends(keys).hidden(self.training.rows.len(), fits)?;
        Ok(hidden.map(|hidden| Shape { inputs: keys.len(), hidden }))
    }

    /// A shape that leaves out the least useful inputs, until it has a unit for every second one
    /// or has ample units.
    fn narrower(&mut self, fits: Fits<'_>) -> Result<Option<Shape>> {
        if !fits(self.ends(&self.inputs.keys()[..1]).outline(&[LEAST_UNITS]))? {
            return Ok(None);
        }
        self.rank();
        let keys = |count: usize| self.inputs.keys_at(&self.ranked[..count]);
        let allows = |count: usize| {
            fits(self.ends(&keys(count)).outline(&[(count / 2).clamp(LEAST_UNITS, AMPLE_UNITS)]))
        };
        let count = largest(1..self.inputs.count().min(MOST_INPUTS + 1), allows)?;
        count.map_or(Ok(None), |count| self.shape(&keys(count), fits))
    }

    /// Trains a network for as long as `steps` says, given its number of weights.
    fn train(&mut self, shape: &Shape, steps: fn(&Self, usize) -> usize) -> Network {
        let inputs = if shape.inputs < self.inputs.count() {
            self.rank();
            Cow::Owned(Inputs::new(
                self.training,
                self.inputs.keys_at(&self.ranked[..shape.inputs]),
            ))
        } else {
            Cow::Borrowed(&self.inputs)
        };
        let ends = self.ends(inputs.keys());
        let plan = self.plan(steps(self, ends.weights(&shape.hidden)));
        let layers = descent::train(&inputs, &self.objective, &shape.hidden, plan);
        rounded(ends.keyed, &layers, &inputs, &self.objective)
    }

    /// Ranks the inputs by the weights that a small network gives them.
    fn rank(&mut self) {
        if !self.ranked.is_empty() {
            return;
        }
        let plan = self.plan(FEWEST_STEPS);
        let layers = descent::train(&self.inputs, &self.objective, &[AMPLE_UNITS], plan);
        let squares = |row: &[f32]| row.iter().map(|weight| weight * weight).sum::<f32>();
        let sizes = Vec::from_iter(layers[0].rows().map(squares));
        self.ranked = (0..sizes.len()).collect();
        self.ranked.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    }

    /// The steps for a network with this many `weights`.
    fn steps(&self, weights: usize) -> usize {
        let rows = self.training.rows.len();
        let steps = ENOUGH_STEPS.clamp(PASSES * rows / BATCH, MOST_PASSES * rows / BATCH);
        let steps = steps.min(MOST_STEPS).min(MOST_WORK / weights).max(FEWEST_STEPS);
        if self.training.explain && rows >= LONG_TABLE { FINAL_STEPS * steps } else { steps }
    }

    fn plan(&self, steps: usize) -> Plan {
        Plan { steps, noise: self.noise, seed: self.training.seed }
    }

    fn ends(&self, keys: &[NarrowKey]) -> Ends {
        let keyed = inputs::encode(keys, self.training.data);
        Ends { keyed, inputs: keys.len(), outputs: self.objective.outputs }
    }
}
