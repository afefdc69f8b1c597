//! Turns the cells of a record into values. Training and prediction both go through here.

use arbusto_model::InputType;

use super::cell::spelling::{Found, Lookup};
use super::cell::{self, Cell, Missing, Notation, words};
use super::fault::Fault;
use super::names::Names;
use super::sniff::Layout;

/// Where a record has one of its values.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Column(usize),
    /// Columns of which one is 1 and the others are 0, each with the label that it stands for.
    OneHot(Vec<(usize, String)>),
    /// The file's path gives this text to every record.
    Path(String),
}

impl Place {
    /// The place that the value of `--label` names.
    pub fn of_label(value: Option<&String>, names: &[String]) -> Result<Option<Self>, Fault> {
        let columns =
            Names::new(names).select_list("--label", value.map_or(&[], std::slice::from_ref))?;
        Ok(match columns[..] {
            [] => None,
            [column] => Some(Self::Column(column)),
            _ => {
                Some(Self::OneHot(columns.into_iter().map(|at| (at, names[at].clone())).collect()))
            }
        })
    }

    pub fn columns(&self) -> Vec<usize> {
        match self {
            Self::Column(column) => vec![*column],
            Self::OneHot(columns) => columns.iter().map(|&(column, _)| column).collect(),
            Self::Path(_) => Vec::new(),
        }
    }

    /// The column, if it is a single one.
    pub fn column(&self) -> Option<usize> {
        if let Self::Column(column) = *self { Some(column) } else { None }
    }

    /// How numbers are written there.
    pub fn notation(&self, layout: &Layout) -> Notation {
        self.column().map_or(Notation::PLAIN, |column| layout.notations[column])
    }

    /// What a record has there. It is empty if no one-hot column is set.
    #[inline]
    pub fn cell<'a>(
        &'a self,
        cells: &[Cell<'a>],
        layout: &Layout,
        missing: &Missing,
    ) -> Result<Cell<'a>, Fault> {
        match self {
            Self::Column(column) => Ok(cells[*column]),
            Self::Path(text) => Ok(text.as_bytes()),
            Self::OneHot(columns) => one_hot(columns, cells, layout, missing),
        }
    }
}

fn one_hot<'a>(
    columns: &'a [(usize, String)],
    cells: &[Cell<'_>],
    layout: &Layout,
    missing: &Missing,
) -> Result<Cell<'a>, Fault> {
    let mut set = None;
    for (at, label) in columns {
        let number = layout.notations[*at].parse(cells[*at]).map(|value| missing.mask(value));
        let value = number.or_else(|| flag(&cell::text(cells[*at]), missing));
        let is_clear = value.is_some_and(|value| value == 0.0 || value.is_nan());
        if !is_clear && (value != Some(1.0) || set.replace(label).is_some()) {
            let cause = "a row's one-hot labels must be 0, except for a single 1; to predict several \
                         values, train one model for each";
            return Err(Fault::cell(*at, cause));
        }
    }
    Ok(set.map_or(&[], |label| label.as_bytes()))
}

/// The value of a word in a column of 0 and 1, if it can stand there.
pub fn flag(word: &str, missing: &Missing) -> Option<f32> {
    let truth = word.to_ascii_lowercase().parse::<bool>().ok();
    truth.map(f32::from).or_else(|| missing.among_numbers(word).then_some(f32::NAN))
}

/// What a cell stands for.
pub enum Value {
    /// A number or the index of a name; NaN is a missing value.
    Known(f32),
    /// A name that the column's list lacks.
    Unseen(String),
}

/// Converts the cells of one column. An error is the cause that makes the row a broken one.
pub struct Converter {
    /// Its classes or categories, unless it holds numbers.
    names: Option<Lookup>,
    missing: Missing,
    input: InputType,
    /// Whether the device has a number for "missing".
    reserved: bool,
}

impl Converter {
    /// For a feature, whose values must fit the `input` type. Without `categories` it holds numbers.
    pub fn feature(
        categories: &[String],
        missing: &Missing,
        input: InputType,
        reserved: bool,
    ) -> Self {
        let names = (!categories.is_empty()).then(|| Lookup::new(categories, missing));
        Self { names, missing: missing.clone(), input, reserved }
    }

    /// For the label. Without `classes` it is a quantity.
    pub fn label(classes: &[String], missing: &Missing) -> Self {
        Self::feature(classes, missing, InputType::F32, true)
    }

    #[inline]
    pub fn cell(&self, cell: Cell<'_>, notation: Notation) -> Result<Value, String> {
        match &self.names {
            Some(names) => self.found(names.find(cell, notation, &self.missing)),
            None => match notation.parse(cell) {
                Some(number) => self.number(number).map(Value::Known),
                None => self.word(cell::text(cell), notation),
            },
        }
    }

    /// As [`Converter::cell`], for one that has been read as a number, or as NaN if it was empty.
    #[inline]
    pub fn number(&self, number: f32) -> Result<f32, String> {
        let value = self.missing.mask(number);
        let fits = self.input == InputType::F32
            || self.input.holds(value)
            || (value.is_nan() && self.reserved);
        if fits { Ok(value) } else { Err(self.misfit(value)) }
    }

    /// Whether it takes every number as it is.
    pub fn keeps_numbers(&self) -> bool {
        self.names.is_none() && self.input == InputType::F32 && self.missing.given.is_empty()
    }

    /// As [`Converter::cell`], for one that has been read as text.
    pub fn word(&self, text: String, notation: Notation) -> Result<Value, String> {
        match &self.names {
            Some(names) => self.found(names.find_name(text, &self.missing)),
            None if self.missing.among_numbers(&text) => self.found(Found::Missing),
            None => Err(words::not_a_number(&text, notation)),
        }
    }

    fn found(&self, found: Found) -> Result<Value, String> {
        match found {
            Found::Known(index) => Ok(Value::Known(index as f32)),
            Found::Missing => self.number(f32::NAN).map(Value::Known),
            Found::Unseen(name) => Ok(Value::Unseen(name)),
        }
    }

    #[cold]
    fn misfit(&self, value: f32) -> String {
        let (name, (low, high)) = (self.input.name(), self.input.range());
        if value.is_nan() {
            return format!(
                "the value is missing, which --input {name} cannot express; train with --missing and \
                 a spare value from {low} to {high}"
            );
        }
        format!(
            "{value} does not fit --input {name}, which holds whole numbers from {low} to {high}"
        )
    }
}
