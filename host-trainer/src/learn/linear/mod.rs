//! Logistic and linear regression.

mod options;

pub use options::{LinearOptions, MAX_DEGREE, MAX_TERMS, MAX_WEIGHTS, Solver};

use super::{Fit, Training};
use crate::error::{Error, Result};

/// Trains logistic regression for classes, and linear regression for values.
pub fn fit(_: Training<'_>, _: &LinearOptions) -> Result<Fit> {
    Err(Error::Options("linear models cannot be trained yet".to_owned()))
}
