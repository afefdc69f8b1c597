//! From a [`Spec`] to bytes, without changing a single answer.

mod forest;
mod keys;
mod layout;
mod linear;
mod simplify;
mod trees;

use alloc::vec::Vec;

use crate::Model;
use crate::error::SpecError;
use crate::record::MAX_COLUMNS;
use crate::schema::{
    EncodedHead, EncodedOutput, InputType, Keys, Number, Parts, Probability, Scorer,
};
use crate::spec::{Head, Output, Spec};
use crate::window::Tables;

type Result<T> = core::result::Result<T, SpecError>;

/// What the writer prefers among exact encodings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// The smallest that is not much slower than the fastest.
    #[default]
    Balanced,
    /// The smallest.
    Flash,
}

/// A key stage that owns its table.
#[derive(Clone, Debug)]
enum KeyTable {
    InPlace,
    Narrow(Vec<u8>, i16),
    Exact(Vec<u8>),
    Scaled(Vec<u8>),
}

impl KeyTable {
    fn scorer<'a>(&'a self, head: EncodedHead<'a>, outputs: u16, divisor: f32) -> Scorer<'a> {
        let keys = match self {
            Self::InPlace => Keys::InPlace,
            Self::Narrow(table, limit) => Keys::Narrow { table, limit: *limit },
            Self::Exact(table) => Keys::Exact { table },
            Self::Scaled(table) => Keys::Scaled { table },
        };
        Scorer { keys, head, outputs, divisor }
    }
}

impl Spec {
    /// Writes the magic number, the version and the device section.
    pub fn encode(&self, goal: Goal) -> Result<Vec<u8>> {
        require((1..=MAX_COLUMNS).contains(&self.columns.into()), "it needs 1 to 16,384 columns")?;
        match &self.head {
            Head::Vote { trees } => trees::vote(self, trees, goal),
            Head::Frequencies { tree, shares } => trees::frequencies(self, tree, shares, goal),
            Head::WeightedVote { trees, bits, bias, divisor } => {
                trees::weighted_vote(self, trees, *bits, bias, *divisor, goal)
            }
            Head::IntegerSum(sum) => trees::integer_sum(self, sum, goal),
            Head::FloatSum(sum) => trees::float_sum(self, sum, goal),
            Head::Linear(linear) => linear::float(self, linear),
            Head::IntegerLinear(linear) => linear::integer(self, linear),
        }
    }

    /// Whether the device can be given a missing value.
    fn can_miss(&self) -> bool {
        self.input == InputType::F32 || !self.missing.is_empty()
    }

    /// Puts the envelope around the scorers, and checks the result as a loader will.
    fn seal(&self, scorer: Scorer<'_>, frequencies: Option<Scorer<'_>>) -> Result<Vec<u8>> {
        let missing = &reserved_table(self.input, &self.missing)?;
        let tables = self.window.as_ref().map(|plan| {
            let reads = self.head.reads(self.columns);
            plan.tables(|place| reads.get(place) == Some(&true))
        });
        let tables = tables.transpose()?;
        let window = tables.as_ref().map(Tables::window);
        let (input, columns, output) = (self.input, self.columns, self.encoded_output(&scorer));
        let parts = Parts { input, columns, missing, window, scorer, output, frequencies };
        Model::new(parts).map_err(|error| SpecError(error.message()))?;
        parts.to_bytes()
    }

    fn encoded_output(&self, scorer: &Scorer<'_>) -> EncodedOutput {
        let Output::Class { classes, probability, cut, min_confidence } = self.output else {
            return EncodedOutput::Value;
        };
        // The least score that is not below the cut.
        let exact = cut * f64::from(scorer.divisor);
        let cut = match scorer.head.number() {
            Number::Integer => libm::ceil(exact) as i32,
            Number::Float if f64::from(exact as f32) < exact => {
                (exact as f32).next_up().to_bits() as i32
            }
            Number::Float => (exact as f32).to_bits() as i32,
        };
        let votes = matches!(scorer.head, EncodedHead::Vote { .. });
        let probability = if votes { Probability::Shares } else { probability };
        EncodedOutput::Class { classes, probability, cut, min_confidence }
    }
}

/// The table of the values of `input` that mean "missing".
pub(crate) fn reserved_table(input: InputType, values: &[f32]) -> Result<Vec<u8>> {
    let mut words = Vec::new();
    for &value in values {
        let fits = !value.is_nan() && input.holds(value);
        require(fits, "a value reserved as missing does not fit the input type")?;
        match input {
            InputType::F32 if value == 0.0 => words.extend([0, i32::MIN]),
            InputType::F32 => words.push(value.to_bits() as i32),
            InputType::U8 | InputType::I16 => words.push(value as i32),
        }
    }
    Ok(table(&words, i32::to_le_bytes))
}

fn require(condition: bool, otherwise: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(SpecError(otherwise)) }
}

fn table<T: Copy, const N: usize>(items: &[T], write: impl Fn(T) -> [u8; N]) -> Vec<u8> {
    items.iter().flat_map(|&item| write(item)).collect()
}

/// The number of scores that a bias stands for.
fn outputs<T>(bias: &[T]) -> Result<u16> {
    let count = u16::try_from(bias.len()).ok().filter(|&count| count > 0);
    count.ok_or(SpecError("it needs 1 to 65,535 scores"))
}

/// Refuses a model whose integer score could reach `size` in magnitude and wrap around.
fn require_no_overflow(size: u64) -> Result<()> {
    require(size <= i32::MAX as u64, "an integer score could overflow")
}
