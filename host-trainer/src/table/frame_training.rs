//! Reads a table in memory into a data set.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::cell::{Missing, Notation};
use super::convert::Place;
use super::fault::{Fault, Log};
use super::files::Listing;
use super::frame::{self, Frame, Series};
use super::interpret::{Source, Table, interpret};
use super::options::{ColumnOptions, ReadOptions};
use super::schema::{Cells, Gathered, Keep, Roles};
use super::source::Reading;
use crate::{Error, Progress, Result, memory};

/// As [`read`](super::read), for a table in memory. The options for text and for paths do not apply.
pub fn read_frame(
    frame: &Frame<'_>,
    reading: &ReadOptions,
    options: &ColumnOptions,
    progress: &dyn Progress,
) -> Result<Table> {
    let layout = Arc::new(frame.layout(reading.ignore_times)?);
    let options = &with_roles(options, frame, &layout.names)?;
    let roles =
        Roles::new(&layout, options, false).map_err(|it| frame::error(it, &layout.names))?;
    let (wanted, series, rows) = (roles.wanted(false), frame.series(), frame.rows());
    memory::require(
        (rows * (4 * wanted.len() + 32)) as u64,
        "reading the table",
        memory::FEWER_CELLS,
    )?;

    let reading = Reading::for_training(reading, options);
    let mut table = Gathered::new(&wanted, &layout);
    table.columns.par_iter_mut().zip(&wanted).try_for_each(|(cells, (place, _))| {
        cells.values = match place {
            Place::Column(at) => values(series[*at], cells, &reading.missing),
            Place::Path(text) => vec![cells.intern(text.as_bytes(), Notation::PLAIN); rows],
            Place::OneHot(_) => {
                return Err(frame::error(Fault::row("the labels must be one column"), &[]));
            }
        };
        Ok(())
    })?;
    let (gaps, rates) = frame.timing(layout.clock);
    table.timing.rates = rates;
    table.set_frame(Arc::clone(&layout), wanted.into_iter().map(|it| it.0).collect(), gaps);
    if roles.label.column().is_none() && series.len() > 1 {
        // In a file, a row of empty cells is no row. With labels, it is left out for want of one.
        let is_empty = |row| series.iter().all(|series| series.is_empty(row));
        table.remove(&Vec::from_iter((0..rows).map(is_empty)));
    }

    let (first, listing) = (Path::new(frame::NAME), &Listing::default());
    let mut log = Log::new(reading.options.skip_bad_rows, progress);
    let source = Source { first, layout: &layout, listing, paths: None };
    interpret(table, source, &roles, &reading, options, &mut log, progress)
}

/// `options`, with what the frame itself says of its columns, which have these `names`.
fn with_roles(
    options: &ColumnOptions,
    frame: &Frame<'_>,
    names: &[String],
) -> Result<ColumnOptions> {
    let mut options = options.clone();
    let named = [
        ("group", &mut options.group),
        ("recording", &mut options.labels.recording),
        ("label", &mut options.labels.label),
    ];
    for ((role, option), place) in named.into_iter().zip(frame.places()) {
        if place.is_some_and(|at| option.replace(names[at].clone()).is_some()) {
            return Err(Error::Options(format!(
                "--{role} names a column, and the {role}s are given beside the columns too"
            )));
        }
    }
    let categorical = frame.columns.iter().zip(names).filter(|(series, _)| series.is_categorical);
    options.categorical.extend(categorical.map(|(_, name)| name.clone()));
    Ok(options)
}

/// The values that stand for the rows of `series` in `cells`.
fn values(series: &Series<'_>, cells: &mut Cells, missing: &Missing) -> Vec<f32> {
    let keeps_values = cells.keep == Keep::Values;
    let number = |value| keeps_values.then(|| missing.mask(value));
    let word = |_, cell: &[u8]| {
        Ok::<_, Infallible>(match Notation::PLAIN.parse(cell).and_then(number) {
            Some(value) => value,
            None if cell.is_empty() => f32::NAN,
            None => cells.intern(cell, Notation::PLAIN),
        })
    };
    let Ok(values) = series.convert(0..series.rows(), number, word);
    values
}
