//! Sets of input values, as the 32-bit words that generated code compares.
//!
//! A word is an integer input itself, or a float's bits. Working on sets makes NaN, both zeros and
//! reserved values ordinary cases, and shows which tests a path has already settled.

use arbusto_model::InputType;
use arbusto_model::schema::Parts;
use arbusto_model::spec::Test;

use crate::codegen::MINUS_INFINITY;

/// The bits of -0, the first negative float, and of infinity.
const MINUS_ZERO: i32 = i32::MIN;
const INFINITY: i32 = f32::INFINITY.to_bits() as i32;

/// A set of words: rising, disjoint ranges with both ends included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WordSet(Vec<(i32, i32)>);

impl WordSet {
    /// Leaves out empty ranges.
    fn new(ranges: impl IntoIterator<Item = (i32, i32)>) -> Self {
        Self(ranges.into_iter().filter(|(low, high)| low <= high).collect())
    }

    pub fn ranges(&self) -> &[(i32, i32)] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, word: i32) -> bool {
        self.0.iter().any(|&(low, high)| low <= word && word <= high)
    }

    /// The member that is closest to `word`.
    pub fn nearest(&self, word: i32) -> Option<i32> {
        let candidates = self.0.iter().map(|&(low, high)| word.clamp(low, high));
        candidates.min_by_key(|candidate| candidate.abs_diff(word))
    }

    pub fn and(&self, other: &Self) -> Self {
        let pairs = self.0.iter().flat_map(|a| other.0.iter().map(move |b| (a, b)));
        Self::new(pairs.map(|(a, b)| (a.0.max(b.0), a.1.min(b.1))))
    }

    pub fn without(&self, other: &Self) -> Self {
        self.and(&other.complement())
    }

    fn or(&self, other: &Self) -> Self {
        self.complement().without(other).complement()
    }

    fn complement(&self) -> Self {
        let starts = self.0.iter().map(|range| range.1.checked_add(1));
        let ends = self.0.iter().map(|range| range.0.checked_sub(1));
        let gaps = [Some(i32::MIN)].into_iter().chain(starts).zip(ends.chain([Some(i32::MAX)]));
        Self::new(gaps.filter_map(|(start, end)| start.zip(end)))
    }
}

/// What a model's rows can hold.
pub struct Domain {
    kind: InputType,
    pub columns: usize,
    /// Every word of the input type.
    pub all: WordSet,
    /// Those that are not missing.
    pub present: WordSet,
}

impl Domain {
    pub fn new(parts: &Parts<'_>) -> Self {
        let (low, high) = parts.input.range();
        let all = WordSet::new([(low as i32, high as i32)]);
        let mut present = match parts.input {
            InputType::F32 => WordSet::new([(MINUS_ZERO, MINUS_INFINITY), (0, INFINITY)]),
            InputType::U8 | InputType::I16 => all.clone(),
        };
        for word in parts.missing.as_chunks().0.iter().map(|&word| i32::from_le_bytes(word)) {
            present = present.without(&WordSet::new([(word, word)]));
        }
        Self { kind: parts.input, columns: parts.columns.into(), all, present }
    }

    /// The words for which `test` holds.
    pub fn holding(&self, test: Test) -> WordSet {
        let missing = || self.all.without(&self.present);
        match test {
            Test::AtMost { threshold, missing_left: false } => self.at_most(threshold),
            Test::AtMost { threshold, .. } => self.at_most(threshold).or(&missing()),
            Test::Is(category) => {
                self.at_most(category.into()).without(&self.at_most(f32::from(category) - 1.0))
            }
            Test::IsMissing => missing(),
        }
    }

    /// A word at which the answer to `test` changes. Real rows are likely to lie near it.
    pub fn pivot(&self, test: Test) -> i32 {
        self.word(match test {
            Test::AtMost { threshold, .. } => threshold,
            Test::Is(category) => category.into(),
            Test::IsMissing => 0.0,
        })
    }

    fn word(&self, value: f32) -> i32 {
        if self.kind == InputType::F32 { value.to_bits() as i32 } else { value.floor() as i32 }
    }

    fn at_most(&self, threshold: f32) -> WordSet {
        // The sum turns -0 into 0. A negative float's bits rise as the float falls.
        let word = self.word(threshold + 0.0);
        self.present.and(&match self.kind {
            InputType::F32 if word < 0 => WordSet::new([(word, MINUS_INFINITY)]),
            _ => WordSet::new([(i32::MIN, word)]),
        })
    }
}
