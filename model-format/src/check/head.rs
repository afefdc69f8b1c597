//! The checks on the tables that turn keys into scores.

use super::layers;
use crate::error::{LoadError, ensure, require, try_const};
use crate::record::{Coordinate, FLOAT_PRODUCT_BYTES, Product, read_float_product};
use crate::schema::{EncodedHead, Forest, InputType, Keys, Scorer, Weight, Width};

/// The most terms, keys and products together, that a scorer may have.
const MAX_TERMS: usize = u16::MAX as usize;
const MAX_TREES: usize = u16::MAX as usize;

/// Checks the head of a scorer that has `keys` keys of `key_type`.
pub(super) const fn check(
    scorer: &Scorer<'_>,
    key_type: InputType,
    keys: usize,
) -> Result<(), LoadError> {
    let (outputs, terms) = (scorer.outputs as usize, keys + scorer.head.products());
    ensure!(Keys, terms, <= MAX_TERMS, "at most {} terms");
    let is_scaled = matches!(scorer.keys, Keys::Scaled { .. });
    if let Some(trees) = scorer.head.forest() {
        require!(!is_scaled, Keys, "expected keys that trees can compare, found scaled keys");
        try_const!(forest(trees, key_type, keys));
    }
    let bias = match scorer.head {
        // The unchecked count of votes rests on this.
        EncodedHead::Vote { forest: Forest { leaves, .. }, .. } => {
            ensure!(Tables, leaves as usize, == outputs, "{} leaves in a vote");
            return Ok(());
        }
        EncodedHead::WeightedVote { forest: Forest { leaves, .. }, bits, bias } => {
            ensure!(Tables, bits, <= 15, "at most {} bits of weight");
            ensure!(Tables, leaves as usize, <= outputs << bits, "at most {} leaves");
            bias
        }
        EncodedHead::Sum { forest: Forest { leaves, .. }, width, values, bias, .. } => {
            let width = width as usize;
            let divides = outputs.is_multiple_of(width);
            require!(divides, Tables, "expected a width that divides {}, found {}", outputs, width);
            let bytes = (leaves as usize).saturating_mul(4 * width);
            ensure!(Tables, values.len(), == bytes, "{} bytes of leaf values");
            bias
        }
        EncodedHead::Dot { products: table, weight, weights, bias } => {
            match weight {
                Weight::F32 => {
                    require!(
                        is_scaled,
                        Keys,
                        "expected scaled keys for float weights, found others"
                    );
                }
                Weight::I8 | Weight::I16 => {
                    let is_integer = !matches!(key_type, InputType::F32);
                    require!(is_integer, Keys, "expected integers for these weights, found floats");
                }
            }
            if matches!(scorer.keys, Keys::InPlace) {
                ensure!(Keys, table.len(), == 0, "{} bytes of products in place");
            }
            try_const!(products(table, weight, keys));
            let bytes = outputs.saturating_mul(terms * weight.bytes());
            ensure!(Tables, weights.len(), == bytes, "{} bytes of weights");
            bias
        }
        EncodedHead::Layers(ref head) => return layers::check(head, scorer, key_type, keys),
        EncodedHead::Centres(centres) => {
            let is_narrow = matches!(scorer.keys, Keys::Narrow { .. });
            require!(is_narrow, Keys, "expected narrow keys for centres, found others");
            let count = centres.count();
            ensure!(Tables, count, >= 1, "at least {} centre");
            ensure!(Tables, centres.bias.len(), == 4 * count, "{} bytes of bias for the centres");
            let bytes = count.saturating_mul(keys * Coordinate::BYTES);
            ensure!(Tables, centres.coordinates.len(), == bytes, "{} bytes of coordinates");
            return Ok(());
        }
    };
    ensure!(Tables, bias.len(), == 4 * outputs, "{} bytes of bias");
    Ok(())
}

/// The unchecked walk rests on this: every key index is below `keys`, every tree has a root, and
/// every jump lands on a later node of the same tree.
const fn forest(forest: &Forest<'_>, key_type: InputType, keys: usize) -> Result<(), LoadError> {
    let comparable = match key_type {
        InputType::U8 => matches!(forest.threshold, Width::One),
        InputType::I16 => matches!(forest.threshold, Width::One | Width::Two),
        InputType::F32 => matches!(forest.threshold, Width::Four),
    };
    require!(
        comparable,
        Trees,
        "expected thresholds that suit {}-byte keys, found {}-byte ones",
        key_type.bytes(),
        forest.threshold.bytes()
    );
    let trees = forest.trees();
    ensure!(Trees, trees, in 1, MAX_TREES, "{} to {} trees");
    ensure!(Trees, forest.sizes.len(), == trees * forest.size_bytes(), "{} bytes of tree sizes");
    let (mut tree, mut at, mut used) = (0, 0usize, 0);
    while tree < trees {
        let end = at.saturating_add(forest.tree_size(tree));
        require!(end > at, Trees, "expected a node in tree {}, found none", tree);
        used = end.saturating_mul(forest.node_bytes());
        ensure!(Trees, forest.nodes.len(), >= used, "at least {} bytes of nodes");
        while at < end {
            let node = forest.node(at);
            ensure!(Trees, node.key as usize, < keys, "a node's key below {}");
            // The greater link jumps further.
            let [left, right] = node.links;
            if let Some(to) = forest.target(at, if left > right { left } else { right }) {
                ensure!(Trees, to, < end, "a jump to a node below {}");
            }
            at += 1;
        }
        tree += 1;
    }
    ensure!(Trees, forest.nodes.len(), <= used, "only {} bytes of nodes");
    Ok(())
}

/// Checks the products that follow the first `terms` terms.
const fn products(mut table: &[u8], weight: Weight, mut terms: usize) -> Result<(), LoadError> {
    loop {
        let ([first, second], later) = match weight {
            Weight::F32 => {
                let Some((record, later)) = table.split_first_chunk::<FLOAT_PRODUCT_BYTES>() else {
                    break;
                };
                (read_float_product(record), later)
            }
            Weight::I8 | Weight::I16 => {
                let Some((record, later)) = table.split_first_chunk() else { break };
                let Product { first, second, shift } = Product::read(record);
                ensure!(Tables, shift, < 32, "a product's shift below {}");
                ([first as u16, second as u16], later)
            }
        };
        let last = if first > second { first } else { second } as usize;
        ensure!(Tables, last, < terms, "a factor below term {}");
        (table, terms) = (later, terms + 1);
    }
    ensure!(Tables, table.len(), == 0, "{} bytes after the last product");
    Ok(())
}
