//! The arguments of every command that gives rows to a model.

use std::path::PathBuf;

use arbusto_model::about::About;

use crate::table::{self, LabelOptions, Labels, ReadOptions, Rows};
use crate::{Error, ModelFile, Progress, Result};

/// A model, some tables, and how to read them. It sets help headings, so it is flattened last.
#[derive(clap::Args)]
pub struct Inputs {
    /// The model file
    pub model: PathBuf,
    /// Files of rows or samples, folders of them, or patterns; - is standard input
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    /// For an anomaly detector, the label of the normal rows [default: as in training]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true, help_heading = "Columns")]
    background: Option<String>,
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

    /// Opens the model.
    pub fn open(&self) -> Result<ModelFile> {
        let file = ModelFile::open(&self.model)?;
        match (&self.background, &file.about().normal) {
            (None, _) => Ok(file),
            (Some(_), None) => Err(Error::Options(
                "only an anomaly detector takes --background after its training".to_owned(),
            )),
            (normal, Some(_)) => {
                let about = About { normal: normal.clone(), ..file.about().clone() };
                ModelFile::new(file.device_bytes().to_vec(), about)
            }
        }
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
