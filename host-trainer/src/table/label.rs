//! The labels of training files.

use std::collections::HashSet;
use std::path::Path;

use super::bookkeeping;
use super::census::Census;
use super::fault::BadRows;
use super::gather::{Cells, Gathered, Keep, word};
use super::missing::Missing;
use super::roles::LabelPlace;
use super::spelling::{Key, Levels};
use super::words::{self, is_label_name, is_timestamp};
use super::{Task, feature, limits, task};
use crate::dataset::Target;
use crate::text::quoted;
use crate::{Error, Result};

/// A file needs this many rows before a rare label is suspect.
const ENOUGH_ROWS: usize = 20;

/// The label that a file's name gives its rows: the name up to a dot that is no decimal point.
pub fn from_file_name(path: &Path) -> Result<String> {
    if path == Path::new("-") {
        return Err(Error::Options(
            "standard input has no name to take a label from; give a file, or --label".to_owned(),
        ));
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let digit = |c: char| c.is_ascii_digit();
    let ends = |&(at, _): &(usize, &str)| {
        at > 0 && !(stem[..at].ends_with(digit) && stem[at + 1..].starts_with(digit))
    };
    let end = stem.match_indices('.').find(ends).map_or(stem.len(), |(at, _)| at);
    Ok(words::text(stem[..end].as_bytes()))
}

/// Which of a row's one-hot values is set, if any. `Err` has the index of a value that is wrong.
pub fn one_hot(values: impl Iterator<Item = f32>) -> Result<Option<usize>, usize> {
    let mut set = None;
    for (index, value) in values.enumerate().filter(|&(_, value)| value != 0.0 && !value.is_nan()) {
        if value != 1.0 || set.replace(index).is_some() {
            return Err(index);
        }
    }
    Ok(set)
}

/// A one-hot cell's value. What is not one gives neither 0 nor 1.
pub fn flag(name: &str, missing: &Missing) -> f32 {
    match name.to_ascii_lowercase().as_str() {
        "true" => 1.0,
        "false" => 0.0,
        _ if missing.among_numbers(name) => f32::NAN,
        _ => name.parse().unwrap_or(-1.0),
    }
}

/// What to say when [`one_hot`] fails.
pub const NOT_ONE_HOT: &str = "a row's one-hot labels must be 0, except for a single 1";

/// The label columns, which come first among the gathered ones.
pub struct Label<'a> {
    pub place: &'a LabelPlace,
    /// The names of all columns.
    pub names: &'a [String],
    pub missing: &'a Missing,
}

impl Label<'_> {
    /// The columns to gather. Until the task is known, a label is kept both ways.
    pub fn columns(&self) -> Vec<Cells> {
        match *self.place {
            LabelPlace::Column(at) => {
                vec![Cells::new(at, Keep::Names), Cells::new(at, Keep::Values)]
            }
            _ => self.place.columns().iter().map(|&at| Cells::new(at, Keep::Names)).collect(),
        }
    }

    /// What the model calls the label.
    pub fn name(&self) -> &str {
        match *self.place {
            LabelPlace::Column(at) => &self.names[at],
            _ => "label",
        }
    }

    /// Refuses a last column that is not plainly the label.
    pub fn confirm(&self, table: &Gathered, has_header: bool) -> Result<()> {
        let (name, cells) = (self.name(), &table.columns[1]);
        if is_label_name(name) {
            return Ok(());
        }
        let census = Census::new(cells, self.missing);
        let is_flag = |cells: &Cells| {
            let flags = cells.spellings().iter().all(|(text, _)| flag(text, self.missing) != -1.0);
            flags
                && cells.values.iter().all(|&value| value == 0.0 || value == 1.0 || value.is_nan())
                && (cells.values.contains(&1.0)
                    || cells.values.iter().any(|&value| word(value).is_some()))
        };
        let neighbour = table.columns[2..].iter().find(|other| other.column + 1 == cells.column);
        let different = census.different_words().count();
        let cause = if census.mostly(is_timestamp) {
            "is a timestamp".to_owned()
        } else if let Some(verdict) =
            bookkeeping::judge(has_header.then_some(name), false, &cells.values)
        {
            format!("looks like {}", verdict.omission)
        } else if different >= ENOUGH_ROWS && different as u64 == census.words {
            "never repeats".to_owned()
        } else if census.words > 1 && !cells.varies() {
            "is always the same, and a model needs at least two classes".to_owned()
        } else if is_flag(cells) && neighbour.is_some_and(is_flag) {
            "is one of several columns of 0 and 1".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::Data(format!(
            "no column is named \"label\", and the last, {}, {cause}; give --label with a name, a position \
             or a one-hot range such as 11-15, or --label-from-filename",
            quoted(name)
        )))
    }

    /// A note for a last column that is taken as the label, if another is named more like one.
    pub fn rival(&self) -> Option<String> {
        // A `y` is more often an axis.
        let rival = self.names.iter().find(|name| name.len() > 1 && is_label_name(name))?;
        let (last, rival) = (self.name(), quoted(rival));
        (!is_label_name(last)).then(|| {
            format!(
                "the label is the last column, {}; to predict {rival}, give --label {rival}",
                quoted(last)
            )
        })
    }

    /// The task, from the labels unless it is `given`.
    pub fn task(&self, table: &Gathered, given: Option<Task>) -> Result<Task> {
        match (self.place, given) {
            (LabelPlace::Column(_), None) => {}
            (LabelPlace::Column(_), Some(task)) => return Ok(task),
            (_, Some(Task::Regress)) => {
                return Err(Error::Options(
                    "regression needs one column of labels; give it with --label".to_owned(),
                ));
            }
            _ => return Ok(Task::Classify),
        }
        let (names, values) = (&table.columns[0], &table.columns[1]);
        let census = Census::new(values, self.missing);
        if census.numbers <= census.words {
            let row = census.rows_with_words(values).next();
            return match row.filter(|_| {
                census.is_dressed_numbers() && census.different_words().count() > task::FEW
            }) {
                Some(row) => Err(census.stray(
                    table,
                    values,
                    row,
                    "; if the labels are classes, give --task classify",
                )),
                None => Ok(Task::Classify),
            };
        }
        let mut fractions = HashSet::new();
        let mut many_fractions = values.values.iter().filter(|value| value.fract().abs() > 0.0);
        if names.overflowed
            || many_fractions
                .any(|value| fractions.insert(value.to_bits()) && fractions.len() > task::FEW)
        {
            return Ok(Task::Regress);
        }
        let levels = Levels::new(&names.spellings(), self.missing);
        let numbers = levels.names.iter().zip(levels.counts);
        let mut numbers: Vec<_> =
            numbers.filter_map(|(name, rows)| Some((Key::of(name).value()?, rows))).collect();
        numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
        task::guess(&numbers).ok_or_else(|| {
            Error::Data(format!(
                "the label {} has {} different numbers in {} rows, which could be classes or a quantity; \
                 give --task classify or --task regress",
                quoted(self.name()),
                numbers.len(),
                census.numbers
            ))
        })
    }

    /// Removes rows with a broken label or none, and returns the number of the latter.
    pub fn sift(&self, table: &mut Gathered, task: Task, bad_rows: &mut BadRows) -> Result<usize> {
        let rows = 0..table.origins.len();
        let (mut broken, mut absent) = (Vec::new(), Vec::new());
        match (self.place, task) {
            (LabelPlace::FileName, _) => {}
            (LabelPlace::OneHot(columns), _) => {
                let mut first = None;
                for (row, class) in self.one_hot_rows(table).enumerate() {
                    match class {
                        Ok(Some(_)) => {}
                        Ok(None) => absent.push(row),
                        Err(index) => {
                            broken.push(row);
                            first.get_or_insert((row, columns[index]));
                        }
                    }
                }
                if let Some((row, column)) = first {
                    bad_rows.add(broken.len() as u64, || {
                        table.error(row, column, NOT_ONE_HOT.to_owned())
                    })?;
                }
            }
            (_, Task::Regress) => {
                let cells = &table.columns[1];
                let census = Census::new(cells, self.missing);
                broken.extend(census.rows_with_words(cells));
                if let Some(&row) = broken.first() {
                    let advice = "; if the labels are classes, give --task classify";
                    bad_rows
                        .add(broken.len() as u64, || census.stray(table, cells, row, advice))?;
                }
                absent.extend(rows.filter(|row| {
                    cells.values[*row].is_nan() && broken.binary_search(row).is_err()
                }));
            }
            (_, Task::Classify) => {
                let cells = &table.columns[0];
                let levels = self.classes(&cells.spellings(), cells.overflowed)?;
                for row in rows {
                    let Some(class) = class_of(&levels, cells.values[row]) else {
                        absent.push(row);
                        continue;
                    };
                    let ends_file =
                        table.origins[row].unterminated && cells.column + 1 == self.names.len();
                    if let Some(message) = ends_file.then(|| cut_short(&levels, class)).flatten() {
                        bad_rows.add(1, || table.error(row, cells.column, message))?;
                        broken.push(row);
                    }
                }
            }
        }
        let count = absent.len();
        table.remove(absent.into_iter().chain(broken));
        Ok(count)
    }

    /// The labels of rows that have been sifted, and remarks on them.
    pub fn target(&self, table: &mut Gathered, task: Task) -> Result<(Target, Vec<String>)> {
        let (names, indices): (Vec<_>, Vec<_>) = match (self.place, task) {
            (LabelPlace::Column(_), Task::Regress) => {
                let values = std::mem::take(&mut table.columns[1].values);
                let remarks = feature::sentinel(self.name(), &values).into_iter().collect();
                return Ok((Target::Values(values), remarks));
            }
            (LabelPlace::Column(_), Task::Classify) => {
                let cells = &table.columns[0];
                let names = cells.spellings().into_iter().map(|(name, _)| name).collect();
                (names, cells.values.iter().filter_map(|&value| word(value)).collect())
            }
            (LabelPlace::OneHot(columns), _) => {
                let names = columns.iter().map(|&at| self.names[at].clone()).collect();
                (names, self.one_hot_rows(table).flatten().flatten().collect())
            }
            (LabelPlace::FileName, _) => {
                let names = table.files.iter().map(|file| from_file_name(&file.path));
                (
                    names.collect::<Result<_>>()?,
                    table.origins.iter().map(|origin| origin.file as usize).collect(),
                )
            }
        };
        let mut spellings: Vec<_> = names.into_iter().map(|name| (name, 0)).collect();
        indices.iter().for_each(|&index: &usize| spellings[index].1 += 1);
        // Rows without a label have gone, so whatever is left is a name.
        let mut levels = Levels::of_names(&spellings, |_| false);
        self.check_count(levels.names.len())?;
        let labels = indices
            .iter()
            .filter_map(|&index| levels.of[index])
            .map(|class| class as u16)
            .collect();
        if let Ok(values) =
            levels.names.iter().map(|name| name.parse()).collect::<Result<Vec<_>, _>>()
        {
            levels.remarks.extend(feature::sentinel(self.name(), &values));
        }
        Ok((Target::Classes { names: levels.names, labels }, levels.remarks))
    }

    fn one_hot_rows(&self, table: &Gathered) -> impl Iterator<Item = Result<Option<usize>, usize>> {
        let columns = &table.columns[..self.place.columns().len()];
        let flags = |cells: &Cells| {
            cells.spellings().iter().map(|(name, _)| flag(name, self.missing)).collect()
        };
        let flags: Vec<Vec<_>> = columns.iter().map(flags).collect();
        (0..table.origins.len()).map(move |row| {
            let value = |(cells, flags): (&Cells, &Vec<f32>)| {
                word(cells.values[row])
                    .map_or(f32::NAN, |index| flags.get(index).copied().unwrap_or(-1.0))
            };
            one_hot(columns.iter().zip(&flags).map(value))
        })
    }

    fn classes(&self, spellings: &[(String, u64)], overflowed: bool) -> Result<Levels> {
        let levels = Levels::new(spellings, self.missing);
        self.check_count(if overflowed { usize::MAX } else { levels.names.len() }).map(|()| levels)
    }

    fn check_count(&self, classes: usize) -> Result<()> {
        if classes <= limits::CLASSES {
            return Ok(());
        }
        Err(Error::Data(format!(
            "the label {} has more classes than the limit of {}; give the right column with --label, or \
             --task regress for a quantity",
            quoted(self.name()),
            limits::CLASSES
        )))
    }
}

fn class_of(levels: &Levels, value: f32) -> Option<usize> {
    Some((*levels.of.get(word(value)?)?)? as usize)
}

/// Why the label at the very end of a file seems cut short, as when a logger loses power.
fn cut_short(levels: &Levels, class: usize) -> Option<String> {
    let name = &levels.names[class];
    let usual =
        levels.counts.iter().sum::<u64>() >= (ENOUGH_ROWS.max(5 * levels.names.len())) as u64;
    let longer = levels
        .names
        .iter()
        .find(|other| other.len() > name.len() && other.starts_with(name.as_str()))?;
    (usual && levels.counts[class] == 1).then(|| {
        format!(
            "the file ends in {}, which looks like {} cut short; if it is whole, add a line end",
            quoted(name),
            quoted(longer)
        )
    })
}
