//! The user's names as identifiers and string literals that can only ever be text.

use std::collections::{HashMap, HashSet};

use minijinja::{Value, context};

use crate::codegen::Language;
use crate::{Error, ModelFile, Result};

/// C compilers need tell names apart only by their first 63 characters.
const LONGEST_WORD: usize = 32;
/// C99 compilers need not take a longer string literal.
const LONGEST_LITERAL: usize = 4095;

/// How the C names that users call start, after the prefix.
const INTERFACE: [&str; 17] = [
    "feature_t",
    "score_t",
    "sample_t",
    "state_t",
    "predict",
    "probabilities",
    "scores",
    "is_unfamiliar",
    "anomaly",
    "calibration_",
    "init",
    "push",
    "events_",
    "self_test",
    "column_name",
    "class_name",
    "category_name",
];

/// Puts `name` for each `$` of an export, and in capitals for `$$`.
///
/// What is not part of the interface also gets `arbusto_`, or the header `step.h` would take the
/// name `step_count` from its user.
pub(super) fn prefixed(text: &str, name: &str) -> String {
    let text = text.replace("$$", &name.to_ascii_uppercase());
    let mut pieces = text.split("$_");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |mut all, rest| {
        let public = INTERFACE.iter().any(|word| rest.starts_with(word));
        all.extend([if public { "" } else { "arbusto_" }, name, "_", rest]);
        all
    })
}

/// Refuses a prefix that would not make identifiers of C and C++.
pub(super) fn check(name: &str) -> Result<()> {
    let plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if plain && name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return Ok(());
    }
    Err(Error::Options(format!(
        "--name {name:?} cannot start a C name: use a letter, then letters, digits and _"
    )))
}

/// The prefix that suits a file: `wake_word` for `src/wake-word.h`.
#[cfg(feature = "cli")]
pub fn name_from_path(path: &std::path::Path) -> String {
    let name = word(&path.file_stem().unwrap_or_default().to_string_lossy());
    match name.chars().next() {
        Some(first) if first.is_ascii_alphabetic() => name,
        Some(_) => format!("model_{name}"),
        None => "model".to_owned(),
    }
}

/// The ASCII letters and digits of `text`, with one `_` for each run of anything else.
fn word(text: &str) -> String {
    let runs = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty());
    let mut word = runs.collect::<Vec<_>>().join("_");
    word.truncate(LONGEST_WORD);
    word.trim_end_matches('_').to_owned()
}

/// The `columns`, `axes` and `classes` of a model, for the templates. Each has a `constant` and a
/// `literal`, and a column also has its `categories`.
pub(super) fn of_model(file: &ModelFile, language: Language) -> Value {
    let (about, mut constants) = (file.about(), Constants::new());
    let mut list = |prefix: &str, texts: Vec<&String>| -> Vec<(String, Value)> {
        let entry = |(index, text): (usize, &String)| {
            let constant = constants.name(prefix, text, index);
            (constant.clone(), context! { constant, literal => literal(text, language) })
        };
        texts.into_iter().enumerate().map(entry).collect()
    };
    let values = |list: Vec<(String, Value)>| Vec::from_iter(list.into_iter().map(|entry| entry.1));
    let features = file.features();
    let names = list("COLUMN", features.iter().map(|column| &column.name).collect());
    let mut columns = Vec::new();
    for ((constant, name), column) in names.into_iter().zip(&features) {
        let prefix = constant.replacen("COLUMN", "CATEGORY", 1);
        let categories = values(list(&prefix, column.categories.iter().collect()));
        columns.push(context! { categories, ..name });
    }
    let axes = about.columns.iter().filter(|_| file.model().window().is_some());
    let axes = values(list("AXIS", axes.map(|axis| &axis.name).collect()));
    context! { columns, axes, classes => values(list("CLASS", about.classes.iter().collect())) }
}

/// Hands out the names of constants, each only once.
struct Constants {
    taken: HashSet<String>,
    /// How often each name was wanted, so that many equal ones take no quadratic time.
    wanted: HashMap<String, usize>,
}

impl Constants {
    fn new() -> Self {
        let taken = ["COLUMN_NAMES", "CATEGORY_NAMES", "CLASS_NAMES", "AXIS_NAMES"]
            .map(String::from)
            .into();
        Self { taken, wanted: HashMap::new() }
    }

    /// `PREFIX_TEXT`, or `PREFIX_INDEX` for a text without letters or digits.
    fn name(&mut self, prefix: &str, text: &str, index: usize) -> String {
        // Otherwise the labels -1 and 1 would be `1` and `1_2`.
        let sign = if text.starts_with('-') { "MINUS_" } else { "" };
        let base = match word(text).to_ascii_uppercase() {
            word if word.is_empty() => format!("{prefix}_AT_{index}"),
            word => format!("{prefix}_{sign}{word}"),
        };
        let count = self.wanted.entry(base.clone()).or_default();
        loop {
            *count += 1;
            let name = if *count == 1 { base.clone() } else { format!("{base}_{count}") };
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// In Rust a string literal, and in C a statement that returns the text. Both are plain ASCII
/// without a `$`, which [`prefixed`] would replace.
fn literal(text: &str, language: Language) -> String {
    match language {
        Language::Rust => format!("\"{}\"", text.escape_default()).replace('$', "\\x24"),
        Language::C if c_characters(text).len() <= LONGEST_LITERAL => {
            format!("return {};", c_string(text))
        }
        Language::C => {
            let characters: String = c_characters(text).iter().map(|c| format!("'{c}',")).collect();
            format!("{{ static const char text[] = {{{characters} 0}}; return text; }}")
        }
    }
}

/// A string literal of C.
pub(super) fn c_string(text: &str) -> String {
    format!("\"{}\"", c_characters(text).concat())
}

/// Each byte as a literal of C has it. A NUL would end the string, so it is spelled out as `\0`.
fn c_characters(text: &str) -> Vec<String> {
    // Octal escapes end after three digits, unlike hexadecimal ones. `?` could start a trigraph.
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"'\\?$".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    text.replace('\0', r"\0").bytes().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_only_in_punctuation_get_different_constants() {
        let mut constants = Constants::new();
        let texts = ["a b", "a-b", "a_b_2", "names", "温度", "-1", "1"];
        let names: Vec<_> =
            (0..).zip(texts).map(|(at, t)| constants.name("CLASS", t, at)).collect();
        let ends = ["A_B", "A_B_2", "A_B_2_2", "NAMES_2", "AT_4", "MINUS_1", "1"];
        assert_eq!(names, ends.map(|end| format!("CLASS_{end}")));
    }

    #[test]
    #[cfg(feature = "cli")]
    fn any_file_name_gives_a_valid_prefix() {
        for (path, name) in [("src/wake-word.h", "wake_word"), ("3d.h", "model_3d"), ("-", "model")]
        {
            assert_eq!(name_from_path(path.as_ref()), name);
        }
    }
}
