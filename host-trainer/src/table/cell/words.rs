//! What kind of thing a cell of text names.

use unicode_normalization::UnicodeNormalization;

use super::number::{Notation, is_number};
use crate::table::options::Decimal;
use crate::text::quoted;

/// Whether text means "missing" even among labels and categories, where `none`, `null` and `-`
/// are names like any other.
pub fn is_missing_name(text: &str) -> bool {
    matches!(text, "" | "?" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "NAN")
}

/// Whether text means "missing" among numbers.
pub fn is_missing_number(text: &str) -> bool {
    const WORDS: [&str; 14] = [
        "na",
        "n/a",
        "nan",
        "-nan",
        "-nan(ind)",
        "null",
        "none",
        "-",
        "--",
        "\u{2013}",
        "\u{2014}",
        "#div/0!",
        "#value!",
        "#num!",
    ];
    is_missing_name(text) || WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// Whether text is recognisable as a unit on its own: `g`, `mV`, `[bar]`, `m/s`, `°C`.
pub fn is_unit(text: &str) -> bool {
    const LONGER: &str = "hpa kpa bar mbar psi rpm ppm ppb lux deg degc degrees celsius fahrenheit \
                          percent meters metres inches mph dps rad khz dbm mah bpm volts amps ohms grams";
    text.len() <= 2
        || text.contains(|c: char| "[(/%°µ".contains(c))
        || text.starts_with("--")
        || LONGER.split(' ').any(|unit| unit.eq_ignore_ascii_case(text))
}

/// Whether text is a date or a time of day.
pub fn is_timestamp(text: &str) -> bool {
    const MONTHS: &str =
        "january february march april may june july august september october november december";
    let clock = |part: &[u8]| matches!(part, [b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']);
    let numbers: Vec<_> =
        text.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
    let lengths: Vec<_> = numbers.iter().map(|part| part.len()).collect();
    let date =
        matches!(lengths[..], [4, 1..=2, 1..=2, ..] | [1..=2, 1..=2, 4, ..] | [8, 4..=6, ..])
            || (matches!(lengths[..], [1..=2, 1..=2, 2]) && text.contains('/'))
            || (lengths == [2, 2, 2] && text.len() == 8 && text.contains(['.', '-']));
    // Beside a year, three letters will do, which takes in many months of other languages.
    let letters = if lengths.contains(&4) { 3 } else { usize::MAX };
    let names_month = |word: &str| {
        let start = word.chars().take(letters).collect::<String>().to_lowercase();
        start.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(&start))
    };
    text.as_bytes().windows(4).any(clock)
        || (date && text.starts_with(|c: char| c.is_ascii_digit()))
        || (numbers.len() >= 2 && text.split(|c: char| !c.is_alphabetic()).any(names_month))
}

/// Whether text is a number with signs around it, such as `12.5 V`, `$3`, `(4.5)`, `ax:0.2` or `0x1f`, and
/// not a code such as `A12`.
pub fn is_decorated_number(text: &str) -> bool {
    let text: String = text.nfkc().collect();
    let is_digit = |c: char| c.is_ascii_digit();
    let (Some(first), Some(last)) = (text.find(is_digit), text.rfind(is_digit)) else {
        return false;
    };
    let hexadecimal =
        text.strip_prefix("0x").is_some_and(|rest| u32::from_str_radix(rest, 16).is_ok());
    let before = &text[..first];
    let code = before.contains(char::is_alphabetic) && !before.contains([':', '=']);
    hexadecimal || (!code && !before.contains('#') && is_number(&text.as_bytes()[first..=last]))
}

/// Why `text` cannot be read as a number, and what to do about it.
pub fn not_a_number(text: &str, notation: Notation) -> String {
    let shown = quoted(text);
    if is_number(text.as_bytes()) {
        let mark = if notation.decimal == Decimal::Point { "point" } else { "comma" };
        return format!(
            "{shown} is not written like the column's other numbers, which have a decimal {mark}; \
             give the decimal mark with --decimal"
        );
    }
    let cause = if text.parse::<f64>().is_ok() || notation.plain(text.as_bytes()).is_some() {
        "is infinite, or too large for a 32-bit float"
    } else if is_decorated_number(text) {
        "is not a plain number; remove the unit or signs around it"
    } else {
        "is not a number"
    };
    format!("{shown} {cause}; if it means that there is no value, give --missing {shown}")
}
