//! From keys to a linear model's scores.

use super::keys::saturate;
use super::number::word;
use super::{pairs, rows};
use crate::input::Value;
use crate::record::{Product, read_float_product};

/// Appends the products to the first `keys` terms.
#[inline]
pub(crate) fn integer_products(table: &[u8], keys: usize, terms: &mut [i16]) {
    for (index, record) in table.as_chunks().0.iter().enumerate() {
        let Product { first, second, shift } = Product::read(record);
        let factor = |index: u8| terms.get(usize::from(index)).map_or(0, |&term| i32::from(term));
        let product = (factor(first) * factor(second)).wrapping_shr(shift.into());
        if let Some(term) = terms.get_mut(keys + index) {
            *term = product as i16;
        }
    }
}

/// Appends the products to the first `keys` terms.
#[inline]
pub(crate) fn float_products(table: &[u8], keys: usize, terms: &mut [f32]) {
    for (index, record) in table.as_chunks().0.iter().enumerate() {
        let [first, second] = read_float_product(record);
        let factor = |index: u16| terms.get(usize::from(index)).copied().unwrap_or(0.0);
        let product = saturate(factor(first) * factor(second));
        if let Some(term) = terms.get_mut(keys + index) {
            *term = product;
        }
    }
}

/// Gives each score the result of `row` for its bias and its row of weights.
#[inline(always)]
fn each_row<const BYTES: usize>(
    weights: &[u8],
    terms: usize,
    bias: &[u8],
    scores: &mut [i32],
    row: impl Fn([u8; 4], &[[u8; BYTES]]) -> i32,
) {
    let mut rest = weights.as_chunks().0;
    pairs::fill(scores, bias.as_chunks().0, |score, &bias| {
        let Some((weights, later)) = rest.split_at_checked(terms) else { return };
        *score = row(bias, weights);
        rest = later;
    });
}

/// Scores from weights of `BYTES` bytes: `i8` or `i16`.
#[inline]
pub(crate) fn integer<K: Value, const BYTES: usize>(
    weights: &[u8],
    bias: &[u8],
    terms: &[K],
    scores: &mut [i32],
) {
    if BYTES == 1 && rows::in_threes(weights, terms, scores) {
        return pairs::fill(scores, bias.as_chunks().0, |score, &bias| {
            *score = score.wrapping_add(i32::from_le_bytes(bias));
        });
    }
    each_row::<BYTES>(weights, terms.len(), bias, scores, |bias, row| {
        pairs::fold(row, terms, i32::from_le_bytes(bias), |sum, weight, term| {
            let weight = match *weight.as_slice() {
                [low, high] => i16::from_le_bytes([low, high]),
                _ => i16::from(weight[0] as i8),
            };
            sum.wrapping_add(i32::from(weight).wrapping_mul(term.word()))
        })
    });
}

/// Scores from `f32` weights. Each product is rounded and then added, in order, on every core.
#[inline]
pub(crate) fn float(weights: &[u8], bias: &[u8], terms: &[f32], scores: &mut [i32]) {
    each_row(weights, terms.len(), bias, scores, |bias, row| {
        word(pairs::fold(row, terms, f32::from_le_bytes(bias), |sum, &weight, term| {
            sum + f32::from_le_bytes(weight) * term
        }))
    });
}
