//! Reads training files into a data set.

use std::path::Path;
use std::sync::Arc;

use super::binding::like_first_file;
use super::convert::Place;
use super::fault::Log;
use super::files::Listing;
use super::interpret::{Source, Table, column_named_like_label, interpret};
use super::names::Names;
use super::options::{ColumnOptions, ReadOptions};
use super::paths::{self, FOLDERS, Naming, Pattern};
use super::schema::{Gathered, Keep, Roles};
use super::sniff::Layout;
use super::source::{DataFile, Reading};
use crate::{Error, Progress, Result};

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
    let reading = Reading::for_training(reading, options);
    let source = DataFile::open(&listing.files[0], &reading, &[], None, &mut log)?;
    let (layout, first) = (Arc::clone(&source.layout), source.path.clone());
    let from_paths = FromPaths::new(options, &listing, &layout)?;
    let roles = Roles::new(&layout, options, from_paths.label.is_some())
        .map_err(|fault| source.error(fault))?;
    let table = gather(source, &listing, &roles, &from_paths, &reading, &mut log)?;
    let paths = from_paths.pattern.map(|pattern| pattern.text);
    let source = Source { first: &first, layout: &layout, listing: &listing, paths };
    interpret(table, source, &roles, &reading, options, &mut log, progress)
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

/// Collects the cells of every file.
fn gather(
    first: DataFile,
    listing: &Listing,
    roles: &Roles,
    from_paths: &FromPaths,
    reading: &Reading,
    log: &mut Log<'_>,
) -> Result<Gathered> {
    let layout = Arc::clone(&first.layout);
    let wanted = roles.wanted(from_paths.group().is_some());
    let mut table = Gathered::new(&wanted, &layout);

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
