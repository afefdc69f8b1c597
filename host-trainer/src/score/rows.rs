//! Runs a model over the rows of a data set.

use arbusto_model::{Model, Need};
use rayon::prelude::*;

use crate::dataset::Dataset;
use crate::error::Result;
use crate::evaluator::{BATCH_ROWS, Evaluator};

/// What `ask` makes of each of `rows`, given an evaluator that has loaded it. It uses all threads.
pub fn for_each_row<T: Send>(
    model: Model<'_>,
    data: &Dataset,
    rows: &[u32],
    ask: impl Fn(u32, &mut Evaluator<'_>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let batches = rows.par_chunks(BATCH_ROWS).map(|rows| {
        let values = rows.iter().map(|&row| data.row(row as usize));
        Evaluator::new(model).map_rows(values, Need::Scores, |at, it| ask(rows[at], it))
    });
    Ok(batches.collect::<Result<Vec<Vec<T>>>>()?.into_iter().flatten().collect())
}
