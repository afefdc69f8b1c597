//! The calls that evaluate a model. They choose the kernels that its parts need, and run them.

use crate::anomaly::Anomaly;
use crate::call::Call;
use crate::error::CallError;
use crate::input::Value;
use crate::kernel::answer::{Prediction, Scores};
use crate::kernel::centres;
use crate::kernel::leaves::Found;
use crate::model::Model;
use crate::schema::{EncodedHead, EncodedOutput, Parts, Scorer};

impl Model<'_> {
    /// The class or regression value of a row.
    #[inline(always)]
    pub fn predict<T: Value>(
        &self,
        row: &[T],
        scratch: &mut [i32],
    ) -> Result<Prediction, CallError> {
        if self.is_unfamiliar(row, scratch)? {
            return Ok(Prediction::Unknown);
        }
        self.predict_unguarded(row, scratch)
    }

    /// Whether the model has a guard, and this finds the row unlike the training data.
    #[inline(always)]
    pub fn is_unfamiliar<T: Value>(
        &self,
        row: &[T],
        scratch: &mut [i32],
    ) -> Result<bool, CallError> {
        let Some(guard) = &self.parts().optional.guard else { return Ok(false) };
        self.check_row(row)?;
        centres::refuses(guard, self.parts().missing, row, scratch).ok_or(CallError::Scratch)
    }

    /// What [`Model::predict`] would answer if the model had no guard.
    #[inline(always)]
    pub fn predict_unguarded<T: Value>(
        &self,
        row: &[T],
        scratch: &mut [i32],
    ) -> Result<Prediction, CallError> {
        // SAFETY: there are no leaves to vouch for.
        unsafe { self.predict_from(row, scratch, None) }
    }

    /// # Safety
    ///
    /// Leaves that were `found` must be of the forest of this model's scorer.
    #[inline(always)]
    pub(crate) unsafe fn predict_from<T: Value>(
        &self,
        row: &[T],
        scratch: &mut [i32],
        found: Found<'_>,
    ) -> Result<Prediction, CallError> {
        let Parts { scorer, output, optional, .. } = self.parts();
        // SAFETY: the scorer is this model's, and the caller vouches for the leaves.
        let call = unsafe { self.call(scorer, row, scratch, found) }?;
        Ok(match &scorer.head {
            // SAFETY: these are the forest and the quorum of the call's own vote.
            EncodedHead::Vote { forest, quorum } => match unsafe { call.winner(forest, *quorum) } {
                Some(class)
                    if usize::from(scorer.outputs) == self.classes() || class < self.classes() =>
                {
                    Prediction::Class(class as u16)
                }
                _ => Prediction::Unknown,
            },
            EncodedHead::WeightedVote { .. }
            | EncodedHead::Sum { .. }
            | EncodedHead::Dot { .. }
            | EncodedHead::Layers(_)
            | EncodedHead::Centres(_) => {
                scorer.scores(call.scores()).answer(output, &optional.confidence)
            }
        })
    }

    /// The raw scores from which a row's probabilities or regression value come.
    #[inline(always)]
    pub fn scores<'s, T: Value>(
        &'s self,
        row: &'s [T],
        scratch: &'s mut [i32],
    ) -> Result<Scores<'s>, CallError> {
        // SAFETY: there are no leaves to vouch for.
        unsafe { self.scores_from(row, scratch, None) }
    }

    /// # Safety
    ///
    /// Leaves that were `found` must be of the forest of the scorer that gives the scores.
    #[inline(always)]
    pub(crate) unsafe fn scores_from<'s, T: Value>(
        &'s self,
        row: &'s [T],
        scratch: &'s mut [i32],
        found: Found<'s>,
    ) -> Result<Scores<'s>, CallError> {
        let scorer = match &self.parts().frequencies {
            Some(frequencies) => frequencies,
            None => &self.parts().scorer,
        };
        // SAFETY: the scorer is this model's, and the caller vouches for the leaves.
        Ok(scorer.scores(unsafe { self.call(scorer, row, scratch, found) }?.scores()))
    }

    /// Gives each class its probability. `out` has [`Model::classes`] places.
    #[inline(always)]
    pub fn probabilities<T: Value>(
        &self,
        row: &[T],
        scratch: &mut [i32],
        out: &mut [f32],
    ) -> Result<(), CallError> {
        // SAFETY: there are no leaves to vouch for.
        unsafe { self.probabilities_from(row, scratch, out, None) }
    }

    /// # Safety
    ///
    /// As for [`Model::scores_from`].
    #[inline(always)]
    pub(crate) unsafe fn probabilities_from<T: Value>(
        &self,
        row: &[T],
        scratch: &mut [i32],
        out: &mut [f32],
        found: Found<'_>,
    ) -> Result<(), CallError> {
        if out.len() != self.classes() {
            return Err(CallError::Probabilities);
        }
        match self.parts().output {
            EncodedOutput::Class { probability, .. } => {
                // SAFETY: the caller vouches for the leaves.
                unsafe { self.scores_from(row, scratch, found) }?.probabilities(probability, out)
            }
            EncodedOutput::Value => {}
            EncodedOutput::Anomaly { .. } => return Err(CallError::Probabilities),
        }
        Ok(())
    }

    /// How far an anomaly detector finds a row from normal, and in which column.
    #[inline(always)]
    pub fn anomaly<T: Value>(&self, row: &[T], scratch: &mut [i32]) -> Result<Anomaly, CallError> {
        match (self.anomaly_threshold(), self.scores(row, scratch)?.words) {
            (Some(_), &[score, furthest]) => Ok(Anomaly { score, furthest: furthest as u16 }),
            _ => Err(CallError::Anomaly),
        }
    }

    /// Takes a sample, and predicts if it completes a window.
    ///
    /// `state` has at least [`Model::state_len`] places, and starts as zeros; see
    /// [`restart`](crate::window::restart).
    #[inline(always)]
    pub fn push<T: Value>(
        &self,
        sample: &[T],
        state: &mut [i16],
        scratch: &mut [i32],
    ) -> Result<Option<Prediction>, CallError> {
        match self.window().ok_or(CallError::State)?.push(sample, state)? {
            Some(row) => self.predict(row, scratch).map(Some),
            None => Ok(None),
        }
    }

    /// Checks the row and the scratch memory, and starts a call of `scorer`.
    ///
    /// # Safety
    ///
    /// `scorer` must be one of this model's, and leaves that were `found` must be of its forest.
    #[inline(always)]
    pub(crate) unsafe fn call<'s, T: Value>(
        &self,
        scorer: &'s Scorer<'s>,
        row: &'s [T],
        scratch: &'s mut [i32],
        found: Found<'s>,
    ) -> Result<Call<'s, T>, CallError> {
        self.check_row(row)?;
        // SAFETY: the row has just been checked, and the caller vouches for the scorer.
        unsafe { Call::new(self.parts(), scorer, row, scratch, found) }.ok_or(CallError::Scratch)
    }

    #[inline(always)]
    fn check_row<T: Value>(&self, row: &[T]) -> Result<(), CallError> {
        let suits = T::TYPE == self.input() && row.len() == self.columns();
        if suits { Ok(()) } else { Err(CallError::Row) }
    }
}

impl Scorer<'_> {
    /// Gives raw score words their meaning.
    #[inline(always)]
    const fn scores<'s>(&self, words: &'s [i32]) -> Scores<'s> {
        Scores { words, number: self.head.number(), divisor: self.divisor }
    }
}
