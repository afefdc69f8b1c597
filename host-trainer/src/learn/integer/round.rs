//! From real weights to a model of integers.

use arbusto_model::Probability;
use arbusto_model::record::{KeyKind, Product};
use arbusto_model::spec::{Head, IntegerLinear};
use faer::Mat;

use super::terms::Formula;
use super::{Path, Terms, explain};
use crate::learn::Fit;

/// Scores stay below this, which leaves rounding room within an `i32`.
const LARGEST_SCORE: f64 = 1.5e9;

/// The factors tried on the scale at which the largest weight just fits. Above 1 the largest are
/// clipped, and the others, now finer, make up for it.
const STRETCHES: [f64; 6] = [1.0, 1.3, 1.7, 2.2, 3.0, 4.0];

impl Path<'_> {
    /// A model of the right size, whatever its weights would be.
    pub(super) fn outline(&self) -> Fit {
        let outputs = self.objective.outputs;
        let mut weights = vec![0; outputs * self.terms.len()];
        if let Some(first) = weights.first_mut() {
            *first = self.largest_weight();
        }
        as_fit(self.assemble(&weights, vec![0; outputs], 1.0))
    }

    /// The model with the integers that disturb the loss least. `factors` are, for each score, the
    /// Cholesky factor of its Hessian.
    pub(super) fn rounded(&self, factors: &[Mat<f64>]) -> Fit {
        let (centre, spread) = self.objective.units.unwrap_or((0.0, 1.0));
        let (mut weight, mut score) = (0.0f64, 0.0f64);
        for weights in self.weights.col_iter() {
            let mut reach = centre.abs() + spread * (1.0 + weights[0].abs());
            for (term, real) in self.terms.iter().zip(weights.iter().skip(1)) {
                let real = (spread * real / term.scale).abs();
                weight = weight.max(real);
                reach += real * (f64::from(term.bound) + term.mean.abs());
            }
            score = score.max(reach);
        }
        let attempts = STRETCHES.map(|stretch| {
            let finest = stretch * f64::from(self.largest_weight()) / weight;
            let mut divisor = finest.min(LARGEST_SCORE / score);
            if self.objective.units.is_some() {
                divisor = divisor.log2().floor().clamp(-90.0, 90.0).exp2();
            }
            let (mut weights, mut bias, mut error) = (Vec::new(), Vec::new(), 0.0);
            for (score, factor) in factors.iter().enumerate() {
                let (intercept, cost) =
                    self.round_score(score, factor, divisor * spread, &mut weights);
                bias.push((intercept + centre * divisor).round() as i32);
                error += cost;
            }
            (error, weights, bias, divisor)
        });
        let [first, others @ ..] = attempts;
        let (_, weights, bias, divisor) = others
            .into_iter()
            .fold(first, |best, other| if other.0 < best.0 { other } else { best });
        let linear = self.assemble(&weights, bias, divisor as f32);
        let findings = self.training.explain.then(|| explain(&linear, self.training.data));
        Fit { findings: findings.unwrap_or_default(), ..as_fit(linear) }
    }

    /// Rounds one score's weights from the last to the first, each time moving those that are still
    /// real to make up for the error. Gives the intercept, which is moved last, and the added loss.
    fn round_score(
        &self,
        score: usize,
        factor: &Mat<f64>,
        unit: f64,
        out: &mut Vec<i16>,
    ) -> (f64, f64) {
        let (real, largest) = (self.weights.col_as_slice(score), f64::from(self.largest_weight()));
        let mut errors = vec![0.0; real.len()];
        let ideal = |at: usize, errors: &[f64]| {
            let later = factor.col_as_slice(at)[at + 1..].iter().zip(&errors[at + 1..]);
            real[at] + later.map(|(link, error)| link * error).sum::<f64>() / factor[(at, at)]
        };
        let (start, mut intercept, mut loss) = (out.len(), 0.0, 0.0);
        for (at, term) in (1..real.len()).zip(&self.terms).rev() {
            let (ideal, step) = (ideal(at, &errors), term.scale / unit);
            let whole = (ideal / step).round().clamp(-largest, largest);
            errors[at] = real[at] - whole * step;
            loss += (factor[(at, at)] * (ideal - whole * step)).powi(2);
            intercept -= whole * term.mean;
            out.push(whole as i16);
        }
        out[start..].reverse();
        (intercept + ideal(0, &errors) * unit, loss)
    }

    /// A category's term is 0 or 1 among terms in the hundreds, so its weight needs two bytes. With
    /// one score, the second byte costs next to nothing.
    fn largest_weight(&self) -> i16 {
        let mut keys = self.terms.iter().filter_map(|term| term.formula.key());
        let categories = keys.any(|key| key.kind == KeyKind::Is);
        let wide = self.settings.wide || categories || self.objective.outputs == 1;
        if wide { i16::MAX } else { i8::MAX.into() }
    }

    /// Puts the keys before the products, as the format wants. `weights` follow `self.terms`.
    fn assemble(&self, weights: &[i16], bias: Vec<i32>, divisor: f32) -> IntegerLinear {
        let mut order: Vec<usize> = (0..self.terms.len()).collect();
        order.sort_by_key(|&at| self.terms[at].formula.key().is_none());
        let place = |term: usize| order.iter().position(|&at| at == term).unwrap_or(0) as u8;
        let products = self.terms.iter().filter_map(|term| match term.formula {
            Formula::Product(first, second) => {
                Some(Product { first: place(first), second: place(second), shift: term.shift })
            }
            _ => None,
        });
        let keys = self.terms.iter().filter_map(|term| term.formula.key());
        let rows = weights.chunks(order.len().max(1));
        IntegerLinear {
            keys: (self.settings.terms != Terms::InPlace).then(|| keys.collect()),
            limit: self.settings.terms.limit(),
            products: products.collect(),
            weights: rows.flat_map(|row| order.iter().map(|&at| row[at])).collect(),
            bias,
            divisor,
        }
    }
}

fn as_fit(linear: IntegerLinear) -> Fit {
    Fit::new(Head::IntegerLinear(linear), Probability::Softmax)
}
