//! Makes a column of cells numbers or categories, or leaves it out.

use std::collections::HashMap;

use arbusto_model::InputType;
use arbusto_model::about::ColumnInfo;

use super::bookkeeping;
use super::census::Census;
use super::gather::{Cells, word};
use super::limits;
use super::missing::Missing;
use super::roles::Candidate;
use super::spelling::Levels;
use super::summary::Omission;
use super::words::{is_dressed_number, is_failure, is_missing_name, is_ratio, is_timestamp};
use crate::dataset::Column;
use crate::text::quoted;
use crate::{Error, Result};

/// Text needs this many rows to show that it never repeats.
const ID_ROWS: u64 = 20;
/// The most different numbers among categories, as in gears `N`, `1`, `2`, ...
const NUMBERED_CATEGORIES: usize = 32;
/// The most different ratios that are taken for settings.
const RATIOS: usize = 8;
/// What devices and loggers write when they have no reading.
const SENTINELS: [f32; 14] = [
    -99999.0, -32768.0, -9999.0, -999.99, -999.9, -999.0, -200.0, -127.0, -99.9, -99.0, 999.0,
    9999.0, 65535.0, 99999.0,
];

/// What a column turns out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Any word in it is a fault of its row.
    Numbers,
    Categories,
    /// Measurements that cannot be read as they are written.
    DressedNumbers,
    Omitted(Omission),
    /// It looks like a counter or a remark, but is used if there is nothing else.
    Doubtful(Omission),
}

impl Kind {
    /// Judges a column. `name` is `None` in a file without a header.
    pub fn of(cells: &Cells, census: &Census, candidate: Candidate, name: Option<&str>) -> Self {
        let named = census.spellings.iter().any(|(text, rows)| *rows > 0 && !is_missing_name(text));
        if census.numbers == 0 && census.words == 0 && !candidate.wanted {
            return Self::Omitted(Omission::Empty);
        }
        if candidate.categorical || (census.numbers == 0 && census.words == 0 && named) {
            return Self::Categories;
        }
        if census.words <= census.numbers && !has_numbered_categories(cells, census) {
            return match bookkeeping::judge(name, cells.column == 0, &cells.values)
                .filter(|_| !candidate.wanted)
            {
                Some(verdict) if verdict.named => Self::Omitted(verdict.omission),
                Some(verdict) => Self::Doubtful(verdict.omission),
                None => Self::Numbers,
            };
        }
        if has_timestamps(census, name) && !has_ratios(cells, census, name) {
            return if candidate.wanted {
                Self::Categories
            } else {
                Self::Omitted(Omission::Timestamp)
            };
        }
        let different = census.different_words().count() as u64;
        let unique =
            cells.overflowed || (census.words >= ID_ROWS && 10 * different >= 9 * census.words);
        let id =
            name.is_some_and(bookkeeping::is_id_name) && different == census.words && different > 2;
        if id && !candidate.wanted {
            Self::Omitted(Omission::Id)
        } else if census.is_dressed_numbers() {
            Self::DressedNumbers
        } else if unique && !candidate.wanted && census.numbers <= census.words / 10 {
            Self::Omitted(Omission::Id)
        } else if census.numbers > 0 && !has_numbered_categories(cells, census) {
            Self::Numbers
        } else if !candidate.wanted
            && name.is_some_and(|name| bookkeeping::names_stretches(name, cells))
        {
            Self::Omitted(Omission::Stretch)
        } else if !candidate.wanted && !cells.varies() {
            Self::Doubtful(Omission::Constant)
        } else {
            Self::Categories
        }
    }
}

/// Whether a column of text holds dates or times. Under a name such as `date`, any digit shows it.
fn has_timestamps(census: &Census, name: Option<&str>) -> bool {
    let named = name.is_some_and(bookkeeping::names_clock);
    let dated =
        |text: &str| is_timestamp(text) || (named && text.contains(|c: char| c.is_ascii_digit()));
    // A spreadsheet shows `########` for a date that is wider than its column.
    census.mostly(|text| dated(text) || text.starts_with("###"))
        && census.different_words().any(|(text, _)| dated(text))
}

/// Whether a column's few values such as `1:20` are ratios. A time does not keep coming back.
fn has_ratios(cells: &Cells, census: &Census, name: Option<&str>) -> bool {
    let texts: Vec<_> = census.different_words().take(RATIOS + 1).map(|(text, _)| text).collect();
    texts.len() <= RATIOS
        && !name.is_some_and(bookkeeping::hints_at_bookkeeping)
        && texts.iter().all(|text| is_ratio(text))
        && (cells.changes() >= 2 * texts.len() || texts.iter().all(|text| text.starts_with("1:")))
}

/// Whether a column's few small whole numbers are names, like the words that are common among them.
fn has_numbered_categories(cells: &Cells, census: &Census) -> bool {
    let failure = |text: &str| {
        is_failure(text)
            || (is_dressed_number(text) && !text.starts_with(|c: char| c.is_ascii_digit()))
    };
    if census.words < 3
        || 5 * census.words < census.numbers
        || census.different_words().any(|(text, _)| failure(text))
    {
        return false;
    }
    let mut seen = Vec::new();
    cells.values.iter().filter(|value| !value.is_nan()).all(|&value| {
        if !seen.contains(&value) {
            seen.push(value);
        }
        seen.len() <= NUMBERED_CATEGORIES && InputType::I16.holds(value)
    })
}

/// The values of a numeric column, with plain NaN for each word that meant "missing".
pub fn numbers(mut values: Vec<f32>) -> Vec<f32> {
    values.iter_mut().for_each(|value| *value = if value.is_nan() { f32::NAN } else { *value });
    values.shrink_to_fit();
    values
}

/// A note on a value that lies far from the rest and is often written for "no reading".
pub fn sentinel(name: &str, values: &[f32]) -> Option<String> {
    let range = |without: f32| {
        let rest = values.iter().filter(|&&value| value != without);
        rest.fold((f32::INFINITY, f32::NEG_INFINITY), |(low, high), &value| {
            (if value < low { value } else { low }, if value > high { value } else { high })
        })
    };
    let (least, greatest) = range(f32::NAN);
    let value =
        [least, greatest].into_iter().filter(|value| SENTINELS.contains(value)).find(|&value| {
            let (low, high) = range(value);
            let gap = (low - value).max(value - high);
            low < high && (gap > high - low || (value < 0.0 && low > value / 10.0))
        })?;
    Some(format!(
        "{} has the value {value}, far from its other values; if that means \"no reading\", give --missing {value}",
        quoted(name)
    ))
}

/// A column of categories, and remarks on their spelling.
pub fn categories(
    mut cells: Cells,
    name: &str,
    missing: &Missing,
    input: InputType,
) -> Result<(Column, Vec<String>)> {
    let mut values = std::mem::take(&mut cells.values);
    let mut numbered = HashMap::new();
    for value in values.iter_mut().filter(|value| !value.is_nan()) {
        *value =
            *numbered.entry(value.to_bits()).or_insert_with(|| cells.intern(value.to_string()));
    }
    cells.values = values;
    let levels = Levels::new(&cells.spellings(), missing);

    // The device takes a reserved value for "missing" in every column, so no category may have it
    // as its index, and nor may the unseen one. The value itself fills that place in the list.
    let (mut categories, mut indices) = (Vec::new(), Vec::new());
    for name in levels.names.into_iter().map(Some).chain([None]) {
        while missing.mask(categories.len() as f32).is_nan() {
            categories.push(categories.len().to_string());
        }
        indices.push(categories.len() as f32);
        categories.extend(name);
    }
    let limit = limits::CATEGORIES.min(input.range().1 as usize);
    if cells.overflowed || categories.len() > limit {
        return Err(Error::Data(format!(
            "{} has more categories than the limit of {limit}; leave it out with --ignore",
            quoted(name)
        )));
    }
    let level = |value: f32| *levels.of.get(word(value)?)?;
    let values =
        cells.values.iter().map(|&value| level(value).map_or(f32::NAN, |at| indices[at as usize]));
    let column =
        Column { info: ColumnInfo { name: name.to_owned(), categories }, values: values.collect() };
    Ok((column, levels.remarks))
}
