//! Chooses the kernels that a checked [`Scorer`] needs, and runs them.

use super::answer::highest;
use super::leaves::{First, Sum, Tally, Vote, WeightedVote};
use super::raw::{Walk, as_f32, as_i16};
use super::value::Value;
use super::{dot, keys};
use crate::schema::{EncodedHead, Forest, InputType, Keys, Number, Parts, Scorer, Weight, Width};

/// A row's terms, as one of the three types. Which one is known when `T` and the model are.
#[derive(Clone, Copy)]
enum Terms<'a, T> {
    Row(&'a [T]),
    Narrow(&'a [i16]),
    Float(&'a [f32]),
}

/// A scorer of a checked model, with a row of the model's type and length.
pub(crate) struct Call<'a, T> {
    scorer: &'a Scorer<'a>,
    terms: Terms<'a, T>,
    scores: &'a mut [i32],
}

impl Forest<'_> {
    /// The votes with which a class has won, whatever the other trees say.
    #[inline(always)]
    pub fn decisive_votes(&self, quorum: u16) -> usize {
        (self.trees() / 2 + 1).max(quorum.into())
    }
}

impl<'a, T: Value> Call<'a, T> {
    /// Computes the terms. Gives `None` if `scratch` is too short.
    #[inline(always)]
    pub(crate) fn new(
        parts: &Parts<'_>,
        scorer: &'a Scorer<'a>,
        row: &'a [T],
        scratch: &'a mut [i32],
    ) -> Option<Self> {
        let (scores, rest) = scratch.split_at_mut_checked(scorer.outputs.into())?;
        let products = match scorer.head {
            EncodedHead::Dot { products, .. } => products,
            _ => &[],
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
        Some(Self { scorer, terms, scores })
    }

    /// The winner of a vote, unless it misses the quorum. Counting stops when it is certain.
    #[inline(always)]
    pub(crate) fn elect(self, forest: &Forest<'_>, quorum: u16) -> Option<usize> {
        if forest.trees() == 1 && quorum <= 1 {
            return Some(walk(forest, self.terms, First));
        }
        let start = -(forest.decisive_votes(quorum) as i32);
        if let Some(winner) = walk(forest, self.terms, Vote { start, votes: self.scores }) {
            return Some(winner);
        }
        let winner = highest(Number::Integer, self.scores);
        (quorum == 0 || *self.scores.get(winner)? - start >= quorum.into()).then_some(winner)
    }

    /// Every score.
    #[inline(always)]
    pub(crate) fn scores(self) -> &'a [i32] {
        let Self { scorer, terms, scores } = self;
        match scorer.head {
            EncodedHead::Vote { ref forest, .. } => {
                walk(forest, terms, Vote { start: i32::MIN, votes: scores });
                scores.iter_mut().for_each(|count| *count &= i32::MAX);
            }
            EncodedHead::WeightedVote { ref forest, bits, bias } => {
                walk(forest, terms, WeightedVote { bits, bias, scores });
            }
            EncodedHead::Sum { ref forest, number, width, values, bias } => {
                walk(forest, terms, Sum { number, width: width.into(), values, bias, scores });
            }
            EncodedHead::Dot { weight, weights, bias, .. } => match terms {
                Terms::Float(terms) => dot::float(weights, bias, terms, scores),
                Terms::Narrow(terms) => integer_dot(weight, weights, bias, terms, scores),
                Terms::Row(_) if T::TYPE == InputType::F32 => {}
                Terms::Row(terms) => integer_dot(weight, weights, bias, terms, scores),
            },
        }
        scores
    }
}

#[inline(always)]
fn integer_dot<K: Value>(of: Weight, weights: &[u8], bias: &[u8], terms: &[K], out: &mut [i32]) {
    match of {
        Weight::I8 => dot::integer::<K, 1>(weights, bias, terms, out),
        _ => dot::integer::<K, 2>(weights, bias, terms, out),
    }
}

#[inline(always)]
fn walk<T: Value, A: Tally>(forest: &Forest<'_>, terms: Terms<'_, T>, tally: A) -> A::Output {
    match terms {
        Terms::Row(keys) => by_threshold(forest, keys, tally),
        Terms::Narrow(keys) => by_threshold(forest, keys, tally),
        Terms::Float(keys) => by_threshold(forest, keys, tally),
    }
}

/// The check allows only these pairs of key type and threshold.
#[inline(always)]
fn by_threshold<K: Value, A: Tally>(forest: &Forest<'_>, keys: &[K], tally: A) -> A::Output {
    match (K::TYPE, forest.threshold) {
        (InputType::U8, _) | (InputType::I16, Width::One) => {
            by_link::<K, A, 1>(forest, keys, tally)
        }
        (InputType::I16, _) => by_link::<K, A, 2>(forest, keys, tally),
        (InputType::F32, _) => by_link::<K, A, 4>(forest, keys, tally),
    }
}

#[inline(always)]
fn by_link<K: Value, A: Tally, const THRESHOLD: usize>(
    forest: &Forest<'_>,
    keys: &[K],
    tally: A,
) -> A::Output {
    match forest.link {
        Width::One => run::<K, A, 1, THRESHOLD>(forest, keys, tally),
        Width::Two => run::<K, A, 2, THRESHOLD>(forest, keys, tally),
        Width::Four => run::<K, A, 4, THRESHOLD>(forest, keys, tally),
    }
}

#[inline]
fn run<K: Value, A: Tally, const LINK: usize, const THRESHOLD: usize>(
    forest: &Forest<'_>,
    keys: &[K],
    tally: A,
) -> A::Output {
    let leaves = Walk::<K, LINK, THRESHOLD>::new(forest, keys);
    if A::IS_FIRST {
        return tally.tally(core::iter::once(leaves.first()));
    }
    #[cfg(not(target_os = "none"))]
    let leaves = leaves.abreast();
    tally.tally(leaves)
}
