//! Scores for the rows of files.

use arbusto_model::event::{EventRule, EventState};
use arbusto_model::{Need, Prediction};
use rayon::prelude::*;

use super::events::Matcher;
use super::tally::Tally;
use crate::dataset::{Batch, Truth};
use crate::evaluator::BATCH_ROWS;
use crate::table::Rows;
use crate::{Error, Evaluator, ModelFile, Result};

/// Scores a model on the labelled rows that `rows` has left, in bounded memory and on all threads.
pub fn evaluate(file: &ModelFile, rows: &mut Rows<'_>) -> Result<Tally> {
    evaluate_with(file, rows, |_| (), |_, _, _, ()| ())
}

/// [`evaluate`], which also gives `visit` each row in order: its values, its label, the answer, and
/// what `digest` has made of its probabilities on some thread.
pub fn evaluate_with<T: Send>(
    file: &ModelFile,
    rows: &mut Rows<'_>,
    digest: impl Fn(&[f32]) -> T + Sync,
    mut visit: impl FnMut(&[f32], Truth, Prediction, T),
) -> Result<Tally> {
    let (model, mut total) = (file.model(), Tally::default());
    let mut events = (EventState::new(), Matcher::default());
    while let Some(batch) = rows.next_batch()? {
        let values = batch.values.par_chunks(BATCH_ROWS * batch.width);
        let tallies = values.zip(batch.truths.par_chunks(BATCH_ROWS)).map(|(values, truths)| {
            let (mut evaluator, mut tally) = (Evaluator::new(model), Tally::default());
            let labelled = values.chunks_exact(batch.width).zip(truths);
            let labelled = Vec::from_iter(labelled.filter_map(|(row, &truth)| Some((row, truth?))));
            let rows = labelled.iter().map(|(row, _)| row.iter().copied());
            let scored = evaluator.map_rows(rows, Need::Scores, |at, evaluator| {
                let ((row, truth), prediction) = (labelled[at], evaluator.predict()?);
                let anomaly = evaluator.anomaly()?.zip(model.anomaly_threshold());
                let probabilities = evaluator.probabilities()?;
                match anomaly {
                    Some((found, threshold)) => tally.add_anomaly(truth, found.score, threshold),
                    None => tally.add_with_probabilities(truth, prediction, probabilities),
                }
                Ok::<_, Error>((row, truth, prediction, digest(probabilities)))
            })?;
            Ok((tally, scored))
        });
        // Merged in order, so that the sums do not depend on the number of threads.
        let mut answers = Vec::new();
        for (tally, scored) in tallies.collect::<Result<Vec<_>>>()? {
            total.merge(&tally);
            for (row, truth, prediction, digested) in scored {
                visit(row, truth, prediction, digested);
                answers.push(prediction);
            }
        }
        if let Some((rule, (classes, _))) = model.events().zip(rows.occurrences()) {
            follow(rule, &batch, &answers, classes, &mut events);
        }
    }
    if let Some((window, (classes, samples))) = model.window().zip(rows.occurrences()) {
        events.1.meet(classes.len(), classes);
        total.events = Some(events.1.finish(samples, window.millihertz));
    }
    if total.rows() == 0 {
        return Err(Error::Data("no row has a label, so there is nothing to score".to_owned()));
    }
    Ok(total)
}

/// Gives `rule` the `answers` for the labelled windows of `batch`, and matches its events with the
/// occurrences, which have these `classes`.
fn follow(
    rule: &EventRule,
    batch: &Batch,
    answers: &[Prediction],
    classes: &[u32],
    (state, matcher): &mut (EventState, Matcher),
) {
    let mut answers = answers.iter();
    for (row, occurrences) in batch.occurrences.iter().enumerate() {
        if batch.starts.binary_search(&row).is_ok() {
            *state = EventState::new();
        }
        if let Some(&answer) = batch.truths[row].and_then(|_| answers.next()) {
            matcher.meet(occurrences.start, classes);
            matcher.add(rule.step(answer, state), occurrences.clone(), classes);
        }
    }
}
