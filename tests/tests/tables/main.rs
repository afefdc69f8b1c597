//! Files as people save them, through the reader and through `predict`.

mod columns;
mod formats;
mod forms;
mod labels;
mod paths;
mod predict;
mod times;

use arbusto::Silent;
use arbusto::table::{self, ColumnOptions, ReadOptions, Table};
use arbusto_tests::Folder;

/// Reads `bytes` as a training file. An error is given as its message.
fn read_with(
    bytes: impl AsRef<[u8]>,
    reading: &ReadOptions,
    columns: &ColumnOptions,
) -> Result<Table, String> {
    let folder = Folder::new();
    folder.write("t.csv", bytes);
    table::read(&[folder.path("t.csv")], reading, columns, &Silent)
        .map_err(|error| error.to_string())
}

#[track_caller]
fn read(bytes: impl AsRef<[u8]>) -> Table {
    read_with(bytes, &ReadOptions::default(), &ColumnOptions::default()).unwrap()
}

/// Checks that `bytes` are refused with a message that has all of `words`.
#[track_caller]
fn refused(bytes: impl AsRef<[u8]>, words: &[&str]) {
    let result = read_with(bytes, &ReadOptions::default(), &ColumnOptions::default());
    let message = result.map(|table| table.summary).unwrap_err();
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

fn names(table: &Table) -> Vec<&str> {
    table.data.columns.iter().map(|column| column.info.name.as_str()).collect()
}
