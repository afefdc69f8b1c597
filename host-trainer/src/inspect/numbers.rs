//! Numbers as people read them: with an exponent only where they are far from 1.

use std::fmt::{Display, LowerExp, Write};

/// The shortest text that reads back as `value`.
pub fn number<N: Copy + Display + LowerExp + Into<f64>>(value: N) -> String {
    let mut text = String::new();
    push_number(&mut text, value);
    text
}

/// Appends the [`number`] for `value`.
pub fn push_number<N: Copy + Display + LowerExp + Into<f64>>(text: &mut String, value: N) {
    let size = value.into().abs();
    let plain = size == 0.0 || (0.99e-4..1e9).contains(&size);
    let written = if plain { write!(text, "{value}") } else { write!(text, "{value:e}") };
    written.expect("a string takes any text");
}

/// `value`, rounded to at most this many significant `digits`.
pub fn significant(value: f64, digits: usize) -> String {
    number(format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value))
}

/// A score to four decimals. One that rounds to 0 has no sign.
pub fn four_decimals(score: f64) -> String {
    format!("{:.4}", if score.abs() < 0.5e-4 { 0.0 } else { score })
}
