//! What a model costs on a chip, worked out from its tables alone.

pub mod flash;
mod instructions;
mod window;

use arbusto_model::Model;
use arbusto_model::schema::{EncodedHead, EncodedOutput, Keys, Number, Parts};

/// Upper bounds on what a model needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// What the class or value function of a size export adds to a program: tables, code and
    /// runtime helpers, in either language, on a Cortex-M0 or M4F.
    pub flash_bytes: u64,
    /// The part of `flash_bytes` that is the model's tables.
    pub table_bytes: u64,
    /// What the probabilities add to `flash_bytes`, if they are used.
    pub probability_flash_bytes: u64,
    /// The scratch memory and the stack of that function.
    pub ram_bytes: u64,
    /// The instructions that the firmware takes for a prediction on a Cortex-M0, on any input.
    pub max_instructions: u64,
}

impl Cost {
    /// Works the bounds out, in time proportional to the model's size.
    pub fn of(model: &Model<'_>) -> Self {
        let parts = model.parts();
        let [flash_bytes, probability_flash_bytes] = flash::bounds(parts);
        let head = Self {
            flash_bytes,
            table_bytes: flash::table_bytes(parts)[0],
            probability_flash_bytes,
            ram_bytes: 4 * parts.scorer.scratch_words() as u64 + stack(parts),
            max_instructions: instructions::bound(parts),
        };
        model.window().map_or(head, |stage| window::add(stage, head))
    }
}

/// The stack of the class function in the firmware, where votes have a leaner copy of it.
fn stack(parts: &Parts<'_>) -> u64 {
    match (parts.scorer.head, parts.scorer.keys) {
        (EncodedHead::Vote { .. }, Keys::InPlace) => 176,
        (EncodedHead::Vote { .. }, _) => 224,
        (head, _) if head.number() == Number::Float || needs_confidence(parts) => 416,
        _ => 320,
    }
}

/// Whether the class function works out a probability. A vote has its quorum instead.
fn needs_confidence(parts: &Parts<'_>) -> bool {
    matches!(parts.output, EncodedOutput::Class { min_confidence, .. } if min_confidence > 0.0)
        && !matches!(parts.scorer.head, EncodedHead::Vote { .. })
}
