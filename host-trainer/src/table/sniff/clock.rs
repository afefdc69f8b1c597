//! Finds where the rows have their times, and reads them.

use super::dialect::Row;
use crate::table::cell::{Cell, Notation, is_number};
use crate::table::heading::{Heading, unix_unit};
use crate::table::text::Record;

/// So many rising whole numbers in a first column without a name are a board's clock.
const RISING_ROWS: usize = 100;
/// A time without a date, and without AM or PM, may start again after these seconds.
const HALF_A_DAY: f64 = 43_200.0;

/// Where the times are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clock {
    /// A column of numbers, with the seconds in one unit if the file shows them.
    Numbers(usize, Option<f64>),
    /// A column with a time of day.
    Text(usize),
    /// The stamp of a serial monitor.
    Stamp,
}

impl Clock {
    /// Looks at the first `rows`. There are no `names` in a file without a header.
    pub fn find(names: &[String], rows: &[Row<'_>]) -> Option<Self> {
        let row = rows.get(rows.len() / 2)?;
        let first = |at: usize| Notation::PLAIN.plain(rows[at].cells[0]).map(|(_, value)| value);
        Self::in_columns(names, &row.cells, rows.len(), first)
            .or_else(|| seconds_in(row.record.stamp).map(|_| Self::Stamp))
    }

    /// Looks at the `cells` of the middle one of so many `rows`, and at the `first` number of each.
    pub fn in_columns(
        names: &[String],
        cells: &[Cell<'_>],
        rows: usize,
        first: impl Fn(usize) -> Option<f64>,
    ) -> Option<Self> {
        let unnamed = names.is_empty()
            && rows >= RISING_ROWS
            && (0..rows).filter_map(&first).is_sorted_by(|a, b| a < b)
            && (0..rows).filter_map(&first).all(|value| value.fract() == 0.0);
        let numbers =
            cells.iter().enumerate().filter(|(_, cell)| is_number(cell)).find_map(|(at, cell)| {
                let name = names.get(at).map_or("", String::as_str);
                let heading = Heading::new(name);
                let timed = heading.names_time() && name != "T" && !heading.has(&["date"]);
                let unix = || unix_unit(fast_float2::parse_partial(cell).ok()?.0);
                (timed || (unnamed && at == 0))
                    .then(|| Self::Numbers(at, heading.seconds().or_else(unix)))
            });
        numbers.or_else(|| cells.iter().position(|cell| seconds_in(cell).is_some()).map(Self::Text))
    }

    /// The column that has the times.
    pub fn column(self) -> Option<usize> {
        match self {
            Self::Numbers(at, _) | Self::Text(at) => Some(at),
            Self::Stamp => None,
        }
    }

    /// The time of a row in the clock's unit, or NaN.
    #[inline]
    pub fn read(self, record: Record<'_>, cells: &[Cell<'_>], notations: &[Notation]) -> f64 {
        match self.column() {
            Some(at) => cells.get(at).map_or(f64::NAN, |cell| self.read_cell(cell, notations[at])),
            None => self.read_cell(record.stamp, Notation::PLAIN),
        }
    }

    /// As [`Clock::read`], for the cell or the stamp that has the time.
    #[inline]
    pub fn read_cell(self, cell: Cell<'_>, notation: Notation) -> f64 {
        let time = match self {
            Self::Numbers(..) => notation.parse_wide(cell),
            Self::Text(_) | Self::Stamp => seconds_in(cell),
        };
        time.unwrap_or(f64::NAN)
    }

    /// The time that passes from one reading to another.
    #[inline]
    pub fn step(self, from: f64, to: f64) -> f64 {
        match (self, to - from) {
            (Self::Text(_) | Self::Stamp, step)
                if step < -HALF_A_DAY / 2.0 && (0.0..=2.0 * HALF_A_DAY).contains(&from) =>
            {
                step.rem_euclid(HALF_A_DAY)
            }
            (_, step) => step,
        }
    }

    /// The seconds in one unit, if the file shows them.
    pub fn seconds(self) -> Option<f64> {
        if let Self::Numbers(_, seconds) = self { seconds } else { Some(1.0) }
    }
}

/// The seconds of the first time in a text: `H:MM:SS.f`, `H:MM` after a date, or `MM:SS.f`. A date
/// counts if it starts with its year, since otherwise the day and the month cannot be told apart.
fn seconds_in(text: &[u8]) -> Option<f64> {
    let (before, after) = text.split_at(memchr::memchr(b':', text)?);
    let digits = before.iter().rev().take(2).take_while(|byte| byte.is_ascii_digit()).count();
    let (date, first) = before.split_at(before.len() - digits);
    let (first, second) = (number(first)?, number(after.get(1..3)?)?);
    let hours = match after {
        [.., half @ (b'A' | b'P' | b'a' | b'p'), b'M' | b'm'] => {
            first % 12.0 + if half.eq_ignore_ascii_case(&b'p') { 12.0 } else { 0.0 }
        }
        _ => first,
    };
    let to_minute = 86_400.0 * days(date).unwrap_or(0.0) + 3_600.0 * hours + 60.0 * second;
    let (whole, rest) = match &after[3..] {
        [b':', rest @ ..] => (to_minute + number(rest.get(..2)?)?, &rest[2..]),
        rest @ [b'.' | b',', ..] if date.is_empty() => (60.0 * first + second, rest),
        rest if date.iter().filter(|byte| byte.is_ascii_digit()).count() >= 4 => (to_minute, rest),
        _ => return None,
    };
    let [b'.' | b',' | b':', rest @ ..] = rest else { return Some(whole) };
    let fraction = &rest[..rest.iter().take(9).take_while(|byte| byte.is_ascii_digit()).count()];
    Some(whole + number(fraction).unwrap_or(0.0) / f64::from(10_u32.pow(fraction.len() as u32)))
}

/// The number of the day in `2024-03-01 `, from an arbitrary start.
fn days(date: &[u8]) -> Option<f64> {
    let [.., y0, y1, y2, y3, b'-' | b'/', m0, m1, b'-' | b'/', d0, d1, _] = *date else {
        return None;
    };
    let (year, month) = (number(&[y0, y1, y2, y3])? as i32, number(&[m0, m1])? as i32);
    // Years start in March here, which puts the leap day last.
    let (year, month) = (year - i32::from(month < 3), (month + 9) % 12);
    let days = 365 * (year - 2000) + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5;
    Some(f64::from(days) + number(&[d0, d1])?)
}

/// The value of one to nine digits.
fn number(digits: &[u8]) -> Option<f64> {
    let add =
        |sum: u32, byte: &u8| byte.is_ascii_digit().then(|| 10 * sum + u32::from(byte - b'0'));
    digits.first().and(digits.iter().try_fold(0, add)).map(f64::from)
}
