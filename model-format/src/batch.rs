//! Evaluates many rows at a time, with the answers of the calls for one row.
//!
//! Only the walk through the trees is done for all rows together. The rest is the device's code.

use alloc::{vec, vec::Vec};

use crate::call::Terms;
use crate::error::CallError;
use crate::input::Value;
use crate::kernel::answer::{Prediction, Scores};
use crate::kernel::leaves::Found;
use crate::kernel::walk_rows::walk_rows;
use crate::model::Model;
use crate::schema::{EncodedHead, Forest, Keys};

/// What will be asked of the rows of a [`WalkedRows`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Predictions only. A vote then stops when its winner is certain.
    Predictions,
    /// Scores or probabilities too.
    Scores,
}

/// A model, and the leaves that some rows reach in its trees.
///
/// Each call takes a row's number among those rows, and that row again.
#[derive(Clone, Debug)]
pub struct WalkedRows<'a> {
    model: Model<'a>,
    rows: usize,
    /// Tree after tree, the leaf of each row.
    leaves: Vec<u32>,
    need: Need,
}

impl<'a> WalkedRows<'a> {
    /// A batch without rows, whose calls are those of `model`.
    pub fn empty(model: Model<'a>) -> Self {
        Self { model, rows: 0, leaves: Vec::new(), need: Need::Predictions }
    }

    /// Walks the rows in `values`, one after another, through the trees of `model`, if it has any.
    /// The batch takes four bytes for each row and tree.
    pub fn new<T: Value>(model: Model<'a>, values: &[T], need: Need) -> Result<Self, CallError> {
        let (scorer, rows) = (&model.parts().scorer, values.len() / model.columns());
        if T::TYPE != model.input() || !values.len().is_multiple_of(model.columns()) {
            return Err(CallError::Row);
        }
        let Some(forest) = scorer.head.forest().filter(|_| rows > 0) else {
            return Ok(Self::empty(model));
        };
        let (enough, need) = match (scorer.head, need) {
            (EncodedHead::Vote { quorum, .. }, Need::Predictions) => {
                (forest.decisive_votes(quorum), need)
            }
            _ => (usize::MAX, Need::Scores),
        };
        let leaves = match scorer.keys {
            // SAFETY: the forest was checked for the model's rows, and these are such rows.
            Keys::InPlace => unsafe { walk_rows(forest, values, rows, enough) },
            // SAFETY: the forest is that of the model's scorer.
            _ => unsafe { walk_keys(&model, forest, values, enough) }?,
        };
        Ok(Self { model, rows, leaves, need })
    }

    /// As [`Model::predict`], for row number `at`.
    #[inline]
    pub fn predict<T: Value>(
        &self,
        at: usize,
        row: &[T],
        scratch: &mut [i32],
    ) -> Result<Prediction, CallError> {
        if self.model.is_unfamiliar(row, scratch)? {
            return Ok(Prediction::Unknown);
        }
        // SAFETY: the leaves are from the forest of the model's scorer.
        unsafe { self.model.predict_from(row, scratch, self.found(at)) }
    }

    /// As [`Model::scores`], for row number `at`.
    #[inline]
    pub fn scores<'s, T: Value>(
        &'s self,
        at: usize,
        row: &'s [T],
        scratch: &'s mut [i32],
    ) -> Result<Scores<'s>, CallError> {
        // SAFETY: the leaves are from the forest of the scorer that gives the scores.
        unsafe { self.model.scores_from(row, scratch, self.found_for_scores(at)) }
    }

    /// As [`Model::probabilities`], for row number `at`.
    #[inline]
    pub fn probabilities<T: Value>(
        &self,
        at: usize,
        row: &[T],
        scratch: &mut [i32],
        out: &mut [f32],
    ) -> Result<(), CallError> {
        // SAFETY: as in `scores`.
        unsafe { self.model.probabilities_from(row, scratch, out, self.found_for_scores(at)) }
    }

    fn found(&self, at: usize) -> Found<'_> {
        (at < self.rows).then(|| (&self.leaves[at..], self.rows))
    }

    fn found_for_scores(&self, at: usize) -> Found<'_> {
        let has_own_scorer = self.model.parts().frequencies.is_some();
        self.found(at).filter(|_| self.need == Need::Scores && !has_own_scorer)
    }
}

/// Computes the keys of each row in `values`, and walks those.
///
/// # Safety
///
/// `forest` must be that of the model's scorer, whose keys are not the row itself.
unsafe fn walk_keys<T: Value>(
    model: &Model<'_>,
    forest: &Forest<'_>,
    values: &[T],
    enough: usize,
) -> Result<Vec<u32>, CallError> {
    let (rows, mut scratch) = (values.len() / model.columns(), vec![0; model.scratch_words()]);
    let (mut narrow, mut floats) = (Vec::new(), Vec::new());
    for row in values.chunks_exact(model.columns()) {
        // SAFETY: the scorer is the model's.
        match unsafe { model.call(&model.parts().scorer, row, &mut scratch, None) }?.terms {
            Terms::Narrow(keys) => narrow.extend_from_slice(keys),
            Terms::Float(keys) => floats.extend_from_slice(keys),
            Terms::Row(_) => return Err(CallError::Row),
        }
    }
    // SAFETY: these are the keys for which the forest was checked, and every row has as many.
    Ok(unsafe {
        match floats[..] {
            [] => walk_rows(forest, &narrow, rows, enough),
            _ => walk_rows(forest, &floats, rows, enough),
        }
    })
}
