//! From some rows to encoded bytes, by whichever learner the options name.

use arbusto_model::about::Findings;
use arbusto_model::{Goal, Prediction};

use super::validate::Estimate;
use super::{HeldOut, TrainOptions, Validate, search};
use crate::dataset::Dataset;
use crate::error::Result;
use crate::learn::tree::{self, Kind, Ranked};
use crate::learn::{Learner, Training, linear};
use crate::progress::Progress;

/// A learner with what it can share between folds.
pub(super) struct Trainer<'a> {
    pub data: &'a Dataset,
    pub options: &'a TrainOptions,
    method: Method,
}

enum Method {
    Linear,
    Trees(Kind, Ranked),
    Search,
}

/// What a model is trained for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Only to be scored on a fold.
    Score,
    /// To be kept.
    Keep,
}

/// An encoded model.
pub(super) struct Learned {
    pub device: Vec<u8>,
    pub learner: Learner,
    pub findings: Findings,
    /// The learner's own score on unseen rows, if that came at no cost.
    pub estimate: Option<Estimate>,
}

impl<'a> Trainer<'a> {
    pub fn new(data: &'a Dataset, options: &'a TrainOptions) -> Self {
        let method = match options.model.tree_kind() {
            _ if options.budget.is_set() => Method::Search,
            Some(kind) => Method::Trees(kind, Ranked::new(&data.columns)),
            None if options.model.is_linear() => Method::Linear,
            None => Method::Search,
        };
        Self { data, options, method }
    }

    pub fn learn(
        &self,
        rows: &[u32],
        purpose: Purpose,
        progress: &dyn Progress,
    ) -> Result<Learned> {
        let Self { data, options, .. } = *self;
        let class_weights = options.class_weight.of(data, rows);
        let training = Training {
            data,
            rows,
            class_weights: class_weights.as_deref(),
            seed: options.seed,
            explain: purpose == Purpose::Keep,
            progress,
        };
        let thorough = options.always_explain || options.validate != Some(Validate::None);
        let mut estimate = None;
        let fit = match &self.method {
            Method::Linear => linear::fit(training, &options.linear)?,
            Method::Trees(kind, ranked) if kind.bootstraps() && training.explain && thorough => {
                let (mut fit, answers) =
                    tree::fit_with_out_of_bag(training, ranked, *kind, &options.tree)?;
                // A row out of the bag would have near copies in it, so the curve would flatter.
                if data.groups.is_some() || data.overlap > 0 {
                    fit.findings.out_of_bag_curve.clear();
                }
                if options.validate == Some(Validate::Oob) {
                    estimate = Some(Estimate::new(&self.out_of_bag(rows, &answers), data, options));
                }
                fit
            }
            Method::Trees(kind, ranked) => tree::fit(training, ranked, *kind, &options.tree)?,
            Method::Search => {
                let search::Found { spec, goal, findings, learner, held_out } =
                    search::search(&training, options)?;
                let estimate = held_out.map(|held_out| Estimate::new(&held_out, data, options));
                return Ok(Learned { device: spec.encode(goal)?, learner, findings, estimate });
            }
        };
        let (spec, findings) = fit.into_spec(data, options.min_confidence.unwrap_or(0.0));
        let device = spec.encode(Goal::Balanced)?;
        Ok(Learned { device, learner: options.model, findings, estimate })
    }

    fn out_of_bag(&self, rows: &[u32], answers: &[Option<f32>]) -> HeldOut<'a> {
        let prediction = |answer: f32| match self.data.classes() {
            [] => Prediction::Value(answer),
            _ => Prediction::Class(answer as u16),
        };
        let answered = rows.iter().zip(answers);
        let mut held_out = HeldOut::new(self.data);
        held_out.add_answers(answered.filter_map(|(&row, &own)| Some((row, prediction(own?)))));
        held_out
    }
}
