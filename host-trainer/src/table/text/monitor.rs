//! What a terminal and a board's boot loader add to the lines that a program prints.

use crate::table::options::Delimiter;

/// How the lines start that PuTTY, miniterm, Zephyr and the boot loaders of ESP chips write.
const BANNERS: [&str; 15] = [
    "=~=~=~",
    "--- Miniterm",
    "--- Terminal",
    "--- Quit:",
    "*** Booting",
    "ets J",
    "ESP-ROM:",
    "rst:0x",
    "configsip:",
    "SPIWP:0x",
    "clk_drv:0x",
    "mode:DIO",
    "mode:QIO",
    "load:0x",
    "entry 0x",
];

/// Whether a line is part of the banner of a terminal or a boot loader.
#[inline]
pub fn is_banner(line: &[u8]) -> bool {
    !line.first().is_some_and(u8::is_ascii_digit)
        && BANNERS.iter().any(|start| line.starts_with(start.as_bytes()))
}

/// Whether a line looks like a comment without the table around it. `#N/A` and `#3` do not.
pub fn is_comment(line: &[u8]) -> bool {
    // Some editors still end a file with Ctrl-Z.
    let hashes = line.iter().take_while(|&&byte| byte == b'#').count();
    (hashes > 0 && matches!(line.get(hashes), None | Some(b' ')))
        || matches!(line, [b'/', b'/', ..] | [b'`', b'`', b'`', ..] | [0x1a])
}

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
    let in_time = |byte: &&u8| byte.is_ascii_digit() || b":.,-/ T".contains(byte);
    let close = 1 + text[1..].iter().take_while(in_time).count();
    let next = text[close..].strip_prefix(b"]")?.iter().find(|&&byte| byte != b' ');
    (text[..close].contains(&b':') && next != Some(&delimiter)).then_some(close + 1)
}
