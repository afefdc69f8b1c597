//! The text that a cell stands for.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::output::needs_guard;

/// A cell's bytes without padding. Quotes are gone too, unless the text has doubled ones inside.
pub type Cell<'a> = &'a [u8];

/// A cell with its doubled quotes undone.
pub fn unquote(cell: Cell<'_>) -> Cow<'_, str> {
    match cell {
        [b'"', inner @ .., b'"'] => String::from_utf8_lossy(inner).replace("\"\"", "\"").into(),
        _ => String::from_utf8_lossy(cell),
    }
}

/// Text without padding of any kind, and without the colour codes that a serial monitor's log keeps.
pub fn unpadded(text: &str) -> Cow<'_, str> {
    let padding = |c: char| c.is_whitespace() || c == '\u{feff}';
    match console::strip_ansi_codes(text) {
        Cow::Borrowed(text) => text.trim_matches(padding).into(),
        Cow::Owned(text) => text.trim_matches(padding).to_owned().into(),
    }
}

/// The text that a cell stands for: unpadded, with composed accents, and without the apostrophe
/// that guards a formula.
pub fn text(cell: Cell<'_>) -> String {
    let text = unquote(cell);
    let text = &*unpadded(&text);
    let text = text.strip_prefix('\'').filter(|bare| needs_guard(bare)).unwrap_or(text);
    if text.is_ascii() { text.to_owned() } else { text.nfc().collect() }
}

/// Text without regard to case, the width of letters, spacing and a closing full stop.
pub fn fold(text: &str) -> String {
    let text = if text.is_ascii() { Cow::from(text) } else { text.nfkc().collect() };
    let words: Vec<_> = text.trim_end_matches('.').split_whitespace().collect();
    words.join(" ").to_lowercase()
}
