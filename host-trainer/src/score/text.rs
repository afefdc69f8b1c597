//! Scores as the commands and the report show them.

use super::Tally;
use crate::inspect::{four_decimals, significant};

impl Tally {
    /// The name of each score and, if the rows define it, its rounded value.
    pub fn as_text(&self) -> [(&'static str, Option<String>); 5] {
        [
            ("accuracy", self.accuracy().map(four_decimals)),
            ("balanced accuracy", self.balanced_accuracy().map(four_decimals)),
            ("log loss", self.log_loss().map(four_decimals)),
            ("R²", self.r2().map(four_decimals)),
            ("RMSE", self.rmse().map(|rmse| significant(rmse, 5))),
        ]
    }
}
