//! How well a score puts the rows of one class above the others.

use std::collections::BTreeMap;

use arbusto_model::record::ordered;

/// The log odds that stand for a probability of exactly 1. No other probability reaches them.
pub const CERTAIN: f32 = 100.0;

/// The low bits of the log odds that are dropped, so that any number of rows takes bounded memory.
/// The rest tell scores apart to one part in 8,000.
const DROPPED_BITS: u32 = 10;

/// The log odds of the second class, if there are two.
pub fn log_odds(probabilities: &[f32]) -> Option<f32> {
    let &[first, second] = probabilities else { return None };
    Some((second.ln() - first.ln()).clamp(-CERTAIN, CERTAIN))
}

/// The rows of two classes at each level of their log odds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Ranking(BTreeMap<i32, [u64; 2]>);

impl Ranking {
    pub fn add(&mut self, is_second: bool, log_odds: f32) {
        let level = ordered(log_odds.to_bits() as i32) >> DROPPED_BITS;
        self.0.entry(level).or_default()[usize::from(is_second)] += 1;
    }

    pub fn merge(&mut self, other: &Self) {
        for (&level, [first, second]) in &other.0 {
            let own = self.0.entry(level).or_default();
            *own = [own[0] + first, own[1] + second];
        }
    }

    /// The curve of the class `positive`.
    pub fn curve(&self, positive: u16) -> Option<Curve> {
        match positive {
            0 => Curve::new(self.0.values().map(|&[first, second]| [second, first])),
            _ => Curve::new(self.0.values().rev().copied()),
        }
    }
}

/// One class against the rest, as the threshold on its score falls.
#[derive(Clone, Debug)]
pub struct Curve {
    /// The false and the true positives so far; the last entry has all rows.
    positives: Vec<[f64; 2]>,
}

impl Curve {
    /// Takes the rows without and with the class at each level of the score, from the highest down.
    /// There is no curve unless both occur.
    pub fn new(levels: impl Iterator<Item = [u64; 2]>) -> Option<Self> {
        let occupied = levels.filter(|&counts| counts != [0; 2]);
        let positives = Vec::from_iter(occupied.scan([0.0; 2], |sum, counts| {
            *sum = [sum[0] + counts[0] as f64, sum[1] + counts[1] as f64];
            Some(*sum)
        }));
        (!positives.last()?.contains(&0.0)).then_some(Self { positives })
    }

    /// The true against the false positive rate. The area below it is the AUC.
    pub fn roc(&self) -> Vec<(f64, f64)> {
        let [others, own] = self.totals();
        let rates = self.positives.iter().map(|[wrong, right]| (wrong / others, right / own));
        [(0.0, 0.0)].into_iter().chain(rates).collect()
    }

    /// Precision against recall. The area below it is the average precision.
    ///
    /// It runs in steps, since a straight line between two thresholds would flatter.
    pub fn precision_recall(&self) -> Vec<(f64, f64)> {
        let (mut points, mut before) = (Vec::new(), 0.0);
        for [wrong, right] in &self.positives {
            let (recall, precision) = (right / self.totals()[1], right / (right + wrong));
            points.extend([(before, precision), (recall, precision)]);
            before = recall;
        }
        points
    }

    fn totals(&self) -> [f64; 2] {
        self.positives[self.positives.len() - 1]
    }
}

/// The area below the line through `points`.
pub fn area(points: &[(f64, f64)]) -> f64 {
    points.array_windows().map(|[a, b]| (b.0 - a.0) * (a.1 + b.1) / 2.0).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// scikit-learn's own example: labels 0, 0, 1, 1 with scores .1, .4, .35, .8.
    #[test]
    fn the_areas_are_those_of_the_textbook_example_whichever_class_is_positive() {
        for positive in [0, 1] {
            let mut ranking = Ranking::default();
            for (is_positive, score) in [(false, 0.1), (false, 0.4), (true, 0.35), (true, 0.8)] {
                let probabilities =
                    if positive == 1 { [1.0 - score, score] } else { [score, 1.0 - score] };
                ranking.add(is_positive == (positive == 1), log_odds(&probabilities).unwrap());
            }
            let curve = ranking.curve(positive).unwrap();
            assert_eq!(area(&curve.roc()), 0.75);
            assert!((area(&curve.precision_recall()) - 5.0 / 6.0).abs() < 1e-12);
        }
    }
}
