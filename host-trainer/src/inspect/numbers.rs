//! Numbers as people read them: with an exponent only where they are far from 1.

use std::fmt::{Display, LowerExp};

/// The shortest text that reads back as `value`.
pub fn number<N: Copy + Display + LowerExp + Into<f64>>(value: N) -> String {
    let size = value.into().abs();
    if size == 0.0 || (0.99e-4..1e9).contains(&size) {
        value.to_string()
    } else {
        format!("{value:e}")
    }
}

/// `value`, rounded to at most this many significant `digits`.
pub fn significant(value: f64, digits: usize) -> String {
    number(format!("{value:.*e}", digits.saturating_sub(1)).parse().unwrap_or(value))
}

/// A score to four decimals. One that rounds to 0 has no sign.
pub fn four_decimals(score: f64) -> String {
    format!("{:.4}", if score.abs() < 0.5e-4 { 0.0 } else { score })
}
