//! The parts of a model that do not depend on its head, and what the writers of all heads use.

use alloc::vec::Vec;

use crate::error::SpecError;
use crate::model::Model;
use crate::record::{NarrowKey, write_missing};
use crate::schema::{
    Confidence, EncodedHead, EncodedOutput, EventRule, InputType, Number, Optional, Parts,
    Probability, Scorer,
};
use crate::spec::{Output, Spec};
use crate::window::Tables;

pub(super) type Result<T> = core::result::Result<T, SpecError>;

impl EventRule {
    /// Writes the device section of `model` with this rule for its events.
    pub fn add_to(self, model: &Model<'_>) -> Result<Vec<u8>> {
        let mut parts = *model.parts();
        parts.optional.events = Some(self);
        Model::new(parts).map_err(SpecError::Refused)?;
        parts.to_bytes()
    }
}

impl Spec {
    /// Whether the device can be given a missing value.
    pub(super) fn can_miss(&self) -> bool {
        self.input == InputType::F32 || !self.missing.is_empty()
    }

    /// Puts the envelope around the scorers, and checks the result as a loader will.
    pub(super) fn seal(
        &self,
        scorer: Scorer<'_>,
        frequencies: Option<Scorer<'_>>,
    ) -> Result<Vec<u8>> {
        let missing = &write_missing(self.input, &self.missing)?;
        let tables = self.window.as_ref().map(|plan| {
            let reads = self.head.reads(self.columns);
            plan.tables(|place| reads.get(place) == Some(&true))
        });
        let tables = tables.transpose()?;
        let window = tables.as_ref().map(Tables::window);
        let (input, columns, output) = (self.input, self.columns, self.encoded_output(&scorer));
        let optional = Optional { confidence: Confidence::of(&scorer, &output), ..Optional::NONE };
        let parts =
            Parts { input, columns, missing, window, scorer, output, frequencies, optional };
        Model::new(parts).map_err(SpecError::Refused)?;
        parts.to_bytes()
    }

    fn encoded_output(&self, scorer: &Scorer<'_>) -> EncodedOutput {
        let (classes, probability, cut, min_confidence) = match self.output {
            Output::Class { classes, probability, cut, min_confidence } => {
                (classes, probability, cut, min_confidence)
            }
            Output::Value => return EncodedOutput::Value,
            Output::Anomaly { threshold } => return EncodedOutput::Anomaly { threshold },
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

pub(super) fn require(condition: bool, otherwise: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(SpecError::Invalid(otherwise)) }
}

/// Refuses a key that no record can hold.
pub(super) fn require_stored(spec: &Spec, key: &NarrowKey) -> Result<()> {
    let stored = key.column < spec.columns
        && NarrowKey::shifts(spec.input).contains(&key.shift)
        && NarrowKey::OFFSETS.contains(&key.offset);
    require(stored, "a key's column, shift or offset is out of range")
}

pub(super) fn table<T: Copy, const N: usize>(items: &[T], write: impl Fn(T) -> [u8; N]) -> Vec<u8> {
    items.iter().flat_map(|&item| write(item)).collect()
}

/// The number of scores that a bias stands for.
pub(super) fn outputs<T>(bias: &[T]) -> Result<u16> {
    let count = u16::try_from(bias.len()).ok().filter(|&count| count > 0);
    count.ok_or(SpecError::Invalid("it needs 1 to 65,535 scores"))
}

/// Refuses a model whose integer score could reach `size` in magnitude and wrap around.
pub(super) fn require_no_overflow(size: u64) -> Result<()> {
    require(size <= i32::MAX as u64, "an integer score could overflow")
}
