//! The RAM that the firmware gives to a model.

use arbusto_model::Model;

/// The parts of a model's working memory, in 32-bit words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// One row or sample.
    pub sample: usize,
    /// The samples and features of a window.
    pub state: usize,
    /// The evaluator's scratch memory.
    pub scratch: usize,
    /// One for each class.
    pub probabilities: usize,
}

impl Layout {
    /// What `model` needs.
    pub fn of(model: &Model<'_>) -> Self {
        Self {
            sample: sample_bytes(model).div_ceil(size_of::<u32>()),
            state: model.state_len().div_ceil(2),
            scratch: model.scratch_words(),
            probabilities: model.classes(),
        }
    }

    /// The size of all parts together.
    pub fn bytes(&self) -> u64 {
        let parts = [self.sample, self.state, self.scratch, self.probabilities];
        parts.iter().map(|&words| words as u64 * size_of::<u32>() as u64).sum()
    }
}

/// The size of one row or sample of `model`.
pub fn sample_bytes(model: &Model<'_>) -> usize {
    model.sample_len() * model.sample_type().bytes()
}
