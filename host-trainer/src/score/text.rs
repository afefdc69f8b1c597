//! Scores as the commands and the report show them.

use arbusto_model::about::About;

use super::detection::Detection;
use super::tally::Tally;
use crate::dataset::Task;
use crate::model_file::ModelFile;
use crate::text::{four_decimals, quoted, significant};

/// What [`Tally::score`] is called for a model.
pub fn name(about: &About) -> &'static str {
    match Task::of(about) {
        Task::Classify | Task::Anomaly => "accuracy",
        Task::Regress => "R²",
    }
}

/// The name and the rounded value of a model's validation score, and how that was found.
pub fn validation(file: &ModelFile) -> Option<(&'static str, String, &str)> {
    let found = file.about().validation.as_ref()?;
    let (name, score) = match Task::of(file.about()) {
        Task::Anomaly => ("false alarm rate", 1.0 - found.score),
        Task::Classify if file.model().events().is_some() => ("window accuracy", found.score),
        Task::Classify | Task::Regress => (name(file.about()), found.score),
    };
    Some((name, four_decimals(score), &found.method))
}

impl Tally {
    /// The name of each score of `file` and, if the rows define it, its rounded value. The main
    /// score is the first.
    pub fn as_text(&self, file: &ModelFile) -> Vec<(&'static str, Option<String>)> {
        let (about, in_units) = (file.about(), |error: f64| significant(error, 5));
        let mut scores = vec![
            (name(about), self.score().map(four_decimals)),
            ("balanced accuracy", self.balanced_accuracy().map(four_decimals)),
            ("log loss", self.log_loss().map(four_decimals)),
            ("RMSE", self.rmse().map(in_units)),
            ("bias", self.bias().map(|bias| significant(bias, 3))),
            ("worst error", self.worst_error().map(in_units)),
        ];
        // Beside events, rates of windows under the same names would only confuse.
        let Some(found) = Detection::of(self, file).filter(|_| self.events.is_none()) else {
            return scores;
        };
        let (recall, precision) =
            (found.recall.map(four_decimals), found.precision.map(four_decimals));
        let false_alarms = ("false alarm rate", found.false_alarm_rate.map(four_decimals));
        if Task::of(about) == Task::Anomaly {
            // Accuracy and precision would say nothing where there are only normal rows.
            let precision = precision.filter(|_| recall.is_some());
            scores = vec![false_alarms, ("threshold", Some(found.threshold.to_string()))];
            scores.extend([("recall", recall), ("precision", precision)]);
        } else {
            scores.extend([
                ("positive class", Some(quoted(&about.classes[usize::from(found.positive)]))),
                ("operating point", Some(format!("p ≥ {}", significant(found.threshold, 3)))),
                ("recall", recall),
                ("precision", precision),
                false_alarms,
            ]);
        }
        scores.push(("AUC", found.auc().map(four_decimals)));
        scores.push(("average precision", found.average_precision().map(four_decimals)));
        scores
    }

    /// The same for the events of a model that has them. They come before the scores of its windows.
    pub(crate) fn events_as_text(&self) -> impl Iterator<Item = (&'static str, Option<String>)> {
        self.events.iter().flat_map(|events| events.as_text())
    }

    /// A sentence on what makes the scores of the model that `about` describes doubtful.
    pub fn warning(&self, about: &About) -> Option<String> {
        self.label_warning(about).or_else(|| self.baseline_warning())
    }

    /// A sentence for a detector whose normal label none of the rows has.
    pub(crate) fn label_warning(&self, about: &About) -> Option<String> {
        let has_normal_rows = self.classes().get(&0).is_some_and(|class| class.rows > 0);
        let normal = about.normal.as_ref().filter(|_| self.rows() > 0 && !has_normal_rows)?;
        Some(format!(
            "No row has the label {}, so all count as anomalies; --background names the normal label.",
            quoted(normal)
        ))
    }

    /// A sentence for a model that does no better than its baseline, or not by more than chance.
    pub fn baseline_warning(&self) -> Option<String> {
        let guess = if let Some(r2) = self.r2() {
            (r2 <= (2.0 / self.rows() as f64).min(0.2)).then_some("the mean")?
        } else {
            // Guessing gets one in `count` of each class right, so balanced accuracy shows a model
            // that finds a rare class at some cost in plain accuracy.
            let sizes = Vec::from_iter(
                self.classes().into_values().map(|it| it.rows as f64).filter(|&rows| rows > 0.0),
            );
            let (count, chance) = (sizes.len() as f64, (sizes.len() as f64).recip());
            let variance: f64 = sizes.iter().map(|rows| chance * (1.0 - chance) / rows).sum();
            let largest = sizes.iter().copied().fold(0.0, f64::max) / self.rows() as f64;
            let is_chance = |score: f64, baseline: f64, error: f64| {
                score <= baseline + (2.0 * error).min((1.0 - baseline) / 2.0)
            };
            let plain_error = (largest * (1.0 - largest) / self.rows() as f64).sqrt();
            let guesses = is_chance(self.balanced_accuracy()?, chance, variance.sqrt() / count)
                && is_chance(self.accuracy()?, largest, plain_error);
            (guesses && count > 1.0).then_some("the most frequent class")?
        };
        Some(format!(
            "Beyond chance, the model does no better than its baseline of always answering {guess}."
        ))
    }
}
