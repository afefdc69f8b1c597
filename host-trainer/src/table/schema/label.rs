//! The labels of training files.

use std::collections::HashSet;

use super::bookkeeping::{self, Verdict};
use super::cells::{CellCounts, Cells};
use super::gather::{Gathered, conversion};
use super::roles::Roles;
use super::sentinel::sentinel;
use super::task;
use crate::dataset::{Target, Task};
use crate::table::cell::spelling::Levels;
use crate::table::cell::words::is_timestamp;
use crate::table::cell::{Key, Missing};
use crate::table::convert::{Converter, flag};
use crate::table::fault::Log;
use crate::table::heading::is_label_name;
use crate::table::limits;
use crate::text::quoted;
use crate::{Error, Result};

/// Until the task is known, the label is gathered both ways, in these columns.
const NAMES: usize = 0;
const VALUES: usize = 1;
/// A file needs this many rows before a rare label is suspect.
const ENOUGH_ROWS: usize = 20;
const ADVICE: &str = "; if the labels are classes, give --task classify";

/// The label of the gathered rows.
pub struct Label<'a> {
    pub roles: &'a Roles,
    pub missing: &'a Missing,
}

impl Label<'_> {
    /// Refuses a last column that is not plainly the label.
    pub fn confirm(&self, table: &Gathered) -> Result<()> {
        let cells = &table.columns[VALUES];
        if is_label_name(&cells.name) {
            return Ok(());
        }
        let counts = CellCounts::new(cells, self.missing);
        let is_flag = |cells: &Cells| {
            let words = cells.spellings();
            words.iter().all(|(text, _)| flag(text, self.missing).is_some())
                && cells.values.iter().all(|&value| value == 0.0 || value == 1.0 || value.is_nan())
                && (cells.values.contains(&1.0) || !words.is_empty())
        };
        let candidates = self.roles.candidates.iter().rev().zip(table.columns.iter().rev());
        let mut neighbour =
            candidates.filter(|(it, _)| Some(it.column + 1) == self.roles.label.column());
        let name = self.roles.has_header.then_some(&*cells.name);
        let cause = if counts.mostly(is_timestamp) {
            "is a timestamp".to_owned()
        } else if counts.numbers > counts.words
            && let Some(Verdict::Sure(it) | Verdict::Likely(it) | Verdict::Doubt(it)) =
                bookkeeping::judge_numbers(name, false, &cells.values)
                    .or_else(|| bookkeeping::judge_codes(name, &cells.values, "", &[], false))
        {
            format!("looks like {it}")
        } else if counts.different.len() >= ENOUGH_ROWS
            && counts.different.len() as u64 == counts.words
        {
            "never repeats".to_owned()
        } else if counts.words > 1 && !cells.varies() {
            "is always the same, and a model needs at least two classes".to_owned()
        } else if is_flag(cells) && neighbour.any(|(_, cells)| is_flag(cells)) {
            "is one of several columns of 0 and 1".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::Data(format!(
            "no column is named \"label\", and the last, {}, {cause}; give --label with a name, a position \
             or a one-hot range such as 11-15, or --label-from-filename",
            quoted(&cells.name)
        )))
    }

    /// The task that the values of a column of labels suggest.
    pub fn guess_task(&self, table: &Gathered) -> Result<Task> {
        let (names, values) = (&table.columns[NAMES], &table.columns[VALUES]);
        let counts = CellCounts::new(values, self.missing);
        if counts.numbers <= counts.words {
            let is_quantity = counts.is_decorated_numbers() && counts.different.len() > task::FEW;
            return match counts.first_word.filter(|_| is_quantity) {
                Some(row) => {
                    Err(table.refusal(row, VALUES, &Converter::label(&[], self.missing), ADVICE))
                }
                None => Ok(Task::Classify),
            };
        }
        let mut seen = HashSet::new();
        let mut fractions = values.values.iter().filter(|value| value.fract().abs() > 0.0);
        if names.overflowed
            || fractions.any(|value| seen.insert(value.to_bits()) && seen.len() > task::FEW)
        {
            return Ok(Task::Regress);
        }
        let levels = names.levels(self.missing, true)?.counted.into_iter();
        let mut numbers: Vec<_> =
            levels.filter_map(|(name, rows)| Some((Key::of(&name).rank().0?, rows))).collect();
        numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
        task::guess(&numbers).ok_or_else(|| {
            Error::Data(format!(
                "the label {} has {} different numbers in {} rows, which could be classes or a quantity; \
                 give --task classify or --task regress",
                quoted(&names.name),
                numbers.len(),
                counts.numbers
            ))
        })
    }

    /// Removes rows with a broken label or none, and returns the number of the latter.
    pub fn remove_bad_rows(
        &self,
        table: &mut Gathered,
        task: Task,
        log: &mut Log<'_>,
    ) -> Result<usize> {
        let (slot, levels, labels) = self.convert(table, task)?;
        let converter = Converter::label(&levels.names(), self.missing);
        for row in (0..labels.len()).filter(|&row| labels[row].is_none()) {
            log.bad_row(|| table.refusal(row, slot, &converter, ADVICE))?;
        }
        let mut removed: Vec<_> =
            labels.iter().map(|label| label.is_none_or(f32::is_nan)).collect();
        let is_last =
            task == Task::Classify && self.roles.label.column() == Some(self.roles.width - 1);
        for &row in table.unterminated.iter().filter(|_| is_last) {
            if let Some(cause) = labels[row]
                .filter(|class| !class.is_nan())
                .and_then(|class| cut_short(&levels, class as usize))
            {
                log.bad_row(|| table.error(row, slot, cause))?;
                removed[row] = true;
            }
        }
        table.remove(&removed);
        Ok(labels.iter().flatten().filter(|label| label.is_nan()).count())
    }

    /// Once bad rows are removed, each one's value or the index of its class.
    pub fn values(&self, table: &Gathered, task: Task) -> Result<Vec<f32>> {
        Ok(self.convert(table, task)?.2.into_iter().flatten().collect())
    }

    /// The labels once bad rows are removed, and remarks on them.
    pub fn target(&self, table: &Gathered, task: Task) -> Result<(Target, Vec<String>)> {
        let (slot, mut levels, labels) = self.convert(table, task)?;
        let (name, labels) = (&table.columns[slot].name, labels.into_iter().flatten());
        match task {
            Task::Regress => {
                let values: Vec<_> = labels.collect();
                let remarks = sentinel(name, &values).into_iter().collect();
                Ok((Target::Values(values), remarks))
            }
            Task::Classify | Task::Anomaly => {
                let names = levels.names();
                let values: Result<Vec<_>, _> = names.iter().map(|name| name.parse()).collect();
                levels.remarks.extend(values.ok().and_then(|values| sentinel(name, &values)));
                Ok((
                    Target::Classes { names, labels: labels.map(|class| class as u16).collect() },
                    levels.remarks,
                ))
            }
        }
    }

    /// The gathered column that the task uses, its classes, and each row's label unless it is broken.
    fn convert(&self, table: &Gathered, task: Task) -> Result<(usize, Levels, Vec<Option<f32>>)> {
        let (slot, levels) = match task {
            Task::Regress => (VALUES, Levels::default()),
            Task::Classify | Task::Anomaly => {
                (NAMES, table.columns[NAMES].levels(self.missing, self.roles.label_is_declared)?)
            }
        };
        let cells = &table.columns[slot];
        if task == Task::Classify && (cells.overflowed || levels.counted.len() > limits::CLASSES) {
            return Err(Error::Data(format!(
                "the label {} has more classes than the limit of {}; give the right column with --label, or \
                 --task regress for a quantity",
                quoted(&cells.name),
                limits::CLASSES
            )));
        }
        let converter = Converter::label(&levels.names(), self.missing);
        let labels = cells.values.iter().copied().map(conversion(cells, &converter)).collect();
        Ok((slot, levels, labels))
    }
}

/// Why the label at the very end of a file seems cut short, as when a logger loses power.
fn cut_short(levels: &Levels, class: usize) -> Option<String> {
    let (name, rows) = &levels.counted[class];
    let all: u64 = levels.counted.iter().map(|(_, rows)| rows).sum();
    let (longer, _) = levels
        .counted
        .iter()
        .find(|(other, _)| other.len() > name.len() && other.starts_with(name))?;
    (*rows == 1 && all >= ENOUGH_ROWS.max(5 * levels.counted.len()) as u64).then(|| {
        format!(
            "the file ends in {}, which looks like {} cut short; if it is whole, add a line end",
            quoted(name),
            quoted(longer)
        )
    })
}
