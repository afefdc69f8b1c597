//! One pass over the rows, which keeps what the plots need in bounded memory.

use arbusto_model::spec::Spec;
use arbusto_model::{Model, Need, Prediction};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use rayon::prelude::*;

use super::anomalies::History;
use crate::score::{self, Curve, Detection, Tally, Truth};
use crate::table::Rows;
use crate::{Evaluator, ModelFile, Result};

/// The rows that are drawn as points.
const SAMPLE_ROWS: usize = 800;
/// Probabilities are counted in this many steps of their logit, which run from -20 to 20.
const BINS: usize = 2048;
/// The classes that get a curve.
const MAX_CURVES: usize = 512;

/// A labelled row and the model's answer.
pub(super) struct Example {
    pub values: Vec<f32>,
    pub truth: Truth,
    pub prediction: Prediction,
}

/// What the rows say about the model.
pub(super) struct Survey {
    pub tally: Tally,
    /// The model's classes, and then the labels that it has never seen.
    pub classes: Vec<String>,
    /// A uniform sample of the rows.
    pub sample: Vec<Example>,
    /// Each class that has a curve: the positive one of two, or else all.
    pub curves: Vec<(usize, Curve)>,
    /// The scores of an anomaly detector.
    pub history: Option<History>,
}

impl Survey {
    pub fn of(file: &ModelFile, rows: &mut Rows<'_>) -> Result<Self> {
        let model = file.model();
        // For each class and step of its probability, the rows without and with that label.
        let mut steps = vec![vec![[0; 2]; BINS]; model.classes().min(MAX_CURVES)];
        let (mut sample, mut seen) = (Vec::new(), 0);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let (mut history, mut evaluator) = (History::new(&model), Evaluator::new(model));
        let tally =
            score::evaluate_with(file, rows, bins_of, |values, truth, prediction, bins| {
                for (class, (steps, bin)) in (0..).zip(steps.iter_mut().zip(bins)) {
                    steps[usize::from(bin)][usize::from(truth == Truth::Class(class))] += 1;
                }
                if let Some(history) = &mut history {
                    // The same row has just been evaluated, so this cannot fail.
                    let found = evaluator.load(values.iter().copied()).and_then(Evaluator::anomaly);
                    history.add(truth, found.ok().flatten().unwrap_or_default());
                }
                seen += 1;
                let example = || Example { values: values.to_vec(), truth, prediction };
                match rng.random_range(0..seen) {
                    _ if sample.len() < SAMPLE_ROWS => sample.push(example()),
                    place @ ..SAMPLE_ROWS => sample[place] = example(),
                    _ => {}
                }
            })?;
        let curve =
            |(class, steps): (usize, Vec<_>)| Some((class, Curve::new(steps.into_iter().rev())?));
        let curves = match Detection::of(&tally, file) {
            Some(Detection { positive, curve, .. }) => {
                Vec::from_iter(curve.map(|it| (positive.into(), it)))
            }
            None => steps.into_iter().enumerate().filter_map(curve).collect(),
        };
        Ok(Self { tally, classes: rows.classes().to_vec(), sample, curves, history })
    }

    /// For each column, how far the score on the sample falls when that column is shuffled. For
    /// classes that is the mean probability of the right one, which moves where accuracy may not.
    pub fn sensitivity(&self, model: Model<'_>, spec: &Spec) -> Result<Vec<f64>> {
        // Each trial converts a whole row, so very wide tables get fewer of them.
        let rows = (200_000_000 / model.columns().pow(2)).clamp(2, SAMPLE_ROWS);
        let sample = &self.sample[..rows.min(self.sample.len())];
        let score_without = |column: usize| -> Result<f64> {
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(column as u64);
            let rows = sample.iter().map(|row| {
                let other = &self.sample[rng.random_range(0..self.sample.len())].values;
                let values = row.values.iter().enumerate();
                values.map(move |(at, &value)| if at == column { other[at] } else { value })
            });
            let losses =
                Evaluator::new(model).map_rows(rows, Need::Scores, |at, evaluator| {
                    match (sample[at].truth, evaluator.probabilities()?) {
                        (Truth::Class(class), all @ [_, ..]) => {
                            Ok(1.0 - f64::from(all.get(class as usize).copied().unwrap_or(0.0)))
                        }
                        (truth, _) => evaluator.predict().map(|prediction| truth.loss(prediction)),
                    }
                })?;
            let loss = losses.iter().sum::<f64>() / sample.len() as f64;
            Ok(self.tally.score_of_loss(loss).unwrap_or(0.0))
        };
        let (intact, reads) = (score_without(model.columns())?, spec.head.reads(spec.columns));
        let drop =
            |(column, is_read)| Ok(if is_read { intact - score_without(column)? } else { 0.0 });
        reads.into_par_iter().enumerate().map(drop).collect()
    }
}

fn bins_of(probabilities: &[f32]) -> Vec<u16> {
    let bin = |&p: &f32| {
        (((p / (1.0 - p)).ln() / 40.0 + 0.5) * BINS as f32).min((BINS - 1) as f32) as u16
    };
    probabilities.iter().take(MAX_CURVES).map(bin).collect()
}
