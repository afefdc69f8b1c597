//! How scores become probabilities, and what that costs.

use arbusto_model::Probability;
use arbusto_model::schema::{EncodedOutput, Number, Parts, Scorer};

use crate::stage::arithmetic::{ADD, CONVERT, DIVIDE, MULTIPLY};
use crate::stage::kernel::{Usage, kernels};

// The probability of the winner, to compare with a minimum confidence. An item is a score.
kernels! {
    SHARE: flash 464, stack 24, once 167, each 12;
    COMPLEMENT: flash 155, stack 0, once 166, each 0;
    SIGMOID: flash 317, stack 0, once 117, each 0;
    SOFTMAX: flash 794, stack 4, once 0, each 0;
    SIGMOIDS: flash 806, stack 40, once 0, each 0;
}

// The probabilities of all classes. Only their flash is bounded.
kernels! {
    ALL_SHARES: flash 1472, stack 0, once 0, each 0;
    BOTH_SIDES: flash 799, stack 0, once 0, each 0;
    ALL_NORMALISED: flash 2189, stack 0, once 0, each 0;
}

/// The products and sums in the evaluator's exponential, as docs/model-format.md gives it.
const EXPONENTIAL_STEPS: usize = 12;

/// A model's [`Probability`], told apart by whether two classes share one score.
#[derive(Clone, Copy, Debug)]
pub enum Formula {
    /// Each score is a probability.
    Shares,
    /// The one score is the second class's probability.
    Complement,
    /// The sigmoid of the one score is the second class's probability.
    Sigmoid,
    Softmax,
    /// The sigmoid of each score, divided by their sum.
    Sigmoids,
}

/// The scorer from which the probabilities or the regression value come.
pub fn reported_scorer<'a>(parts: &'a Parts<'a>) -> &'a Scorer<'a> {
    parts.frequencies.as_ref().unwrap_or(&parts.scorer)
}

impl Formula {
    /// The formula of a model, if it has probabilities.
    pub fn of(parts: &Parts<'_>) -> Option<Self> {
        match parts.output {
            EncodedOutput::Class { classes, probability, .. } => {
                Some(match (probability, reported_scorer(parts).outputs < classes) {
                    (Probability::Shares, false) => Self::Shares,
                    (Probability::Shares, true) => Self::Complement,
                    (Probability::Softmax | Probability::Sigmoids, true) => Self::Sigmoid,
                    (Probability::Softmax, false) => Self::Softmax,
                    (Probability::Sigmoids, false) => Self::Sigmoids,
                })
            }
            EncodedOutput::Value | EncodedOutput::Anomaly { .. } => None,
        }
    }

    /// Counts the kernels that find the probability of the winning class.
    pub fn count_confidence(self, scorer: &Scorer<'_>, usage: &mut Usage) {
        let kernel = match self {
            Self::Shares => SHARE,
            Self::Complement => COMPLEMENT,
            Self::Sigmoid => SIGMOID,
            Self::Softmax => SOFTMAX,
            Self::Sigmoids => SIGMOIDS,
        };
        usage.add(kernel, scorer.outputs.into());
        self.count_routines(scorer, usage);
    }

    /// Counts the kernels that a program links for the probabilities of all classes.
    pub fn count_probabilities(self, scorer: &Scorer<'_>, usage: &mut Usage) {
        let kernel = match self {
            Self::Shares => ALL_SHARES,
            Self::Complement | Self::Sigmoid => BOTH_SIDES,
            Self::Softmax | Self::Sigmoids => ALL_NORMALISED,
        };
        usage.add(kernel, 0);
        self.count_routines(scorer, usage);
    }

    /// Counts the calls of floating-point routines for the probability of one class.
    fn count_routines(self, scorer: &Scorer<'_>, usage: &mut Usage) {
        // Where there is a total, each score is weighed for it, and the class's once more.
        let weights = usize::from(scorer.outputs) + 1;
        // The scores that are divided by the divisor, and the other operations.
        let (scores, exponentials, sums, quotients) = match self {
            Self::Shares => (1, 0, 0, 0),
            Self::Complement => (1, 0, 1, 0),
            Self::Sigmoid => (1, 1, 1, 1),
            Self::Softmax => (weights, weights, 2 * weights, 1),
            Self::Sigmoids => (2 * weights, weights, 2 * weights, weights + 1),
        };
        let steps = EXPONENTIAL_STEPS * exponentials;
        let divided = if scorer.divisor == 1.0 { 0 } else { scores };
        let converted = if scorer.head.number() == Number::Integer { scores } else { 0 };
        let calls = [
            (ADD, steps + sums),
            (MULTIPLY, steps),
            (DIVIDE, divided + quotients),
            (CONVERT, converted),
        ];
        for (routine, calls) in calls {
            usage.add_if(calls > 0, routine, calls);
        }
    }
}
