//! Finding a column by what the user calls it.

use std::collections::HashMap;

use super::cell::fold;
use super::fault::Fault;
use crate::text::{did_you_mean, listed, quoted};

/// What a name is loosely taken for. A `#` before the first column's may have made the header a
/// comment, so it does not count.
fn loose(name: &str) -> String {
    fold(name.trim_start().trim_start_matches('#'))
}

/// The columns of a file, by name.
pub struct Names<'a> {
    all: &'a [String],
    exact: HashMap<&'a str, usize>,
    /// `None` where names differ only in case or spacing.
    folded: HashMap<String, Option<usize>>,
}

impl<'a> Names<'a> {
    pub fn new(all: &'a [String]) -> Self {
        let mut folded = HashMap::new();
        for (column, name) in all.iter().enumerate() {
            folded.entry(loose(name)).and_modify(|known| *known = None).or_insert(Some(column));
        }
        Self { all, exact: all.iter().map(String::as_str).zip(0..).collect(), folded }
    }

    /// The column of this name, in any case and padding.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.exact.get(name).copied().or_else(|| *self.folded.get(&loose(name))?)
    }

    /// The columns that the value of `option` gives by name, by position or as a range.
    pub fn select(&self, option: &str, value: &str) -> Result<Vec<usize>, Fault> {
        if let Some(column) = self.find(value) {
            return Ok(vec![column]);
        }
        let (first, last) = value.split_once('-').unwrap_or((value, value));
        let width = self.all.len();
        let cause = match (first.trim().parse::<usize>(), last.trim().parse::<usize>()) {
            (Ok(first @ 1..), Ok(last)) if first <= last && last <= width => {
                return Ok((first - 1..last).collect());
            }
            (Ok(_), Ok(_)) => format!("{value} is not within the columns 1-{width}"),
            _ => format!("there is no column {}{}", quoted(value), self.hint(value)),
        };
        Err(Fault::row(format!("{option}: {cause}")))
    }

    /// As [`Names::select`], for a list with commas.
    pub fn select_list(&self, option: &str, values: &[String]) -> Result<Vec<usize>, Fault> {
        let mut columns = Vec::new();
        for value in values {
            let separator = if self.find(value).is_some() { '\0' } else { ',' };
            for item in value.split(separator).filter(|item| !item.trim().is_empty()) {
                columns.extend(self.select(option, item)?);
            }
        }
        Ok(columns)
    }

    /// As [`Names::select`], for an option that takes one column.
    pub fn select_one(&self, option: &str, value: Option<&str>) -> Result<Option<usize>, Fault> {
        match value.map(|value| self.select(option, value)).transpose()?.as_deref() {
            None => Ok(None),
            Some(&[column]) => Ok(Some(column)),
            Some(_) => Err(Fault::row(format!("{option} takes one column, and not a range"))),
        }
    }

    /// What to add to the message that there is no column `name`.
    pub fn hint(&self, name: &str) -> String {
        format!("{}; the file has {}", did_you_mean(name, self.all), listed(self.all))
    }
}
