//! Turns the cells of a row into what a model takes.

use std::collections::HashMap;

use arbusto_model::InputType;
use arbusto_model::about::About;

use super::cells::Cell;
use super::fault::Fault;
use super::matching::Binding;
use super::missing::Missing;
use super::number::Notation;
use super::roles::LabelPlace;
use super::source::Sink;
use super::spelling::{self, Found, Key, Lookup};
use super::{Labels, label, words};
use crate::dataset::Truth;

/// What a model says about cells, whatever the file.
pub struct Rules<'a> {
    pub about: &'a About,
    pub missing: Missing,
    pub labels: Labels,
    input: InputType,
    /// Whether the device has a number for "missing".
    reserved: bool,
    /// For each feature that is not numeric, its categories.
    categories: Vec<Option<Lookup>>,
    classes: Lookup,
}

impl<'a> Rules<'a> {
    /// `more` has further values that mean "missing".
    pub fn new(about: &'a About, input: InputType, more: &[String], labels: Labels) -> Self {
        let missing = Missing::new(about.missing.iter().chain(more));
        let lookup = |names: &[String]| Lookup::new(names, &missing);
        let lists = about.columns.iter().map(|column| &column.categories);
        let categories = lists.map(|names| (!names.is_empty()).then(|| lookup(names))).collect();
        let (classes, reserved) =
            (lookup(&about.classes), Missing::new(&about.missing).reserves(input));
        Self { about, missing, labels, input, reserved, categories, classes }
    }
}

/// The rows of one chunk.
pub struct Converter<'a> {
    rules: &'a Rules<'a>,
    binding: &'a Binding,
    notation: Notation,
    /// The label that the file's name gives.
    file_label: &'a str,
    pub values: Vec<f32>,
    /// Unseen labels are numbered within the chunk.
    pub truths: Vec<Option<Truth>>,
    /// Each unseen label, with its number past the model's classes.
    pub unseen_labels: HashMap<String, u32>,
    /// The cells with a category that the model has not seen; the first one's feature and text.
    pub unseen_categories: (u64, Option<(usize, String)>),
    pub unlabelled: u64,
    /// The first row, and each one where the cells of recording and group change, with those.
    pub stretches: Vec<(usize, [Option<Key>; 2])>,
    stretch: Option<[Option<Cell<'a>>; 2]>,
}

impl<'a> Converter<'a> {
    pub fn new(
        rules: &'a Rules<'a>,
        binding: &'a Binding,
        notation: Notation,
        file_label: &'a str,
    ) -> Self {
        Self {
            rules,
            binding,
            notation,
            file_label,
            values: Vec::new(),
            truths: Vec::new(),
            unseen_labels: HashMap::new(),
            unseen_categories: (0, None),
            unlabelled: 0,
            stretches: Vec::new(),
            stretch: None,
        }
    }

    #[inline]
    fn number(&self, cell: Cell<'_>) -> Result<f32, String> {
        match self.notation.parse(cell) {
            Some(value) => Ok(self.rules.missing.mask(value)),
            None => match words::text(cell) {
                text if self.rules.missing.among_numbers(&text) => Ok(f32::NAN),
                text => Err(words::not_a_number(&text, self.notation)),
            },
        }
    }

    #[inline]
    fn features(&mut self, cells: &[Cell<'_>]) -> Result<(), Fault> {
        let rules = self.rules;
        for (feature, (&at, categories)) in
            self.binding.features.iter().zip(&rules.categories).enumerate()
        {
            let value = match categories
                .as_ref()
                .map(|list| list.find(cells[at], self.notation, &rules.missing))
            {
                None => self.number(cells[at]).map_err(|message| Fault::cell(at, message))?,
                Some(Found::Known(index)) => index as f32,
                Some(Found::Missing) => f32::NAN,
                Some(Found::Unseen(name)) => {
                    self.unseen_categories.0 += 1;
                    self.unseen_categories.1.get_or_insert((feature, name));
                    rules.about.columns[feature].categories.len() as f32
                }
            };
            if let Some(message) = words::misfit(value, rules.input, rules.reserved) {
                return Err(Fault::cell(at, message));
            }
            self.values.push(value);
        }
        Ok(())
    }

    fn truth(&mut self, cells: &[Cell<'_>]) -> Result<Option<Truth>, Fault> {
        let (rules, binding) = (self.rules, self.binding);
        let cell = match binding.label.as_ref().filter(|_| rules.labels != Labels::Ignore) {
            None => return Ok(None),
            Some(&LabelPlace::Column(at)) if rules.about.classes.is_empty() => {
                let value = self.number(cells[at]).map_err(|message| Fault::cell(at, message))?;
                return Ok((!value.is_nan()).then_some(Truth::Value(value)));
            }
            Some(&LabelPlace::Column(at)) => cells[at],
            Some(LabelPlace::FileName) => self.file_label.as_bytes(),
            Some(LabelPlace::OneHot(columns)) => {
                let flag = |&at: &usize| {
                    let number =
                        self.notation.parse(cells[at]).map(|value| rules.missing.mask(value));
                    number.unwrap_or_else(|| label::flag(&words::text(cells[at]), &rules.missing))
                };
                let set = label::one_hot(columns.iter().map(flag));
                match set.map_err(|index| Fault::cell(columns[index], label::NOT_ONE_HOT))? {
                    Some(index) => binding.names[columns[index]].as_bytes(),
                    None => return Ok(None),
                }
            }
        };
        Ok(match rules.classes.find(cell, self.notation, &rules.missing) {
            Found::Known(class) => Some(Truth::Class(class)),
            Found::Missing => None,
            Found::Unseen(name) => {
                let next = (rules.about.classes.len() + self.unseen_labels.len()) as u32;
                Some(Truth::Class(*self.unseen_labels.entry(name).or_insert(next)))
            }
        })
    }
}

impl<'a> Sink<'a> for Converter<'a> {
    #[inline]
    fn row(&mut self, cells: &[Cell<'a>]) -> Result<bool, Fault> {
        let truth = self.truth(cells)?;
        if truth.is_none() && self.rules.labels == Labels::Required {
            self.unlabelled += 1;
            return Ok(false);
        }
        let length = self.values.len();
        self.features(cells).inspect_err(|_| self.values.truncate(length))?;
        let stretch =
            [self.binding.recording, self.binding.group].map(|column| column.map(|at| cells[at]));
        if self.stretch.replace(stretch) != Some(stretch) {
            let key = |cell| Key::of(&spelling::name(cell, self.notation));
            self.stretches.push((self.truths.len(), stretch.map(|cell| cell.map(key))));
        }
        self.truths.push(truth);
        Ok(true)
    }
}
