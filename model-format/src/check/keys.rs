//! The checks on the tables that turn input values into keys.

use crate::error::{LoadError, ensure, require, try_const};
use crate::record::{KeyKind, NarrowKey, ScaledKey, unchecked_source};
use crate::schema::{InputType, Keys, Parts};

pub(super) const fn check(keys: &Keys<'_>, parts: &Parts<'_>) -> Result<(), LoadError> {
    let (mut table, record_bytes) = match *keys {
        Keys::InPlace => {
            ensure!(Keys, parts.missing.len(), == 0, "{} bytes of missing values in place");
            return Ok(());
        }
        Keys::Narrow { table, limit } => {
            ensure!(Keys, limit, >= 0, "a limit of at least {}");
            (table, NarrowKey::BYTES)
        }
        Keys::Exact { table } => {
            require!(
                matches!(parts.input, InputType::F32),
                Keys,
                "expected floats for exact keys, found integers"
            );
            (table, NarrowKey::BYTES)
        }
        Keys::Scaled { table } => (table, ScaledKey::BYTES),
    };
    while let Some((&[low, high, third, ..], later)) = table.split_at_checked(record_bytes) {
        let (column, kind) = unchecked_source([low, high]);
        ensure!(Keys, column, < parts.columns, "a key's column below {}");
        ensure!(Unsupported, kind, <= KeyKind::Zero as u16, "a kind of key up to {}");
        if record_bytes == NarrowKey::BYTES {
            try_const!(shift(parts.input, third as i8));
        }
        table = later;
    }
    ensure!(Keys, table.len(), == 0, "{} bytes after the last key");
    Ok(())
}

/// Checks a table of the values that mean "missing".
pub(super) const fn missing(table: &[u8]) -> Result<(), LoadError> {
    ensure!(Keys, table.len() % 4, == 0, "{} bytes after the last missing value");
    Ok(())
}

/// Checks the shift of a key or of a window's axis.
pub(super) const fn shift(input: InputType, shift: i8) -> Result<(), LoadError> {
    let shifts = NarrowKey::shifts(input);
    ensure!(Keys, shift, in *shifts.start(), *shifts.end(), "a shift from {} to {}");
    Ok(())
}
