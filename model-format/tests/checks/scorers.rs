//! Faults in keys, trees, tables and outputs.

use arbusto_model::schema::Width::{Four, One, Two};
use arbusto_model::schema::{
    Confidence, EncodedHead, EncodedOutput, Forest, Keys, Number, Optional, Parts, Scorer, Weight,
};
use arbusto_model::{InputType, Probability};

use crate::{Case, changed};

/// One node, which takes leaf 0 if key 0 is at most 5, and otherwise leaf 1.
const TREE: Forest<'_> =
    Forest { link: One, threshold: One, leaves: 2, sizes: &[1, 0], nodes: &[0, 1, 0, 5] };
/// A narrow key that is column 0 as it is.
const KEY: &[u8] = &[0; 8];
const NARROW: Keys<'_> = Keys::Narrow { table: KEY, limit: 99 };
const SCALED: Keys<'_> = Keys::Scaled { table: &[0; 14] };
const TWO_WORDS: &[u8] = &[0; 8];

const fn classes(classes: u16, min_confidence: f32) -> EncodedOutput {
    EncodedOutput::Class { classes, probability: Probability::Shares, cut: 0, min_confidence }
}

const fn softmax(shift: u8) -> Confidence {
    Confidence::Softmax { far: 9, shift, rate: 9, most: 9 }
}

const fn vote(forest: Forest<'_>) -> EncodedHead<'_> {
    EncodedHead::Vote { forest, quorum: 0 }
}

const fn weighted_vote(leaves: u32, bits: u8) -> EncodedHead<'static> {
    EncodedHead::WeightedVote { forest: Forest { leaves, ..TREE }, bits, bias: TWO_WORDS }
}

const fn sum<'a>(width: u16, values: &'a [u8], bias: &'a [u8]) -> EncodedHead<'a> {
    EncodedHead::Sum { forest: TREE, number: Number::Integer, width, values, bias }
}

const fn dot<'a>(products: &'a [u8], weight: Weight, weights: &'a [u8]) -> EncodedHead<'a> {
    EncodedHead::Dot { products, weight, weights, bias: &[0; 4] }
}

/// A vote of [`TREE`] on one column of bytes.
pub const VOTE: Parts<'_> = Parts {
    input: InputType::U8,
    columns: 1,
    missing: &[],
    window: None,
    scorer: Scorer { keys: Keys::InPlace, head: vote(TREE), outputs: 2, divisor: 1.0 },
    output: classes(2, 0.0),
    frequencies: None,
    optional: Optional::NONE,
};

/// A regression with one weight on one narrow key.
pub const LINEAR: Parts<'_> = Parts {
    scorer: Scorer { keys: NARROW, head: dot(&[], Weight::I8, &[1]), outputs: 1, divisor: 1.0 },
    output: EncodedOutput::Value,
    ..VOTE
};

/// The sum of [`TREE`]'s leaves, with a score for each of two classes.
const SUM: Scorer<'_> = Scorer { head: sum(2, &[0; 16], TWO_WORDS), ..VOTE.scorer };

pub fn keys() -> Vec<Case> {
    let with_keys = |keys| changed(LINEAR, |it| it.scorer.keys = keys);
    let narrow = |table| with_keys(Keys::Narrow { table, limit: 99 });
    let floats = Parts { input: InputType::F32, ..VOTE };
    let float_tree = Forest { threshold: Four, nodes: &[0; 7], ..TREE };
    let floats = Parts { scorer: Scorer { head: vote(float_tree), ..VOTE.scorer }, ..floats };
    let many = [0; 8 << 16];
    vec![
        (changed(VOTE, |it| it.columns = 16385), "expected 1 to 16384 columns, found 16385"),
        (
            changed(LINEAR, |it| {
                (it.columns, it.scorer.keys) = (0, Keys::InPlace);
                it.scorer.head = dot(&[], Weight::I8, &[]);
            }),
            "expected 1 to 16384 columns, found 0",
        ),
        (
            changed(LINEAR, |it| it.missing = &[0; 7]),
            "expected 0 bytes after the last missing value, found 3",
        ),
        (
            changed(VOTE, |it| it.missing = &[0; 4]),
            "expected 0 bytes of missing values in place, found 4",
        ),
        (
            with_keys(Keys::Narrow { table: KEY, limit: -1 }),
            "expected a limit of at least 0, found -1",
        ),
        (
            changed(floats, |it| {
                (it.input, it.scorer.keys) = (InputType::I16, Keys::Exact { table: KEY })
            }),
            "expected floats for exact keys, found integers",
        ),
        (narrow(&[1, 0, 0, 0, 0, 0, 0, 0]), "expected a key's column below 1, found 1"),
        (narrow(&[0, 0xc0, 0, 0, 0, 0, 0, 0]), "expected a kind of key up to 2, found 3"),
        (narrow(&[0, 0, 18, 0, 0, 0, 0, 0]), "expected a shift from -14 to 17, found 18"),
        (narrow(&[0, 0, 0xf1, 0, 0, 0, 0, 0]), "expected a shift from -14 to 17, found -15"),
        (narrow(&[0; 9]), "expected 0 bytes after the last key, found 1"),
        (
            changed(VOTE, |it| it.scorer.keys = Keys::Narrow { table: &many, limit: 99 }),
            "expected at most 65535 terms, found 65536",
        ),
        (
            changed(floats, |it| it.scorer.keys = SCALED),
            "expected keys that trees can compare, found scaled keys",
        ),
        (
            changed(LINEAR, |it| it.scorer.head = dot(&[], Weight::F32, &[0; 4])),
            "expected scaled keys for float weights, found others",
        ),
        (with_keys(SCALED), "expected integers for these weights, found floats"),
        (
            changed(LINEAR, |it| {
                (it.scorer.keys, it.scorer.head) =
                    (Keys::InPlace, dot(&[0; 3], Weight::I8, &[1, 1]))
            }),
            "expected 0 bytes of products in place, found 3",
        ),
    ]
}

pub fn trees() -> Vec<Case> {
    let with = |forest| changed(VOTE, |it| it.scorer.head = vote(forest));
    let tables = |sizes, nodes| with(Forest { sizes, nodes, ..TREE });
    let (sizes, nodes) = (TREE.sizes.repeat(1 << 16), TREE.nodes.repeat(1 << 16));
    vec![
        (
            with(Forest { threshold: Two, nodes: &[0, 1, 0, 5, 0], ..TREE }),
            "expected thresholds that suit 1-byte keys, found 2-byte ones",
        ),
        (
            changed(VOTE, |it| it.input = InputType::F32),
            "expected thresholds that suit 4-byte keys, found 1-byte ones",
        ),
        (tables(&[], &[]), "expected 1 to 65535 trees, found 0"),
        (tables(&sizes, &nodes), "expected 1 to 65535 trees, found 65536"),
        (tables(&[1, 0, 1], TREE.nodes), "expected 2 bytes of tree sizes, found 3"),
        (tables(&[1, 0, 0, 0], TREE.nodes), "expected a node in tree 1, found none"),
        (tables(&[2, 0], TREE.nodes), "expected at least 8 bytes of nodes, found 4"),
        (tables(TREE.sizes, &[0, 1, 0, 5, 0]), "expected only 4 bytes of nodes, found 5"),
        (tables(TREE.sizes, &[0, 1, 1, 5]), "expected a node's key below 1, found 1"),
        // Each link in turn jumps into the next tree.
        (
            tables(&[1, 0, 1, 0], &[2, 1, 0, 5, 0, 1, 0, 5]),
            "expected a jump to a node below 1, found 1",
        ),
        (
            tables(&[1, 0, 1, 0], &[0, 2, 0, 5, 0, 1, 0, 5]),
            "expected a jump to a node below 1, found 1",
        ),
        (
            changed(VOTE, |it| {
                let forest = Forest { nodes: &[0, 1, 2, 5], ..TREE };
                it.frequencies = Some(Scorer { head: vote(forest), ..VOTE.scorer });
            }),
            "expected a node's key below 1, found 2",
        ),
    ]
}

pub fn tables() -> Vec<Case> {
    let with = |head| changed(VOTE, |it| it.scorer.head = head);
    let products = |table| changed(LINEAR, |it| it.scorer.head = dot(table, Weight::I8, &[1, 1]));
    let divisor = |divisor| changed(VOTE, |it| it.scorer.divisor = divisor);
    vec![
        (divisor(0.0), "expected a positive, normal divisor, found 0"),
        (divisor(f32::INFINITY), "expected a positive, normal divisor, found inf"),
        (with(vote(Forest { leaves: 3, ..TREE })), "expected 2 leaves in a vote, found 3"),
        (with(weighted_vote(2, 16)), "expected at most 15 bits of weight, found 16"),
        (with(weighted_vote(5, 1)), "expected at most 4 leaves, found 5"),
        (with(sum(3, &[0; 24], TWO_WORDS)), "expected a width that divides 2, found 3"),
        (with(sum(0, &[], TWO_WORDS)), "expected a width that divides 2, found 0"),
        (with(sum(2, &[0; 12], TWO_WORDS)), "expected 16 bytes of leaf values, found 12"),
        (with(sum(2, &[0; 16], &[0; 4])), "expected 8 bytes of bias, found 4"),
        (products(&[]), "expected 1 bytes of weights, found 2"),
        (products(&[0, 0, 32]), "expected a product's shift below 32, found 32"),
        (products(&[1, 0, 0]), "expected a factor below term 1, found 1"),
        (products(&[0; 5]), "expected 0 bytes after the last product, found 2"),
        (
            changed(LINEAR, |it| {
                (it.scorer.keys, it.scorer.head) =
                    (SCALED, dot(&[0, 0, 0, 1], Weight::F32, TWO_WORDS))
            }),
            "expected a factor below term 1, found 256",
        ),
    ]
}

pub fn outputs() -> Vec<Case> {
    let with = |output| changed(VOTE, |it| it.output = output);
    let divisor = |divisor| changed(LINEAR, |it| it.scorer.divisor = divisor);
    let one_leaf = Forest { leaves: 1, nodes: &[0; 4], ..TREE };
    let one_leaf = Parts {
        scorer: Scorer { head: vote(one_leaf), outputs: 1, ..VOTE.scorer },
        output: classes(1, 0.0),
        ..VOTE
    };
    let nothing = EncodedHead::Dot { products: &[], weight: Weight::I8, weights: &[], bias: &[] };
    vec![
        (
            changed(Parts { scorer: SUM, ..VOTE }, |it| it.frequencies = Some(SUM)),
            "expected frequencies beside a vote, found another head",
        ),
        (
            changed(LINEAR, |it| {
                (it.scorer.head, it.scorer.outputs, it.output) = (nothing, 0, classes(0, 0.0))
            }),
            "expected at least 1 class, found 0",
        ),
        (with(classes(2, 1.5)), "expected a confidence from 0 to 1, found 1.5"),
        (with(classes(2, -0.5)), "expected a confidence from 0 to 1, found -0.5"),
        (
            changed(VOTE, |it| it.optional.confidence = Some(softmax(0))),
            "expected integer scores and a minimum confidence for its test, found a model without",
        ),
        (
            changed(Parts { scorer: SUM, output: classes(2, 0.5), ..VOTE }, |it| {
                it.optional.confidence = Some(softmax(32))
            }),
            "expected a shift below 32 for the confidence, found 32",
        ),
        (with(classes(1, 0.0)), "expected scores for 1 classes, found 2"),
        (
            changed(one_leaf, |it| it.output = classes(2, 0.0)),
            "expected scores for 2 classes, found 1",
        ),
        (
            changed(VOTE, |it| it.frequencies = Some(LINEAR.scorer)),
            "expected 2 frequencies, found 1",
        ),
        (
            changed(one_leaf, |it| it.output = EncodedOutput::Value),
            "expected a head that gives a value, found a vote",
        ),
        (changed(LINEAR, |it| it.scorer = SUM), "expected 1 score for a value, found 2"),
        (divisor(3.0), "expected a divisor that is a power of two within 2^±90, found 3"),
        (
            divisor(2f32.powi(91)),
            "expected a divisor that is a power of two within 2^±90, found 2475880078570760500000000000",
        ),
    ]
}
