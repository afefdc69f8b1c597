//! Answers for rows that their models did not learn from, gathered over folds.

use arbusto_model::Prediction;
use arbusto_model::about::Validation;

use crate::dataset::{Dataset, Target};
use crate::score::{Tally, Truth};

/// The scores of held-out rows, in all and for each group.
#[derive(Clone, Debug)]
pub struct HeldOut<'a> {
    data: &'a Dataset,
    tally: Tally,
    /// The number of rows and their total loss, for each group.
    groups: Vec<(u64, f64)>,
}

impl<'a> HeldOut<'a> {
    /// No rows of `data` yet.
    pub fn new(data: &'a Dataset) -> Self {
        let groups = data.groups.as_ref().map_or(0, |groups| groups.names.len());
        Self { data, tally: Tally::default(), groups: vec![(0, 0.0); groups] }
    }

    /// Scores rows whose answers are known.
    pub fn add_answers(&mut self, answers: impl IntoIterator<Item = (u32, Prediction)>) {
        for (row, answer) in answers {
            let truth = Truth::of(&self.data.target, row);
            self.tally.add(truth, answer);
            if let Some(groups) = &self.data.groups {
                let (rows, loss) = &mut self.groups[groups.ids[row as usize] as usize];
                *rows += 1;
                *loss += truth.loss(answer);
            }
        }
    }

    /// All the rows so far.
    pub fn tally(&self) -> &Tally {
        &self.tally
    }

    /// The summary that a model file keeps, unless the rows define no score.
    pub fn validation(&self, method: impl Into<String>) -> Option<Validation> {
        let summary = summary(&self.tally, self.data, method.into())?;
        Some(Validation { worst_group: self.worst_group(), ..summary })
    }

    /// A group's R² is taken against the variance of all rows: its own labels may hardly vary.
    fn worst_group(&self) -> Option<(String, f64)> {
        let groups = self.data.groups.as_ref()?.names.iter().zip(&self.groups);
        let scored = groups.filter(|(_, (rows, _))| *rows > 0);
        let losses = scored.map(|(name, &(rows, loss))| (name, loss / rows as f64));
        let (name, loss) = losses.max_by(|a, b| a.1.total_cmp(&b.1))?;
        Some((name.clone(), self.tally.score_of_loss(loss)?))
    }
}

/// The score of `tally`, beside that of ignoring the features of `data`.
pub(super) fn summary(tally: &Tally, data: &Dataset, method: String) -> Option<Validation> {
    let baseline = tally.score_of_always(baseline(&data.target))?;
    Some(Validation { method, score: tally.score()?, baseline, worst_group: None })
}

/// The best answer for someone who sees no features: the most frequent class, or the mean.
pub fn baseline(target: &Target) -> Prediction {
    match target {
        Target::Classes { names, labels } => {
            let mut counts = vec![0u64; names.len()];
            labels.iter().for_each(|&label| counts[usize::from(label)] += 1);
            let most = (0..names.len()).rev().max_by_key(|&class| counts[class]);
            most.map_or(Prediction::Unknown, |class| Prediction::Class(class as u16))
        }
        Target::Values(values) => {
            let total: f64 = values.iter().copied().map(f64::from).sum();
            Prediction::Value((total / values.len() as f64) as f32)
        }
    }
}
