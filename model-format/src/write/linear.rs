//! The tables of linear models.

use alloc::vec::Vec;

use super::envelope::{Result, outputs, require, require_no_overflow, require_stored, table};
use crate::error::SpecError;
use crate::record::{KeyKind, NarrowKey, write_float_product};
use crate::schema::{EncodedHead, Keys, Scorer, Weight};
use crate::spec::{IntegerLinear, Linear, Spec};

pub(super) fn float(spec: &Spec, linear: &Linear) -> Result<Vec<u8>> {
    let Linear { keys, products, weights, bias } = linear;
    require(keys.iter().all(|key| key.column < spec.columns), "a key names no column")?;
    let key_numbers = keys.iter().flat_map(|key| [&key.centre, &key.scale, &key.missing]);
    let finite = weights.iter().chain(bias).chain(key_numbers).all(|number| number.is_finite());
    require(finite, "a weight or a scale is not a finite f32")?;
    let head = EncodedHead::Dot {
        products: &table(products, write_float_product),
        weight: Weight::F32,
        weights: &table(weights, f32::to_le_bytes),
        bias: &table(bias, f32::to_le_bytes),
    };
    let keys = Keys::Scaled { table: &table(keys, |key| key.write()) };
    spec.seal(Scorer { keys, head, outputs: outputs(bias)?, divisor: 1.0 }, None)
}

pub(super) fn integer(spec: &Spec, linear: &IntegerLinear) -> Result<Vec<u8>> {
    let IntegerLinear { keys, limit, products, weights, bias, divisor } = linear;
    let sizes = term_sizes(spec, linear)?;
    for (row, bias) in weights.chunks(sizes.len().max(1)).zip(bias) {
        let terms =
            row.iter().zip(&sizes).map(|(weight, size)| u64::from(weight.unsigned_abs()) * size);
        require_no_overflow(terms.sum::<u64>() + u64::from(bias.unsigned_abs()))?;
    }
    let (weight, weights) = if weights.iter().all(|&weight| i8::try_from(weight).is_ok()) {
        (Weight::I8, table(weights, |weight| [weight as u8]))
    } else {
        (Weight::I16, table(weights, i16::to_le_bytes))
    };
    let head = EncodedHead::Dot {
        products: &table(products, |product| product.write()),
        weight,
        weights: &weights,
        bias: &table(bias, i32::to_le_bytes),
    };
    let records = keys.as_ref().map(|keys| table(keys, |key| key.write()));
    let keys =
        records.as_ref().map_or(Keys::InPlace, |table| Keys::Narrow { table, limit: *limit });
    spec.seal(Scorer { keys, head, outputs: outputs(bias)?, divisor: *divisor }, None)
}

/// The greatest magnitude of each term, over every input.
fn term_sizes(spec: &Spec, linear: &IntegerLinear) -> Result<Vec<u64>> {
    let (low, high) = spec.input.range();
    let key_size = |key: &NarrowKey| {
        require_stored(spec, key)?;
        let ends = [low, high].map(|value| key.apply(value, linear.limit));
        let extremes = [ends[0], ends[1], key.missing, (key.kind == KeyKind::Is).into()];
        Ok(extremes.into_iter().fold(0, |size, key| size.max(key.unsigned_abs().into())))
    };
    let mut sizes = match &linear.keys {
        Some(keys) => keys.iter().map(key_size).collect::<Result<_>>()?,
        None => alloc::vec![high.max(-low).min(32768.0) as u64; spec.columns.into()],
    };
    for product in &linear.products {
        let factor = |index: u8| {
            sizes
                .get(usize::from(index))
                .ok_or(SpecError::Invalid("a product names no earlier term"))
        };
        let size = factor(product.first)? * factor(product.second)?;
        let size = size.div_ceil(1 << product.shift.min(31));
        require(size <= i16::MAX as u64, "a product of two terms could overflow")?;
        sizes.push(size);
    }
    Ok(sizes)
}
