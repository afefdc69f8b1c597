//! Scores for the rows of files.

use rayon::prelude::*;

use super::{BATCH_ROWS, Tally, Truth};
use crate::table::{self, Rows};
use crate::{Error, Evaluator, ModelFile, Result};

/// Scores a model on the labelled rows that `rows` has left, in bounded memory and on all threads.
pub fn evaluate(file: &ModelFile, rows: &mut Rows<'_>) -> Result<Tally> {
    let (model, mut total) = (file.model(), Tally::default());
    while let Some(batch) = rows.next_batch()? {
        let values = batch.values.par_chunks(BATCH_ROWS * batch.width);
        let tallies = values.zip(batch.truths.par_chunks(BATCH_ROWS)).map(|(values, truths)| {
            let (mut evaluator, mut tally) = (Evaluator::new(model), Tally::default());
            for (row, truth) in values.chunks_exact(batch.width).zip(truths) {
                let truth = match *truth {
                    table::Truth::Class(class) => Truth::Class(class),
                    table::Truth::Value(value) => Truth::Value(value),
                    table::Truth::Absent => continue,
                };
                tally.judge(truth, evaluator.load(row.iter().copied())?)?;
            }
            Ok(tally)
        });
        // Merged in order, so that the sums do not depend on the number of threads.
        tallies.collect::<Result<Vec<_>>>()?.iter().for_each(|tally| total.merge(tally));
    }
    if total.rows() == 0 {
        return Err(Error::Data("no row has a label, so there is nothing to score".to_owned()));
    }
    Ok(total)
}
