//! Networks of one or two hidden layers, with 4-bit weights.
//!
//! `inputs` turns columns into bytes, and `shape` finds the largest layers that fit. `descent` trains
//! those in floating point, with noise on the inputs, and `round` turns them into integers. All the
//! arithmetic has a fixed order, so the model is the same on every processor.

mod dense;
mod descent;
mod inputs;
mod matrix;
mod objective;
mod round;
mod shape;
mod trainer;

use arbusto_model::Probability;
use arbusto_model::spec::{self, Head};

pub use self::trainer::MOST_INPUTS;
use self::trainer::Trainer;
use super::{Complexity, Estimator, Fit, Fitter, Learner, Training};
use crate::error::Result;

/// The most classes. A layer's header has one byte for its units.
pub const MOST_CLASSES: usize = u8::MAX as usize;

/// A network, in whatever size fits.
pub struct Network {
    /// The standard deviation of the noise that training adds to each input, as a share of the
    /// inputs' own. It smooths the model, which suits few rows and subjects that differ.
    pub noise: f32,
}

impl Estimator for Network {
    fn learner(&self) -> Learner {
        Learner::Network
    }

    fn smallest(&self, training: Training<'_>) -> Result<Fit> {
        Ok(as_fit(Trainer::new(training, self.noise)?.smallest()))
    }

    fn fitter<'a>(&'a self, training: Training<'a>) -> Fitter<'a> {
        let mut trainer = None;
        Box::new(move |constraint| {
            let trainer = match &mut trainer {
                Some(trainer) => trainer,
                None => trainer.insert(Trainer::new(training, self.noise)?),
            };
            Ok(trainer.largest(&|network| constraint.allows(&as_fit(network)))?.map(as_fit))
        })
    }

    fn describe(&self, fit: &Fit) -> String {
        let Head::Network(network) = &fit.head else { unreachable!("{fit:?} is no network") };
        let widths = Vec::from_iter(network.widths().map(|width| width.to_string()));
        format!("network, {} units", widths.join("-"))
    }

    fn complexity(&self, _: &Fit) -> Complexity {
        Complexity::Curve
    }

    fn needs_sampling(&self) -> bool {
        true
    }
}

fn as_fit(network: spec::Network) -> Fit {
    Fit::new(Head::Network(network), Probability::Softmax)
}
