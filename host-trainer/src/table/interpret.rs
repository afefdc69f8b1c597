//! Makes a data set of the cells that were gathered from files or from memory.

use std::path::Path;

use arbusto_model::about::Provenance;

use super::convert::Place;
use super::fault::{Fault, Log};
use super::files::Listing;
use super::heading::is_label_name;
use super::options::ColumnOptions;
use super::paths::FOLDERS;
use super::schema::{Cells, Features, Gathered, Keep, Label, LeftOut, Roles, Summary};
use super::sniff::Layout;
use super::source::Reading;
use crate::dataset::{Dataset, Groups, Task};
use crate::text::{listed, quoted};
use crate::{Error, Progress, Result};

/// The most notes on labels or on single columns, so that a large table does not flood the terminal.
const MOST_REMARKS: usize = 8;

/// Training files, read.
#[derive(Clone, Debug)]
pub struct Table {
    /// The labelled rows.
    pub data: Dataset,
    /// What became of each column.
    pub summary: Summary,
    /// Whether the task was told from the values in a column of labels, and not given.
    pub task_is_guessed: bool,
}

/// Where the cells came from.
pub struct Source<'a> {
    /// What messages call the first file, and its layout.
    pub first: &'a Path,
    pub layout: &'a Layout,
    pub listing: &'a Listing,
    /// The pattern by which paths gave labels or groups.
    pub paths: Option<String>,
}

/// Settles the task, the labels and the features of `table`, and removes its broken rows.
pub fn interpret(
    mut table: Gathered,
    Source { first, layout, listing, paths }: Source<'_>,
    roles: &Roles,
    reading: &Reading,
    options: &ColumnOptions,
    log: &mut Log<'_>,
    progress: &dyn Progress,
) -> Result<Table> {
    let require_rows = |table: &Gathered, log: &Log<'_>, message: &str| {
        if table.origins.is_empty() {
            log.report();
            return Err(Fault::row(message).error(first, &[]));
        }
        Ok(())
    };
    require_rows(&table, log, "there are no rows")?;

    let (label, name) = (Label { roles, missing: &reading.missing }, table.columns[0].name.clone());
    if roles.label_assumed {
        label.confirm(&table)?;
    }
    let task_is_guessed = options.task.is_none() && roles.label.column().is_some();
    let task = if task_is_guessed {
        label.guess_task(&table)?
    } else {
        // The labels of an anomaly detector are read as classes.
        options.task.filter(|&task| task == Task::Regress).unwrap_or(Task::Classify)
    };
    if roles.label_assumed && !is_label_name(&name) {
        check_last_column(
            &name,
            layout,
            listing,
            task_is_guessed && task == Task::Regress,
            progress,
        )?;
    }
    let unlabelled = label.remove_bad_rows(&mut table, task, log)?;
    if roles.is_detector && unlabelled > table.origins.len() {
        let name = quoted(&name);
        return Err(Error::Data(format!(
            "most rows have no label in {name}, which may mark only the faults: give the normal rows \
             a label too, or take every row for normal with --ignore {name}"
        )));
    }
    require_rows(
        &table,
        log,
        &format!("no row has a label in {}; give the column with --label", quoted(&name)),
    )?;
    let features = Features::choose(&table, roles, reading, &label.values(&table, task)?, task)?;
    features.remove_bad_rows(&mut table, log)?;
    require_rows(&table, log, "every row is broken")?;
    log.report();

    table.timing.runs = features.run_starts(&table, roles);
    let (target, on_labels) = label.target(&table, task)?;
    let (columns, on_features) = features.take(&mut table, layout.has_header)?;
    for remarks in [on_labels, on_features] {
        remarks.iter().take(MOST_REMARKS).for_each(|remark| progress.note(remark));
    }
    if !layout.repeated_names.is_empty() {
        let names = listed(&layout.repeated_names);
        progress.note(&format!("several columns are named {names}; the later ones get a number"));
    }
    let (groups, recordings) = stretches(&table, roles)?;
    let data = Dataset {
        input: options.input,
        label: name,
        missing: reading.missing.given.clone(),
        groups,
        recordings,
        source: provenance(layout, roles, options),
        paths,
        timing: table.timing,
        ..Dataset::new(columns, target)
    };
    data.check_classes()?;
    let left_out = features
        .omitted
        .iter()
        .map(|&(at, reason)| LeftOut { column: layout.names[at].clone(), reason });
    Ok(Table {
        summary: Summary::new(&data, unlabelled, left_out.collect()),
        data,
        task_is_guessed,
    })
}

/// A column that is named like a label. A `y` is more often an axis.
pub fn column_named_like_label(layout: &Layout) -> Option<&String> {
    layout.names.iter().find(|name| name.len() > 1 && is_label_name(name))
}

/// Looks for a better label than the last column, which has this `name`.
fn check_last_column(
    name: &str,
    layout: &Layout,
    listing: &Listing,
    is_quantity: bool,
    progress: &dyn Progress,
) -> Result<()> {
    let name = quoted(name);
    if is_quantity && matches!(listing.folders(), [folders, 1] if folders > 1) {
        return Err(Error::Data(format!(
            "the label could be the last column or the folder of each file; give --label {name} or --paths '{FOLDERS}'"
        )));
    }
    if let Some(other) = column_named_like_label(layout).map(|other| quoted(other)) {
        progress.note(&format!(
            "the label is the last column, {name}; to predict {other}, give --label {other}"
        ));
    }
    Ok(())
}

/// The groups, and the first row of each recording.
fn stretches(table: &Gathered, roles: &Roles) -> Result<(Option<Groups>, Vec<u32>)> {
    let mut columns = table.columns.iter().filter(|cells| cells.keep == Keep::Groups);
    let recordings = roles.recording.and_then(|_| columns.next_back());
    let groups = columns.next().map(Cells::groups).transpose()?;
    let recordings = recordings.map(Cells::groups).transpose()?;
    let starts = (0..table.origins.len()).filter(|&row| {
        row == 0
            || table.origins[row].gap.starts_recording(recordings.is_some())
            || recordings.iter().chain(&groups).any(|it| it.ids[row] != it.ids[row - 1])
    });
    let starts = starts.map(|row| row as u32).collect();
    Ok((groups, starts))
}

fn provenance(layout: &Layout, roles: &Roles, options: &ColumnOptions) -> Provenance {
    let name = |at: usize| layout.names[at].clone();
    let is_one_hot = matches!(roles.label, Place::OneHot(_));
    Provenance {
        header: layout.names.clone(),
        headerless: !layout.has_header,
        one_hot: roles.label.columns().into_iter().filter(|_| is_one_hot).map(name).collect(),
        label_from_filename: options.labels.label_from_filename,
        recording: roles.recording.map(name),
        group: roles.group.map(name),
    }
}
