//! `score` for linear models: weights as constants in the code, and none for a zero.

use arbusto_model::record::{NarrowKey, Product, ScaledKey};
use arbusto_model::spec::{IntegerLinear, Linear};

use super::syntax::{Score, Source};

/// Beyond this many weights, unrolled code would fill a chip and take minutes to compile.
const MOST_WEIGHTS: usize = 16_384;
/// The scores that share each load of a term. A Cortex-M0 has registers for no more.
const BLOCK: usize = 4;

pub(super) fn integer(source: &mut Source, linear: &IntegerLinear) {
    if linear.weights.len() > MOST_WEIGHTS {
        return;
    }
    let weights: Vec<i32> = linear.weights.iter().map(|&weight| weight.into()).collect();
    source.score_function(|source| {
        let Some(keys) = &linear.keys else {
            return sums(source, &weights, &linear.bias, |source, term| source.read(term), true);
        };
        let limit = linear.limit;
        let key = |&NarrowKey { column, kind, shift, offset, missing }| {
            let c = format!("$_narrow(x[{column}], {}, {shift}, {offset}, {limit})", kind as u8);
            let rust = format!(
                "record::NarrowKey {{ column: {column}, kind: record::KeyKind::{kind:?}, \
                 shift: {shift}, offset: {offset}, missing: {missing} }}.apply(value, {limit}) as i32"
            );
            unless_missing(source, column, &source.pick(c, rust), &missing.to_string())
        };
        let product = |&Product { first, second, shift }| {
            let product = format!("(t{first} * t{second} >> {shift})");
            source.pick(format!("(int16_t){product}"), format!("{product} as i16 as i32"))
        };
        let terms: Vec<_> = keys.iter().map(key).chain(linear.products.iter().map(product)).collect();
        keyed_sums(source, &terms, &weights, &linear.bias, true);
    });
}

pub(super) fn float(source: &mut Source, linear: &Linear) {
    if linear.weights.len() > MOST_WEIGHTS {
        return;
    }
    source.score_function(|source| {
        let key = |&ScaledKey { column, kind, centre, scale, missing }| {
            let [centre, scale, missing] = [centre, scale, missing].map(|n| source.number(n));
            let c = format!("$_scaled(x[{column}], {}, {centre}, {scale})", kind as u8);
            let rust = format!(
                "record::ScaledKey {{ column: {column}, kind: record::KeyKind::{kind:?}, \
                 centre: {centre}, scale: {scale}, missing: {missing} }}.apply(value.into())"
            );
            unless_missing(source, column, &source.pick(c, rust), &missing)
        };
        let product = |[first, second]: &[u16; 2]| {
            let product = source.multiply::<f32>(format!("t{first}"), format!("t{second}"));
            format!("{}({product})", source.pick("$_saturated", "kernel::keys::saturate"))
        };
        let terms: Vec<_> =
            linear.keys.iter().map(key).chain(linear.products.iter().map(product)).collect();
        // Zero times a finite term changes only a sum of -0, which needs a bias of -0.
        let skip_zeros = linear.keys.iter().all(|key| key.missing.is_finite())
            && linear.bias.iter().all(|bias| bias.word() != i32::MIN);
        keyed_sums(source, &terms, &linear.weights, &linear.bias, skip_zeros);
    });
}

fn unless_missing(source: &Source, column: u16, key: &str, missing: &str) -> String {
    source.pick(
        format!("$_is_missing(x[{column}]) ? {missing} : {key}"),
        format!(
            "match kernel::keys::present(x, {column}, MISSING) {{ \
             Some(value) => {key}, None => {missing} }}"
        ),
    )
}

/// Computes each of `terms` once, and then the scores.
fn keyed_sums<N: Score>(
    source: &mut Source,
    terms: &[String],
    weights: &[N],
    bias: &[N],
    skip_zeros: bool,
) {
    for (index, term) in terms.iter().enumerate() {
        source.declare(format_args!("t{index}"), N::FLOAT, term);
        source.either(format_args!("(void)t{index};"), "");
    }
    sums(source, weights, bias, |_, term| format!("t{term}"), skip_zeros);
}

/// Each score adds its terms in the evaluator's order.
fn sums<N: Score>(
    source: &mut Source,
    weights: &[N],
    bias: &[N],
    term: impl Fn(&Source, usize) -> String,
    skip_zeros: bool,
) {
    let terms = weights.len() / bias.len();
    let outputs: Vec<_> = (0..bias.len()).collect();
    for block in outputs.chunks(BLOCK) {
        source.block("", |source| {
            source.declare("term", N::FLOAT, source.score::<N>(0));
            source.either("(void)term;", "");
            for &output in block {
                source.declare(format_args!("s{output}"), N::FLOAT, source.number(bias[output]));
            }
            for index in 0..terms {
                let weight = |output: usize| weights[output * terms + index];
                let used =
                    block.iter().filter(|&&output| !skip_zeros || weight(output).word() != 0);
                for (place, output) in used.enumerate() {
                    if place == 0 {
                        source.line(format!("term = {};", term(source, index)));
                    }
                    let product = source.multiply::<N>("term", source.number(weight(*output)));
                    let sum = source.add::<N>(format_args!("s{output}"), product);
                    source.line(format_args!("s{output} = {sum};"));
                }
            }
            for output in block {
                source.line(format_args!("scores[{output}] = s{output};"));
            }
        });
    }
}
