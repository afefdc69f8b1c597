//! How many numbers and which words a column has.

use super::gather::{Cells, Gathered, word};
use super::missing::Missing;
use super::words;
use crate::Error;

/// A count of one column's cells.
#[derive(Clone, Debug)]
pub struct Census {
    pub numbers: u64,
    /// The cells that are no numbers and do not mean "missing" among numbers.
    pub words: u64,
    /// Each word that was kept, with its rows.
    pub spellings: Vec<(String, u64)>,
    /// For each spelling, whether it means "missing" among numbers.
    gaps: Vec<bool>,
}

impl Census {
    pub fn new(cells: &Cells, missing: &Missing) -> Self {
        let spellings = cells.spellings();
        let gaps: Vec<_> = spellings.iter().map(|(text, _)| missing.among_numbers(text)).collect();
        let numbers = cells.values.iter().filter(|value| !value.is_nan()).count() as u64;
        let mut census = Self { numbers, words: 0, spellings, gaps };
        census.words = census.rows_with_words(cells).count() as u64;
        census
    }

    /// The different words.
    pub fn different_words(&self) -> impl Iterator<Item = &(String, u64)> {
        let all = self.spellings.iter().zip(&self.gaps);
        all.filter(|&((_, rows), &gap)| *rows > 0 && !gap).map(|(spelling, _)| spelling)
    }

    /// Whether most cells of the column are words that pass `test`.
    pub fn mostly(&self, test: impl Fn(&str) -> bool) -> bool {
        let (mut passed, mut all) = (0, 0);
        for (text, rows) in self.different_words().take(64) {
            (passed, all) = (passed + if test(text) { *rows } else { 0 }, all + rows);
        }
        self.words > self.numbers && 2 * passed > all
    }

    /// Whether the column holds measurements with units or the like, which as categories would
    /// lose their order. A few, such as `5V` and `12V`, are settings.
    pub fn is_dressed_numbers(&self) -> bool {
        let fraction = |(text, _): &(String, u64)| text.contains(['.', ',']);
        let settings = if self.different_words().any(fraction) { 4 } else { 8 };
        self.different_words().count() > settings && self.mostly(words::is_dressed_number)
    }

    /// The rows that have a word.
    pub fn rows_with_words(&self, cells: &Cells) -> impl Iterator<Item = usize> {
        let values = if self.gaps.is_empty() { &[] } else { &cells.values[..] };
        let is_word =
            |value: f32| word(value).is_some_and(|index| self.gaps.get(index) != Some(&true));
        (0..values.len()).filter(move |&row| is_word(values[row]))
    }

    /// The error for the word in `row` of a numeric column, ending in `advice`.
    pub fn stray(&self, table: &Gathered, cells: &Cells, row: usize, advice: &str) -> Error {
        let text = word(cells.values[row]).and_then(|index| self.spellings.get(index));
        let cause =
            words::not_a_number(text.map_or("...", |(text, _)| text), table.file(row).notation);
        table.error(row, cells.column, cause + advice)
    }
}
