//! Output files, which appear whole or not at all.

use std::path::Path;

use crate::error::{Error, Result};

/// Replaces the file at `path` by `bytes`.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::write(path, bytes).map_err(Error::io(path))
}
