//! The decoder.
use crate::{Model, SpecError, spec::Spec};
impl Spec {
    /// What a model computes, in the user's units.
    pub fn decode(_model: &Model<'_>) -> Result<Self, SpecError> {
        Err(SpecError("the decoder is not written yet"))
    }
}
