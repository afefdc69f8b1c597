//! Broken rows: where they are, and what becomes of them.

use std::path::Path;

use crate::text::{counted, quoted};
use crate::{Error, Progress, Result};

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

/// Stops at a broken row or, with `--skip-bad-rows`, counts it.
#[derive(Debug)]
pub struct BadRows {
    skip: bool,
    count: u64,
    first: Option<Error>,
}

impl BadRows {
    pub fn new(skip: bool) -> Self {
        Self { skip, count: 0, first: None }
    }

    /// Takes `count` broken rows; `first` describes the first of them.
    pub fn add(&mut self, count: u64, first: impl FnOnce() -> Error) -> Result<()> {
        if !self.skip {
            return Err(match first() {
                Error::Table { place, message } => {
                    Error::Table { place, message: message + " (--skip-bad-rows skips such rows)" }
                }
                other => other,
            });
        }
        self.count += count;
        self.first.get_or_insert_with(first);
        Ok(())
    }

    /// Takes `rows` that are not yet marked as `broken`, and marks them.
    pub fn mark(
        &mut self,
        broken: &mut [bool],
        rows: impl Iterator<Item = usize>,
        error: impl Fn(usize) -> Error,
    ) -> Result<()> {
        let mut fresh = rows.filter(|&row| !std::mem::replace(&mut broken[row], true));
        fresh.try_for_each(|row| self.add(1, || error(row)))
    }

    /// Tells of the rows that were skipped.
    pub fn report(&self, progress: &dyn Progress) {
        if let Some(first) = &self.first {
            progress.note(&format!("skipped {}, such as {first}", counted(self.count, "bad row")));
        }
    }
}
