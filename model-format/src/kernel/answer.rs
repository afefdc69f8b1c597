//! From scores to a class, a regression value or probabilities.

use super::number::{canonical, float, word};
use crate::schema::{Confidence, EncodedOutput, Number, Probability};

/// What a model answers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prediction {
    /// The index of a class.
    Class(u16),
    /// No class is as probable as the model's minimum confidence, or its guard refuses the row.
    Unknown,
    /// A regression value.
    Value(f32),
}

impl Prediction {
    /// The class, if there is one.
    #[inline(always)]
    pub const fn class(self) -> Option<u16> {
        match self {
            Self::Class(class) => Some(class),
            Self::Unknown | Self::Value(_) => None,
        }
    }

    /// The regression value, if there is one.
    #[inline(always)]
    pub const fn value(self) -> Option<f32> {
        match self {
            Self::Value(value) => Some(value),
            Self::Class(_) | Self::Unknown => None,
        }
    }

    /// One word to compare bit for bit: the class, -1 for unknown, or the value's bits.
    #[inline(always)]
    pub const fn word(self) -> i32 {
        match self {
            Self::Class(class) => class as i32,
            Self::Unknown => -1,
            Self::Value(value) => value.to_bits() as i32,
        }
    }
}

/// A model's raw scores for one row.
#[derive(Clone, Copy, Debug)]
pub struct Scores<'a> {
    /// Each an `i32` or an `f32`'s bits.
    pub words: &'a [i32],
    /// Which of the two.
    pub number: Number,
    /// A score divided by this is a share, a logit or a regression value.
    pub divisor: f32,
}

/// The index of the highest score; of equals, the first.
#[inline(always)]
pub(crate) fn highest(number: Number, scores: &[i32]) -> usize {
    let (mut best, mut best_rank) = (0, i32::MIN);
    for (index, &score) in scores.iter().enumerate() {
        if number.rank(score) > best_rank {
            // A branch that is rarely taken is cheaper than two conditional moves.
            (best, best_rank) = (super::raw::opaque(index), number.rank(score));
        }
    }
    best
}

impl Scores<'_> {
    /// The class or value that the scores stand for, in a model with this `output` and `confidence`.
    #[inline(always)]
    pub fn answer(&self, output: &EncodedOutput, confidence: &Option<Confidence>) -> Prediction {
        let (classes, probability, cut, min_confidence) = match *output {
            EncodedOutput::Class { classes, probability, cut, min_confidence } => {
                (classes, probability, cut, min_confidence)
            }
            EncodedOutput::Value => return Prediction::Value(self.value()),
            EncodedOutput::Anomaly { threshold } => {
                let is_anomaly = matches!(*self.words, [distance, ..] if distance > threshold);
                return Prediction::Class(is_anomaly.into());
            }
        };
        let class = match *self.words {
            [score] if classes == 2 => (self.number.rank(score) >= self.number.rank(cut)).into(),
            _ => highest(self.number, self.words),
        };
        let is_sure = match confidence {
            _ if word(min_confidence) == 0 => true,
            Some(confidence) => confidence.allows(self.words, self.of_class(class)),
            None => {
                let distribution = Distribution::new(self, classes.into(), probability);
                Number::Float.rank(word(distribution.probability(class))) >= word(min_confidence)
            }
        };
        if is_sure { Prediction::Class(class as u16) } else { Prediction::Unknown }
    }

    /// The score of a class, which two may share.
    #[inline(always)]
    fn of_class(&self, class: usize) -> i32 {
        match *self.words {
            [shared] => shared,
            _ => self.words.get(class).copied().unwrap_or(0),
        }
    }

    /// Gives each class its probability.
    #[inline]
    pub fn probabilities(&self, probability: Probability, out: &mut [f32]) {
        let distribution = Distribution::new(self, out.len(), probability);
        for (class, out) in out.iter_mut().enumerate() {
            *out = distribution.probability(class);
        }
    }

    #[inline(always)]
    fn value(&self) -> f32 {
        let score = self.words.first().copied().unwrap_or(0);
        match self.number {
            Number::Integer if score == 0 => 0.0,
            // The divisor is a power of two, so this divides without a floating-point routine.
            Number::Integer => {
                float(word(score as f32).wrapping_sub(word(self.divisor).wrapping_sub(word(1.0))))
            }
            Number::Float => canonical(self.divided(float(score))),
        }
    }

    #[inline(always)]
    fn divided(&self, score: f32) -> f32 {
        if word(self.divisor) == word(1.0) { score } else { score / self.divisor }
    }
}

/// Computes the probabilities one class at a time, so that they need no memory.
struct Distribution<'a> {
    scores: &'a Scores<'a>,
    /// Two classes share one score.
    shared: bool,
    kind: Probability,
    /// The highest score, which softmax subtracts so that nothing overflows.
    top: i32,
    total: f32,
}

impl<'a> Distribution<'a> {
    #[inline(always)]
    fn new(scores: &'a Scores<'a>, classes: usize, kind: Probability) -> Self {
        let shared = scores.words.len() < classes;
        let top = scores.words.get(highest(scores.number, scores.words)).copied().unwrap_or(0);
        let mut distribution = Self { scores, shared, kind, top, total: 0.0 };
        if !shared && kind != Probability::Shares {
            for &score in scores.words {
                distribution.total += distribution.weight(score);
            }
        }
        distribution
    }

    #[inline(always)]
    fn real(&self, score: i32) -> f32 {
        self.scores.divided(self.scores.number.to_f32(score))
    }

    /// A class's probability before the division by the total. A NaN score has none.
    fn weight(&self, score: i32) -> f32 {
        let (number, rank) = (self.scores.number, |real| Number::Float.rank(word(real)));
        match (self.kind, number) {
            (_, Number::Float) if number.rank(score) == i32::MIN => 0.0,
            // Far below zero a sigmoid equals the exponential, so softmax is used, which cannot
            // underflow.
            (Probability::Sigmoids, _) if rank(self.real(self.top)) > rank(-20.0) => {
                sigmoid(self.real(score))
            }
            _ if score == self.top => 1.0,
            (_, Number::Integer) => decay(self.scores.divided(self.top.abs_diff(score) as f32)),
            (_, Number::Float) => decay(self.scores.divided(float(self.top) - float(score))),
        }
    }

    #[inline(always)]
    fn probability(&self, class: usize) -> f32 {
        let score = self.scores.of_class(class);
        canonical(match (self.kind, self.shared) {
            (Probability::Shares, true) if class == 0 => 1.0 - self.real(score),
            (Probability::Shares, _) => self.real(score),
            (_, true) if class == 0 => sigmoid(-self.real(score)),
            (_, true) => sigmoid(self.real(score)),
            (_, false) => self.weight(score) / self.total,
        })
    }
}

fn sigmoid(logit: f32) -> f32 {
    let decay = decay(logit);
    (if word(logit) < 0 { decay } else { 1.0 }) / (1.0 + decay)
}

/// `e^-|x|`, which cannot overflow, to within 2e-7 of itself.
///
/// It is part of the format, because with a minimum confidence it decides a class: the C export
/// repeats it bit for bit, and no version of a maths library can move the boundary.
#[inline]
fn decay(x: f32) -> f32 {
    let x = float(word(x) | i32::MIN);
    // Below this the result is too small to be a normal float. NaN takes this path too.
    if x.to_bits() > (-87.0f32).to_bits() {
        return 0.0;
    }
    // Adding this rounds to a whole number, and leaves it in the low bits.
    const ROUNDER: f32 = 12_582_912.0;
    // ln 2 in two parts, of which the first multiplies exactly.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    // Taylor's series, from the seventh power down.
    const SERIES: [f32; 8] =
        [1.0 / 5040.0, 1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];
    let shifted = x * core::f32::consts::LOG2_E + ROUNDER;
    let whole = shifted - ROUNDER;
    let rest = x + whole * -LN_2[0] + whole * -LN_2[1];
    SERIES.iter().fold(0.0, |sum, term| sum * rest + term) * float((word(shifted) + 127) << 23)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_exponential_is_within_its_stated_error() {
        for step in 0..87_000 {
            let x = -(step as f32) / 1000.0;
            let error = f64::from(super::decay(x)) / libm::exp(x.into()) - 1.0;
            assert!(error.abs() < 2e-7, "e^{x} is off by {error}");
        }
    }
}
