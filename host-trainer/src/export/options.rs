//! The choices that an export offers.

use super::self_test::SelfTest;
use crate::codegen::Language;

/// What an export is best at. Both give the same answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Optimize {
    /// Tables and a small loop
    #[default]
    Size,
    /// Branching code: faster, and several times larger
    Speed,
}

/// How to write an export.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::Args), command(next_help_heading = "Export"))]
#[non_exhaustive]
pub struct ExportOptions {
    /// The language to write
    #[cfg_attr(feature = "cli", arg(skip))]
    pub language: Language,
    /// Whether to save flash or time
    #[cfg_attr(feature = "cli", arg(long, value_name = "GOAL", default_value = "size"))]
    pub optimize: Optimize,
    /// The prefix of every C name, as in NAME_predict [default: the output file's name]
    #[cfg_attr(feature = "cli", arg(long))]
    pub name: Option<String>,
    /// The cases of a function `self_test`, if the export is to have one
    #[cfg_attr(feature = "cli", arg(skip))]
    pub self_test: Option<SelfTest>,
}

impl ExportOptions {
    /// What C names start with.
    pub(super) fn prefix(&self) -> &str {
        self.name.as_deref().unwrap_or("model")
    }
}
