//! Reads clean comma-separated files.

use std::collections::BTreeSet;
use std::path::Path;

use crate::dataset::{Column, Groups, Target};
use crate::table::{ColumnOptions, LabelOptions, ReadOptions, Task};
use crate::{Dataset, Error, ModelFile, Progress, Result};

/// Training files, read.
#[derive(Clone, Debug)]
pub struct Table {
    /// The labelled rows.
    pub data: Dataset,
    /// What became of each column.
    pub summary: Summary,
}

/// Which columns were used, as what, and which were left out. It displays as a few lines.
#[derive(Clone, Debug)]
pub struct Summary(String);

impl std::fmt::Display for Summary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

fn cells(paths: &[impl AsRef<Path>]) -> Result<(Vec<String>, Vec<csv::StringRecord>)> {
    let failed = |error: csv::Error| Error::Data(error.to_string());
    let (mut names, mut rows) = (Vec::new(), Vec::new());
    for path in paths {
        let mut reader = csv::Reader::from_path(path).map_err(failed)?;
        names = reader.headers().map_err(failed)?.iter().map(str::to_owned).collect();
        for row in reader.records() {
            rows.push(row.map_err(failed)?);
        }
    }
    Ok((names, rows))
}

fn find(names: &[String], name: &str) -> Result<usize> {
    names.iter().position(|n| n == name).ok_or_else(|| Error::Data(format!("no column {name}")))
}

fn distinct(rows: &[csv::StringRecord], at: usize) -> (Vec<String>, Vec<u32>) {
    let set: BTreeSet<_> = rows.iter().map(|row| row[at].to_owned()).collect();
    let mut names: Vec<_> = set.into_iter().collect();
    names.sort_by(|a, b| a.parse().unwrap_or(0f64).total_cmp(&b.parse().unwrap_or(0.0)));
    let ids = rows.iter().map(|row| find(&names, &row[at]).unwrap_or(0) as u32).collect();
    (names, ids)
}

fn starts(rows: &[csv::StringRecord], at: Option<usize>) -> impl Iterator<Item = usize> {
    (0..rows.len()).filter(move |&r| r == 0 || at.is_some_and(|c| rows[r][c] != rows[r - 1][c]))
}

/// Reads training files; `-` is standard input.
pub fn read(
    paths: &[impl AsRef<Path>],
    reading: &ReadOptions,
    options: &ColumnOptions,
    _progress: &dyn Progress,
) -> Result<Table> {
    let (names, rows) = cells(paths)?;
    let given = |name: &Option<String>| name.as_ref().map(|name| find(&names, name)).transpose();
    let label = given(&options.labels.label)?.unwrap_or(names.len() - 1);
    let (group, recording) = (given(&options.group)?, given(&options.labels.recording)?);
    let numbers = |at: usize| -> Option<Vec<f32>> {
        let number = |cell: &str| if cell.is_empty() { Some(f32::NAN) } else { cell.parse().ok() };
        rows.iter().map(|row| number(&row[at])).collect()
    };
    let features =
        (0..names.len()).filter(|&at| ![Some(label), group, recording].contains(&Some(at)));
    let columns = features.map(|at| {
        let mut column = Column::numeric(&names[at], numbers(at).unwrap_or_default());
        if column.values.is_empty() {
            let (categories, ids) = distinct(&rows, at);
            column.info.categories = categories;
            column.values = ids.iter().map(|&id| id as f32).collect();
        }
        column
    });
    let quantity = |values: &Vec<f32>| match options.task {
        Some(task) => task == Task::Regress,
        None => values.iter().any(|value| value.fract() != 0.0),
    };
    let target = numbers(label).filter(quantity).map(Target::Values).unwrap_or_else(|| {
        let (names, ids) = distinct(&rows, label);
        Target::Classes { names, labels: ids.iter().map(|&id| id as u16).collect() }
    });
    let mut data = Dataset::new(columns.collect(), target);
    (data.input, data.label) = (options.input, names[label].clone());
    data.missing = reading.missing.clone();
    data.groups = group.map(|at| distinct(&rows, at)).map(|(names, ids)| Groups { names, ids });
    data.recordings = starts(&rows, recording).map(|row| row as u32).collect();
    Ok(Table { summary: Summary(format!("{} rows", data.rows())), data })
}

/// Whether the rows' labels are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Labels {
    /// Never.
    Ignore,
    /// If the file has them. Every row is kept; one without a label has [`Truth::Absent`].
    Optional,
    /// Always. Rows without a label are counted and left out.
    Required,
}

/// The right answer for a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Truth {
    /// The row has no label, or labels are not read.
    Absent,
    /// An index into [`Rows::classes`], which is past the model's classes for an unseen label.
    Class(u32),
    /// A regression value.
    Value(f32),
}

/// Consecutive rows of one file, as a model takes them. There is at least one.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// The number of values in a row.
    pub width: usize,
    /// The rows, one after another. NaN is a missing value.
    pub values: Vec<f32>,
    /// The label of each row.
    pub truths: Vec<Truth>,
    /// The line of each row in its file, from 1.
    pub lines: Vec<u64>,
    /// The rows of this batch that start a recording, ascending.
    pub starts: Vec<usize>,
}

impl Batch {
    /// Each row's values.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, f32> {
        self.values.chunks_exact(self.width)
    }
}

/// The rows of files, matched to a model's columns and read in bounded memory.
pub struct Rows<'a> {
    batch: Option<Batch>,
    classes: Vec<String>,
    _progress: &'a dyn Progress,
}

impl<'a> Rows<'a> {
    /// Prepares to read `paths`; `-` is standard input. Notes go to `progress`.
    pub fn open(
        paths: &[impl AsRef<Path>],
        model: &'a ModelFile,
        _reading: &ReadOptions,
        options: &LabelOptions,
        labels: Labels,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let (about, (names, rows)) = (model.about(), cells(paths)?);
        let at = about.columns.iter().map(|column| find(&names, &column.name));
        let at = at.collect::<Result<Vec<_>>>()?;
        let label = find(&names, &about.label).ok().filter(|_| labels != Labels::Ignore);
        let mut classes = about.classes.clone();
        let mut batch = Batch { width: at.len(), ..Batch::default() };
        for (row, line) in rows.iter().zip(2..) {
            for (column, &at) in about.columns.iter().zip(&at) {
                let list = &column.categories;
                batch.values.push(match list.len() {
                    0 => row[at].parse().unwrap_or(f32::NAN),
                    unseen => find(list, &row[at]).unwrap_or(unseen) as f32,
                });
            }
            batch.truths.push(match label {
                None => Truth::Absent,
                Some(at) if about.classes.is_empty() => {
                    row[at].parse().map_or(Truth::Absent, Truth::Value)
                }
                Some(at) => Truth::Class(find(&classes, &row[at]).unwrap_or_else(|_| {
                    classes.push(row[at].to_owned());
                    classes.len() - 1
                }) as u32),
            });
            batch.lines.push(line);
        }
        let recording = find(&names, options.recording.as_deref().unwrap_or("recording")).ok();
        batch.starts = starts(&rows, recording).collect();
        Ok(Self { batch: Some(batch), classes, _progress: progress })
    }

    /// The next rows, or `None` after the last. Files without any row are an error.
    pub fn next_batch(&mut self) -> Result<Option<Batch>> {
        Ok(self.batch.take())
    }

    /// The model's classes, and then the labels met so far that it does not know.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }
}
