//! The values that `--missing` names.

use arbusto_model::InputType;

use super::number::{Key, Notation};
use super::{unquoted, words};
use crate::table::options::Decimal;

/// What the user says means "missing". Numbers match by value, and text in any case.
#[derive(Clone, Debug, Default)]
pub struct Missing {
    /// As given, but with a decimal point.
    pub given: Vec<String>,
    numbers: Vec<f32>,
    keys: Vec<Key>,
}

impl Missing {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a String>) -> Self {
        let comma = Notation { decimal: Decimal::Comma, grouped: false };
        let mut missing = Self::default();
        for value in values {
            let text = unquoted::text(value.as_bytes());
            let text = comma.plain(text.as_bytes()).map_or(text, |(plain, _)| plain.text().into());
            missing.numbers.extend(Notation::PLAIN.parse(text.as_bytes()));
            missing.keys.push(Key::of(&text.to_lowercase()));
            missing.given.push(text);
        }
        missing
    }

    /// `value`, or NaN if it means "missing".
    #[inline]
    pub fn mask(&self, value: f32) -> f32 {
        if self.numbers.contains(&value) { f32::NAN } else { value }
    }

    /// Whether a number that `input` holds means "missing".
    pub fn reserves(&self, input: InputType) -> bool {
        self.numbers.iter().any(|&number| input.holds(number))
    }

    /// Whether the user has named this text, or this number with a decimal point.
    pub fn names(&self, text: &str) -> bool {
        !self.keys.is_empty() && self.keys.contains(&Key::of(&text.to_lowercase()))
    }

    /// Whether this text among numbers means "missing".
    pub fn among_numbers(&self, text: &str) -> bool {
        words::is_missing_number(text) || self.names(text)
    }
}
