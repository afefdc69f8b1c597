//! The languages of an export, and how each spells a table of bytes.

use std::fmt::Write;

/// The language of an export.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// One header for C99 or C++
    #[default]
    C,
    /// One module that depends on the arbusto-model crate
    Rust,
}

impl Language {
    /// The one of two spellings that suits the language.
    pub(crate) fn pick<T>(self, c: T, rust: T) -> T {
        match self {
            Self::C => c,
            Self::Rust => rust,
        }
    }
}

/// The inside of a C array or of a Rust byte string.
pub fn table_text(bytes: &[u8], language: Language) -> String {
    if bytes.is_empty() {
        // C has no empty arrays.
        return language.pick("    0", "").to_owned();
    }
    let (start, end, between) = language.pick(("0x", ",", "\n"), ("\\x", "", "\\\n"));
    let line = |bytes: &[u8]| {
        bytes.iter().fold("    ".to_owned(), |mut line, byte| {
            let _ = write!(line, "{start}{byte:02x}{end}");
            line
        })
    };
    bytes.chunks(16).map(line).collect::<Vec<_>>().join(between)
}

/// The words of a table of values that mean "missing", as C numbers.
pub fn reserved_words(table: &[u8]) -> Vec<String> {
    table.as_chunks().0.iter().map(|&word| format!("{:#x}u", u32::from_le_bytes(word))).collect()
}
