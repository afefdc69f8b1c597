//! The checks on the tables that turn keys into scores.

use crate::error::{LoadError, require, try_const};
use crate::record::{FLOAT_PRODUCT_BYTES, Product, read_float_product};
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
    require!(terms <= MAX_TERMS, Keys, "expected at most {} terms, found {}", MAX_TERMS, terms);
    let is_scaled = matches!(scorer.keys, Keys::Scaled { .. });
    if let Some(trees) = scorer.head.forest() {
        require!(!is_scaled, Keys, "expected keys that trees can compare, found scaled keys");
        try_const!(forest(trees, key_type, keys));
    }
    let bias = match scorer.head {
        // The unchecked count of votes rests on this.
        EncodedHead::Vote { forest: Forest { leaves, .. }, .. } => {
            require!(
                leaves as usize == outputs,
                Tables,
                "expected {} leaves in a vote, found {}",
                outputs,
                leaves
            );
            return Ok(());
        }
        EncodedHead::WeightedVote { forest: Forest { leaves, .. }, bits, bias } => {
            require!(bits < 16, Tables, "expected at most 15 bits of weight, found {}", bits);
            let most = outputs << bits;
            require!(
                leaves as usize <= most,
                Tables,
                "expected at most {} leaves, found {}",
                most,
                leaves
            );
            bias
        }
        EncodedHead::Sum { forest: Forest { leaves, .. }, width, values, bias, .. } => {
            let width = width as usize;
            require!(
                outputs.is_multiple_of(width),
                Tables,
                "expected a width that divides {}, found {}",
                outputs,
                width
            );
            let (wanted, found) = ((leaves as usize).saturating_mul(4 * width), values.len());
            require!(
                found == wanted,
                Tables,
                "expected {} bytes of leaf values, found {}",
                wanted,
                found
            );
            bias
        }
        EncodedHead::Dot { products: table, weight, weights, bias } => {
            match weight {
                Weight::F32 => require!(
                    is_scaled,
                    Keys,
                    "expected scaled keys for float weights, found others"
                ),
                Weight::I8 | Weight::I16 => require!(
                    !matches!(key_type, InputType::F32),
                    Keys,
                    "expected integer keys for integer weights, found floats"
                ),
            }
            require!(
                table.is_empty() || !matches!(scorer.keys, Keys::InPlace),
                Keys,
                "expected no products of a row in place, found {} bytes",
                table.len()
            );
            try_const!(products(table, weight, keys));
            let (wanted, found) = (outputs.saturating_mul(terms * weight.bytes()), weights.len());
            require!(
                found == wanted,
                Tables,
                "expected {} bytes of weights, found {}",
                wanted,
                found
            );
            bias
        }
    };
    require!(
        bias.len() == 4 * outputs,
        Tables,
        "expected {} bytes of bias, found {}",
        4 * outputs,
        bias.len()
    );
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
    let (trees, table_bytes) = (forest.trees(), forest.nodes.len());
    require!(
        matches!(trees, 1..=MAX_TREES),
        Trees,
        "expected 1 to {} trees, found {}",
        MAX_TREES,
        trees
    );
    let (wanted, found) = (trees * forest.size_bytes(), forest.sizes.len());
    require!(found == wanted, Trees, "expected {} bytes of tree sizes, found {}", wanted, found);
    let (mut tree, mut at, mut used) = (0, 0usize, 0);
    while tree < trees {
        let end = at.saturating_add(forest.tree_size(tree));
        require!(end > at, Trees, "expected a node in tree {}, found none", tree);
        used = end.saturating_mul(forest.node_bytes());
        require!(
            used <= table_bytes,
            Trees,
            "expected at least {} bytes of nodes, found {}",
            used,
            table_bytes
        );
        while at < end {
            let node = forest.node(at);
            require!(
                (node.key as usize) < keys,
                Trees,
                "expected a node's key below {}, found {}",
                keys,
                node.key
            );
            // The greater link jumps further.
            let [left, right] = node.links;
            if let Some(to) = forest.target(at, if left > right { left } else { right }) {
                require!(to < end, Trees, "expected a jump to a node below {}, found {}", end, to);
            }
            at += 1;
        }
        tree += 1;
    }
    require!(
        table_bytes <= used,
        Trees,
        "expected only {} bytes of nodes, found {}",
        used,
        table_bytes
    );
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
                require!(
                    shift < 32,
                    Tables,
                    "expected a product's shift below 32, found {}",
                    shift
                );
                ([first as u16, second as u16], later)
            }
        };
        let last = if first > second { first } else { second } as usize;
        require!(last < terms, Tables, "expected a factor below term {}, found {}", terms, last);
        (table, terms) = (later, terms + 1);
    }
    require!(
        table.is_empty(),
        Tables,
        "expected whole product records, found {} more bytes",
        table.len()
    );
    Ok(())
}
