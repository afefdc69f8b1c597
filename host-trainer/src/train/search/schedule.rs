//! Divides the folds into those that choose a model and those that only score the winner.

use crate::dataset::{Dataset, Supervised, Target};
use crate::error::Result;
use crate::train::folds::{Fold, Folding};
use crate::train::options::Validate;
use crate::train::problem::Problem;
use crate::train::sample::thin;

/// The search stops adding folds, after the second, once they hold out this many rows.
const ENOUGH_HELD_OUT: usize = 6000;

/// Or once those rows have this many values, columns and classes together, since each takes time.
const ENOUGH_VALUES: usize = 600_000;

/// The most rows of a fold that are scored. They fix an accuracy to within half a point.
const MOST_HELD_OUT: usize = 10_000;

/// A class with at most this many rows in a fold keeps them all, or it might lose every one.
const RARE: usize = 20;

/// With fewer rows of classes, a held-out row is often the only evidence for its own answer.
const FEWEST_ROWS: usize = 12;

/// With fewer rows of a quantity, no fold can learn more than a line.
const FEWEST_VALUES: usize = 5;

/// How the rows are used.
pub struct Schedule {
    /// The folds on which candidates are compared.
    pub search: Vec<Fold>,
    /// The folds on which only the winner is scored.
    pub rest: Vec<Fold>,
    /// Whether the folds are those that the user asked for, and so give a score to report.
    pub gives_score: bool,
}

impl Schedule {
    /// Cross-validation of `rows`, unless they are too few for it to say anything.
    pub fn new(problem: Problem<'_>, rows: &[u32]) -> Result<Option<Self>> {
        let Problem { data, options, folding, .. } = problem;
        let fewest = match data.task() {
            Supervised::Regress => FEWEST_VALUES,
            Supervised::Classify => FEWEST_ROWS.max(2 * data.classes().len()),
        };
        let mut all = folding.folds(data, rows);
        let gives_score = all.len() > 1;
        if !gives_score {
            // One group gives no score, but its parts can still choose a model.
            let ungrouped = Dataset { groups: None, ..data.clone() };
            all = Folding::new(&ungrouped, rows, Validate::Blocks, 0)?.folds(data, rows);
        }
        if all.len() < 2 || folding.distinct(rows).len() < fewest {
            return Ok(None);
        }
        // Every second fold comes first, so that a few are spread over the whole file.
        let mut numbered: Vec<_> = all.into_iter().rev().enumerate().collect();
        numbered.sort_by_key(|(at, _)| at % 2);
        let (mut search, mut rest, mut held_out) = (Vec::new(), Vec::new(), 0);
        let values = data.columns.len() + data.classes().len();
        let enough = ENOUGH_HELD_OUT.min(ENOUGH_VALUES / values);
        for (_, mut fold) in numbered {
            // Events come from consecutive windows, so none of those can be left out.
            if options.background.is_none() {
                fold.held_out = scored(data, &fold.held_out, options.seed);
            }
            let needed = search.len() < 2 || held_out < enough;
            held_out += fold.held_out.len();
            if needed { &mut search } else { &mut rest }.push(fold);
        }
        Ok(Some(Self { search, rest, gives_score }))
    }

    /// Compares models on the very rows that they learn from.
    pub fn on_training_rows(rows: &[u32]) -> Self {
        let search = vec![Fold { learn: rows.to_vec(), held_out: rows.to_vec() }];
        Self { search, rest: Vec::new(), gives_score: false }
    }
}

/// Those of the held-out `rows` that are scored, ascending.
fn scored(data: &Dataset, rows: &[u32], seed: u64) -> Vec<u32> {
    let mut kept = thin(rows, MOST_HELD_OUT, seed);
    if let Target::Classes { names, labels } = &data.target {
        let (class, mut counts) =
            (|row: u32| usize::from(labels[row as usize]), vec![0; names.len()]);
        rows.iter().for_each(|&row| counts[class(row)] += 1);
        kept.extend(rows.iter().filter(|&&row| counts[class(row)] <= RARE));
        kept.sort_unstable();
        kept.dedup();
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_class_is_scored_however_many_rows_are_held_out() {
        let rows: Vec<u32> = (0..300_000).collect();
        let labels = rows.iter().map(|row| u16::from(row % 100_000 == 7)).collect();
        let data =
            Dataset::new(Vec::new(), Target::Classes { names: vec![String::new(); 2], labels });
        let kept = scored(&data, &rows, 0);
        assert!([7, 100_007, 200_007].iter().all(|row| kept.contains(row)));
        assert!(kept.len() <= MOST_HELD_OUT + 3 && kept.is_sorted());
    }
}
