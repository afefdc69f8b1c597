//! The arguments of every command that gives rows to a model.

use std::path::PathBuf;

use crate::table::{self, LabelOptions, Labels, ReadOptions, Rows};
use crate::{ModelFile, Progress, Result};

/// A model, some tables, and how to read them. It sets help headings, so it is flattened last.
#[derive(clap::Args)]
pub struct Inputs {
    /// The model file
    pub model: PathBuf,
    /// Files of rows or samples, folders of them, or patterns; - is standard input
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    labels: LabelOptions,
    #[command(flatten)]
    reading: ReadOptions,
}

impl Inputs {
    /// Every file that is read, and so must not be overwritten.
    pub fn paths(&self) -> Result<Vec<PathBuf>> {
        Ok([table::files(&self.data)?, vec![self.model.clone()]].concat())
    }

    /// Starts reading the tables for the opened model.
    pub fn rows<'a>(
        &self,
        file: &'a ModelFile,
        labels: Labels,
        progress: &'a dyn Progress,
    ) -> Result<Rows<'a>> {
        Rows::open(&self.data, file, &self.reading, &self.labels, labels, progress)
    }
}
