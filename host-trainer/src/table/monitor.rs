//! The time that a serial monitor writes before each line that it receives.
//!
//! No delimiter follows it, so it would make the first reading pass for a timestamp.

use super::Delimiter;

/// The length of the stamp at the start of `text`, or 0 if there is none.
///
/// The Arduino IDE writes `12:00:01.250 -> `, PlatformIO `12:00:01.250 > `, and terminals
/// `[2024-03-01 12:00:01.250] `. Between spaces, the last is a column like any other.
#[inline]
pub fn stamp(text: &[u8], delimiter: Delimiter) -> usize {
    let length = match (text, delimiter) {
        ([b'0'..=b'9', b'0'..=b'9', b':', ..], _) => arrowed(text),
        ([b'[', ..], Delimiter::Byte(byte)) => bracketed(text, byte),
        _ => None,
    };
    length.unwrap_or(0)
}

fn arrowed(text: &[u8]) -> Option<usize> {
    let clock = text.iter().position(|byte| !byte.is_ascii_digit() && !b":.".contains(byte))?;
    let arrow = [" ->", " >"].iter().find(|arrow| text[clock..].starts_with(arrow.as_bytes()))?;
    Some(clock + arrow.len())
}

fn bracketed(text: &[u8], delimiter: u8) -> Option<usize> {
    let in_time = |byte: &&u8| byte.is_ascii_digit() || b":.-/ T".contains(byte);
    let close = 1 + text[1..].iter().take_while(in_time).count();
    let next = text[close..].strip_prefix(b"]")?.iter().find(|&&byte| byte != b' ');
    (text[..close].contains(&b':') && next != Some(&delimiter)).then_some(close + 1)
}
