//! Which products of columns a linear model weighs.

use std::collections::BTreeSet;

use arbusto_model::about::ColumnInfo;

use super::options::{LinearOptions, MAX_DEGREE, MAX_TERMS};
use crate::dataset::{Column, Dataset};
use crate::error::{Error, Result};
use crate::text::did_you_mean;

/// One number taken from a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Factor {
    pub column: u16,
    pub part: Part,
}

/// What a factor takes from its column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Part {
    /// A numeric column's value.
    Value,
    /// 1 for this category, otherwise 0.
    Category(u16),
    /// 1 where the category is missing, otherwise 0.
    Missing,
}

/// A product of at least one factor, in ascending order. A power repeats its factor.
pub(super) type Term = Vec<Factor>;

/// The columns that terms are made from.
pub(super) struct Vocabulary<'a> {
    columns: Vec<&'a ColumnInfo>,
    /// For each column, whether "missing" is one of its categories.
    has_gaps: Vec<bool>,
}

impl<'a> Vocabulary<'a> {
    /// The columns of `data`, as far as `rows` show them.
    pub fn new(data: &'a Dataset, rows: &[u32]) -> Self {
        let has_gaps = |column: &Column| {
            column.is_categorical() && rows.iter().any(|&row| column.values[row as usize].is_nan())
        };
        Self {
            columns: data.columns.iter().map(|column| &column.info).collect(),
            has_gaps: data.columns.iter().map(has_gaps).collect(),
        }
    }

    /// The terms that `options` ask for.
    pub fn terms(&self, options: &LinearOptions) -> Result<Vec<Term>> {
        match &options.terms {
            Some(list) => self.parse(list),
            None => self.up_to(options.degree.unwrap_or(1)),
        }
    }

    /// A term as `--terms` writes it, with `colour=red` for a category.
    pub fn name(&self, term: &Term) -> String {
        let power = |run: &[Factor]| {
            let ColumnInfo { name, categories } = self.columns[usize::from(run[0].column)];
            match (run[0].part, run.len()) {
                (Part::Value, 1) => name.clone(),
                (Part::Value, power) => format!("{name}^{power}"),
                (Part::Category(index), _) => format!("{name}={}", categories[usize::from(index)]),
                (Part::Missing, _) => format!("{name} is missing"),
            }
        };
        term.chunk_by(Factor::eq).map(power).collect::<Vec<_>>().join("*")
    }

    fn factors(&self, column: usize) -> Vec<Factor> {
        let categories = self.columns[column].categories.len();
        let levels = (0..categories).map(|index| Part::Category(index as u16));
        let last = match categories {
            0 => Some(Part::Value),
            _ => self.has_gaps[column].then_some(Part::Missing),
        };
        levels.chain(last).map(|part| Factor { column: column as u16, part }).collect()
    }

    /// Each column, and then every product of up to `degree` numeric ones.
    pub fn up_to(&self, degree: u32) -> Result<Vec<Term>> {
        let mut terms = Vec::new();
        for column in 0..self.columns.len() {
            terms.extend(self.factors(column).into_iter().map(|factor| vec![factor]));
            check_count(terms.len(), "the columns and their categories are", "--ignore")?;
        }
        let factors = terms.iter().map(|term| term[0]);
        let numeric: Vec<_> = factors.filter(|factor| factor.part == Part::Value).collect();
        let mut shorter: Vec<_> = numeric.iter().map(|&factor| vec![factor]).collect();
        let cause = format!("--degree {degree} on {} numeric columns gives", numeric.len());
        for _ in 1..degree {
            let mut longer = Vec::new();
            for term in &shorter {
                let later = numeric.iter().filter(|&factor| Some(factor) >= term.last());
                longer.extend(later.map(|&factor| [term, &[factor][..]].concat()));
                check_count(terms.len() + longer.len(), &cause, "--features or --terms")?;
            }
            terms.extend_from_slice(&longer);
            shorter = longer;
        }
        Ok(terms)
    }

    /// The terms of a list such as `x1,x2^2,x1*x2`.
    pub fn parse(&self, list: &str) -> Result<Vec<Term>> {
        let (mut terms, mut seen) = (Vec::new(), BTreeSet::new());
        for text in list.split(',').map(str::trim) {
            // The intercept is always there, but texts often list it.
            if text == "1" && self.column(text).is_none() {
                continue;
            }
            for term in self.expand(text)? {
                if !seen.insert(term.clone()) {
                    return Err(fault(format!("{text:?} is listed twice")));
                }
                terms.push(term);
            }
            check_count(terms.len(), "--terms gives", "--terms")?;
        }
        Ok(terms)
    }

    /// The terms that one entry of `--terms` stands for: several if it has categories.
    fn expand(&self, text: &str) -> Result<Vec<Term>> {
        let mut columns = Vec::new();
        // A column's own name may contain `*` or `^`.
        let powers = match self.column(text) {
            Some(_) => vec![text],
            None => text.split('*').collect(),
        };
        for power in powers {
            let (column, exponent) = self.power(power.trim(), text)?;
            columns.extend(std::iter::repeat_n(column, exponent as usize));
            if columns.len() > MAX_DEGREE as usize {
                return Err(fault(format!("{text:?} has more than {MAX_DEGREE} factors")));
            }
        }
        columns.sort_unstable();
        let is_categorical = |column: usize| !self.columns[column].categories.is_empty();
        if columns.windows(2).any(|pair| pair[0] == pair[1] && is_categorical(pair[0])) {
            return Err(fault(format!("{text:?} is a power of a column of categories")));
        }
        let mut terms = vec![Term::new()];
        for factors in columns.into_iter().map(|column| self.factors(column)) {
            check_count(terms.len() * factors.len(), &format!("{text:?} gives"), "--terms")?;
            let grow = |term: Term| factors.iter().map(move |&last| [&term[..], &[last]].concat());
            terms = terms.into_iter().flat_map(grow).collect();
        }
        Ok(terms)
    }

    /// The column and the exponent of `name` or `name^exponent`, which is part of `term`.
    fn power(&self, text: &str, term: &str) -> Result<(usize, u32)> {
        let (name, exponent) = match text.rsplit_once('^') {
            Some((name, exponent)) if self.column(text).is_none() => (name.trim(), exponent.trim()),
            _ => (text, "1"),
        };
        let Some(exponent) = exponent.parse().ok().filter(|power| (1..=MAX_DEGREE).contains(power))
        else {
            return Err(fault(format!("in {term:?}, a power must be from 1 to {MAX_DEGREE}")));
        };
        if name.is_empty() {
            return Err(fault(format!("{term:?} lacks a column: write terms as 'x1,x2^2,x1*x2'")));
        }
        self.column(name).map(|column| (column, exponent)).ok_or_else(|| {
            let names = self.columns.iter().map(|column| column.name.as_str());
            fault(format!("no feature is named {name:?}{}", did_you_mean(name, names)))
        })
    }

    fn column(&self, name: &str) -> Option<usize> {
        let names = || self.columns.iter().map(|column| &column.name);
        let exact = names().position(|own| own == name);
        exact.or_else(|| names().position(|own| own.to_lowercase() == name.to_lowercase()))
    }
}

fn fault(message: String) -> Error {
    Error::Options(format!("--terms: {message}"))
}

fn check_count(terms: usize, cause: &str, remedy: &str) -> Result<()> {
    if terms <= MAX_TERMS {
        return Ok(());
    }
    Err(Error::Data(format!(
        "{cause} more than the {MAX_TERMS} terms that a linear model can have: choose fewer with \
         {remedy}"
    )))
}
