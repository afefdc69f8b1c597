//! Decoded linear models. In a speed export their weights are constants, and zeros take no code.

use arbusto_model::record::{NarrowKey, Product, ScaledKey};
use arbusto_model::schema::Parts;
use arbusto_model::spec::{IntegerLinear, Linear};

use crate::codegen::{Code, Score};
use crate::stage::interface::{DecodedHead, Description};

/// Beyond this many weights, unrolled code would fill a chip and take minutes to compile.
pub const MOST_WEIGHTS: usize = 16_384;
/// The scores that share each load of a term. A Cortex-M0 has registers for no more.
const BLOCK: usize = 4;
/// In C, more integer terms than this are kept in two bytes each, as in the model's scratch memory.
/// Words are faster, and up to here they take at most 256 bytes more.
const MOST_WORD_TERMS: usize = 128;

impl DecodedHead for &IntegerLinear {
    fn describe(&self) -> Description<'_> {
        Description::Parameters(format!("{} integer weights", self.weights.len()))
    }

    fn write_score(&self, code: &mut Code, _: &Parts<'_>) {
        if self.weights.len() > MOST_WEIGHTS {
            return;
        }
        let weights: Vec<i32> = self.weights.iter().map(|&weight| weight.into()).collect();
        code.score_function(|code| {
            let Some(keys) = &self.keys else {
                return sums(code, &weights, &self.bias, |code, term| code.read(term), true);
            };
            let key = |key| narrow_key(code, key, self.limit);
            let product = |&Product { first, second, shift }| {
                let product = format!("t{first} * t{second} >> {shift}");
                code.pick(
                    format!("(int16_t)((int32_t){product})"),
                    format!("({product}) as i16 as i32"),
                )
            };
            let terms: Vec<_> =
                keys.iter().map(key).chain(self.products.iter().map(product)).collect();
            keyed_sums(code, &terms, &weights, &self.bias, true);
        });
    }
}

impl DecodedHead for &Linear {
    fn describe(&self) -> Description<'_> {
        Description::Parameters(format!("{} float weights", self.weights.len()))
    }

    fn write_score(&self, code: &mut Code, _: &Parts<'_>) {
        if self.weights.len() > MOST_WEIGHTS {
            return;
        }
        code.score_function(|code| {
            let key = |&ScaledKey { column, kind, centre, scale, missing }| {
                let [centre, scale, missing] = [centre, scale, missing].map(|n| code.number(n));
                let c = format!("$_scaled(x[{column}], {}, {centre}, {scale})", kind as u8);
                let rust = format!(
                    "record::ScaledKey {{ column: {column}, kind: record::KeyKind::{kind:?}, \
                     centre: {centre}, scale: {scale}, missing: {missing} }}.apply(value.into())"
                );
                unless_missing(code, column, &code.pick(c, rust), &missing)
            };
            let product = |[first, second]: &[u16; 2]| {
                let product = code.multiply::<f32>(format!("t{first}"), format!("t{second}"));
                format!("{}({product})", code.pick("$_saturated", "kernel::keys::saturate"))
            };
            let terms: Vec<_> =
                self.keys.iter().map(key).chain(self.products.iter().map(product)).collect();
            // Zero times a finite term changes only a sum of -0, which needs a bias of -0.
            let skip_zeros = self.keys.iter().all(|key| key.missing.is_finite())
                && self.bias.iter().all(|bias| bias.word() != i32::MIN);
            keyed_sums(code, &terms, &self.weights, &self.bias, skip_zeros);
        });
    }
}

/// The expression for a key of the row.
pub fn narrow_key(code: &Code, key: &NarrowKey, limit: i16) -> String {
    let NarrowKey { column, kind, shift, offset, missing } = *key;
    let c = format!("$_narrow(x[{column}], {}, {shift}, {offset}, {limit})", kind as u8);
    let rust = format!(
        "record::NarrowKey {{ column: {column}, kind: record::KeyKind::{kind:?}, \
         shift: {shift}, offset: {offset}, missing: {missing} }}.apply(value, {limit}) as i32"
    );
    unless_missing(code, column, &code.pick(c, rust), &missing.to_string())
}

fn unless_missing(code: &Code, column: u16, key: &str, missing: &str) -> String {
    code.pick(
        format!("$_is_missing(x[{column}]) ? {missing} : {key}"),
        format!(
            "match kernel::keys::present(x, {column}, MISSING) {{ \
             Some(value) => {key}, None => {missing} }}"
        ),
    )
}

/// Computes each of `terms` once, and then the scores.
fn keyed_sums<N: Score>(
    code: &mut Code,
    terms: &[String],
    weights: &[N],
    bias: &[N],
    skip_zeros: bool,
) {
    for (index, term) in terms.iter().enumerate() {
        if !N::FLOAT && terms.len() > MOST_WORD_TERMS && code.pick(true, false) {
            code.line(format_args!("volatile int16_t t{index} = (int16_t)({term});"));
        } else {
            code.declare(format_args!("t{index}"), N::FLOAT, term);
        }
        code.either(format_args!("(void)t{index};"), "");
    }
    sums(code, weights, bias, |_, term| format!("t{term}"), skip_zeros);
}

/// Computes the scores.
fn sums<N: Score>(
    code: &mut Code,
    weights: &[N],
    bias: &[N],
    term: impl Fn(&Code, usize) -> String,
    skip_zeros: bool,
) {
    let store = |code: &mut Code, at, sum: &str| code.line(format_args!("scores[{at}] = {sum};"));
    sums_into(code, weights, bias, term, skip_zeros, store);
}

/// Each sum adds its terms in the evaluator's order. `store` is then given its index and its name.
pub fn sums_into<N: Score>(
    code: &mut Code,
    weights: &[N],
    bias: &[N],
    term: impl Fn(&Code, usize) -> String,
    skip_zeros: bool,
    store: impl Fn(&mut Code, usize, &str),
) {
    let terms = weights.len() / bias.len();
    let outputs: Vec<_> = (0..bias.len()).collect();
    code.block("", |code| {
        // Without optimisation each variable has its own place on the stack, so blocks share them.
        let names = (0..bias.len().min(BLOCK)).map(|place| format!("s{place}"));
        for name in names.chain(["term".to_owned()]) {
            code.declare(&name, N::FLOAT, code.score::<N>(0));
        }
        code.either("(void)term;", "");
        for block in outputs.chunks(BLOCK) {
            for (place, &output) in block.iter().enumerate() {
                code.line(format!("s{place} = {};", code.number(bias[output])));
            }
            for index in 0..terms {
                let weights =
                    block.iter().map(|output| weights[output * terms + index]).enumerate();
                let used = Vec::from_iter(weights.filter(|(_, it)| !skip_zeros || it.word() != 0));
                if !used.is_empty() {
                    add_products(code, &term(code, index), &used);
                }
            }
            for (place, &output) in block.iter().enumerate() {
                store(code, output, &format!("s{place}"));
            }
        }
    });
}

/// Adds `term` times each weight to the sum at its place.
///
/// Unless these steps are pinned, GCC computes hundreds of products early, or keeps them for another
/// block, and they take kilobytes of stack. It never reorders a sum of floats.
fn add_products<N: Score>(code: &mut Code, term: &str, weights: &[(usize, N)]) {
    code.line(format!("term = {term};"));
    code.either(if N::FLOAT { "$_pin_float(term);" } else { "$_pin(term);" }, "");
    for &(place, weight) in weights {
        let product = code.multiply::<N>("term", code.number(weight));
        let sum = code.add::<N>(format_args!("s{place}"), product);
        let pin = code.pick((!N::FLOAT).then(|| format!(" $_pin(s{place});")), None);
        code.line(format_args!("s{place} = {sum};{}", pin.unwrap_or_default()));
    }
}
