//! Reads training files into a data set.

use std::path::Path;

use arbusto_model::InputType;
use arbusto_model::about::Provenance;
use rayon::prelude::*;

use super::census::Census;
use super::fault::{BadRows, Fault};
use super::feature::{self, Kind};
use super::gather::{Cells, Gathered, Keep, word};
use super::label::{self, Label};
use super::layout::Layout;
use super::matching;
use super::missing::Missing;
use super::roles::{LabelPlace, Roles};
use super::source::Source;
use super::spelling::{Levels, missing_rule};
use super::summary::{Omission, Summary};
use super::words::{self};
use super::{ColumnOptions, ReadOptions, bookkeeping, limits};
use crate::dataset::{Column, Groups};
use crate::text::{listed, quoted};
use crate::{Dataset, Error, Progress, Result};

/// The most notes on labels or on single columns, so that a large table does not flood the terminal.
const MOST_REMARKS: usize = 8;

/// The names of the columns that are left out, and why.
type Omitted = Vec<(String, Omission)>;

/// Training files, read.
#[derive(Clone, Debug)]
pub struct Table {
    /// The labelled rows.
    pub data: Dataset,
    /// What became of each column.
    pub summary: Summary,
}

/// Reads training files; `-` is standard input. The first file's header names the columns.
pub fn read(
    paths: &[impl AsRef<Path>],
    reading: &ReadOptions,
    options: &ColumnOptions,
    progress: &dyn Progress,
) -> Result<Table> {
    let paths: Vec<_> = paths.iter().map(AsRef::as_ref).collect();
    let first =
        paths.first().ok_or_else(|| Error::Options("there is no file to read".to_owned()))?;
    if options.labels.label_from_filename {
        paths.iter().try_for_each(|path| label::from_file_name(path).map(drop))?;
    }
    let missing = Missing::new(&reading.missing);
    let source = Source::open(first, reading, &missing, &[], progress)?;
    let layout = source.layout.clone();
    let roles = Roles::new(&layout, options).map_err(|fault| source.error(fault))?;
    let label = Label { place: &roles.label, names: &layout.names, missing: &missing };
    let mut reader = Reader {
        layout: &layout,
        roles: &roles,
        missing: &missing,
        input: options.input,
        bad_rows: BadRows::new(reading.skip_bad_rows),
        progress,
    };

    let mut table = reader.gather(source, &paths[1..], reading, label.columns())?;
    reader.require_rows(&table, "there are no rows")?;
    if roles.label_assumed {
        label.confirm(&table, layout.has_header)?;
        label.rival().inspect(|note| progress.note(note));
    }
    let task = label.task(&table, options.task)?;
    let unlabelled = label.sift(&mut table, task, &mut reader.bad_rows)?;
    reader.require_rows(
        &table,
        &format!("no row has a label in {}; give the column with --label", quoted(label.name())),
    )?;
    let kinds = reader.sift_features(&mut table)?;
    reader.require_rows(&table, "every row is broken")?;
    reader.bad_rows.report(progress);

    let (target, remarks) = label.target(&mut table, task)?;
    remarks.iter().take(MOST_REMARKS).for_each(|remark| progress.note(remark));
    let (columns, omitted) = reader.features(&mut table, &kinds)?;
    let mut data = Dataset::new(columns, target);
    (data.input, data.label) = (options.input, label.name().to_owned());
    data.missing.clone_from(&missing.given);
    (data.groups, data.recordings) = reader.stretches(&mut table)?;
    data.source = reader.provenance();
    Ok(Table { summary: Summary::new(&data, unlabelled, omitted), data })
}

/// The steps of [`read`]. Columns are gathered in this order: label, group, recording, features.
struct Reader<'a> {
    layout: &'a Layout,
    roles: &'a Roles,
    missing: &'a Missing,
    input: InputType,
    bad_rows: BadRows,
    progress: &'a dyn Progress,
}

impl Reader<'_> {
    fn gather(
        &mut self,
        first: Source,
        others: &[&Path],
        reading: &ReadOptions,
        mut columns: Vec<Cells>,
    ) -> Result<Gathered> {
        let (roles, names) = (self.roles, &self.layout.names);
        if roles.candidates.is_empty() {
            let hint = if names.len() == 1 {
                "; if the file has more columns, give --delimiter"
            } else {
                ""
            };
            return Err(first.error(Fault::row(format!(
                "there is no column to learn from besides the label{hint}"
            ))));
        }
        columns.extend(
            roles.group.iter().chain(&roles.recording).map(|&at| Cells::new(at, Keep::Groups)),
        );
        let keep = |categorical| if categorical { Keep::Names } else { Keep::Values };
        columns
            .extend(roles.candidates.iter().map(|it| Cells::new(it.column, keep(it.categorical))));
        let wanted: Vec<_> = columns.iter().map(|cells| cells.column).collect();
        let mut table = Gathered::new(columns);
        table.read(first, &wanted, self.missing, &mut self.bad_rows, self.progress)?;
        for path in others {
            let source = Source::open(path, reading, self.missing, names, self.progress)?;
            let positions = matching::like_first_file(&source.layout, self.layout, &wanted);
            let positions = positions.map_err(|fault| source.error(fault))?;
            let (path, rows) = (source.path().display().to_string(), table.origins.len());
            if source.layout.names.len() > names.len() {
                self.progress
                    .note(&format!("{path}: columns that the first file lacks are left out"));
            }
            table.read(source, &positions, self.missing, &mut self.bad_rows, self.progress)?;
            if table.origins.len() == rows {
                self.progress.note(&format!("{path}: there are no rows"));
            }
        }
        Ok(table)
    }

    fn require_rows(&self, table: &Gathered, message: &str) -> Result<()> {
        if table.origins.is_empty() {
            self.bad_rows.report(self.progress);
            return Err(Fault::row(message).error(&table.files[0].path, &[]));
        }
        Ok(())
    }

    /// Settles the kind of each feature, and removes the rows whose cells do not suit it.
    fn sift_features(&mut self, table: &mut Gathered) -> Result<Vec<Kind>> {
        let features = &table.columns[table.columns.len() - self.roles.candidates.len()..];
        let judge = |(cells, &candidate): (&Cells, _)| {
            let name = self.layout.has_header.then(|| self.layout.names[cells.column].as_str());
            let census = Census::new(cells, self.missing);
            (Kind::of(cells, &census, candidate, name), census)
        };
        let (mut kinds, censuses): (Vec<_>, Vec<_>) =
            features.par_iter().zip(&self.roles.candidates).map(judge).unzip();
        let used = |kind: &Kind| matches!(kind, Kind::Numbers | Kind::Categories);
        if !kinds.iter().zip(features).any(|(kind, cells)| used(kind) && cells.varies()) {
            for kind in &mut kinds {
                match kind {
                    Kind::Doubtful(Omission::Constant) => *kind = Kind::Categories,
                    Kind::Doubtful(_) => *kind = Kind::Numbers,
                    _ => {}
                }
            }
        }

        let reserved = self.missing.reserves(self.input);
        let mut broken = vec![false; table.origins.len()];
        for ((cells, census), &kind) in features.iter().zip(&censuses).zip(&kinds) {
            let advice =
                "; for a column of categories give --categorical, or leave it out with --ignore";
            let stray = |row| census.stray(table, cells, row, advice);
            let mut strays = census.rows_with_words(cells);
            match kind {
                Kind::DressedNumbers => strays.next().map_or(Ok(()), |row| Err(stray(row)))?,
                Kind::Numbers => self.bad_rows.mark(&mut broken, strays, stray)?,
                _ => {}
            }
            if self.input != InputType::F32 && used(&kind) {
                let is_missing = missing_rule(&census.spellings, self.missing);
                let gaps: Vec<_> =
                    census.spellings.iter().map(|(text, _)| is_missing(text)).collect();
                let misfit = |row: usize| {
                    let value = cells.values[row];
                    let named = kind == Kind::Categories
                        && (!value.is_nan()
                            || word(value).is_some_and(|index| gaps.get(index) != Some(&true)));
                    words::misfit(if named { 0.0 } else { value }, self.input, reserved)
                };
                let rows = (0..cells.values.len()).filter(|&row| misfit(row).is_some());
                self.bad_rows.mark(&mut broken, rows, |row| {
                    table.error(row, cells.column, misfit(row).unwrap_or_default())
                })?;
            }
        }
        table.remove((0..broken.len()).filter(|&row| broken[row]));
        Ok(kinds)
    }

    /// Takes the features out of `table`. Returns them, and the columns that are left out.
    fn features(&self, table: &mut Gathered, kinds: &[Kind]) -> Result<(Vec<Column>, Omitted)> {
        let names = &self.layout.names;
        let mut omitted = self.roles.omitted.clone();
        let mut used = Vec::new();
        let features = table.columns.split_off(table.columns.len() - kinds.len());
        for ((cells, &kind), candidate) in
            features.into_iter().zip(kinds).zip(&self.roles.candidates)
        {
            match kind {
                Kind::Omitted(omission) | Kind::Doubtful(omission) => {
                    omitted.push((cells.column, omission))
                }
                _ => used.push((cells, kind, candidate.wanted)),
            }
        }
        omitted.sort_unstable();
        let omitted: Vec<_> =
            omitted.into_iter().map(|(at, omission)| (names[at].clone(), omission)).collect();
        if used.is_empty() {
            let names = listed(omitted.iter().map(|(name, _)| name));
            return Err(Error::Data(format!(
                "there is no column to learn from: {names} would be left out; --features can ask for them"
            )));
        }

        let several = used.len() > 1;
        let build = |(cells, kind, wanted): (Cells, Kind, bool)| {
            let name = &names[cells.column];
            if kind == Kind::Categories {
                let (column, remarks) = feature::categories(cells, name, self.missing, self.input)?;
                return Ok((
                    column,
                    remarks.iter().map(|remark| format!("in {}, {remark}", quoted(name))).collect(),
                ));
            }
            let values = feature::numbers(cells.values);
            let mut remarks = Vec::from_iter(feature::sentinel(name, &values));
            if several && !wanted && bookkeeping::always_rises(&values) {
                remarks.push(format!("{} rises with every row; if it is a clock or a counter, leave it out with --ignore", quoted(name)));
            }
            Ok((Column::numeric(name, values), remarks))
        };
        let built: Vec<Result<(_, Vec<String>)>> = used.into_par_iter().map(build).collect();
        let (columns, remarks): (Vec<_>, Vec<_>) = built.into_iter().collect::<Result<_>>()?;
        remarks.iter().flatten().take(MOST_REMARKS).for_each(|remark| self.progress.note(remark));
        if !self.layout.repeated_names.is_empty() {
            self.progress.note(&format!(
                "several columns are named {}; the later ones get a number",
                listed(&self.layout.repeated_names)
            ));
        }
        Ok((columns, omitted))
    }

    /// The groups and the first row of each recording, once the features have been taken out.
    fn stretches(&self, table: &mut Gathered) -> Result<(Option<Groups>, Vec<u32>)> {
        let mut take = |column: Option<usize>| {
            let cells = column.and_then(|_| table.columns.pop());
            cells.map(|cells| groups(&cells, &self.layout.names[cells.column])).transpose()
        };
        let (recordings, groups) = (take(self.roles.recording)?, take(self.roles.group)?);
        let starts = (0..table.origins.len()).filter(|&row| {
            row == 0
                || table.origins[row].gap.starts_recording(recordings.is_some())
                || recordings.iter().chain(&groups).any(|it| it.ids[row] != it.ids[row - 1])
        });
        let starts = starts.map(|row| row as u32).collect();
        Ok((groups, starts))
    }

    fn provenance(&self) -> Provenance {
        let (roles, name) = (self.roles, |at: usize| self.layout.names[at].clone());
        Provenance {
            header: self.layout.names.clone(),
            headerless: !self.layout.has_header,
            one_hot: match &roles.label {
                LabelPlace::OneHot(columns) => columns.iter().copied().map(name).collect(),
                _ => Vec::new(),
            },
            label_from_filename: roles.label == LabelPlace::FileName,
            recording: roles.recording.map(name),
            group: roles.group.map(name),
        }
    }
}

/// Numbers the rows by a column's names. Rows without one form a group of their own.
fn groups(cells: &Cells, name: &str) -> Result<Groups> {
    if cells.overflowed {
        return Err(Error::Data(format!(
            "{} has more different values than the limit of {}",
            quoted(name),
            limits::GROUPS
        )));
    }
    let Levels { mut names, of, .. } = Levels::of_names(&cells.spellings(), str::is_empty);
    let nameless = names.len() as u32;
    let id = |&value: &f32| word(value).and_then(|index| of[index]).unwrap_or(nameless);
    let ids: Vec<_> = cells.values.iter().map(id).collect();
    names.extend(ids.contains(&nameless).then(|| "(empty)".to_owned()));
    Ok(Groups { names, ids })
}
