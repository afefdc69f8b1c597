//! Integer linear models as an estimator.

use arbusto_model::spec::{Head, IntegerLinear};
use arbusto_model::{Goal, Model};

use super::{Path, SHORTLIST, Settings, Terms};
use crate::Evaluator;
use crate::dataset::Supervised;
use crate::error::{Error, Result};
use crate::learn::linear::{self, LinearOptions};
use crate::learn::{Complexity, Decision, Estimator, Fit, Fitter, Learner, Training};
use crate::text::counted;

/// A linear model in integers.
pub struct Integer<'a> {
    pub task: Supervised,
    pub settings: Settings,
    /// If set, it learns the answers of the float model with these options, and not the labels.
    pub teacher: Option<&'a LinearOptions>,
}

impl Estimator for Integer<'_> {
    fn learner(&self) -> Learner {
        Learner::linear_for(self.task)
    }

    fn smallest(&self, training: Training<'_>) -> Result<Fit> {
        let in_place = self.settings.terms == Terms::InPlace;
        let fit = self.path(training)?.grow(&|fit| Ok(in_place || terms(fit) <= 1))?;
        fit.ok_or_else(|| Error::Data("no column varies, so there is no term".to_owned()))
    }

    fn fitter<'a>(&'a self, training: Training<'a>) -> Fitter<'a> {
        let mut path = None;
        Box::new(move |constraint| {
            let path = match &mut path {
                Some(path) => path,
                None => path.insert(self.path(training)?),
            };
            path.grow(&|fit| constraint.allows(fit))
        })
    }

    fn describe(&self, fit: &Fit) -> String {
        format!("integer {}, {}", self.learner().name(), counted(terms(fit) as u64, "term"))
    }

    fn complexity(&self, _: &Fit) -> Complexity {
        match self.settings.terms {
            _ if self.settings.wide => Complexity::WideIntegerLine,
            Terms::Curved if self.teacher.is_none() => Complexity::Curve,
            Terms::Hinged => Complexity::Piecewise,
            Terms::Curved | Terms::InPlace | Terms::Keyed => Complexity::IntegerLine,
        }
    }

    fn needs_sampling(&self) -> bool {
        true
    }

    fn derived_values(&self, fit: &Fit) -> usize {
        if self.settings.terms == Terms::Curved { terms(fit) + SHORTLIST } else { 0 }
    }
}

impl Integer<'_> {
    fn path<'a>(&self, training: Training<'a>) -> Result<Path<'a>> {
        let training = training.without_outliers();
        let answers = self.teacher.map(|options| float_answers(training, options)).transpose()?;
        Ok(Path::new(training, self.settings, answers))
    }
}

/// For each training row, the probabilities or the value of the float model with `options`.
fn float_answers(training: Training<'_>, options: &LinearOptions) -> Result<Vec<f32>> {
    let (spec, _) = linear::fit(training, options)?.into_spec(training.data, Decision::default());
    let bytes = spec.encode(Goal::Balanced)?;
    let (mut evaluator, mut answers) = (Evaluator::new(Model::load(&bytes)?), Vec::new());
    for &row in training.rows {
        evaluator.load(training.data.row(row as usize))?;
        match training.data.task() {
            Supervised::Regress => answers.extend(evaluator.predict()?.value()),
            Supervised::Classify => answers.extend(evaluator.probabilities()?),
        }
    }
    Ok(answers)
}

fn terms(fit: &Fit) -> usize {
    match &fit.head {
        Head::IntegerLinear(IntegerLinear { weights, bias, .. }) => weights.len() / bias.len(),
        other => unreachable!("an integer linear model is not {other:?}"),
    }
}
