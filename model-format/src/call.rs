//! One call of a scorer: its keys, and then the kernel of its head.

use crate::input::{InputType, Value};
use crate::kernel::answer::highest;
use crate::kernel::leaves::{Accumulator, First, Found, Sum, WeightedVote};
use crate::kernel::raw::{as_f32, as_i16};
use crate::kernel::walk::{Vote, walk};
use crate::kernel::{centres, dot, keys, layers};
use crate::schema::{EncodedHead, Forest, Keys, Number, Parts, Scorer, Weight};

/// A row's terms, as one of the three types. Which one is known when `T` and the model are.
#[derive(Clone, Copy)]
pub(crate) enum Terms<'a, T> {
    Row(&'a [T]),
    Narrow(&'a [i16]),
    Float(&'a [f32]),
}

/// A scorer of a [`Model`](crate::Model), with terms of the type and number that it was checked for, and a place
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
    /// `parts` must be a [`Model`](crate::Model)'s, `scorer` one of theirs, and `row` of their type and length.
    /// Leaves that were `found` must be of the scorer's forest.
    #[inline(always)]
    pub(crate) unsafe fn new(
        parts: &Parts<'_>,
        scorer: &'a Scorer<'a>,
        row: &'a [T],
        scratch: &'a mut [i32],
        found: Found<'a>,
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
        Some(Self { scorer, terms, found, scores, work })
    }

    /// The winner of a vote, unless it misses the quorum. Counting stops when it is certain.
    ///
    /// # Safety
    ///
    /// The scorer's head must be a vote of `forest`.
    #[inline(always)]
    pub(crate) unsafe fn winner(self, forest: &Forest<'_>, quorum: u16) -> Option<usize> {
        if forest.trees() == 1 && quorum <= 1 {
            // SAFETY: the forest is the scorer's.
            return Some(unsafe { self.terms.walk(forest, self.found, First) });
        }
        let start = -(forest.decisive_votes(quorum) as i32);
        // SAFETY: the forest is the scorer's, and a checked vote has a score for each leaf.
        let certain = unsafe { self.terms.walk(forest, self.found, Vote::new(start, self.scores)) };
        if certain.is_some() {
            return certain;
        }
        let winner = highest(Number::Integer, self.scores);
        (quorum == 0 || *self.scores.get(winner)? - start >= quorum.into()).then_some(winner)
    }

    /// Every score.
    #[inline(always)]
    pub(crate) fn scores(self) -> &'a [i32] {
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
