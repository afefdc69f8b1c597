//! The cells of one training column.
//!
//! What a column is can only be told from all its cells, and standard input cannot be read twice.
//! So every cell takes four bytes: a number, or a NaN whose payload points at a word.

use std::collections::HashMap;

use crate::dataset::Groups;
use crate::table::cell::spelling::{self, Found, Levels, Lookup};
use crate::table::cell::words::{is_decorated_number, is_missing_name, is_missing_number};
use crate::table::cell::{self, Cell, Key, Missing, Notation};
use crate::table::limits;
use crate::text::quoted;
use crate::{Error, Result};

/// The words kept for a feature or a label: enough for several spellings of every class.
const WORDS: usize = 2 * limits::CLASSES;
const FIRST_WORD: u32 = 0x7fc0_0001;
/// Stands for every word that was not kept.
pub const SURPLUS: f32 = f32::from_bits(0x7fff_ffff);

/// The value that stands for the word with this index.
pub fn boxed(word: usize) -> f32 {
    f32::from_bits(FIRST_WORD + word as u32)
}

/// The index of the word that a value stands for. It is past all words for one that was not kept.
#[inline]
pub fn word(value: f32) -> Option<usize> {
    let index = value.to_bits().wrapping_sub(FIRST_WORD);
    (index <= SURPLUS.to_bits() - FIRST_WORD).then_some(index as usize)
}

/// How a column's cells are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// Numbers by their value.
    Values,
    /// Numbers as words too, with all their digits.
    Names,
    /// As `Names`, with room for many more.
    Groups,
}

/// One column's cells.
#[derive(Clone, Debug)]
pub struct Cells {
    pub name: String,
    pub keep: Keep,
    /// For each row a number, a word, or plain NaN for an empty cell.
    pub values: Vec<f32>,
    /// Whether there were too many different words to keep.
    pub overflowed: bool,
    words: HashMap<String, usize>,
}

impl Cells {
    pub fn new(name: &str, keep: Keep) -> Self {
        Self {
            name: name.to_owned(),
            keep,
            values: Vec::new(),
            overflowed: false,
            words: HashMap::new(),
        }
    }

    /// The value that stands for a `cell` that is kept as a word.
    pub fn intern(&mut self, cell: Cell<'_>, notation: Notation) -> f32 {
        let text = match self.keep {
            Keep::Values => cell::text(cell),
            Keep::Names | Keep::Groups => spelling::name(cell, notation),
        };
        let (next, room) =
            (self.words.len(), if self.keep == Keep::Groups { limits::GROUPS } else { WORDS });
        if next < room {
            return boxed(*self.words.entry(text).or_insert(next));
        }
        let known = self.words.get(&text).map(|&index| boxed(index));
        self.overflowed |= known.is_none();
        known.unwrap_or(SURPLUS)
    }

    /// Each word with its number of rows.
    pub fn spellings(&self) -> Vec<(String, u64)> {
        let mut spellings = vec![(String::new(), 0); self.words.len()];
        self.words.iter().for_each(|(text, &index)| spellings[index].0.clone_from(text));
        let values = if spellings.is_empty() { &[] } else { &self.values[..] };
        for index in values.iter().filter_map(|&value| word(value)) {
            spellings.get_mut(index).into_iter().for_each(|(_, rows)| *rows += 1);
        }
        spellings
    }

    /// Whether it has only numbers and empty cells.
    pub fn is_plain(&self) -> bool {
        self.words.is_empty()
    }

    /// Whether any two rows differ.
    pub fn varies(&self) -> bool {
        self.values.windows(2).any(|pair| pair[0].to_bits() != pair[1].to_bits())
    }

    /// Its classes or categories. If it `is_declared` a column of categories, `NA` can be one.
    pub fn levels(&self, missing: &Missing, is_declared: bool) -> Result<Levels> {
        let mut spellings = self.spellings();
        spellings.retain(|(name, rows)| *rows > 0 && !missing.names(name));
        let others =
            || spellings.iter().map(|(name, _)| name).filter(|name| !is_missing_name(name));
        let is_code =
            |name: &String| name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_uppercase());
        let has_codes = others().next().is_some() && others().all(is_code);
        if has_codes && !is_declared && spellings.iter().any(|(name, _)| name == "NA") {
            let name = quoted(&self.name);
            return Err(Error::Data(format!(
                "among the codes in {name}, \"NA\" could be a name or a missing value; give \
                 --categorical {name} or --missing NA"
            )));
        }
        // Among numbers, `none` and `null` may well name the idle class.
        let gap = |name: &str| is_missing_number(name) && !name.starts_with(char::is_alphabetic);
        let numbers = others().filter(|name| matches!(Key::of(name), Key::Number(_))).count();
        let numeric = numbers > 1 && numbers == others().filter(|name| !gap(name)).count();
        let is_missing = |name: &str| {
            (is_missing_name(name) && !(has_codes && name == "NA")) || (numeric && gap(name))
        };
        Ok(Levels::new(&spellings, is_missing))
    }

    /// Numbers the rows by their names. Rows without one form a group of their own.
    pub fn groups(&self) -> Result<Groups> {
        if self.overflowed {
            let (name, limit) = (quoted(&self.name), limits::GROUPS);
            return Err(Error::Data(format!(
                "{name} has more different values than the limit of {limit}"
            )));
        }
        let (spellings, missing) = (self.spellings(), Missing::default());
        let mut names = Levels::new(&spellings, str::is_empty).names();
        let (lookup, nameless) = (Lookup::new(&names, &missing), names.len() as u32);
        let id = |(name, _)| {
            if let Found::Known(id) = lookup.find_name(name, &missing) { id } else { nameless }
        };
        let of_word: Vec<_> = spellings.into_iter().map(id).collect();
        let ids: Vec<_> = self
            .values
            .iter()
            .map(|&value| word(value).map_or(nameless, |at| of_word[at]))
            .collect();
        names.extend(ids.contains(&nameless).then(|| "(empty)".to_owned()));
        Ok(Groups { names, ids })
    }
}

/// How many numbers and which words a column has.
pub struct CellCounts {
    pub numbers: u64,
    /// The cells that are no numbers and do not mean "missing" among numbers.
    pub words: u64,
    /// The different ones of those that were kept, each with its rows.
    pub different: Vec<(String, u64)>,
    /// The row of the first.
    pub first_word: Option<usize>,
}

impl CellCounts {
    pub fn new(cells: &Cells, missing: &Missing) -> Self {
        let mut different = cells.spellings();
        let gaps: Vec<_> = different.iter().map(|(text, _)| missing.among_numbers(text)).collect();
        different.retain(|(text, rows)| *rows > 0 && !missing.among_numbers(text));
        let values = if gaps.is_empty() { &[] } else { &cells.values[..] };
        let is_word =
            |value: &f32| word(*value).is_some_and(|index| gaps.get(index) != Some(&true));
        Self {
            numbers: cells.values.iter().filter(|value| !value.is_nan()).count() as u64,
            words: values.iter().filter(|value| is_word(value)).count() as u64,
            different,
            first_word: values.iter().position(is_word),
        }
    }

    /// Whether most cells of the column are words that pass `test`.
    pub fn mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        let first = || self.different.iter().take(64);
        let passed: u64 = first().filter(|(text, _)| test(text)).map(|(_, rows)| rows).sum();
        self.words > self.numbers && 2 * passed > first().map(|(_, rows)| rows).sum()
    }

    /// Whether the column holds measurements with units or the like, which as categories would
    /// lose their order. A few, such as `5V` and `12V`, are settings.
    pub fn is_decorated_numbers(&self) -> bool {
        let has_fraction = self.different.iter().any(|(text, _)| text.contains(['.', ',']));
        self.different.len() > if has_fraction { 4 } else { 8 } && self.mostly(is_decorated_number)
    }
}
