//! Scores as the commands and the report show them.

use arbusto_model::about::About;

use super::Tally;
use crate::text::{four_decimals, significant};

const ACCURACY: &str = "accuracy";
const R2: &str = "R²";

/// What [`Tally::score`] is called for a model.
pub fn name(about: &About) -> &'static str {
    if about.classes.is_empty() { R2 } else { ACCURACY }
}

impl Tally {
    /// The name of each score and, if the rows define it, its rounded value.
    pub fn as_text(&self) -> [(&'static str, Option<String>); 5] {
        [
            (ACCURACY, self.accuracy().map(four_decimals)),
            ("balanced accuracy", self.balanced_accuracy().map(four_decimals)),
            ("log loss", self.log_loss().map(four_decimals)),
            (R2, self.r2().map(four_decimals)),
            ("RMSE", self.rmse().map(|rmse| significant(rmse, 5))),
        ]
    }
}
