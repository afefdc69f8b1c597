//! What the trees so far get wrong, and the leaf that would best correct it.
//!
//! A leaf is a number that a link can hold: a class and a small weight or, for regression, a small
//! signed weight. Weights are rounded as they are chosen, so later trees make up for the rounding.

use arbusto_model::Probability;
use arbusto_model::spec::{Head, Tree};

use crate::dataset::Target;
use crate::learn::{Fit, Training};

/// Leaves may take this many of a one-byte link's 256 values. The others are jumps.
const LEAF_CODES: usize = 128;

/// A regression leaf of this weight adds nothing.
const NEUTRAL: i32 = LEAF_CODES as i32 / 2;

/// Probabilities stay above this, since subnormal floats are slow and zero could not grow again.
const LEAST_PROBABILITY: f32 = 1e-20;

/// Whether leaves can add up to the labels. The format's unit is a power of two within 2^±90.
pub fn can_reach(target: &Target) -> bool {
    let Target::Values(values) = target else { return true };
    let size = values.iter().fold(0.0f32, |size, value| size.max(value.abs()));
    size == 0.0 || (1e-18..=1e27).contains(&size)
}

/// How far one leaf may move a score.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shrinkage {
    /// The share of a Newton step that it takes.
    pub rate: f32,
    /// The penalty on its squared weight.
    pub l2: f32,
}

/// The state of each training row. Rows are known by their places in [`Training::rows`].
pub(super) struct Errors {
    shrinkage: Shrinkage,
    bits: u8,
    /// What a weight of 1 adds to a logit or to the regression value.
    unit: f32,
    bias: Vec<i32>,
    /// The label and weight of each row; empty for regression.
    labels: Vec<(u16, f32)>,
    /// Each row's probability of each class or, for regression, its residual in units.
    state: Vec<f32>,
    /// `e^(weight * unit)` for each weight.
    factors: Vec<f32>,
}

impl Errors {
    /// The errors of a model that knows only the classes' shares, or the mean.
    pub fn new(training: Training<'_>, shrinkage: Shrinkage) -> Self {
        let rows = training.rows.iter().map(|&row| row as usize);
        match &training.data.target {
            Target::Values(values) => {
                Self::of_values(rows.map(|row| values[row]).collect(), shrinkage)
            }
            Target::Classes { names, labels } => {
                let labels = rows.map(|row| (labels[row], training.weight(row as u32))).collect();
                Self::of_classes(labels, names.len(), shrinkage)
            }
        }
    }

    fn of_classes(labels: Vec<(u16, f32)>, classes: usize, shrinkage: Shrinkage) -> Self {
        // With more classes than this, links need two bytes anyway.
        let bits = if classes > 100 { 3 } else { (LEAF_CODES / classes).max(2).ilog2().min(4) };
        // A Newton step for a leaf of one class is about 1, so this leaves room above it.
        let unit = 2.0 * shrinkage.rate / ((1 << bits) - 1) as f32;
        let mut totals = vec![0.01; classes];
        labels.iter().for_each(|&(label, weight)| totals[usize::from(label)] += f64::from(weight));
        let bias: Vec<i32> = totals.iter().map(|n| (n.ln() as f32 / unit).round() as i32).collect();
        let mut shares: Vec<f32> = bias.iter().map(|&bias| (bias as f32 * unit).exp()).collect();
        normalise(&mut shares);
        let factors = (0..1 << bits).map(|weight| (weight as f32 * unit).exp()).collect();
        let state = shares.repeat(labels.len());
        Self { shrinkage, bits: bits as u8, unit, bias, labels, state, factors }
    }

    fn of_values(values: Vec<f32>, shrinkage: Shrinkage) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().map(|&value| f64::from(value)).sum::<f64>() / count;
        let gaps = || values.iter().map(|&value| f64::from(value) - mean);
        let spread = (gaps().map(|gap| gap * gap).sum::<f64>() / count).sqrt();
        let reach = gaps().fold(0.0, |reach, gap| gap.abs().max(reach)).min(8.0 * spread);
        let shrinkage = Shrinkage { rate: shrinkage.rate.min(1.0), ..shrinkage };
        // The format divides by a power of two within 2^±90, and the bias must fit an `i32`.
        let unit = (f64::from(shrinkage.rate) * reach / f64::from(NEUTRAL)).max(mean.abs() / 1e8);
        let unit = unit.log2().round().clamp(-90.0, 90.0).exp2();
        let bias = (mean / unit).round();
        Self {
            shrinkage,
            bits: LEAF_CODES.ilog2() as u8,
            unit: unit as f32,
            bias: vec![bias as i32],
            labels: Vec::new(),
            state: values.iter().map(|&value| (f64::from(value) / unit - bias) as f32).collect(),
            factors: Vec::new(),
        }
    }

    /// The model that these errors belong to, if `trees` are the ones that were applied.
    pub fn fit(&self, trees: &[Tree]) -> Fit {
        let offset = if self.labels.is_empty() { NEUTRAL * trees.len() as i32 } else { 0 };
        let bias = self.bias.iter().map(|bias| bias.saturating_sub(offset)).collect();
        let (trees, divisor) = (trees.to_vec(), self.unit.recip());
        Fit::new(Head::WeightedVote { trees, bits: self.bits, bias, divisor }, Probability::Softmax)
    }

    /// The number of scores.
    pub fn width(&self) -> usize {
        self.bias.len()
    }

    /// How much a row matters to the next tree: its weight times the probability of a wrong class.
    /// `None` for regression, where all rows matter alike.
    pub fn error_weight(&self, place: usize) -> Option<f32> {
        let &(label, weight) = self.labels.get(place)?;
        Some(weight * (1.0 - self.state[place * self.width() + usize::from(label)]))
    }

    /// What is left of a row's regression value or, for a class, the loss's downward slope in that
    /// `score` as a share of the row's error_weight.
    pub fn residual(&self, place: usize, score: usize) -> f32 {
        let state = |score: usize| self.state[place * self.width() + score];
        match self.labels.get(place).map(|row| usize::from(row.0)) {
            None => state(0),
            Some(label) if label == score => 1.0,
            Some(label) => -(state(score) / (1.0 - state(label)).max(1e-7)).min(1.0),
        }
    }

    /// Adds a row to `sums`: for each score the loss's downward slope, and then its curvature.
    pub fn gather(&self, place: usize, sums: &mut [f32]) {
        let (slopes, curvatures) = sums.split_at_mut(self.width());
        let Some(&(label, weight)) = self.labels.get(place) else {
            slopes[0] += self.state[place];
            curvatures[0] += 1.0;
            return;
        };
        let shares = &self.state[place * self.width()..][..self.width()];
        for ((slope, curvature), &share) in slopes.iter_mut().zip(curvatures).zip(shares) {
            *slope -= weight * share;
            *curvature += weight * share * (1.0 - share);
        }
        slopes[usize::from(label)] += weight;
    }

    /// The best leaf for the rows in `sums`, and about how far it lowers their loss.
    pub fn best_leaf(&self, sums: &[f32]) -> (u32, f32) {
        let (slopes, curvatures) = sums.split_at(self.width());
        let (neutral, unit) = if self.labels.is_empty() { (NEUTRAL, 1.0) } else { (0, self.unit) };
        let mut best = (neutral as u32, 0.0);
        for (score, (&slope, &curvature)) in slopes.iter().zip(curvatures).enumerate() {
            let curvature = curvature + self.shrinkage.l2;
            let ideal = self.shrinkage.rate * slope / curvature / unit;
            let weight = ((ideal + 0.5 + neutral as f32) as i32).clamp(0, (1 << self.bits) - 1);
            // The loss is that of the whole Newton step, of which the leaf is a share.
            let whole = (weight - neutral) as f32 * unit / self.shrinkage.rate;
            let gain = whole * (slope - 0.5 * curvature * whole);
            if gain > best.1 {
                best = ((score as u32) << self.bits | weight as u32, gain);
            }
        }
        best
    }

    /// How a row's loss would change if it were given `leaf`.
    pub fn change(&self, place: usize, leaf: u32) -> f32 {
        let Some(&(label, row_weight)) = self.labels.get(place) else {
            let added = (leaf as i32 - NEUTRAL) as f32 / self.shrinkage.rate;
            return added * (0.5 * added - self.state[place]);
        };
        let (class, weight) = self.parts(leaf);
        let share = self.state[place * self.width() + class];
        let earned = if class == usize::from(label) { weight as f32 * self.unit } else { 0.0 };
        row_weight * ((1.0 + share * (self.factors[weight] - 1.0)).ln() - earned)
    }

    /// Gives a row `leaf` or, with `undo`, takes it away again.
    pub fn apply(&mut self, place: usize, leaf: u32, undo: bool) {
        if self.labels.is_empty() {
            self.state[place] += (leaf as i32 - NEUTRAL) as f32 * if undo { 1.0 } else { -1.0 };
        } else if let (class, weight @ 1..) = self.parts(leaf) {
            let width = self.width();
            let shares = &mut self.state[place * width..][..width];
            shares[class] *= if undo { self.factors[weight].recip() } else { self.factors[weight] };
            normalise(shares);
        }
    }

    fn parts(&self, leaf: u32) -> (usize, usize) {
        ((leaf >> self.bits) as usize, leaf as usize % (1 << self.bits))
    }
}

fn normalise(shares: &mut [f32]) {
    let scale = shares.iter().sum::<f32>().recip();
    shares.iter_mut().for_each(|share| *share = (*share * scale).max(LEAST_PROBABILITY));
}
