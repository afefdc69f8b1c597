//! What a user can choose about logistic and linear regression.

use crate::dataset::Supervised;
use crate::error::{Error, Result};

/// The most terms in a linear model, counting one for each category.
pub const MAX_TERMS: usize = 16_384;
/// The most weights in a linear model: its terms times its scores.
pub const MAX_WEIGHTS: usize = 1_000_000;
/// The most factors in one term.
pub const MAX_DEGREE: u32 = 16;

/// How the weights are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Solver {
    /// The optimum, by a method that needs no tuning
    #[default]
    Auto,
    /// Plain gradient descent from zero: --steps steps of size --rate
    Gd,
}

/// The options of logistic and linear regression. `None` leaves the choice to the learner.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(
    feature = "cli",
    derive(clap::Args),
    command(next_help_heading = "Logistic and linear regression")
)]
pub struct LinearOptions {
    /// The penalty on squared weights; scikit-learn's 1/C [default: 1 for logistic, 0 for linear]
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_negative_numbers = true))]
    pub l2: Option<f64>,
    /// The terms to weigh, such as 'x1,x2^2,x1*x2' [default: each column]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LIST"))]
    pub terms: Option<String>,
    /// Weigh every product of up to this many numeric columns [default: 1]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub degree: Option<u32>,
    /// Penalise and descend on the terms as they are, not standardised
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_scale: bool,
    /// How to find the weights [default: auto]
    #[cfg_attr(feature = "cli", arg(long))]
    pub solver: Option<Solver>,
    /// The learning rate of --solver gd [default: 0.1]
    #[cfg_attr(feature = "cli", arg(long, value_name = "F", allow_negative_numbers = true))]
    pub rate: Option<f64>,
    /// The number of steps of --solver gd [default: 10000]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub steps: Option<u64>,
}

impl LinearOptions {
    /// The flag of the first option that is set, for learners that take none of them.
    pub fn first_given(&self) -> Option<&'static str> {
        let given = [
            self.l2.map(|_| "--l2"),
            self.terms.as_ref().map(|_| "--terms"),
            self.degree.map(|_| "--degree"),
            self.no_scale.then_some("--no-scale"),
            self.solver.map(|_| "--solver"),
            self.rate.map(|_| "--rate"),
            self.steps.map(|_| "--steps"),
        ];
        given.into_iter().flatten().next()
    }

    /// Checks that each value is in its range, and that the options make sense together.
    pub fn check(&self) -> Result<()> {
        let descends = self.solver == Some(Solver::Gd);
        let fault = if self.l2.is_some_and(|l2| !(l2 >= 0.0 && l2.is_finite())) {
            "--l2 must be a number from 0 upwards"
        } else if self.terms.is_some() && self.degree.is_some() {
            "--terms and --degree both choose the terms: give only one"
        } else if self.degree.is_some_and(|degree| !(1..=MAX_DEGREE).contains(&degree)) {
            &format!("--degree must be from 1 to {MAX_DEGREE}")
        } else if self.rate.is_some() && !descends {
            "--rate is for gradient descent: add --solver gd"
        } else if self.steps.is_some() && !descends {
            "--steps is for gradient descent: add --solver gd"
        } else if self.rate.is_some_and(|rate| !(rate > 0.0 && rate.is_finite())) {
            "--rate must be a number above 0"
        } else if self.steps == Some(0) {
            "--steps must be at least 1"
        } else {
            return Ok(());
        };
        Err(Error::Options(fault.to_owned()))
    }

    /// The penalty on squared weights.
    pub(super) fn penalty(&self, task: Supervised) -> f64 {
        self.l2.unwrap_or(match task {
            Supervised::Classify => 1.0,
            Supervised::Regress => 0.0,
        })
    }
}
