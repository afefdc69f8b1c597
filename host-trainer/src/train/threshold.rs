//! Sets the threshold of a two-class model for a rate of false alarms.

use super::held_out::Answer;
use crate::dataset::{Dataset, Truth};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::score::CERTAIN;
use crate::text::quoted;

/// How far, in log odds, a threshold lies at most from the nearer of the rows that it parts.
const MARGIN: f64 = 3.0;

/// The `positive` class of `data`, and how often it may be the answer for a row of the other.
pub struct FalseAlarms<'a> {
    pub data: &'a Dataset,
    pub positive: u16,
    pub rate: f64,
}

impl FalseAlarms<'_> {
    /// The threshold, as log odds of the second class, that finds most positives in the first set of
    /// answers and keeps the rate in every set.
    pub fn threshold(&self, sets: &[&[Answer]]) -> Result<f64> {
        let low =
            sets.iter().map(|answers| self.highest_passed(answers)).collect::<Result<Vec<_>>>()?;
        let low = low.into_iter().fold(f64::MIN, f64::max);
        if low >= f64::from(CERTAIN) {
            return Err(Error::Data(format!(
                "--false-alarms {} is out of reach: this model is certain of {} for more of the \
                 other rows than that. Allow more, or use another --model",
                self.rate,
                self.name(self.positive)
            )));
        }
        // Up to the next positive, a higher threshold saves false alarms and misses nothing.
        let next = self.scores(sets[0], true).filter(|&score| score > low).fold(f64::MAX, f64::min);
        let (low, high) =
            (low.max(next.min(0.0) - 2.0 * MARGIN), next.min(low.max(0.0) + 2.0 * MARGIN));
        Ok(self.sign() * low.midpoint(high))
    }

    /// Says so if `answers` have too few negatives to show the rate.
    pub fn check_evidence(&self, answers: &[Answer], progress: &dyn Progress) {
        let negatives = self.scores(answers, false).count();
        if self.rate * (negatives as f64 + 1.0) < 1.0 {
            progress.note(&format!(
                "The {negatives} held-out {} of {} cannot show a rate of false alarms below 1 in {}.",
                self.data.row_noun(),
                self.name(1 - self.positive),
                negatives + 1
            ));
        }
    }

    /// The highest score of a negative that must raise no alarm.
    ///
    /// A new negative exceeds the `k`-th highest of `n` with a probability of `k / (n + 1)`.
    fn highest_passed(&self, answers: &[Answer]) -> Result<f64> {
        let mut scores = Vec::from_iter(self.scores(answers, false));
        scores.sort_unstable_by(|a, b| b.total_cmp(a));
        let rank = ((self.rate * (scores.len() + 1) as f64) as usize).max(1);
        scores.get(rank - 1).copied().ok_or_else(|| {
            Error::Data(
                "--false-alarms is set on held-out rows, and none can be held out".to_owned(),
            )
        })
    }

    /// The log odds of the positive class, for the rows that are or are not `positive`.
    fn scores(&self, answers: &[Answer], positive: bool) -> impl Iterator<Item = f64> {
        let is_positive =
            |row| Truth::of(&self.data.target, row) == Truth::Class(self.positive.into());
        let wanted = answers.iter().filter(move |answer| is_positive(answer.row) == positive);
        wanted.filter_map(|answer| Some(self.sign() * f64::from(answer.log_odds?)))
    }

    fn sign(&self) -> f64 {
        if self.positive == 1 { 1.0 } else { -1.0 }
    }

    fn name(&self, class: u16) -> String {
        quoted(&self.data.classes()[usize::from(class)])
    }
}
