//! The calls that evaluate a model. They choose the kernels that its parts need, and run them.

use crate::anomaly::Anomaly;
use crate::error::CallError;
use crate::input::{InputType, Value};
use crate::kernel::answer::{Prediction, Scores, highest};
use crate::kernel::leaves::{Accumulator, First, Found, Sum, WeightedVote};
use crate::kernel::raw::{as_f32, as_i16};
use crate::kernel::walk::{Vote, walk};
use crate::kernel::{centres, dot, keys, layers};
use crate::model::Model;
use crate::schema::{EncodedHead, EncodedOutput, Forest, Keys, Number, Parts, Scorer, Weight};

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
        let Parts { scorer, output, .. } = self.parts();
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
            | EncodedHead::Centres(_) => scorer.scores(call.scores()).answer(output),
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
        let call = unsafe { Call::new(self.parts(), scorer, row, scratch) };
        Ok(Call { found, ..call.ok_or(CallError::Scratch)? })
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

/// A row's terms, as one of the three types. Which one is known when `T` and the model are.
#[derive(Clone, Copy)]
pub(crate) enum Terms<'a, T> {
    Row(&'a [T]),
    Narrow(&'a [i16]),
    Float(&'a [f32]),
}

/// A scorer of a [`Model`], with terms of the type and number that it was checked for, and a place
/// for each of its scores.
pub(crate) struct Call<'a, T> {
    scorer: &'a Scorer<'a>,
    pub(crate) terms: Terms<'a, T>,
    found: Found<'a>,
    scores: &'a mut [i32],
    /// The scratch memory that the head itself needs.
    work: &'a mut [i32],
}

impl<'a, T: Value> Call<'a, T> {
    /// Computes the keys and then the products. Gives `None` if `scratch` is too short.
    ///
    /// # Safety
    ///
    /// `parts` must be a [`Model`]'s, `scorer` one of theirs, and `row` of their type and length.
    #[inline(always)]
    unsafe fn new(
        parts: &Parts<'_>,
        scorer: &'a Scorer<'a>,
        row: &'a [T],
        scratch: &'a mut [i32],
    ) -> Option<Self> {
        let (scores, rest) = scratch.split_at_mut_checked(scorer.outputs.into())?;
        let (work, rest) = rest.split_at_mut_checked(scorer.head.scratch_words())?;
        let products = match scorer.head {
            EncodedHead::Dot { products, .. } => products,
            EncodedHead::Vote { .. }
            | EncodedHead::WeightedVote { .. }
            | EncodedHead::Sum { .. }
            | EncodedHead::Layers(_)
            | EncodedHead::Centres(_) => &[],
        };
        let terms = match scorer.keys {
            Keys::InPlace => Terms::Row(row),
            Keys::Narrow { table, limit } => {
                let count = scorer.keys.count(0);
                let terms = as_i16(rest).get_mut(..count + scorer.head.products())?;
                keys::narrow(table, limit, parts.missing, row, terms);
                dot::integer_products(products, count, terms);
                Terms::Narrow(terms)
            }
            Keys::Exact { table } => {
                let terms = as_f32(rest).get_mut(..scorer.keys.count(0))?;
                if T::TYPE == InputType::F32 {
                    keys::exact(table, parts.missing, row, terms);
                }
                Terms::Float(terms)
            }
            Keys::Scaled { table } => {
                let count = scorer.keys.count(0);
                let terms = as_f32(rest).get_mut(..count + scorer.head.products())?;
                keys::scaled(table, parts.missing, row, terms);
                dot::float_products(products, count, terms);
                Terms::Float(terms)
            }
        };
        Some(Self { scorer, terms, found: None, scores, work })
    }

    /// The winner of a vote, unless it misses the quorum. Counting stops when it is certain.
    ///
    /// # Safety
    ///
    /// The scorer's head must be a vote of `forest`.
    #[inline(always)]
    unsafe fn winner(self, forest: &Forest<'_>, quorum: u16) -> Option<usize> {
        if forest.trees() == 1 && quorum <= 1 {
            // SAFETY: the forest is the scorer's.
            return Some(unsafe { self.terms.walk(forest, self.found, First) });
        }
        let start = -(forest.decisive_votes(quorum) as i32);
        // SAFETY: the forest is the scorer's, and a checked vote has a score for each leaf.
        if let Some(winner) =
            unsafe { self.terms.walk(forest, self.found, Vote::new(start, self.scores)) }
        {
            return Some(winner);
        }
        let winner = highest(Number::Integer, self.scores);
        (quorum == 0 || *self.scores.get(winner)? - start >= quorum.into()).then_some(winner)
    }

    /// Every score.
    #[inline(always)]
    fn scores(self) -> &'a [i32] {
        let Self { scorer, terms, found, scores, work } = self;
        match scorer.head {
            EncodedHead::Vote { ref forest, .. } => {
                // SAFETY: the forest is the scorer's, and a checked vote has a score for each leaf.
                unsafe { terms.walk(forest, found, Vote::new(i32::MIN, scores)) };
                scores.iter_mut().for_each(|count| *count &= i32::MAX);
            }
            EncodedHead::WeightedVote { ref forest, bits, bias } => {
                // SAFETY: the forest is the scorer's.
                unsafe { terms.walk(forest, found, WeightedVote { bits, bias, scores }) };
            }
            EncodedHead::Sum { ref forest, number, width, values, bias } => {
                // SAFETY: the forest is the scorer's.
                unsafe {
                    terms.walk(
                        forest,
                        found,
                        Sum { number, width: width.into(), values, bias, scores },
                    )
                };
            }
            EncodedHead::Dot { weight, weights, bias, .. } => match terms {
                Terms::Float(terms) => dot::float(weights, bias, terms, scores),
                Terms::Narrow(terms) => integer_dot(weight, weights, bias, terms, scores),
                // The checks refuse weights on floats in place, so no kernel is linked for them.
                Terms::Row(_) if T::TYPE == InputType::F32 => {}
                Terms::Row(terms) => integer_dot(weight, weights, bias, terms, scores),
            },
            // SAFETY: the layers are the scorer's, and `work` has the length that they ask for.
            EncodedHead::Layers(ref head) => unsafe {
                match terms {
                    Terms::Row(terms) => layers::evaluate(head, terms, work, scores),
                    Terms::Narrow(terms) => layers::evaluate(head, terms, work, scores),
                    // The checks refuse float keys.
                    Terms::Float(_) => {}
                }
            },
            EncodedHead::Centres(ref head) => {
                // The checks refuse centres on any other keys.
                if let (Terms::Narrow(terms), Keys::Narrow { table, .. }) = (terms, scorer.keys) {
                    centres::scores(head, table, terms, scores);
                }
            }
        }
        scores
    }
}

impl<T: Value> Terms<'_, T> {
    /// # Safety
    ///
    /// These must be the terms and leaves of a [`Call`], and `forest` that of its scorer.
    #[inline(always)]
    unsafe fn walk<A: Accumulator>(
        self,
        forest: &Forest<'_>,
        found: Found<'_>,
        accumulator: A,
    ) -> A::Output {
        if let Some((leaves, stride)) = found {
            return accumulator.add(leaves.iter().step_by(stride).map(|&leaf| leaf as usize));
        }
        // SAFETY: the forest belongs to a `Model`, and was checked for these keys.
        unsafe {
            match self {
                Self::Row(keys) => walk(forest, keys, accumulator),
                Self::Narrow(keys) => walk(forest, keys, accumulator),
                Self::Float(keys) => walk(forest, keys, accumulator),
            }
        }
    }
}

#[inline(always)]
fn integer_dot<K: Value>(of: Weight, weights: &[u8], bias: &[u8], terms: &[K], out: &mut [i32]) {
    match of {
        Weight::I8 => dot::integer::<K, 1>(weights, bias, terms, out),
        // The checks refuse float weights on integer terms.
        Weight::I16 | Weight::F32 => dot::integer::<K, 2>(weights, bias, terms, out),
    }
}
