//! The rule that turns a model's probabilities into its answer.

use arbusto_model::event::EventRule;
use arbusto_model::spec::{Head, Link, Spec, Sum, Tree};
use arbusto_model::{Goal, Model, Prediction, Probability};

use crate::cost::Cost;
use crate::error::Result;

/// A tree's class shares are stored in this many parts, which is as fine as an `f32` near 1.
const SHARE_UNITS: f32 = (1 << 24) as f32;

/// When a model gives which answer. By default it always gives the most probable class.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Decision {
    /// With a lower probability for the winning class, the answer is "unknown".
    pub min_confidence: f32,
    /// The log odds from which the second of two classes wins.
    pub threshold: Option<f64>,
    /// What the guard that goes with a minimum confidence will add to the model's cost.
    pub guard: Cost,
    /// When the answers for windows are an event.
    pub events: Option<EventRule>,
}

impl Decision {
    /// The device's bytes for `spec`, with the rule for events if it has a window.
    pub fn encode(self, spec: &Spec, goal: Goal) -> Result<Vec<u8>> {
        let bytes = spec.encode(goal)?;
        match self.events.filter(|_| spec.window.is_some()) {
            Some(rule) => Ok(rule.add_to(&Model::load(&bytes)?)?),
            None => Ok(bytes),
        }
    }

    /// The answer for a row of two classes, given the log odds of the second.
    pub fn answer(self, log_odds: f32) -> Prediction {
        let second = f64::from(log_odds) >= self.threshold.unwrap_or(0.0);
        let confidence = sigmoid(f64::from(if second { log_odds } else { -log_odds }));
        if confidence < f64::from(self.min_confidence) {
            return Prediction::Unknown;
        }
        Prediction::Class(second.into())
    }

    /// The head that applies the threshold, and the score from which the second class then wins.
    ///
    /// The device compares one score with a constant, so it needs no probabilities for this.
    pub fn apply(self, head: Head, probability: Probability) -> (Head, f64) {
        let Some(log_odds) = self.threshold else { return (head, 0.0) };
        let cut = match probability {
            // A share that equals the threshold must reach it, however both were rounded.
            Probability::Shares => sigmoid(log_odds) - f64::from(SHARE_UNITS.recip()),
            Probability::Softmax | Probability::Sigmoids => log_odds,
        };
        (with_one_score(head), cut)
    }
}

/// The probability that these log odds stand for.
fn sigmoid(log_odds: f64) -> f64 {
    (1.0 + (-log_odds).exp()).recip()
}

/// A head of two classes with the same probabilities, whose only score is the second class's.
fn with_one_score(head: Head) -> Head {
    match head {
        Head::Vote { trees } => {
            Head::WeightedVote { bits: 1, bias: vec![0], divisor: trees.len() as f32, trees }
        }
        Head::Frequencies { tree, shares } => {
            let second = shares.iter().skip(1).step_by(2);
            Head::IntegerSum(Sum {
                trees: vec![tree],
                width: 1,
                values: second.map(|share| (share * SHARE_UNITS).round() as i32).collect(),
                bias: vec![0],
                divisor: SHARE_UNITS,
            })
        }
        Head::WeightedVote { mut trees, bits, bias, divisor } if bias.len() == 2 => {
            // The new score is the difference of the two. Weights cannot be negative, so each leaf
            // adds `neutral` more, and the bias takes that away again.
            let neutral = (1 << bits) - 1;
            for leaf in trees.iter_mut().flat_map(leaves) {
                let weight = *leaf & neutral;
                *leaf = if *leaf > neutral { neutral + weight } else { neutral - weight };
            }
            let bias = vec![bias[1] - bias[0] - neutral as i32 * trees.len() as i32];
            Head::WeightedVote { trees, bits: bits + 1, bias, divisor }
        }
        Head::WeightedVote { .. }
        | Head::IntegerSum(_)
        | Head::FloatSum(_)
        | Head::Linear(_)
        | Head::IntegerLinear(_)
        | Head::Network(_)
        | Head::Centres(_) => head,
    }
}

/// The number of each leaf of a tree.
pub(super) fn leaves(tree: &mut Tree) -> impl Iterator<Item = &mut u32> {
    let links = tree.splits.iter_mut().flat_map(|split| [&mut split.left, &mut split.right]);
    links.chain([&mut tree.root]).filter_map(|link| match link {
        Link::Leaf(leaf) => Some(leaf),
        Link::Split(_) => None,
    })
}
