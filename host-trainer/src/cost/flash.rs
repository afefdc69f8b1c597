//! The flash of a size export: its tables, and the measured size of each kernel that it links.

use std::collections::HashMap;
use std::sync::LazyLock;

use arbusto_model::schema::{EncodedHead, EncodedOutput, Keys, Number, Parts, Scorer, Width};

use super::needs_confidence;
use crate::export::tables;

/// A size for each build: C and then Rust, each on the Cortex-M0 and then the M4F.
pub type Sizes = [u64; 4];

/// Compilers treat some constants a little worse than any that was measured.
const SPARE_FOR_FIRST: u64 = 48;
const SPARE_FOR_OTHERS: u64 = 32;
/// Code around floating-point helpers varies the most, in C on the Cortex-M0.
const SPARE_FOR_FLOATS: u64 = 160;
const SPARE_FOR_PROBABILITIES: u64 = 768;

/// The size of each kernel, by name.
#[derive(Clone, Debug, Default)]
pub struct KernelSizes(pub HashMap<String, Sizes>);

/// What `scripts/measure-kernels` has measured.
static MEASURED: LazyLock<KernelSizes> = LazyLock::new(|| {
    let entry = |line: &str| {
        let (name, sizes) = line.split_once(':')?;
        let sizes: Vec<u64> = sizes.split_whitespace().flat_map(str::parse).collect();
        Some((name.to_owned(), sizes.try_into().ok()?))
    };
    KernelSizes(include_str!("kernel_sizes.txt").lines().filter_map(entry).collect())
});

impl KernelSizes {
    /// What the class or value function links besides tables.
    pub fn code(&self, parts: &Parts<'_>) -> Sizes {
        kernels(parts).iter().map(|name| self.of(name)).fold([0; 4], add)
    }

    /// The same, together with the probabilities.
    pub fn code_with_probabilities(&self, parts: &Parts<'_>) -> Sizes {
        let code = self.code(parts);
        // The scorer is inlined a second time. On the M4F its size includes no shared helpers.
        let again = [code[1], code[1], code[3], code[3]];
        probability_kernel(parts).map_or(code, |name| add(add(code, again), self.of(&name)))
    }

    fn of(&self, name: &str) -> Sizes {
        self.0.get(name).copied().unwrap_or_default()
    }
}

fn add(first: Sizes, second: Sizes) -> Sizes {
    std::array::from_fn(|build| first[build] + second[build])
}

/// The bytes in the tables of the class or value function, and in those of the probabilities.
pub fn table_bytes(parts: &Parts<'_>) -> [u64; 2] {
    let bytes = |scorer| tables(scorer).iter().map(|table| table.1.len() as u64).sum::<u64>();
    [bytes(&parts.scorer) + parts.missing.len() as u64, parts.frequencies.as_ref().map_or(0, bytes)]
}

/// The flash of the class or value function, and what the probabilities add to it.
pub(super) fn bounds(parts: &Parts<'_>) -> [u64; 2] {
    let largest = |sizes: Sizes| sizes.into_iter().max().unwrap_or(0);
    let (code, [tables, shares]) = (largest(MEASURED.code(parts)), table_bytes(parts));
    let floats = u64::from(parts.scorer.head.number() == Number::Float);
    let others = kernels(parts).len() as u64 - 1;
    let spare = SPARE_FOR_FIRST + SPARE_FOR_OTHERS * others + SPARE_FOR_FLOATS * floats;
    let extra = largest(MEASURED.code_with_probabilities(parts)) - code + shares;
    let classes = parts.output != EncodedOutput::Value;
    [tables + code + spare, if classes { extra + SPARE_FOR_PROBABILITIES } else { 0 }]
}

/// The kernels of the class or value function. The first is the whole way from a row to a class,
/// since compilers fuse its stages; each of the others is what one rarer feature adds.
pub fn kernels(parts: &Parts<'_>) -> Vec<String> {
    let Scorer { keys, head, outputs, divisor } = parts.scorer;
    let stage = match keys {
        Keys::InPlace => "in place",
        Keys::Narrow { .. } => "narrow keys",
        Keys::Exact { .. } => "exact keys",
        Keys::Scaled { .. } => "scaled keys",
    };
    let scores = if outputs == 1 { "one score" } else { "scores" };
    let mut name = match head {
        EncodedHead::Vote { forest, quorum: ..=1 } if forest.trees() == 1 => "one tree".to_owned(),
        EncodedHead::Vote { .. } => "vote".to_owned(),
        EncodedHead::WeightedVote { .. } => format!("weighted vote, {scores}"),
        EncodedHead::Sum { number, .. } => format!("{number:?} sum, {scores}"),
        EncodedHead::Dot { weight, .. } => format!("{weight:?} weights, {scores}"),
    };
    let forest = head.forest();
    if let Some(forest) = forest {
        name += &format!(", {}-byte thresholds", forest.threshold.bytes());
    }
    let mut names = vec![format!("{} {stage}, {name}", parts.input.name())];
    let terms = keys.count(parts.columns) + head.products();
    let large = terms > 100
        || outputs > 32
        || parts.columns > 100
        || forest.is_some_and(|forest| forest.trees() > 120 || forest.leaves > 255);
    names.extend(large.then(|| "large counts".to_owned()));
    if let Some(forest) = forest.filter(|forest| forest.link != Width::One) {
        names.push(format!("{}-byte links", forest.link.bytes()));
    }
    names.extend((!parts.missing.is_empty()).then(|| "reserved values".to_owned()));
    names
        .extend(matches!(head, EncodedHead::Vote { quorum: 1.., .. }).then(|| "quorum".to_owned()));
    names.extend((head.products() > 0).then(|| format!("{:?} products", head.number())));
    names.extend(match parts.output {
        EncodedOutput::Value if head.number() == Number::Integer => {
            Some("integer value".to_owned())
        }
        EncodedOutput::Value if divisor == 1.0 => Some("float value".to_owned()),
        EncodedOutput::Value => Some("divided float value".to_owned()),
        _ => {
            odds(parts).filter(|_| needs_confidence(parts)).map(|odds| format!("confidence {odds}"))
        }
    });
    names.iter().map(|name| name.to_lowercase()).collect()
}

/// The kernel that the probabilities add; `None` for regression.
pub fn probability_kernel(parts: &Parts<'_>) -> Option<String> {
    let source = if parts.frequencies.is_some() { "of a leaf".to_owned() } else { odds(parts)? };
    let again = if needs_confidence(parts) { " after confidence" } else { "" };
    Some(format!("probabilities {source}{again}").to_lowercase())
}

/// How scores become probabilities, and which floating-point helpers are linked already.
fn odds(parts: &Parts<'_>) -> Option<String> {
    let EncodedOutput::Class { probability, classes, .. } = parts.output else { return None };
    let scores = if parts.scorer.outputs < classes { "one score" } else { "scores" };
    let source = match parts.scorer.head {
        EncodedHead::Sum { number: Number::Float, .. } => "float sum",
        head if head.number() == Number::Float => "float weights",
        _ => "integers",
    };
    Some(format!("by {probability:?} of {scores} from {source}"))
}
