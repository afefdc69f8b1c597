//! Numbers as each locale writes them.

use super::unquoted::{Cell, unpadded};
use crate::table::options::Decimal;

/// How a column writes its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Notation {
    pub decimal: Decimal,
    /// Whether the other mark may separate thousands. A space or an apostrophe always may.
    pub grouped: bool,
}

/// A number in the notation that Rust parses.
pub struct Plain {
    bytes: [u8; 64],
    length: usize,
}

impl Plain {
    fn push(&mut self, bytes: &[u8]) -> Option<()> {
        self.bytes.get_mut(self.length..self.length + bytes.len())?.copy_from_slice(bytes);
        self.length += bytes.len();
        Some(())
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.bytes[..self.length]).unwrap_or_default()
    }
}

const GROUP_MARKS: [&str; 6] = [" ", "'", "\u{a0}", "\u{202f}", "\u{2009}", "\u{2019}"];

impl Notation {
    /// What programs write.
    pub const PLAIN: Self = Self { decimal: Decimal::Point, grouped: false };

    /// With this decimal mark, and the other between thousands.
    pub const fn with(decimal: Decimal) -> Self {
        Self { decimal, grouped: true }
    }

    /// The nearest `f32`, unless the cell is no number or its value is not finite.
    #[inline]
    pub fn parse(self, cell: Cell<'_>) -> Option<f32> {
        // With both operands exact in an `f32`, the one division rounds correctly.
        if let Some((sign, digits, scale)) = self.short(cell, 7) {
            return Some(sign * digits as f32 / scale as f32);
        }
        let value = match *cell {
            [] | [b'A'..=b'z', ..] => return None,
            _ if self.decimal == Decimal::Point => fast_float2::parse(cell).ok(),
            _ => None,
        };
        value.or_else(|| self.parse_local(cell)).filter(|value| value.is_finite())
    }

    /// The sign, the digits and the power of ten to divide them by, for a plain number of at most
    /// `most` digits. Nearly all readings are such.
    #[inline(always)]
    fn short(self, cell: Cell<'_>, most: usize) -> Option<(f32, i64, i64)> {
        let mark = if self.decimal == Decimal::Point { b'.' } else { b',' };
        let is_negative = *cell.first()? == b'-';
        let text = &cell[usize::from(is_negative)..];
        if text.len() > most + 1 || !text.last()?.is_ascii_digit() {
            return None;
        }
        let (mut digits, mut scale) = (0, 0);
        for &byte in text {
            match byte {
                b'0'..=b'9' => (digits, scale) = (10 * digits + i64::from(byte - b'0'), 10 * scale),
                _ if byte == mark && scale == 0 => scale = 1,
                _ => return None,
            }
        }
        let sign = 1.0 - 2.0 * f32::from(u8::from(is_negative));
        (scale > 0 || text.len() <= most).then_some((sign, digits, scale.max(1)))
    }

    #[inline(never)]
    fn parse_local(self, cell: Cell<'_>) -> Option<f32> {
        let value = |cell: Cell<'_>| {
            let plain = self.rewrite(cell)?;
            fast_float2::parse(&plain.bytes[..plain.length]).ok()
        };
        // Cells have lost their spaces, but not the other kinds of padding.
        let padded = || cell.iter().any(|byte| !byte.is_ascii_graphic());
        value(cell).or_else(|| {
            let text = padded().then(|| str::from_utf8(cell).ok())??;
            value(unpadded(text).as_bytes())
        })
    }

    /// As [`Notation::parse`], with the digits that a time needs.
    #[inline]
    pub fn parse_wide(self, cell: Cell<'_>) -> Option<f64> {
        if let Some((sign, digits, scale)) = self.short(cell, 15) {
            return Some(f64::from(sign) * digits as f64 / scale as f64);
        }
        let direct = (self.decimal == Decimal::Point).then(|| fast_float2::parse(cell).ok());
        direct.flatten().or_else(|| Some(self.plain(cell)?.1)).filter(|value| value.is_finite())
    }

    /// The cell with a decimal point and no separators, and its value, if that is finite.
    pub fn plain(self, cell: Cell<'_>) -> Option<(Plain, f64)> {
        let plain = self.rewrite(cell)?;
        let value =
            fast_float2::parse(plain.text()).ok().filter(|value: &f64| value.is_finite())?;
        Some((plain, value))
    }

    fn rewrite(self, cell: Cell<'_>) -> Option<Plain> {
        let (mark, other) = match self.decimal {
            Decimal::Point => (b'.', ","),
            Decimal::Comma => (b',', "."),
        };
        let mut plain = Plain { bytes: [0; 64], length: 0 };
        let mut rest = cell;
        for (sign, ascii) in [("-", b"-"), ("+", b"+"), ("\u{2212}", b"-")] {
            if let Some(unsigned) = cell.strip_prefix(sign.as_bytes()) {
                rest = unsigned;
                plain.push(ascii)?;
            }
        }
        let digits = |text: &[u8]| text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let (lead, mut rest) = rest.split_at(digits(rest));
        plain.push(lead)?;
        if matches!(lead, [b'1'..=b'9', ..])
            && lead.len() <= 3
            && rest.len() >= 4
            && rest[0] != mark
        {
            let mut marks = GROUP_MARKS.into_iter().chain(self.grouped.then_some(other));
            let group = marks.find(|group| rest.starts_with(group.as_bytes()));
            while let Some(next) = group.and_then(|group| rest.strip_prefix(group.as_bytes())) {
                let thousands;
                (thousands, rest) = next.split_at(Some(digits(next)).filter(|&count| count == 3)?);
                plain.push(thousands)?;
            }
        }
        match rest {
            // This is a number and a delimiter.
            [b','] => return None,
            [first, fraction @ ..] if *first == mark => {
                plain.push(b".").and(plain.push(fraction))?
            }
            [] | [b'e' | b'E', ..] => plain.push(rest)?,
            _ => return None,
        }
        Some(plain)
    }
}

/// Whether a cell is a number in any notation.
pub fn is_number(cell: Cell<'_>) -> bool {
    [Decimal::Point, Decimal::Comma].iter().any(|&mark| Notation::with(mark).parse(cell).is_some())
}

/// What equal names have in common: `1`, `01` and `1.0` are one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    /// The shortest digits for the value. A whole number keeps all of its own, however many.
    Number(String),
    Text(String),
}

impl Key {
    pub fn of(name: &str) -> Self {
        let Some((plain, value)) = Notation::PLAIN.plain(name.as_bytes()) else {
            return Self::Text(name.to_owned());
        };
        let (whole, fraction) = plain.text().split_once('.').unwrap_or((plain.text(), ""));
        let exact =
            whole.parse::<i128>().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'));
        Self::Number(exact.map_or_else(|| (value + 0.0).to_string(), |whole| whole.to_string()))
    }

    /// What sorts numbers by value, with all the digits of whole ones.
    pub fn rank(&self) -> (Option<f64>, Option<i128>) {
        let Self::Number(digits) = self else { return (None, None) };
        (digits.parse().ok(), digits.parse().ok())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_form_feed_is_padding_like_any_other() {
        assert_eq!(Notation::with(Decimal::Comma).parse(b"0,5\x0c"), Some(0.5));
    }

    #[test]
    fn short_numbers_are_rounded_as_the_standard_library_rounds_them() {
        for digits in (0..200_000_000u32).step_by(9_973).chain(0..2_000) {
            for places in 0..9 {
                let text = format!("-{:.places$}", f64::from(digits) / 10f64.powi(places as i32));
                let (narrow, wide) = (
                    Notation::PLAIN.parse(text.as_bytes()),
                    Notation::PLAIN.parse_wide(text.as_bytes()),
                );
                assert_eq!((narrow, wide), (text.parse().ok(), text.parse().ok()), "{text}");
            }
        }
    }

    #[test]
    fn each_notation_reads_its_own_numbers_and_no_others() {
        let (point, comma) = (Notation::with(Decimal::Point), Notation::with(Decimal::Comma));
        for (cell, as_point, as_comma) in [
            ("7", Some(7.0), Some(7.0)),
            ("-12.5", Some(-12.5), None),
            ("\u{2212}12,5", None, Some(-12.5)),
            ("1,234", Some(1234.0), Some(1.234)),
            ("0,234", None, Some(0.234)),
            ("1.234.567,5", None, Some(1_234_567.5)),
            ("1\u{a0}234,5", None, Some(1234.5)),
            ("1,5E-3", None, Some(0.0015)),
            ("12,34,56", None, None),
            ("1.2.2024", None, None),
            ("1,", None, None),
            ("4e38", None, None),
            ("-inf", None, None),
        ] {
            let found = (point.parse(cell.as_bytes()), comma.parse(cell.as_bytes()));
            assert_eq!(found, (as_point, as_comma), "{cell}");
        }
        assert_eq!(Notation::PLAIN.parse(b"1,234"), None);
    }
}
