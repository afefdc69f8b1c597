//! Branching code.
use super::Language;
use crate::{Error, Result};
pub(super) fn code(_: &arbusto_model::Model<'_>, _: Language) -> Result<String> {
    Err(Error::Options("--optimize speed is not written yet".to_owned()))
}
