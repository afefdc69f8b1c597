//! Finds where the rows have their times, and reads them.

use super::dialect::Row;
use crate::table::cell::{Cell, Notation, is_number};
use crate::table::heading::{Heading, unix_unit};
use crate::table::text::Record;

/// So many rising whole numbers in a first column without a name are a board's clock.
const RISING_ROWS: usize = 100;
/// Times of day are read without the date and without AM or PM, so they repeat after these seconds.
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
        let first = |row: &Row<'_>| Notation::PLAIN.plain(row.cells[0]).map(|(_, value)| value);
        let unnamed = names.is_empty()
            && rows.len() >= RISING_ROWS
            && rows.iter().filter_map(first).all(|value| value.fract() == 0.0)
            && rows.iter().filter_map(first).is_sorted_by(|a, b| a < b);
        let numbers = row.cells.iter().enumerate().filter(|(_, cell)| is_number(cell)).find_map(
            |(at, cell)| {
                let name = names.get(at).map_or("", String::as_str);
                let heading = Heading::new(name);
                let timed = heading.names_time() && name != "T" && !heading.has(&["date"]);
                let unix = || unix_unit(fast_float2::parse_partial(cell).ok()?.0);
                (timed || (unnamed && at == 0))
                    .then(|| Self::Numbers(at, heading.seconds().or_else(unix)))
            },
        );
        let text = || row.cells.iter().position(|cell| time_of_day(cell).is_some()).map(Self::Text);
        numbers.or_else(text).or_else(|| time_of_day(row.record.stamp).map(|_| Self::Stamp))
    }

    /// The time of a row in the clock's unit, or NaN.
    #[inline]
    pub fn read(self, record: Record<'_>, cells: &[Cell<'_>], notations: &[Notation]) -> f64 {
        let time = match self {
            Self::Numbers(at, _) => cells.get(at).and_then(|cell| notations[at].parse_wide(cell)),
            Self::Text(at) => cells.get(at).and_then(|cell| time_of_day(cell)),
            Self::Stamp => time_of_day(record.stamp),
        };
        time.unwrap_or(f64::NAN)
    }

    /// The time that passes from one reading to another.
    #[inline]
    pub fn step(self, from: f64, to: f64) -> f64 {
        match (self, to - from) {
            (Self::Text(_) | Self::Stamp, step) if step < -HALF_A_DAY / 2.0 => {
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

/// The seconds of the first `H:MM:SS` in a text, with their fraction.
fn time_of_day(text: &[u8]) -> Option<f64> {
    let (before, after) = text.split_at(memchr::memchr(b':', text)?);
    let digit = |byte: &u8| byte.is_ascii_digit().then(|| f64::from(byte - b'0'));
    let [_, m10, m1, b':', s10, s1, rest @ ..] = after else { return None };
    let mut hour_digits = before.iter().rev().map_while(digit);
    let hours = hour_digits.next()? + 10.0 * hour_digits.next().unwrap_or(0.0);
    let minutes = 60.0 * hours + 10.0 * digit(m10)? + digit(m1)?;
    let fraction = if let [b'.' | b',' | b':', digits @ ..] = rest { digits } else { &[] };
    let (fraction, scale) = fraction
        .iter()
        .map_while(digit)
        .fold((0.0, 1.0), |(sum, scale), next| (10.0 * sum + next, 10.0 * scale));
    Some(60.0 * minutes + 10.0 * digit(s10)? + digit(s1)? + fraction / scale)
}
