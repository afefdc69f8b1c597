//! The checks that turn [`Parts`] into a model.
//!
//! After [`parts`] has passed, no input can make evaluation read outside a table or loop for
//! ever. The order matters: the key table gives the number of keys, against which trees and
//! weights are checked, and these give the number of scores that the answer is checked against.
//! Everything is a `const fn`, so a model that is compiled into a program is checked by the
//! compiler.

use crate::error::LoadError;
use crate::record::{
    FLOAT_PRODUCT_BYTES, MAX_COLUMNS, NarrowKey, Product, ScaledKey, read_float_product,
    source_exists,
};
use crate::schema::{
    EncodedHead, EncodedOutput, Forest, InputType, Keys, Number, Parts, Scorer, Weight, Width,
};

/// Returns the error unless the condition holds.
macro_rules! require {
    ($condition:expr, $error:ident) => {
        if !$condition {
            return Err(LoadError::$error);
        }
    };
}

/// `?`, which a `const fn` may not use.
macro_rules! pass {
    ($result:expr) => {
        if let Err(error) = $result {
            return Err(error);
        }
    };
}

/// The most terms, keys and products together, that a scorer may have.
const MAX_TERMS: usize = u16::MAX as usize;

pub(crate) const fn parts(parts: &Parts<'_>) -> Result<(), LoadError> {
    require!(parts.columns > 0 && parts.columns as usize <= MAX_COLUMNS, Keys);
    require!(parts.missing.len().is_multiple_of(4), Keys);
    if let Some(window) = &parts.window {
        require!(window.suits(parts), Window);
    }
    pass!(scorer(parts, &parts.scorer));
    if let Some(frequencies) = &parts.frequencies {
        pass!(scorer(parts, frequencies));
    }
    answer(parts)
}

const fn scorer(parts: &Parts<'_>, scorer: &Scorer<'_>) -> Result<(), LoadError> {
    pass!(keys(parts, &scorer.keys));
    let (key_type, keys) = (scorer.keys.key_type(parts.input), scorer.keys.count(parts.columns));
    let outputs = scorer.outputs as usize;
    require!(keys <= MAX_TERMS, Keys);
    require!(outputs > 0 && is_positive(scorer.divisor), Tables);
    if let Some(trees) = scorer.head.forest() {
        require!(!matches!(scorer.keys, Keys::Scaled { .. }), Keys);
        pass!(forest(trees, key_type, keys));
    }
    match scorer.head {
        EncodedHead::Vote { forest, .. } => require!(forest.leaves as usize == outputs, Tables),
        EncodedHead::WeightedVote { forest, bits, bias } => {
            require!(bits < 16 && forest.leaves as usize <= outputs << bits, Tables);
            require!(has_size(bias, outputs, 4), Tables);
        }
        EncodedHead::Sum { forest, width, values, bias, .. } => {
            require!(width > 0 && outputs.is_multiple_of(width as usize), Tables);
            require!(has_size(values, forest.leaves as usize, 4 * width as usize), Tables);
            require!(has_size(bias, outputs, 4), Tables);
        }
        EncodedHead::Dot { products, weight, weights, bias } => {
            pass!(match (weight, scorer.keys) {
                (Weight::F32, Keys::Scaled { .. }) => float_products(products, keys),
                (Weight::I8 | Weight::I16, Keys::Narrow { .. }) => integer_products(products, keys),
                (Weight::I8 | Weight::I16, Keys::InPlace)
                    if products.is_empty() && !matches!(key_type, InputType::F32) =>
                    Ok(()),
                _ => Err(LoadError::Keys),
            });
            let terms = keys + scorer.head.products();
            require!(terms <= MAX_TERMS, Tables);
            require!(has_size(weights, outputs, terms * weight.bytes()), Tables);
            require!(has_size(bias, outputs, 4), Tables);
        }
    }
    Ok(())
}

const fn has_size(table: &[u8], rows: usize, row_bytes: usize) -> bool {
    matches!(rows.checked_mul(row_bytes), Some(bytes) if bytes == table.len())
}

/// Whether `value` is finite, normal and above zero, found without floating-point code.
const fn is_positive(value: f32) -> bool {
    f32::MIN_POSITIVE.to_bits() <= value.to_bits() && value.to_bits() <= f32::MAX.to_bits()
}

const fn keys(parts: &Parts<'_>, keys: &Keys<'_>) -> Result<(), LoadError> {
    let mut at = 0;
    match *keys {
        Keys::InPlace => require!(parts.missing.is_empty(), Keys),
        Keys::Narrow { limit: ..0, .. } => return Err(LoadError::Keys),
        Keys::Exact { .. } if !matches!(parts.input, InputType::F32) => {
            return Err(LoadError::Keys);
        }
        Keys::Narrow { table, .. } | Keys::Exact { table } => {
            let (records, rest) = table.as_chunks();
            require!(rest.is_empty(), Keys);
            while at < records.len() {
                let record = &records[at];
                require!(source_exists([record[0], record[1]], parts.columns), Keys);
                require!(NarrowKey::allows(parts.input, NarrowKey::read(record).shift), Keys);
                at += 1;
            }
        }
        Keys::Scaled { table } => {
            let (records, rest) = table.as_chunks::<{ ScaledKey::BYTES }>();
            require!(rest.is_empty(), Keys);
            while at < records.len() {
                require!(source_exists([records[at][0], records[at][1]], parts.columns), Keys);
                at += 1;
            }
        }
    }
    Ok(())
}

/// The unchecked walk rests on this: every key index is below `keys`, every tree has a root, and
/// every jump lands on a later node of the same tree.
const fn forest(forest: &Forest<'_>, key_type: InputType, keys: usize) -> Result<(), LoadError> {
    let comparable = matches!(
        (key_type, forest.threshold),
        (InputType::U8, Width::One)
            | (InputType::I16, Width::One | Width::Two)
            | (InputType::F32, Width::Four)
    );
    require!(comparable, Trees);
    let trees = forest.trees();
    require!(trees > 0 && trees <= u16::MAX as usize, Trees);
    require!(has_size(forest.sizes, trees, forest.size_bytes()), Trees);
    let (mut tree, mut at) = (0, 0usize);
    while tree < trees {
        let end = at.saturating_add(forest.tree_size(tree));
        require!(end > at && end.saturating_mul(forest.node_bytes()) <= forest.nodes.len(), Trees);
        while at < end {
            let node = forest.node(at);
            require!((node.key as usize) < keys, Trees);
            require!(!matches!(forest.target(at, node.links[0]), Some(to) if to >= end), Trees);
            require!(!matches!(forest.target(at, node.links[1]), Some(to) if to >= end), Trees);
            at += 1;
        }
        tree += 1;
    }
    require!(has_size(forest.nodes, at, forest.node_bytes()), Trees);
    Ok(())
}

const fn integer_products(table: &[u8], keys: usize) -> Result<(), LoadError> {
    let (records, rest) = table.as_chunks::<{ Product::BYTES }>();
    require!(rest.is_empty(), Tables);
    let mut at = 0;
    while at < records.len() {
        let Product { first, second, shift } = Product::read(&records[at]);
        require!((first as usize) < keys + at && (second as usize) < keys + at, Tables);
        require!(shift < 32, Tables);
        at += 1;
    }
    Ok(())
}

const fn float_products(table: &[u8], keys: usize) -> Result<(), LoadError> {
    let (records, rest) = table.as_chunks::<FLOAT_PRODUCT_BYTES>();
    require!(rest.is_empty(), Tables);
    let mut at = 0;
    while at < records.len() {
        let [first, second] = read_float_product(&records[at]);
        require!((first as usize) < keys + at && (second as usize) < keys + at, Tables);
        at += 1;
    }
    Ok(())
}

const fn answer(parts: &Parts<'_>) -> Result<(), LoadError> {
    let Scorer { outputs, divisor, head, .. } = &parts.scorer;
    let votes = matches!(head, EncodedHead::Vote { .. });
    match parts.output {
        EncodedOutput::Class { classes, min_confidence, .. } => {
            require!(classes > 0 && min_confidence.to_bits() <= 1f32.to_bits(), Answer);
            match &parts.frequencies {
                // The extra leaf is "unknown".
                Some(frequencies) => {
                    require!(votes && frequencies.outputs == classes, Answer);
                    require!(*outputs == classes || *outputs - 1 == classes, Answer);
                }
                None => {
                    require!(
                        *outputs == classes || (*outputs == 1 && classes == 2 && !votes),
                        Answer
                    )
                }
            }
        }
        EncodedOutput::Value => {
            require!(*outputs == 1 && !votes && parts.frequencies.is_none(), Answer);
            if matches!(head.number(), Number::Integer) {
                // The division is then a change of exponent, which must not overflow.
                let (exponent, fraction) = (divisor.to_bits() >> 23, divisor.to_bits() << 9);
                require!(fraction == 0 && exponent.abs_diff(127) <= 90, Answer);
            }
        }
    }
    Ok(())
}
