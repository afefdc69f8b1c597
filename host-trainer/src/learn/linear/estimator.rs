//! Linear models in floating point as estimators. Their terms fix their size.

use arbusto_model::spec::Head;

use super::{LinearOptions, fit, fit_terms, stepwise};
use crate::dataset::Supervised;
use crate::error::Result;
use crate::learn::{Complexity, Estimator, Fit, Learner, Training};
use crate::text::counted;

/// The logistic or linear regression that `options` describe.
pub struct Float {
    pub task: Supervised,
    pub options: LinearOptions,
}

impl Estimator for Float {
    fn learner(&self) -> Learner {
        Learner::linear_for(self.task)
    }

    fn smallest(&self, training: Training<'_>) -> Result<Fit> {
        fit(training.without_outliers(), &self.options)
    }

    fn describe(&self, fit: &Fit) -> String {
        format!("{}, {}", self.learner().name(), counted(fit.findings.terms.len() as u64, "term"))
    }

    fn complexity(&self, _: &Fit) -> Complexity {
        Complexity::Polynomial(self.options.degree.unwrap_or(1))
    }
}

/// Least squares on every column, and on those products of up to `degree` that are significant.
pub struct Polynomial {
    pub degree: u32,
}

impl Estimator for Polynomial {
    fn learner(&self) -> Learner {
        Learner::Linear
    }

    fn smallest(&self, training: Training<'_>) -> Result<Fit> {
        fit_terms(training, &LinearOptions::default(), |vocabulary| {
            Ok(stepwise::select(vocabulary.up_to(self.degree)?, training))
        })
    }

    fn describe(&self, fit: &Fit) -> String {
        let terms = counted(fit.findings.terms.len() as u64, "term");
        match degree(fit) {
            1 => format!("linear, {terms}"),
            degree => format!("linear, {terms} up to degree {degree}"),
        }
    }

    fn complexity(&self, fit: &Fit) -> Complexity {
        match degree(fit) {
            1 => Complexity::ExactLine,
            degree => Complexity::Polynomial(degree),
        }
    }
}

/// The most factors in any term of a model.
fn degree(fit: &Fit) -> u32 {
    let Head::Linear(linear) = &fit.head else { unreachable!("a polynomial is a linear model") };
    let mut degrees = vec![1; linear.keys.len()];
    for factors in &linear.products {
        degrees.push(factors.iter().map(|&term| degrees[usize::from(term)]).sum());
    }
    degrees.into_iter().max().unwrap_or(1)
}
