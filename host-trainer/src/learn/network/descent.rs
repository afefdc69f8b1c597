//! Stochastic gradient descent, at whose end every weight is one of 16 steps.
//!
//! Rounding a finished network to four bits would cost it several points of accuracy. So the weights
//! are rounded and fixed a few at a time, while the others go on learning and make up for it.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::dense::{Dense, normal};
use super::inputs::Inputs;
use super::matrix::{Matrix, combine};
use super::objective::Objective;
use crate::learn::linear::vectorised;

/// The rows of one step.
pub(super) const BATCH: usize = 128;

/// The highest rate is this over the root of the first layer's units, or of [`NARROW`] if they are
/// fewer. A wide layer has smaller weights, which the same rate would throw about.
const RATE: f32 = 0.17;
const NARROW: usize = 24;

/// The rate rises for this share of the steps, while Adam's averages form, and then falls to 0.
const WARM_UP: f32 = 0.03;

/// The weight decay. Data that gains from more noise gains from more decay too.
const DECAY: f32 = 0.04;
const DECAY_PER_NOISE: f32 = 0.4;

/// The penalty on each activation. The device skips those that are 0, and up to this it costs no
/// accuracy to have more of them.
const SPARSITY: f32 = 0.003;

/// Weights are rounded between these shares of the steps. The rest is for the biases alone.
const ROUNDING: std::ops::Range<f32> = 0.4..0.94;

/// The normal numbers from which the noise of each row is cut.
const NOISE_VALUES: usize = 4096;

/// How a network is trained.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub steps: usize,
    /// The standard deviation of the noise on each input, as a share of the inputs' own.
    pub noise: f32,
    pub seed: u64,
}

/// Trains layers with `hidden` units.
pub(super) fn train(
    inputs: &Inputs,
    objective: &Objective,
    hidden: &[usize],
    plan: Plan,
) -> Vec<Dense> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(plan.seed);
    let widths = [&[inputs.count()], hidden, &[objective.outputs]].concat();
    let layers = widths.windows(2).map(|pair| Dense::new(pair[0], pair[1], &mut random));
    let mut descent = Descent::new(layers.collect(), &widths);
    let noise = (0..NOISE_VALUES + inputs.count()).map(|_| plan.noise * normal(&mut random));
    let (noise, mut queue) = (Vec::from_iter(noise), Vec::new());
    let rate = RATE / (hidden[0].max(NARROW) as f32).sqrt();
    let decay = DECAY + DECAY_PER_NOISE * plan.noise;
    for step in 0..plan.steps {
        while queue.len() < BATCH {
            let start = queue.len();
            queue.extend(0..inputs.rows() as u32);
            queue[start..].shuffle(&mut random);
        }
        let batch = &queue[queue.len() - BATCH..];
        let noises = [(); BATCH].map(|()| &noise[random.random_range(0..NOISE_VALUES)..]);
        inputs.standardise(batch, &noises, &mut descent.values[0]);
        descent.differentiate(objective, batch);
        queue.truncate(queue.len() - BATCH);

        let done = step as f32 / plan.steps as f32;
        let rate = rate * (done / WARM_UP).min(1.0) * (1.0 - done);
        for layer in &mut descent.layers {
            layer.weights.descend(rate, decay);
            layer.bias.descend(rate, 0.0);
        }
        if step % 4 == 3 {
            constrain(&mut descent.layers, done, inputs, objective);
        }
    }
    descent.layers
}

/// Brings the weights as near to their steps as is due when a share of the steps is `done`.
fn constrain(layers: &mut [Dense], done: f32, inputs: &Inputs, objective: &Objective) {
    if done < ROUNDING.start {
        return layers.iter_mut().for_each(Dense::clip);
    }
    if layers[0].step == 0.0 {
        layers.iter_mut().for_each(Dense::settle_step);
        // The format divides a quantity by a power of two only.
        if let Some((_, spread)) = objective.units {
            let unit: f64 = layers.iter().map(|layer| f64::from(layer.step)).product();
            let unit = unit * spread / f64::from(inputs.spread);
            layers[layers.len() - 1].step *= (unit.log2().round().exp2() / unit) as f32;
        }
    }
    // Most are rounded early, while the rate is still high enough to make up for them.
    let left = ((ROUNDING.end - done) / (ROUNDING.end - ROUNDING.start)).max(0.0);
    layers.iter_mut().for_each(|layer| layer.round(1.0 - left * left));
}

/// The layers, and the memory for one batch.
struct Descent {
    layers: Vec<Dense>,
    /// The inputs of each layer, and then the scores.
    values: Vec<Matrix>,
    /// The slopes of the loss in the sums of each hidden layer.
    slopes: Vec<Matrix>,
    /// The transposed weights of the layer after each of those.
    transposed: Vec<Matrix>,
}

impl Descent {
    fn new(layers: Vec<Dense>, widths: &[usize]) -> Self {
        let values = Vec::from_iter(widths.iter().map(|&width| Matrix::zeros(BATCH, width)));
        let transposed = layers[1..].iter().map(|it| Matrix::zeros(it.units, it.inputs)).collect();
        Self { slopes: values[1..layers.len()].to_vec(), layers, values, transposed }
    }

    /// Works out the gradients for the rows at `places`, whose inputs are in place.
    fn differentiate(&mut self, objective: &Objective, places: &[u32]) {
        let Self { layers, values, slopes, transposed } = self;
        let last = layers.len() - 1;
        for (at, layer) in layers.iter().enumerate() {
            let (inputs, sums) = values.split_at_mut(at + 1);
            sums[0].multiply(&inputs[at], &layer.weights.now);
            let least = if at == last { f32::MIN } else { 0.0 };
            add_bias(&mut sums[0], &layer.bias.now.values, least);
        }
        objective.differentiate(&mut values[last + 1], places);
        for (at, layer) in layers.iter_mut().enumerate().rev() {
            let (earlier, own) = slopes.split_at_mut(at);
            let own = own.first().unwrap_or(&values[last + 1]);
            layer.weights.gradient.multiply_transposed(&values[at], own);
            add_up(own, &mut layer.bias.gradient.values[..own.width]);
            if let Some(earlier) = earlier.last_mut() {
                transposed[at - 1].transpose(&layer.weights.now);
                earlier.multiply(own, &transposed[at - 1]);
                pass_rectifier(earlier, &values[at]);
            }
        }
    }
}

/// Adds `bias` to each row of `sums`, and raises what is below `least` to that.
fn add_bias(sums: &mut Matrix, bias: &[f32], least: f32) {
    let rows = sums.rows_mut();
    vectorised(
        #[inline(always)]
        || {
            for row in rows {
                combine(row, bias, |sum, bias| if sum + bias > least { sum + bias } else { least });
            }
        },
    );
}

/// Sets `totals` to the sum of the rows.
fn add_up(matrix: &Matrix, totals: &mut [f32]) {
    totals.fill(0.0);
    vectorised(
        #[inline(always)]
        || {
            for row in matrix.rows() {
                combine(totals, row, |total, value| total + value);
            }
        },
    );
}

/// Turns slopes in `activations` into slopes in the sums before the rectifier.
fn pass_rectifier(slopes: &mut Matrix, activations: &Matrix) {
    vectorised(
        #[inline(always)]
        || {
            for (slope, &activation) in slopes.values.iter_mut().zip(&activations.values) {
                *slope = if activation > 0.0 { *slope + SPARSITY } else { 0.0 };
            }
        },
    );
}
