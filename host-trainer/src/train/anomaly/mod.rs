//! Trains an anomaly detector on normal rows, and sets its threshold on held-out runs of them.

mod labels;
mod suspects;

use arbusto_model::Model;
use arbusto_model::about::{About, Validation};
use arbusto_model::spec::Clusters;

pub use self::labels::{about, normal_class};
use super::distances::{distances, exceeded_at, fit};
use super::folds::{Folding, runs};
use super::options::{TrainOptions, Validate};
use super::threshold::check_evidence;
use crate::cost::Cost;
use crate::dataset::{Dataset, Truth};
use crate::error::{Error, Result};
use crate::learn::Learner;
use crate::learn::centres::{self, Clustering, Dimension, ROWS_A_CENTRE, Size, Wanted};
use crate::model_file::ModelFile;
use crate::progress::Progress;
use crate::score::Tally;
use crate::text::{counted, four_decimals};
use crate::window;

/// The share of normal rows that raise an alarm, unless the options give another.
const FALSE_ALARMS: f64 = 0.01;
/// With fewer normal rows, nothing shows what is usual.
const FEWEST_ROWS: usize = 8;
/// More centres ranked held-out classes no better, and each costs time on the chip.
const MOST_CENTRES: usize = 64;
/// Of a window, a budget pays for this many centres before it pays for every feature.
const NEEDED_CENTRES: usize = 8;

/// Trains a detector on the normal rows of `samples`. Gives it, and the answers behind its score.
pub fn train(
    samples: &Dataset,
    options: &TrainOptions,
    progress: &dyn Progress,
) -> Result<(ModelFile, Tally)> {
    let background = options.background.as_deref();
    let class = normal_class(samples, background)?;
    let windows = window::prepare(samples, &options.window, progress)?;
    let data = windows.as_ref().unwrap_or(samples);
    let (normal, anomalies) = labels::split(data, class);
    if normal.len() < FEWEST_ROWS || data.columns.is_empty() {
        return Err(Error::Data(format!(
            "an anomaly detector needs a column and at least {FEWEST_ROWS} normal {}, and there are {}",
            data.row_noun(),
            normal.len()
        )));
    }
    let rate = options.false_alarms.unwrap_or(FALSE_ALARMS);
    let detector = Detector { data, options, rate, progress };
    let clean = detector.without_faults(&normal)?;
    let size = detector.size(&clean)?;
    let clustering = detector.clustering(&size.dimensions, size.centres);
    let mut clusters = fit(&clustering, &clean);
    // The rows that were left out raise alarms too, and so use up a part of the rate.
    let left = (rate - (1.0 - clean.len() as f64 / normal.len() as f64)).max(rate / 4.0);
    let threshold = detector.threshold(&clustering, &clusters, &clean, left)?;

    let (mut tally, mut validation) = (Tally::default(), None);
    if options.validate != Some(Validate::None) {
        let folding =
            Folding::new(data, &normal, options.validate.unwrap_or_default(), options.seed)?;
        for mut fold in folding.folds(data, &normal) {
            fold.learn.retain(|row| clean.binary_search(row).is_ok());
            if !fold.learn.is_empty() {
                let scores = distances(data, &fit(&clustering, &fold.learn), &fold.held_out)?;
                add_answers(&mut tally, 0, &scores, threshold);
            }
        }
        detector.check_rate(&tally);
        validation = detector.validation(&tally, &folding);
        add_answers(&mut tally, 1, &distances(data, &clusters, &anomalies)?, threshold);
    }

    // A score of 0 is then the centre of the tightest cluster.
    let least = clusters.bias.iter().copied().min().unwrap_or(0);
    clusters.bias.iter_mut().for_each(|bias| *bias -= least);
    let device = centres::detector(data, clusters, threshold - least as i32)?;
    let about = About { rows: clean.len() as u64, validation, ..about(samples, class, background) };
    Ok((ModelFile::new(device, about)?, tally))
}

/// Counts the answers for rows of one `class` with these `scores`.
fn add_answers(tally: &mut Tally, class: u32, scores: &[i32], threshold: i32) {
    scores.iter().for_each(|&score| tally.add_anomaly(Truth::Class(class), score, threshold));
}

/// The rows or windows to learn from, and what the user asks for.
struct Detector<'a> {
    data: &'a Dataset,
    options: &'a TrainOptions,
    rate: f64,
    progress: &'a dyn Progress,
}

impl Detector<'_> {
    fn clustering<'a>(&'a self, dimensions: &'a [Dimension], centres: usize) -> Clustering<'a> {
        let (data, seed) = (self.data, self.options.seed);
        Clustering { data, dimensions, centres, least_share: 0.0, tolerance: 0.0, seed }
    }

    /// The columns and the centres for `rows` that the budget pays for.
    fn size(&self, rows: &[u32]) -> Result<Size> {
        let (data, budget) = (self.data, self.options.budget_in_force());
        let (classes, wild) = ([rows.to_vec()], suspects::most_share(self.rate));
        let dimensions = |column| centres::dimensions(data, column, &classes, wild);
        let cost = |clusters: &Clusters| -> Result<Cost> {
            Ok(Cost::of(&Model::load(&centres::detector(data, clusters.clone(), 0)?)?))
        };
        let mut needs = Vec::new();
        for columns in centres::by_kind(data) {
            let wanted = Wanted {
                most_columns: columns.len(),
                // A fault in a column or an axis that is not watched could never be found.
                needed_columns: data.window.as_ref().map_or(columns.len(), |plan| plan.axes.len()),
                needed_centres: NEEDED_CENTRES,
                most_centres: (rows.len() / ROWS_A_CENTRE).clamp(1, MOST_CENTRES),
                columns: columns.into_iter().map(dimensions).collect(),
            };
            let least = wanted.size(&Vec::from_iter(0..wanted.needed_columns), 1);
            let need = cost(&centres::placeholder(&least))?;
            if budget.allows(&need) {
                return Ok(wanted.within(|it| Ok(budget.allows(&cost(it)?)))?.unwrap_or(least));
            }
            needs.push(need);
        }
        Err(budget.refusal(Learner::Auto, &needs))
    }

    /// The `normal` rows without those that look like faults, which it names in a note.
    fn without_faults(&self, normal: &[u32]) -> Result<Vec<u32>> {
        let without = |rows: &[u32], others: &[u32]| {
            Vec::from_iter(rows.iter().copied().filter(|row| others.binary_search(row).is_err()))
        };
        let whole = without(normal, &suspects::with_rare_gaps(self.data, normal, self.rate));
        let (size, share) = (self.size(&whole)?, suspects::most_share(self.rate));
        let far = suspects::far_rows(self.clustering(&size.dimensions, 1), &whole, share)?;
        let clean = without(&whole, &far);
        let faults = without(normal, &clean);
        if let Some(first) = faults.first() {
            let noun = self.data.row_noun().trim_end_matches('s');
            self.progress.note(&format!(
                "Left out {} unlike all others, such as {noun} {} of the data, so that the like \
                 will raise an alarm. If they are normal, lower --false-alarms.",
                counted(faults.len() as u64, noun),
                first + 1
            ));
        }
        Ok(clean)
    }

    /// The score that held-out runs of `rows` exceed at this `rate`, and no more of the rows that
    /// `fitted` learned from.
    fn threshold(
        &self,
        clustering: &Clustering<'_>,
        fitted: &Clusters,
        rows: &[u32],
        rate: f64,
    ) -> Result<i32> {
        let mut held_out = Vec::new();
        for fold in runs(self.data, rows) {
            held_out.extend(distances(self.data, &fit(clustering, &fold.learn), &fold.held_out)?);
        }
        let Some(threshold) = exceeded_at(rate, &held_out) else {
            return Err(Error::Data(
                "the threshold is set on held-out windows, and all of these overlap: record more, or \
                 use a shorter --window"
                    .to_owned(),
            ));
        };
        check_evidence(self.rate, held_out.len(), self.data.row_noun(), self.progress);
        Ok(threshold.max(exceeded_at(rate, &distances(self.data, fitted, rows)?).unwrap_or(0)))
    }

    /// Says so if the normal rows in `tally` raise far more alarms than were asked for.
    fn check_rate(&self, tally: &Tally) {
        let (rows, found) = (tally.rows() as f64, 1.0 - tally.accuracy().unwrap_or(1.0));
        // Twice the rate, and three standard errors of a count.
        if found > 2.0 * self.rate + 3.0 * (self.rate / rows).sqrt() {
            self.progress.note(&format!(
                "What is normal differs between parts of the data, so {} of the held-out {} raise an \
                 alarm. Expect that on a new unit or day, unless it sets its own threshold with the \
                 calibration in the exports.",
                four_decimals(found),
                self.data.row_noun()
            ));
        }
    }

    /// The share of the held-out normal rows in `tally` that raise no alarm.
    fn validation(&self, tally: &Tally, folding: &Folding) -> Option<Validation> {
        Some(Validation {
            method: format!(
                "{} normal {} {}",
                tally.rows(),
                self.data.row_noun(),
                folding.describe()
            ),
            score: tally.accuracy()?,
            baseline: 1.0,
            worst_group: None,
        })
    }
}
