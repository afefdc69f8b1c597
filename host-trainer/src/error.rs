//! What can go wrong. Every message names the cause and, where there is one, the remedy.

use std::path::{Path, PathBuf};

/// The result of anything in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a job could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: std::io::Error,
    },
    /// Results could not be written to their stream, such as standard output.
    #[error("cannot write the output: {0}")]
    Output(#[source] std::io::Error),
    /// A table is broken or ambiguous at one place.
    #[error("{place}: {message}")]
    Table {
        /// The file and, as far as they apply, the line and column.
        place: String,
        /// What was found there, and what to do.
        message: String,
    },
    /// The data cannot be used for the job.
    #[error("{0}")]
    Data(String),
    /// The options are invalid or contradict one another, whatever the data.
    #[error("{0}")]
    Options(String),
    /// A file is not a valid model.
    #[error("{}: {source}", path.display())]
    ModelFile {
        /// The file.
        path: PathBuf,
        /// The check that failed.
        source: arbusto_model::LoadError,
    },
    /// Bytes are not a valid model.
    #[error(transparent)]
    Model(#[from] arbusto_model::LoadError),
    /// A model cannot be written in the format.
    #[error("cannot store this model: {0}")]
    Spec(#[from] arbusto_model::SpecError),
    /// A row does not suit the model.
    #[error(transparent)]
    Call(#[from] arbusto_model::CallError),
    /// No model fits the budget.
    #[error("{0}")]
    Budget(String),
    /// A model from another tool cannot be imported.
    #[error("{0}")]
    Import(String),
    /// QEMU, a board or a probe failed, or disagrees with the host.
    #[error("{0}")]
    Device(String),
}

impl Error {
    /// Attaches a path to an I/O error: `fs::read(path).map_err(Error::io(path))`.
    pub fn io(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}
