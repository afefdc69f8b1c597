//! One column of a table in memory.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use crate::table::cell::Cell;

/// Stands for a cell whose value must be taken from its text.
const TEXT: f32 = f32::INFINITY;
/// Keys below this, such as the indices of words, are remembered without hashing.
const SMALL_KEYS: usize = 256;

/// A type of number that a [`Series`] can hold: a primitive integer or float.
pub trait Number: Copy + std::fmt::Debug + 'static {
    /// The `f32` that its text would be read as, or infinity to have the text read.
    #[doc(hidden)]
    fn nearest(self) -> f32;

    /// What only equal numbers have in common.
    #[doc(hidden)]
    fn key(self) -> u64;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Number for $integer {
            #[inline]
            fn nearest(self) -> f32 {
                self as f32
            }

            fn key(self) -> u64 {
                self as u64
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, i8, i16, i32, i64);

impl Number for f32 {
    #[inline]
    fn nearest(self) -> f32 {
        // The reader gives the payload of a NaN a meaning.
        if self.is_nan() { f32::NAN } else { self }
    }

    fn key(self) -> u64 {
        self.to_bits().into()
    }
}

impl Number for f64 {
    #[inline]
    fn nearest(self) -> f32 {
        // Halfway between two `f32`, the shortest text lies to one side and is rounded that way.
        const LAST_PLACE: u64 = 1 << (f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS);
        if self.to_bits() % LAST_PLACE == LAST_PLACE / 2 { TEXT } else { (self as f32).nearest() }
    }

    fn key(self) -> u64 {
        self.to_bits()
    }
}

/// The cells of a series, whatever their type.
trait Cells: Sync {
    /// The number in each of `rows`: NaN if it is missing, and infinite if only its text can tell.
    fn numbers(&self, rows: Range<usize>) -> Vec<f32>;
    /// What only cells with the same text have in common.
    fn key(&self, row: usize) -> u64;
    /// The cell as a file would have it.
    fn text(&self, row: usize) -> Cow<'_, str>;
}

struct Numbers<F>(F);

impl<T: Number, F: Fn(usize) -> T + Sync> Cells for Numbers<F> {
    fn numbers(&self, rows: Range<usize>) -> Vec<f32> {
        rows.map(|row| self.0(row).nearest()).collect()
    }

    fn key(&self, row: usize) -> u64 {
        self.0(row).key()
    }

    fn text(&self, row: usize) -> Cow<'_, str> {
        let number = self.0(row);
        if number.nearest().is_nan() { "".into() } else { format!("{number:?}").into() }
    }
}

struct Words<F>(Vec<String>, F);

impl<F: Fn(usize) -> usize + Sync> Cells for Words<F> {
    fn numbers(&self, rows: Range<usize>) -> Vec<f32> {
        vec![TEXT; rows.len()]
    }

    fn key(&self, row: usize) -> u64 {
        self.1(row).min(self.0.len()) as u64
    }

    fn text(&self, row: usize) -> Cow<'_, str> {
        self.0.get(self.1(row)).map_or("", String::as_str).into()
    }
}

/// A column that is read where it lies. Each cell means what its text would mean in a file.
pub struct Series<'a> {
    /// Its name, if it has one.
    pub name: Option<String>,
    /// Whether it holds categories even if they are numbers, as with `--categorical`.
    pub is_categorical: bool,
    rows: usize,
    cells: Box<dyn Cells + 'a>,
}

impl<'a> Series<'a> {
    /// A column of so many `rows`, with the `number` of each. NaN is a missing value.
    pub fn numbers<T: Number>(rows: usize, number: impl Fn(usize) -> T + Sync + 'a) -> Self {
        Self { name: None, is_categorical: false, rows, cells: Box::new(Numbers(number)) }
    }

    /// A column of so many `rows`, with the `index` of each one's text among `words`. An index past
    /// them is a missing value.
    pub fn words(
        rows: usize,
        words: &[String],
        index: impl Fn(usize) -> usize + Sync + 'a,
    ) -> Self {
        let words = words.iter().map(|word| as_cell(word)).collect();
        Self { name: None, is_categorical: false, rows, cells: Box::new(Words(words, index)) }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub(crate) fn text(&self, row: usize) -> Cow<'_, str> {
        self.cells.text(row)
    }

    /// Whether a row has nothing in its cell.
    pub(crate) fn is_empty(&self, row: usize) -> bool {
        match self.cells.numbers(row..row + 1)[0] {
            TEXT => self.text(row).is_empty(),
            number => number.is_nan(),
        }
    }

    /// The values of `rows`, if each is a finite number or NaN. This is quicker than [`Series::convert`].
    pub(crate) fn plain_numbers(&self, rows: Range<usize>) -> Option<Vec<f32>> {
        let values = self.cells.numbers(rows);
        (!values.iter().fold(false, |found, value| found | value.is_infinite())).then_some(values)
    }

    /// A value for each of `rows`. It is what `number` makes of a finite number or of NaN. Where that
    /// declines, and for text, it is what `word` makes of the first row that has the same cell.
    pub(crate) fn convert<E>(
        &self,
        rows: Range<usize>,
        number: impl Fn(f32) -> Option<f32>,
        mut word: impl FnMut(usize, Cell<'_>) -> Result<f32, E>,
    ) -> Result<Vec<f32>, E> {
        let mut values = self.cells.numbers(rows.clone());
        let (mut small, mut large) = ([None; SMALL_KEYS], HashMap::new());
        for (value, row) in values.iter_mut().zip(rows) {
            if !value.is_infinite()
                && let Some(converted) = number(*value)
            {
                *value = converted;
                continue;
            }
            let known = match self.cells.key(row) {
                key if key < SMALL_KEYS as u64 => &mut small[key as usize],
                key => large.entry(key).or_insert(None),
            };
            *value = match *known {
                Some(value) => value,
                None => *known.insert(word(row, self.text(row).as_bytes())?),
            };
        }
        Ok(values)
    }
}

/// Text as a [`Cell`] holds it.
pub(crate) fn as_cell(text: &str) -> String {
    if text.contains('"') {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text.trim().into()
    }
}
