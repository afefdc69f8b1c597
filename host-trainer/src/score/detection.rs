//! The scores of a two-class model as a detector of its rarer class.

use super::ranking::{Curve, area};
use super::tally::Tally;
use crate::model_file::ModelFile;

/// The rarer of two classes with these numbers of rows; of equals, the second.
pub fn rarer_class(sizes: &[u64]) -> Option<u16> {
    let [first, second] = sizes else { return None };
    Some((second <= first).into())
}

/// How the positive class is found. A share is `None` if no row defines it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Detection {
    /// The class that is looked for: the rarer one in training.
    pub positive: u16,
    /// Its probability from which it is the answer; for an anomaly, the score above which it is.
    pub threshold: f64,
    /// The share of its rows that were given it.
    pub recall: Option<f64>,
    /// The share of the rows that were given it that have it.
    pub precision: Option<f64>,
    /// The share of the other class's rows that were given it.
    pub false_alarm_rate: Option<f64>,
    /// What every threshold would give.
    pub curve: Option<Curve>,
}

impl Detection {
    /// The scores of a model, if it has two classes.
    ///
    /// A model that does not know its training rows takes the rarer class of `tally`.
    pub fn of(tally: &Tally, file: &ModelFile) -> Option<Self> {
        let (about, second) = (file.about(), file.threshold().unwrap_or(0.5));
        let classes = tally.classes();
        let class = |class: u16| classes.get(&class.into()).copied().unwrap_or_default();
        let sizes = Vec::from_iter((0..about.classes.len() as u16).map(|at| class(at).rows));
        let positive = about.positive.or(rarer_class(&sizes))?;
        let (own, other) = (class(positive), 1 - positive);
        let is_false_alarm =
            |cell: &(u32, Option<u16>, u64)| (cell.0, cell.1) == (other.into(), Some(positive));
        let false_alarms = tally.confusion().find(is_false_alarm).map_or(0, |(.., rows)| rows);
        let share = |part: u64, whole: u64| (whole > 0).then(|| part as f64 / whole as f64);
        Some(Self {
            positive,
            threshold: match file.model().anomaly_threshold() {
                Some(score) => score.into(),
                None if positive == 1 => second,
                None => 1.0 - second,
            },
            recall: share(own.right, own.rows),
            precision: share(own.right, own.answered),
            false_alarm_rate: share(false_alarms, class(other).rows),
            curve: tally.curve(positive),
        })
    }

    /// The chance that a positive row scores higher than another row.
    pub fn auc(&self) -> Option<f64> {
        Some(area(&self.curve.as_ref()?.roc()))
    }

    /// The mean precision over all levels of recall.
    pub fn average_precision(&self) -> Option<f64> {
        Some(area(&self.curve.as_ref()?.precision_recall()))
    }
}
