//! Numbers, counts and names as messages print them.

use std::fmt::{Display, LowerExp, Write};

/// The shortest text that reads back as `value`. It has an exponent only if it is far from 1.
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

/// `1 row` or `2 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What one prediction is made for, in the plural.
pub fn row_noun(windowed: bool) -> &'static str {
    if windowed { "windows" } else { "rows" }
}

/// Text in quotes for a message, cut short if it is long.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// A few names for a message.
pub fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(SHOWN).map(|name| quoted(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// ` (did you mean "x"?)` for the candidate that is closest to `word`, or nothing if none is close.
pub fn did_you_mean<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> String {
    let word = word.to_lowercase();
    let distance = |name: &S| strsim::osa_distance(&word, &name.as_ref().to_lowercase());
    let closest = candidates.into_iter().min_by_key(distance);
    let close = closest.filter(|name| distance(name) <= word.chars().count().div_ceil(3));
    close.map(|name| format!(" (did you mean {:?}?)", name.as_ref())).unwrap_or_default()
}

/// The first twenty of `names` as they are, or fewer if they are long, and how many more there are.
pub fn first_of(names: &[String]) -> String {
    let fits = |&count: &usize| names.iter().take(count).map(String::len).sum::<usize>() <= 240;
    match names.split_at_checked((1..=20).take_while(fits).last().unwrap_or(1)) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
