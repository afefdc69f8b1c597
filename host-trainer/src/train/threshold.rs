//! Sets the threshold of a two-class model for a rate of false alarms.

use std::collections::BTreeMap;

use super::held_out::Answer;
use crate::dataset::{Dataset, Truth};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::score::CERTAIN;
use crate::text::quoted;

/// How far, in log odds, a threshold lies at most from the nearer of the rows that it parts.
const MARGIN: f64 = 3.0;

/// A stretch shows a rate if it should have at least this many false alarms.
const FEWEST_ALARMS: f64 = 5.0;

/// The `positive` class of `data`, and how often it may be the answer for a row of the other.
pub struct FalseAlarms<'a> {
    pub data: &'a Dataset,
    pub positive: u16,
    pub rate: f64,
    /// The stretch of each row, if the data is a log.
    pub stretches: Option<&'a [u32]>,
}

impl FalseAlarms<'_> {
    /// The threshold, as log odds of the second class, that finds most positives among `held_out`
    /// answers and keeps the rate there, and among the answers of the `fitted` model for its own rows.
    pub fn threshold(&self, held_out: &[Answer], fitted: &[Answer]) -> Result<f64> {
        let low =
            self.highest_passed_held_out(held_out).zip(self.highest_passed(fitted, self.rate));
        let Some(low) = low.map(|(held_out, fitted)| held_out.max(fitted)) else {
            return Err(Error::Data(
                "--false-alarms is set on held-out rows, and none can be held out".to_owned(),
            ));
        };
        if low >= f64::from(CERTAIN) {
            return Err(Error::Data(format!(
                "--false-alarms {} is out of reach: this model is certain of {} for more of the \
                 other rows than that. Allow more, or use another --model",
                self.rate,
                self.name(self.positive)
            )));
        }
        // Up to the next positive, a higher threshold saves false alarms and misses nothing.
        let next =
            self.scores(held_out, true).filter(|&score| score > low).fold(f64::MAX, f64::min);
        let (low, high) =
            (low.max(next.min(0.0) - 2.0 * MARGIN), next.min(low.max(0.0) + 2.0 * MARGIN));
        Ok(self.sign() * low.midpoint(high))
    }

    /// Says so if `answers` have too few negatives to show the rate.
    pub fn check_evidence(&self, answers: &[Answer], progress: &dyn Progress) {
        let negatives = self.scores(answers, false).count();
        let rows = format!("{} of {}", self.data.row_noun(), self.name(1 - self.positive));
        check_evidence(self.rate, negatives, &rows, progress);
    }

    /// As [`Self::highest_passed`], for held-out answers.
    ///
    /// In a log, a fold's model raises many alarms in a stretch that is unlike those that it saw,
    /// which the final model has seen. So the median stretch sets the threshold, if each has enough
    /// rows to show the rate, and as long as all together keep twice the rate.
    fn highest_passed_held_out(&self, answers: &[Answer]) -> Option<f64> {
        let pooled = self.highest_passed(answers, self.rate)?;
        let Some(stretches) = self.stretches else { return Some(pooled) };
        let mut parts = BTreeMap::<u32, Vec<Answer>>::new();
        answers
            .iter()
            .for_each(|it| parts.entry(stretches[it.row as usize]).or_default().push(*it));
        let own = |part: &Vec<Answer>| {
            let shows_rate = self.rate * self.scores(part, false).count() as f64 >= FEWEST_ALARMS;
            self.highest_passed(part, self.rate).filter(|_| shows_rate)
        };
        let mut scores = Vec::from_iter(parts.values().map(|part| own(part).unwrap_or(pooled)));
        scores.sort_unstable_by(f64::total_cmp);
        Some(
            scores[scores.len() / 2]
                .max(self.highest_passed(answers, 2.0 * self.rate)?)
                .min(pooled),
        )
    }

    /// The highest score of a negative that must raise no alarm, if they come at `rate`.
    fn highest_passed(&self, answers: &[Answer], rate: f64) -> Option<f64> {
        highest_passed(self.scores(answers, false).collect(), rate)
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

/// The highest of the `scores` of negatives that must raise no alarm, if they come at `rate`.
///
/// A new negative exceeds the `k`-th highest of `n` with a probability of `k / (n + 1)`.
pub fn highest_passed(mut scores: Vec<f64>, rate: f64) -> Option<f64> {
    scores.sort_unstable_by(|a, b| b.total_cmp(a));
    let rank = ((rate * (scores.len() + 1) as f64) as usize).min(scores.len());
    scores.get(rank.saturating_sub(1)).copied()
}

/// Says so if `count` negatives, which are called `rows`, are too few to show the `rate`.
pub fn check_evidence(rate: f64, count: usize, rows: &str, progress: &dyn Progress) {
    if rate * (count as f64 + 1.0) < 1.0 {
        progress.note(&format!(
            "The {count} held-out {rows} cannot show a rate of false alarms below 1 in {}.",
            count + 1
        ));
    }
}
