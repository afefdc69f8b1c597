//! The writer.
use crate::{SpecError, spec::Spec};
/// What the writer prefers among exact encodings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Goal {
    /// The smallest that is not much slower than the fastest.
    #[default]
    Balanced,
    /// The smallest.
    Flash,
}
impl Spec {
    /// Writes the magic number, the version and the device section.
    pub fn encode(&self, _goal: Goal) -> Result<alloc::vec::Vec<u8>, SpecError> {
        Err(SpecError("the writer is not written yet"))
    }
}
