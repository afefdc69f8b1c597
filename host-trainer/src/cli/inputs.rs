//! The arguments of every command that gives rows to a model.

use std::path::PathBuf;

use crate::table::{LabelOptions, Labels, ReadOptions, Rows};
use crate::{ModelFile, Progress, Result};

/// A model, some tables, and how to read them. It sets help headings, so it is flattened last.
#[derive(clap::Args)]
pub struct Inputs {
    /// The model file
    pub model: PathBuf,
    /// Tables of rows, or of samples for a windowed model; - is standard input
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    labels: LabelOptions,
    #[command(flatten)]
    reading: ReadOptions,
}

impl Inputs {
    /// Every file that is read, and so must not be overwritten.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.data.iter().chain([&self.model])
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
