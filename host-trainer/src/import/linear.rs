//! Linear models, with their scalers kept as a stage of their own.

use arbusto_model::about::{ColumnInfo, Findings};
use arbusto_model::spec::Linear;

use super::feature::Feature;
use super::refusal::refuse;
use crate::Result;

/// `score = bias + weights · features`.
#[derive(Clone, Debug)]
pub struct Affine {
    pub features: Vec<Feature>,
    /// A row for each score.
    pub weights: Vec<f64>,
    pub bias: Vec<f64>,
}

impl Affine {
    /// An empty `bias` stands for zeros.
    pub fn new(features: &[Feature], weights: Vec<f64>, mut bias: Vec<f64>) -> Result<Self> {
        if bias.is_empty() {
            bias.resize(weights.len() / features.len(), 0.0);
        }
        if bias.is_empty() || bias.len().checked_mul(features.len()) != Some(weights.len()) {
            let (weights, features, scores) = (weights.len(), features.len(), bias.len());
            refuse!("{weights} coefficients do not fit {features} features and {scores} scores");
        }
        Ok(Self { features: features.to_vec(), weights, bias })
    }

    /// skl2onnx writes a two-class model's score `s` as the pair `-s, s`. This gives `factor * s`.
    pub fn unmirrored(&self, factor: f64) -> Option<Self> {
        let second_half = |values: &[f64]| {
            let (first, second) = values.split_at(values.len() / 2);
            let mirrored = first.iter().zip(second).all(|(first, second)| *first == -second);
            mirrored.then(|| second.iter().map(|value| value * factor).collect())
        };
        if self.bias.len() != 2 {
            return None;
        }
        let (weights, bias) = (second_half(&self.weights)?, second_half(&self.bias)?);
        Some(Self { features: self.features.clone(), weights, bias })
    }

    /// The device's form. Features that no score uses are left out.
    pub fn head(&self) -> Result<Linear> {
        let rows = || self.weights.chunks(self.features.len());
        let mut used: Vec<_> =
            (0..self.features.len()).filter(|&at| rows().any(|row| row[at] != 0.0)).collect();
        if used.is_empty() {
            used.push(0);
        }
        let keys = used.iter().map(|&at| self.features[at].key()).collect::<Result<Vec<_>>>()?;
        let (mut weights, mut bias) = (Vec::new(), Vec::new());
        for (row, &start) in rows().zip(&self.bias) {
            let terms = || used.iter().map(|&at| row[at]).zip(&keys);
            weights.extend(terms().map(|(weight, (_, factor, _))| (weight * factor) as f32));
            bias.push(terms().fold(start, |sum, (weight, (.., rest))| sum + weight * rest) as f32);
        }
        if !weights.iter().chain(&bias).all(|value| value.is_finite()) {
            refuse!("a coefficient of the linear model is not a finite f32");
        }
        let keys = keys.into_iter().map(|(key, ..)| key).collect();
        Ok(Linear { keys, products: Vec::new(), weights, bias })
    }
}

/// The weight of each column in the user's units, for `inspect`.
pub fn findings(linear: &Linear, columns: &[ColumnInfo]) -> Findings {
    let row = |(weights, &bias): (&[f32], &f32)| {
        let mut row = vec![0.0; 1 + columns.len()];
        row[0] = bias.into();
        for (&weight, key) in weights.iter().zip(&linear.keys) {
            row[1 + usize::from(key.column)] += f64::from(weight) * f64::from(key.scale);
            row[0] -= f64::from(weight) * f64::from(key.centre);
        }
        row
    };
    Findings {
        terms: columns.iter().map(|column| column.name.clone()).collect(),
        weights: linear.weights.chunks(linear.keys.len()).zip(&linear.bias).map(row).collect(),
        ..Findings::default()
    }
}
