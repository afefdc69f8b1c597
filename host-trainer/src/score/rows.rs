//! Runs a model over the rows of a data set.

use arbusto_model::Model;
use rayon::prelude::*;

use crate::dataset::Dataset;
use crate::error::Result;
use crate::evaluator::Evaluator;

/// The rows that one thread takes at a time.
pub(super) const BATCH_ROWS: usize = 1024;

/// What `ask` makes of each of `rows`, given an evaluator that has loaded it. It uses all threads.
pub fn for_each_row<T: Send>(
    model: Model<'_>,
    data: &Dataset,
    rows: &[u32],
    ask: impl Fn(u32, &mut Evaluator<'_>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let batches = rows.par_chunks(BATCH_ROWS).map(|rows| {
        let mut evaluator = Evaluator::new(model);
        rows.iter().map(|&row| ask(row, evaluator.load(data.row(row as usize))?)).collect()
    });
    Ok(batches.collect::<Result<Vec<Vec<T>>>>()?.into_iter().flatten().collect())
}
