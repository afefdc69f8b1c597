//! Broken rows: where they are, and what becomes of them.

use std::path::Path;

use crate::text::{counted, quoted};
use crate::{Error, Progress, Result};

/// What to say about bytes that are not UTF-8.
pub const NOT_UTF8: &str =
    "the text is not UTF-8; name its encoding with --encoding, such as --encoding windows-1252";

/// The most notes on single files, so that a large folder does not flood the terminal.
const MOST_NOTES: u64 = 12;

/// Something wrong at one place of a file.
#[derive(Clone, Debug)]
pub struct Fault {
    line: Option<u64>,
    column: Option<usize>,
    message: String,
}

impl Fault {
    /// A fault of a whole row, or of the file until it is given a line.
    pub fn row(message: impl Into<String>) -> Self {
        Self { line: None, column: None, message: message.into() }
    }

    /// A fault in the column with this index.
    pub fn cell(column: usize, message: impl Into<String>) -> Self {
        Self { column: Some(column), ..Self::row(message) }
    }

    /// The same fault, on a line.
    pub fn on(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    /// The error for a file whose columns have these `names`.
    pub fn error(self, path: &Path, names: &[String]) -> Error {
        let mut place = path.display().to_string();
        if let Some(line) = self.line {
            place += &format!(", line {line}");
        }
        if let Some(column) = self.column {
            place += &format!(", column {}", column + 1);
            place.extend(names.get(column).map(|name| format!(" ({})", quoted(name))));
        }
        Error::Table { place, message: self.message }
    }
}

/// What has been left out or passed over in all the files of one job.
pub struct Log<'a> {
    progress: &'a dyn Progress,
    skip_bad_rows: bool,
    bad_rows: u64,
    first_bad_row: Option<Error>,
    notes: u64,
}

impl<'a> Log<'a> {
    pub fn new(skip_bad_rows: bool, progress: &'a dyn Progress) -> Self {
        Self { progress, skip_bad_rows, bad_rows: 0, first_bad_row: None, notes: 0 }
    }

    /// Stops at a broken row with its `error` or, with `--skip-bad-rows`, counts it.
    pub fn bad_row(&mut self, error: impl FnOnce() -> Error) -> Result<()> {
        if !self.skip_bad_rows {
            return Err(match error() {
                Error::Table { place, message } => {
                    Error::Table { place, message: message + " (--skip-bad-rows skips such rows)" }
                }
                other => other,
            });
        }
        self.bad_rows += 1;
        self.first_bad_row.get_or_insert_with(error);
        Ok(())
    }

    /// Says something about one file.
    pub fn note(&mut self, path: &Path, text: &str) {
        self.notes += 1;
        if self.notes <= MOST_NOTES {
            self.progress.note(&format!("{}: {text}", path.display()));
        }
    }

    /// Tells of the rows that were skipped, and of the notes that were not shown.
    pub fn report(&self) {
        if self.notes > MOST_NOTES {
            self.progress.note(&format!(
                "{} more notes on single files are not shown",
                self.notes - MOST_NOTES
            ));
        }
        if let Some(first) = &self.first_bad_row {
            self.progress
                .note(&format!("skipped {}, such as {first}", counted(self.bad_rows, "bad row")));
        }
    }
}
