//! Excel workbooks: the rows of one sheet.

use std::io::{self, Cursor, Read};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::translation::{Outcome, Writer};
use crate::table::cell::is_number;
use crate::table::limits;
use crate::text::{listed, quoted};

/// The rows that a sheet can have in Excel.
const SHEET_ROWS: u32 = 1 << 20;
/// A sheet has a table if so many of its first cells are numbers.
const FIRST_CELLS: usize = 2 * limits::COLUMNS;
const NUMBERS: usize = 4;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

pub fn translate(bytes: impl Read, sheet: Option<&str>, out: &mut Writer) -> Outcome {
    let mut workbook = Workbook::new(checked_archive(bytes)?)?;
    let names = workbook.sheet_names();
    let sheet = match sheet {
        None => only_table(&mut workbook)?,
        Some(wanted) => {
            let found = names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase());
            found
                .ok_or_else(|| {
                    format!("there is no sheet {}, only {}", quoted(wanted), listed(&names))
                })?
                .clone()
        }
    };
    let (mut cells, mut row, mut number) =
        (workbook.worksheet_cells_reader(&sheet)?, Vec::new(), 0);
    while let Some(cell) = cells.next_cell()? {
        let ((at, column), text) = (cell.get_position(), text(cell.get_value()));
        if text.is_empty() {
            continue;
        }
        if !(number..SHEET_ROWS).contains(&at) {
            return Err("the rows of the sheet are out of order".into());
        }
        if column as usize >= limits::COLUMNS {
            return Err(limits::too_wide().into());
        }
        while number < at {
            out.row(&row)?;
            row.iter_mut().for_each(String::clear);
            number += 1;
        }
        // A sheet leaves out empty cells, so each row is as wide as the widest before it.
        row.resize(row.len().max(column as usize + 1), String::new());
        row[column as usize] = text;
    }
    out.row(&row)
}

/// The archive in memory. Its parts are measured by unpacking them, since stated sizes can be wrong
/// and a workbook's strings are all kept in memory.
fn checked_archive(bytes: impl Read) -> Outcome<Cursor<Vec<u8>>> {
    let (mut packed, mut room) = (Vec::new(), limits::WORKBOOK_BYTES);
    let too_large = format!("the workbook unpacks to more than the limit of {} GiB", room >> 30);
    if bytes.take(room).read_to_end(&mut packed)? as u64 == room {
        return Err(too_large.into());
    }
    let mut archive = zip::ZipArchive::new(Cursor::new(packed))?;
    if archive.index_for_name("xl/workbook.xml").is_none() {
        return Err(
            "this is a zip archive, and no .xlsx workbook; unpack it, or save it as CSV".into()
        );
    }
    for index in 0..archive.len() {
        let part = archive.by_index(index)?;
        let size = if part.size() > room {
            part.size()
        } else {
            io::copy(&mut part.take(room + 1), &mut io::sink())?
        };
        room = room.checked_sub(size).ok_or(too_large.as_str())?;
    }
    Ok(archive.into_inner())
}

/// The name of the one visible sheet that has a table, or else of the first.
fn only_table(workbook: &mut Workbook) -> Outcome<String> {
    let sheets = workbook.sheets_metadata().iter();
    let shown =
        sheets.filter(|it| it.typ == SheetType::WorkSheet && it.visible == SheetVisible::Visible);
    let (names, mut tables): (Vec<_>, _) = (shown.map(|it| it.name.clone()).collect(), Vec::new());
    for name in &names {
        let mut cells = workbook.worksheet_cells_reader(name)?;
        let first = std::iter::from_fn(|| cells.next_cell().ok()?).take(FIRST_CELLS);
        let mut numbers = first.filter(|cell| is_number(text(cell.get_value()).as_bytes()));
        tables.extend(numbers.nth(NUMBERS - 1).map(|_| name));
    }
    if tables.len() > 1 {
        return Err(format!(
            "the sheets {} each have a table; choose one with --sheet",
            listed(tables)
        )
        .into());
    }
    Ok(tables.pop().or(names.first()).ok_or("the workbook has no visible sheet")?.clone())
}

fn text(cell: &DataRef<'_>) -> String {
    match cell {
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => crate::text::number(*number),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Bool(value) => value.to_string().to_uppercase(),
        DataRef::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
        }
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    }
}
