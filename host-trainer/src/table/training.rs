//! Reads training files into a data set.

use std::path::Path;
use std::sync::Arc;

use arbusto_model::about::Provenance;

use super::binding::like_first_file;
use super::cell::Missing;
use super::convert::Place;
use super::fault::{Fault, Log};
use super::files::Listing;
use super::heading::is_label_name;
use super::names::Names;
use super::options::{ColumnOptions, ReadOptions};
use super::paths::{self, FOLDERS, Naming, Pattern};
use super::schema::{Cells, Features, Gathered, Keep, Label, LeftOut, Roles, Summary};
use super::sniff::Layout;
use super::source::{DataFile, Reading};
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

/// Reads training files, folders and patterns; `-` is standard input. The first file's header names
/// the columns.
pub fn read(
    paths: &[impl AsRef<Path>],
    reading: &ReadOptions,
    options: &ColumnOptions,
    progress: &dyn Progress,
) -> Result<Table> {
    let listing = Listing::of(paths)?;
    listing.report(progress);
    let mut log = Log::new(reading.skip_bad_rows, progress);
    let reading = Reading {
        options: reading.clone(),
        missing: Missing::new(&reading.missing),
        input: options.input,
    };
    let source = DataFile::open(&listing.files[0], &reading, &[], None, &mut log)?;
    let (layout, first) = (Arc::clone(&source.layout), source.path.clone());
    let from_paths = FromPaths::new(options, &listing, &layout)?;
    let roles = Roles::new(&layout, options, from_paths.label.is_some())
        .map_err(|fault| source.error(fault))?;
    let mut table = gather(source, &listing, &roles, &from_paths, &reading, &mut log)?;
    let require_rows = |table: &Gathered, log: &Log<'_>, message: &str| {
        if table.origins.is_empty() {
            log.report();
            return Err(Fault::row(message).error(&first, &[]));
        }
        Ok(())
    };
    require_rows(&table, &log, "there are no rows")?;

    let (label, name) =
        (Label { roles: &roles, missing: &reading.missing }, table.columns[0].name.clone());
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
            &layout,
            &listing,
            task_is_guessed && task == Task::Regress,
            progress,
        )?;
    }
    let unlabelled = label.remove_bad_rows(&mut table, task, &mut log)?;
    if roles.is_detector && unlabelled > table.origins.len() {
        let name = quoted(&name);
        return Err(Error::Data(format!(
            "most rows have no label in {name}, which may mark only the faults: give the normal rows \
             a label too, or take every row for normal with --ignore {name}"
        )));
    }
    require_rows(
        &table,
        &log,
        &format!("no row has a label in {}; give the column with --label", quoted(&name)),
    )?;
    let features = Features::choose(&table, &roles, &reading, &label.values(&table, task)?, task)?;
    features.remove_bad_rows(&mut table, &mut log)?;
    require_rows(&table, &log, "every row is broken")?;
    log.report();

    table.timing.runs = features.run_starts(&table, &roles);
    let (target, on_labels) = label.target(&table, task)?;
    let (columns, on_features) = features.take(&mut table, layout.has_header)?;
    for remarks in [on_labels, on_features] {
        remarks.iter().take(MOST_REMARKS).for_each(|remark| progress.note(remark));
    }
    if !layout.repeated_names.is_empty() {
        let names = listed(&layout.repeated_names);
        progress.note(&format!("several columns are named {names}; the later ones get a number"));
    }
    let (groups, recordings) = stretches(&table, &roles, &from_paths)?;
    let data = Dataset {
        input: options.input,
        label: name,
        missing: reading.missing.given.clone(),
        groups,
        recordings,
        source: provenance(&layout, &roles, options),
        paths: from_paths.pattern.map(|pattern| pattern.text),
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

/// What the paths of the files give to their rows.
struct FromPaths {
    pattern: Option<Pattern>,
    label: Option<Naming>,
}

impl FromPaths {
    fn new(options: &ColumnOptions, listing: &Listing, first: &Layout) -> Result<Self> {
        let labels = &options.labels;
        let has_label = labels.label.is_some()
            || labels.label_from_filename
            || Names::new(&first.names).find("label").is_some();
        let by_folder =
            !has_label && listing.depths.iter().any(|&depth| depth > 0) && listing.folders()[0] > 1;
        if by_folder
            && labels.paths.is_none()
            && (listing.depths.len() > 1
                || !listing.depths.contains(&1)
                || column_named_like_label(first).is_some())
        {
            return Err(Error::Data(format!(
                "the classes could be the folders at some level, or a column; give --label, or --paths \
                 with a pattern such as '{FOLDERS}' or '{FOLDERS}/*'"
            )));
        }
        if by_folder
            && labels.paths.is_none()
            && listing.has_folder(["train", "training"])
            && listing.has_folder(["test", "testing"])
        {
            return Err(Error::Data(format!(
                "the folders look like a training set and a test set; give the first as DATA and the \
                 second with --test, or --paths '{FOLDERS}' if they are classes"
            )));
        }
        let text = labels.paths.as_deref().or(by_folder.then_some(FOLDERS));
        let pattern = text.map(Pattern::new).transpose()?;
        for (field, is_given) in
            [("label", labels.label.is_some()), ("group", options.group.is_some())]
        {
            if is_given && pattern.as_ref().is_some_and(|pattern| pattern.has(field)) {
                return Err(Error::Options(format!(
                    "--paths and --{field} both say where the {field} is"
                )));
            }
        }
        if labels.label_from_filename {
            paths::check_file_names(listing)?;
        }
        Ok(Self { pattern, label: Naming::new(text, labels.label_from_filename)? })
    }

    fn group(&self) -> Option<&Pattern> {
        self.pattern.as_ref().filter(|pattern| pattern.has("group"))
    }
}

/// A column that is named like a label. A `y` is more often an axis.
fn column_named_like_label(layout: &Layout) -> Option<&String> {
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

/// Collects the cells of every file, in this order: label twice, group, recording, features.
fn gather(
    first: DataFile,
    listing: &Listing,
    roles: &Roles,
    from_paths: &FromPaths,
    reading: &Reading,
    log: &mut Log<'_>,
) -> Result<Gathered> {
    let layout = Arc::clone(&first.layout);
    let group =
        roles.group.map(Place::Column).or(from_paths.group().map(|_| Place::Path(String::new())));
    let keep = |categorical| if categorical { Keep::Names } else { Keep::Values };
    let wanted: Vec<_> = [(roles.label.clone(), Keep::Names), (roles.label.clone(), Keep::Values)]
        .into_iter()
        .chain(
            group
                .into_iter()
                .chain(roles.recording.map(Place::Column))
                .map(|place| (place, Keep::Groups)),
        )
        .chain(roles.candidates.iter().map(|it| (Place::Column(it.column), keep(it.categorical))))
        .collect();
    let name = |place: &Place| place.column().map_or("label", |at| &layout.names[at]);
    let mut table = Gathered::default();
    table.columns = wanted.iter().map(|(place, keep)| Cells::new(name(place), *keep)).collect();

    let (columns, mut first): (Vec<_>, _) =
        (wanted.iter().flat_map(|it| it.0.columns()).collect(), Some(first));
    for path in &listing.files {
        let source = first
            .take()
            .map_or_else(|| DataFile::open(path, reading, &layout.names, None, log), Ok)?;
        let moved = like_first_file(&source.layout, &layout, &columns)
            .map_err(|fault| source.error(fault))?;
        if source.layout.names.len() > layout.names.len() {
            log.note(&source.path, "columns that the first file lacks are left out");
        }
        let label = from_paths.label.as_ref().map(|naming| naming.label(path)).transpose()?;
        let group = from_paths.group().map(|pattern| pattern.find("group", path)).transpose()?;
        let places = wanted.iter().map(|(place, keep)| match place {
            Place::Column(at) => Place::Column(moved[at]),
            Place::OneHot(columns) => {
                Place::OneHot(columns.iter().map(|(at, name)| (moved[at], name.clone())).collect())
            }
            Place::Path(fixed) => Place::Path(
                if *keep == Keep::Groups { &group } else { &label }
                    .as_ref()
                    .unwrap_or(fixed)
                    .clone(),
            ),
        });
        table.read(source, places.collect(), &reading.missing, log)?;
    }
    Ok(table)
}

/// The groups, and the first row of each recording.
fn stretches(
    table: &Gathered,
    roles: &Roles,
    from_paths: &FromPaths,
) -> Result<(Option<Groups>, Vec<u32>)> {
    let mut columns = table.columns.iter().filter(|cells| cells.keep == Keep::Groups);
    let mut next =
        |is_there: bool| is_there.then(|| columns.next()).flatten().map(Cells::groups).transpose();
    let groups = next(roles.group.is_some() || from_paths.group().is_some())?;
    let recordings = next(roles.recording.is_some())?;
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
