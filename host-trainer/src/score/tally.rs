//! Counts a model's right and wrong answers.

use std::collections::BTreeMap;

use arbusto_model::Prediction;

use super::events::EventTally;
use super::ranking::{Curve, Ranking, log_odds};
use crate::dataset::Truth;

/// The least probability that the log loss counts, so that one row cannot make it infinite.
const LEAST_PROBABILITY: f64 = 1e-15;

/// Answers compared with the truth. "Unknown" counts as wrong.
///
/// A score is `None` if it belongs to the other task, or if the rows do not define it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    /// For a model of events, what its answers for a whole stream add up to.
    pub events: Option<EventTally>,
    rows: u64,
    loss: f64,
    /// Sparse, since most pairs of many classes are never confused.
    confusion: BTreeMap<(u32, Option<u16>), u64>,
    /// The rows that came with probabilities, and the sum of their log loss.
    log_loss: (u64, f64),
    ranking: Ranking,
    values: Spread,
    /// The sum of the errors of values, and the largest size of one.
    errors: (f64, f64),
}

/// The rows of one true class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClassTally {
    /// The rows that have this label.
    pub rows: u64,
    /// The rows that were given this label.
    pub answered: u64,
    /// The rows that have it and were given it.
    pub right: u64,
}

/// A running mean and sum of squared deviations, which a large constant part does not spoil.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Spread {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    fn merge(&mut self, other: Self) {
        if other.count > 0.0 {
            let gap = other.mean - self.mean;
            let share = other.count / (self.count + other.count);
            self.squares += other.squares + gap * gap * self.count * share;
            self.mean += gap * share;
            self.count += other.count;
        }
    }
}

impl Tally {
    /// Counts one answer. For two classes, it may come with the log odds of the second.
    pub fn add(&mut self, truth: Truth, prediction: Prediction, log_odds: Option<f32>) {
        self.rows += 1;
        self.loss += truth.loss(prediction);
        match truth {
            Truth::Class(class) => {
                *self.confusion.entry((class, prediction.class())).or_default() += 1;
                if let (0 | 1, Some(log_odds)) = (class, log_odds) {
                    self.ranking.add(class == 1, log_odds);
                }
            }
            Truth::Value(value) => {
                self.values.merge(Spread { count: 1.0, mean: value.into(), squares: 0.0 });
                let error = f64::from(prediction.value().unwrap_or(f32::NAN)) - f64::from(value);
                self.errors = (self.errors.0 + error, self.errors.1.max(error.abs()));
            }
        }
    }

    /// Counts one answer and its probabilities.
    pub fn add_with_probabilities(
        &mut self,
        truth: Truth,
        prediction: Prediction,
        probabilities: &[f32],
    ) {
        self.add(truth, prediction, log_odds(probabilities));
        if let Truth::Class(class) = truth {
            let probability = probabilities.get(class as usize).copied();
            self.log_loss.0 += 1;
            self.log_loss.1 -= f64::from(probability.unwrap_or(0.0)).max(LEAST_PROBABILITY).ln();
        }
    }

    /// Counts the answer of an anomaly detector with this `threshold`, for a row with this `score`.
    pub(crate) fn add_anomaly(&mut self, truth: Truth, score: i32, threshold: i32) {
        // Near the threshold, the difference keeps more digits as a float than the score would.
        let rank = (i64::from(score) - i64::from(threshold)) as f32;
        self.add(truth, Prediction::Class((score > threshold).into()), Some(rank));
    }

    /// Adds the rows of `other`, but not its events.
    pub fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.loss += other.loss;
        for (&cell, count) in &other.confusion {
            *self.confusion.entry(cell).or_default() += count;
        }
        self.log_loss = (self.log_loss.0 + other.log_loss.0, self.log_loss.1 + other.log_loss.1);
        self.ranking.merge(&other.ranking);
        self.values.merge(other.values);
        self.errors = (self.errors.0 + other.errors.0, self.errors.1.max(other.errors.1));
    }

    /// The number of rows.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// The accuracy, or R² for regression.
    pub fn score(&self) -> Option<f64> {
        self.accuracy().or(self.r2())
    }

    /// The score of always giving one `answer`.
    pub fn score_of_always(&self, answer: Prediction) -> Option<f64> {
        match answer {
            Prediction::Value(value) => {
                let Spread { count, mean, squares } = self.values;
                self.score_of_loss(squares / count + (mean - f64::from(value)).powi(2))
            }
            _ => self.share(|truth, _| answer.class().map(u32::from) == Some(truth)),
        }
    }

    /// The score that a mean [`Truth::loss`] stands for on these rows.
    pub fn score_of_loss(&self, loss: f64) -> Option<f64> {
        let Spread { count, squares, .. } = self.values;
        let worst = if self.confusion.is_empty() { squares / count } else { 1.0 };
        Some(1.0 - loss / worst).filter(|score| score.is_finite())
    }

    /// The share of rows that got the right class.
    pub fn accuracy(&self) -> Option<f64> {
        self.share(|truth, answer| answer.map(u32::from) == Some(truth))
    }

    /// The mean, over the classes that occur, of the share of their rows that got the right class.
    pub fn balanced_accuracy(&self) -> Option<f64> {
        let present = self.classes().into_values().filter(|class| class.rows > 0);
        let recalls: Vec<_> = present.map(|class| class.right as f64 / class.rows as f64).collect();
        (!recalls.is_empty()).then(|| recalls.iter().sum::<f64>() / recalls.len() as f64)
    }

    /// The share of rows whose answer was "unknown".
    pub fn unknown(&self) -> Option<f64> {
        self.share(|_, answer| answer.is_none())
    }

    /// The accuracy on the rows whose answer was not "unknown".
    pub fn accuracy_when_known(&self) -> Option<f64> {
        Some(self.accuracy()? / (1.0 - self.unknown()?)).filter(|share| share.is_finite())
    }

    /// The mean of `-ln(probability of the true class)`, over the rows that came with probabilities.
    pub fn log_loss(&self) -> Option<f64> {
        let (rows, total) = self.log_loss;
        (rows > 0).then(|| total / rows as f64)
    }

    /// The share of the labels' variance that the answers explain.
    pub fn r2(&self) -> Option<f64> {
        self.rmse().and(self.score_of_loss(self.loss / self.values.count))
    }

    /// The root of the mean squared error.
    pub fn rmse(&self) -> Option<f64> {
        (self.values.count > 0.0).then(|| (self.loss / self.values.count).sqrt())
    }

    /// The mean of the answers less the labels.
    pub fn bias(&self) -> Option<f64> {
        self.rmse().map(|_| self.errors.0 / self.values.count)
    }

    /// The largest distance of an answer from its label.
    pub fn worst_error(&self) -> Option<f64> {
        self.rmse().map(|_| self.errors.1)
    }

    /// What each threshold would give for one of two classes.
    pub(super) fn curve(&self, positive: u16) -> Option<Curve> {
        self.ranking.curve(positive)
    }

    /// The cells of the confusion matrix that are not 0: the true class, the answer (`None` for
    /// "unknown") and the number of rows.
    pub fn confusion(&self) -> impl Iterator<Item = (u32, Option<u16>, u64)> {
        self.confusion.iter().map(|(&(truth, answer), &count)| (truth, answer, count))
    }

    /// The counts of each class that occurs as a label or as an answer.
    pub fn classes(&self) -> BTreeMap<u32, ClassTally> {
        let mut classes = BTreeMap::<u32, ClassTally>::new();
        for (truth, answer, count) in self.confusion() {
            classes.entry(truth).or_default().rows += count;
            if let Some(answer) = answer.map(u32::from) {
                let class = classes.entry(answer).or_default();
                class.answered += count;
                class.right += if answer == truth { count } else { 0 };
            }
        }
        classes
    }

    fn share(&self, counts: impl Fn(u32, Option<u16>) -> bool) -> Option<f64> {
        let cells = self.confusion().filter(|&(truth, answer, _)| counts(truth, answer));
        let rows: u64 = cells.map(|(.., count)| count).sum();
        (!self.confusion.is_empty()).then(|| rows as f64 / self.rows as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn near(found: Option<f64>, expected: f64) -> bool {
        found.is_some_and(|found| (found - expected).abs() < 1e-12)
    }

    #[test]
    fn unknown_answers_and_unseen_labels_count_as_wrong() {
        use Prediction::{Class, Unknown};
        let mut tally = Tally::default();
        let rows = [(0, Class(0)), (0, Class(0)), (0, Unknown), (1, Class(1)), (7, Class(0))];
        for (truth, answer) in rows {
            tally.add(Truth::Class(truth), answer, None);
        }
        assert!(near(tally.accuracy(), 3.0 / 5.0));
        assert!(near(tally.balanced_accuracy(), (2.0 / 3.0 + 1.0 + 0.0) / 3.0));
        assert!(near(tally.unknown(), 1.0 / 5.0));
        assert!(near(tally.accuracy_when_known(), 3.0 / 4.0));
        assert!(near(tally.score_of_always(Class(1)), 1.0 / 5.0));
        assert_eq!(tally.classes()[&0], ClassTally { rows: 3, answered: 3, right: 2 });
        assert_eq!((tally.r2(), tally.rmse()), (None, None));
    }

    #[test]
    fn merged_regression_tallies_keep_their_digits_beside_a_large_mean() {
        let mut halves = [Tally::default(), Tally::default()];
        for (row, (truth, answer)) in
            [(3.0, 2.0), (-1.0, 0.0), (2.0, 2.0), (8.0, 6.0)].into_iter().enumerate()
        {
            halves[row / 2].add(Truth::Value(1e7 + truth), Prediction::Value(1e7 + answer), None);
        }
        let [mut tally, second] = halves;
        tally.merge(&second);
        assert!(near(tally.r2(), 1.0 - 6.0 / 42.0));
        assert!(near(tally.bias(), -0.5) && near(tally.worst_error(), 2.0));
        assert!(near(tally.rmse(), 1.5f64.sqrt()));
        assert!(near(tally.score_of_always(Prediction::Value(1e7 + 3.0)), 0.0));
        assert_eq!(tally.accuracy(), None);
    }

    #[test]
    fn no_rows_or_a_constant_label_give_no_score() {
        let mut tally = Tally::default();
        assert_eq!(tally.score(), None);
        tally.add(Truth::Value(1.0), Prediction::Value(2.0), None);
        assert_eq!((tally.score(), tally.rmse()), (None, Some(1.0)));
    }
}
