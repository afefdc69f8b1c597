//! The most that a table may hold. Past a limit, reading stops with a message that names it.

/// Columns in a file.
pub const COLUMNS: usize = 10_000;
/// Classes of a label.
pub const CLASSES: usize = 4_096;
/// Categories in one column.
pub const CATEGORIES: usize = 1_024;
/// Different names in the column of groups or of recordings.
pub const GROUPS: usize = 1_000_000;
/// Rows to train on.
pub const ROWS: usize = u32::MAX as usize;
/// Bytes in a cell of text.
pub const CELL_BYTES: usize = 64 << 10;
/// Bytes in a row.
pub const ROW_BYTES: usize = 4 << 20;
/// Bytes that a workbook unpacks to.
pub const WORKBOOK_BYTES: u64 = 1 << 30;

/// What to say past [`COLUMNS`].
pub(super) fn too_wide() -> String {
    format!("there are more columns than the limit of {COLUMNS}")
}

/// What to say past [`ROW_BYTES`].
pub(super) fn long_row() -> String {
    format!("a row is longer than the limit of {} MiB", ROW_BYTES >> 20)
}

/// What to say about a cell, if it is past [`CELL_BYTES`].
pub(super) fn long_cell(cell: &[u8]) -> Option<String> {
    let message = || format!("a cell is longer than the limit of {} KiB", CELL_BYTES >> 10);
    (cell.len() > CELL_BYTES).then(message)
}
