//! When two cells name the same class or category.

use std::cmp::{Ordering, Reverse};
use std::collections::HashMap;

use super::cells::Cell;
use super::missing::Missing;
use super::number::Notation;
use super::words::{self, fold, is_missing_name, is_missing_number};
use crate::text::quoted;

/// A spelling that is this many times rarer than a similar one is a slip of the hand.
const SLIP_RATIO: u64 = 10;

/// A cell as a name: its text, with a decimal point if it is a number.
pub fn name(cell: Cell<'_>, notation: Notation) -> String {
    let text = words::text(cell);
    match notation.plain(text.as_bytes()) {
        Some((plain, _)) if text.contains([',', '.']) => plain.text().to_owned(),
        _ => text,
    }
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

    /// The value of a number.
    pub fn value(&self) -> Option<f64> {
        match self {
            Self::Number(digits) => digits.parse().ok(),
            Self::Text(_) => None,
        }
    }

    fn by_value(&self, other: &Self) -> Ordering {
        let exact = |key: &Self| match key {
            Self::Number(digits) => digits.parse::<i128>().ok(),
            Self::Text(_) => None,
        };
        (self.value(), exact(self))
            .partial_cmp(&(other.value(), exact(other)))
            .unwrap_or(Ordering::Equal)
    }
}

/// What a name is loosely taken for. Case tells single letters apart.
fn loose(name: &str) -> Option<String> {
    Some(fold(name)).filter(|folded| folded.chars().filter(|c| c.is_alphabetic()).count() > 1)
}

/// `1` for `1.0`, which surprises nobody. `1.10` and `1E1` may be codes, and stay as they are.
fn without_zero_fraction(name: &str) -> &str {
    name.trim_end_matches('0').strip_suffix('.').unwrap_or(name)
}

/// The classes or categories of a column.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    /// By value if all are numbers, otherwise by text.
    pub names: Vec<String>,
    /// The rows of each.
    pub counts: Vec<u64>,
    /// For each spelling, its level; `None` if it means "missing" or has no rows.
    pub of: Vec<Option<u32>>,
    /// What the user should know about spellings that are alike.
    pub remarks: Vec<String>,
}

impl Levels {
    /// Sorts out the `spellings` of a column, each with its number of rows.
    pub fn new(spellings: &[(String, u64)], missing: &Missing) -> Self {
        Self::of_names(spellings, missing_rule(spellings, missing))
    }

    /// As [`Levels::new`], with a rule of one's own for what is missing.
    pub fn of_names(spellings: &[(String, u64)], is_missing: impl Fn(&str) -> bool) -> Self {
        let mut levels: Vec<(Key, &str, u64)> = Vec::new();
        let mut index = HashMap::new();
        let (mut of, mut remarks) = (Vec::with_capacity(spellings.len()), Vec::new());
        for (name, rows) in spellings {
            of.push((*rows > 0 && !is_missing(name)).then(|| {
                let at = *index.entry(Key::of(name)).or_insert_with_key(|key| {
                    levels.push((key.clone(), name, 0));
                    levels.len() - 1
                });
                let (_, shown, count) = &mut levels[at];
                if without_zero_fraction(shown) != without_zero_fraction(name) {
                    let (this, that) = (quoted(name), quoted(shown));
                    remarks.push(format!(
                        "{this} and {that} are the same number, and so are read as one"
                    ));
                }
                *shown = std::cmp::min_by_key(*shown, name, |name| (name.len(), *name));
                *count += rows;
                at
            }));
        }

        let mut order: Vec<_> = (0..levels.len()).collect();
        order.sort_by_key(|&at| (Reverse(levels[at].2), levels[at].1));
        let mut home: Vec<_> = (0..levels.len()).collect();
        let mut commonest = HashMap::new();
        for &at in &order {
            let Some(folded) = loose(levels[at].1) else { continue };
            let usual = *commonest.entry(folded).or_insert(at);
            let (this, that) = (quoted(levels[at].1), quoted(levels[usual].1));
            if usual != at && levels[at].2 * SLIP_RATIO <= levels[usual].2 {
                (home[at], levels[usual].2) = (usual, levels[usual].2 + levels[at].2);
                remarks.push(format!("the rare {this} is read as {that}"));
            } else if usual != at {
                remarks.push(format!("{this} and {that} are spelled almost alike, but kept apart"));
            }
        }

        order.retain(|&at| home[at] == at);
        if levels.iter().all(|(key, ..)| matches!(key, Key::Number(_))) {
            order.sort_by(|&a, &b| levels[a].0.by_value(&levels[b].0));
        } else {
            order.sort_by_key(|&at| levels[at].1);
        }
        let mut rank = vec![0; levels.len()];
        order.iter().zip(0..).for_each(|(&at, place)| rank[at] = place);
        Self {
            names: order.iter().map(|&at| levels[at].1.to_owned()).collect(),
            counts: order.iter().map(|&at| levels[at].2).collect(),
            of: of.into_iter().map(|level| level.map(|at| rank[home[at]])).collect(),
            remarks,
        }
    }
}

/// Which names mean "missing" depends on their company: `NA` beside `EU` and `AS` is a place.
pub fn missing_rule(spellings: &[(String, u64)], missing: &Missing) -> impl Fn(&str) -> bool {
    let used = spellings.iter().filter(|(_, rows)| *rows > 0).map(|(name, _)| name.as_str());
    let others: Vec<_> =
        used.filter(|name| !is_missing_name(name) && !missing.names(name)).collect();
    let is_code =
        |name: &&str| name.len() == 2 && name.bytes().all(|byte| byte.is_ascii_uppercase());
    let verdict = |name: &&str| ["OK", "NG", "NO", "ON"].contains(name);
    let codes = !others.is_empty() && others.iter().all(is_code) && !others.iter().any(verdict);
    // Among numbers, `none` and `null` may well name the idle class.
    let gap = |name: &str| is_missing_number(name) && !name.starts_with(char::is_alphabetic);
    let is_number = |name: &&&str| matches!(Key::of(name), Key::Number(_));
    let numbers = others.iter().filter(is_number).count();
    let numeric = numbers > 1 && numbers == others.iter().filter(|name| !gap(name)).count();
    move |name| {
        missing.names(name)
            || (is_missing_name(name) && !(codes && name == "NA"))
            || (numeric && gap(name))
    }
}

/// Finds the names in a later file among a model's classes or categories.
#[derive(Clone, Debug, Default)]
pub struct Lookup {
    /// Spares nearly every cell the work of building a key.
    exact: HashMap<Box<[u8]>, u32>,
    keys: HashMap<Key, u32>,
    /// `None` where several names are alike.
    loose: HashMap<String, Option<u32>>,
    numeric: bool,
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
        lookup
    }

    pub fn find(&self, cell: Cell<'_>, notation: Notation, missing: &Missing) -> Found {
        if let Some(&index) = self.exact.get(cell) {
            return Found::Known(index);
        }
        let name = name(cell, notation);
        if let Some(&index) = self.keys.get(&Key::of(&name)) {
            Found::Known(index)
        } else if missing.names(&name)
            || is_missing_name(&name)
            || (self.numeric && is_missing_number(&name))
        {
            Found::Missing
        } else {
            let similar = loose(&name).and_then(|folded| *self.loose.get(&folded)?);
            similar.map_or(Found::Unseen(name), Found::Known)
        }
    }
}
