//! The checks on the tables that turn input values into keys.

use crate::error::{LoadError, require, try_const};
use crate::record::{KeyKind, NarrowKey, ScaledKey, unchecked_source};
use crate::schema::{InputType, Keys, Parts};

pub(super) const fn check(keys: &Keys<'_>, parts: &Parts<'_>) -> Result<(), LoadError> {
    let (mut table, record_bytes) = match *keys {
        Keys::InPlace => {
            let found = parts.missing.len();
            require!(
                found == 0,
                Keys,
                "expected no missing values for a row in place, found {} bytes",
                found
            );
            return Ok(());
        }
        Keys::Narrow { table, limit } => {
            require!(limit >= 0, Keys, "expected a limit of at least 0, found {}", limit);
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
        let ((column, kind), columns) = (unchecked_source([low, high]), parts.columns);
        require!(
            column < columns,
            Keys,
            "expected a key's column below {}, found {}",
            columns,
            column
        );
        require!(
            kind <= KeyKind::Zero as u16,
            Unsupported,
            "expected a known kind of key, found {}",
            kind
        );
        if record_bytes == NarrowKey::BYTES {
            try_const!(shift(parts.input, third as i8));
        }
        table = later;
    }
    require!(
        table.is_empty(),
        Keys,
        "expected key records of {} bytes, found one of {}",
        record_bytes,
        table.len()
    );
    Ok(())
}

/// Checks a table of the values that mean "missing".
pub(super) const fn missing(table: &[u8]) -> Result<(), LoadError> {
    let rest = table.len() % 4;
    require!(rest == 0, Keys, "expected missing values of 4 bytes, found one of {}", rest);
    Ok(())
}

/// Checks the shift of a key or of a window's axis.
pub(super) const fn shift(input: InputType, shift: i8) -> Result<(), LoadError> {
    let shifts = NarrowKey::shifts(input);
    let (low, high) = (*shifts.start(), *shifts.end());
    require!(
        low <= shift && shift <= high,
        Keys,
        "expected a shift from {} to {}, found {}",
        low,
        high,
        shift
    );
    Ok(())
}
