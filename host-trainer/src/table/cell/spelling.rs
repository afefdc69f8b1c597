//! When two cells name the same class or category.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::missing::Missing;
use super::number::{Key, Notation};
use super::unquoted::{Cell, fold, text};
use super::words::{is_missing_name, is_missing_number};
use crate::text::quoted;

/// A spelling that is this many times rarer than a similar one is a slip of the hand.
const SLIP_RATIO: u64 = 10;

/// A cell as a name: its text, with a decimal point if it is a number.
pub fn name(cell: Cell<'_>, notation: Notation) -> String {
    let text = text(cell);
    match notation.plain(text.as_bytes()) {
        Some((plain, _)) if text.contains([',', '.']) => plain.text().to_owned(),
        _ => text,
    }
}

/// What a name is loosely taken for. Case tells names of one or two letters apart: `CO`, `Co`.
fn loose(name: &str) -> Option<String> {
    Some(fold(name)).filter(|folded| folded.chars().filter(|c| c.is_alphabetic()).count() > 2)
}

/// `1` for `1.0`, which surprises nobody. `1.10` and `1E1` may be codes, and stay as they are.
fn without_zero_fraction(name: &str) -> &str {
    name.trim_end_matches('0').strip_suffix('.').unwrap_or(name)
}

/// The classes or categories of a column.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    /// Each with its number of rows; sorted by value if all are numbers, otherwise by text.
    pub counted: Vec<(String, u64)>,
    /// What the user should know about spellings that are alike.
    pub remarks: Vec<String>,
}

impl Levels {
    /// Sorts out the `spellings` of a column, each with its number of rows.
    pub fn new(spellings: &[(String, u64)], is_missing: impl Fn(&str) -> bool) -> Self {
        let (mut levels, mut remarks) = (Vec::<(&str, u64)>::new(), Vec::new());
        let mut index = HashMap::new();
        for (name, rows) in spellings.iter().filter(|(name, rows)| *rows > 0 && !is_missing(name)) {
            let at = *index.entry(Key::of(name)).or_insert(levels.len());
            levels.extend((at == levels.len()).then_some((name.as_str(), 0)));
            let (shown, count) = &mut levels[at];
            if without_zero_fraction(shown) != without_zero_fraction(name) {
                let (this, that) = (quoted(name), quoted(shown));
                remarks
                    .push(format!("{this} and {that} are the same number, and so are read as one"));
            }
            *shown = std::cmp::min_by_key(*shown, name, |name| (name.len(), *name));
            *count += rows;
        }

        levels.sort_by_cached_key(|&(name, rows)| (fold(name), std::cmp::Reverse(rows), name));
        let mut counted = Vec::new();
        for alike in levels.chunk_by(|a, b| fold(a.0) == fold(b.0)) {
            let (usual, rows) = alike[0];
            let slips =
                loose(usual).is_some() && alike[1..].iter().all(|it| it.1 * SLIP_RATIO <= rows);
            for (name, _) in &alike[1..] {
                let (this, that) = (quoted(name), quoted(usual));
                remarks.push(if slips {
                    format!("the rare {this} is read as {that}")
                } else {
                    format!("{this} and {that} are spelled almost alike, but kept apart")
                });
            }
            if slips {
                counted.push((usual.to_owned(), alike.iter().map(|it| it.1).sum()));
            } else {
                counted.extend(alike.iter().map(|&(name, rows)| (name.to_owned(), rows)));
            }
        }
        counted.sort();
        if index.keys().all(|key| matches!(key, Key::Number(_))) {
            let rank = |(name, _): &(String, u64)| Key::of(name).rank();
            counted.sort_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(Ordering::Equal));
        }
        Self { counted, remarks }
    }

    /// Their names, in order.
    pub fn names(&self) -> Vec<String> {
        self.counted.iter().map(|(name, _)| name.clone()).collect()
    }
}

/// Finds a name among a model's classes or categories.
#[derive(Clone, Debug, Default)]
pub struct Lookup {
    /// Spares nearly every cell the work of building a key.
    exact: HashMap<Box<[u8]>, u32>,
    keys: HashMap<Key, u32>,
    /// `None` where several names are alike.
    loose: HashMap<String, Option<u32>>,
    numeric: bool,
    /// The indices of false and true, if those are all the names.
    truths: Option<[u32; 2]>,
}

/// What a cell turned out to be.
pub enum Found {
    Known(u32),
    Missing,
    Unseen(String),
}

impl Lookup {
    pub fn new(names: &[String], missing: &Missing) -> Self {
        let mut lookup = Self::default();
        for (name, index) in names.iter().zip(0..).filter(|(name, _)| !missing.names(name)) {
            // A number with a mark in it may be another number in the file's notation.
            if !(name.contains('.') && matches!(Key::of(name), Key::Number(_))) {
                lookup.exact.insert(name.as_bytes().into(), index);
            }
            lookup.keys.entry(Key::of(name)).or_insert(index);
            if let Some(folded) = loose(name) {
                lookup.loose.entry(folded).and_modify(|known| *known = None).or_insert(Some(index));
            }
        }
        lookup.numeric = lookup.keys.keys().all(|key| matches!(key, Key::Number(_)));
        if lookup.keys.len() == 2 {
            let find = |truth| {
                let name = names.iter().find(|name| truth_value(name) == Some(truth))?;
                lookup.keys.get(&Key::of(name)).copied()
            };
            lookup.truths = find(false).zip(find(true)).map(<[u32; 2]>::from);
        }
        lookup
    }

    pub fn find(&self, cell: Cell<'_>, notation: Notation, missing: &Missing) -> Found {
        match self.exact.get(cell) {
            Some(&index) => Found::Known(index),
            None => self.find_name(name(cell, notation), missing),
        }
    }

    /// As [`Lookup::find`], for the [`name`] of a cell.
    pub fn find_name(&self, name: String, missing: &Missing) -> Found {
        if let Some(&index) = self.keys.get(&Key::of(&name)) {
            Found::Known(index)
        } else if missing.names(&name)
            || is_missing_name(&name)
            || (self.numeric && is_missing_number(&name))
        {
            Found::Missing
        } else if let Some(truth) = self.truth(&name) {
            Found::Known(truth)
        } else {
            let similar = loose(&name).and_then(|folded| *self.loose.get(&folded)?);
            similar.map_or(Found::Unseen(name), Found::Known)
        }
    }

    /// Where the names are 0 and 1, or `False` and `True`, the one that `name` writes the other way.
    /// ONNX and NumPy both turn truth values into numbers.
    fn truth(&self, name: &str) -> Option<u32> {
        Some(self.truths?[usize::from(truth_value(name)?)])
    }
}

fn truth_value(name: &str) -> Option<bool> {
    let number = || ["0", "1"].iter().position(|digit| Key::of(digit) == Key::of(name));
    name.to_ascii_lowercase().parse().ok().or_else(|| Some(number()? == 1))
}
