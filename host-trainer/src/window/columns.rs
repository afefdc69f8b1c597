//! Computes the features of the training windows, with the device's own code.

use arbusto_model::window::{Plan, Window};
use rayon::prelude::*;

use super::{Stream, feature_columns};
use crate::dataset::Column;
use crate::signal::Signal;
use crate::{Error, Result};

/// The most feature values that are computed: 4 GiB of them.
const MAX_VALUES: usize = 1 << 30;

/// The features of `plan` for some `windows` of `signal`. The places that are not `wanted` are 0.
pub(crate) fn columns(
    signal: &Signal,
    windows: &[(usize, usize)],
    plan: &Plan,
    wanted: impl Fn(usize) -> bool + Sync,
) -> Result<Vec<Column>> {
    let names = feature_columns(plan, &signal.axes);
    let (tables, width, count) = (plan.tables(&wanted)?, names.len(), windows.len());
    if count.saturating_mul(width) > MAX_VALUES {
        return Err(Error::Data(format!(
            "{count} windows of {width} features need over 4 GiB: use a longer --hop"
        )));
    }
    let series = windows.par_chunk_by(|a, b| *b == (a.0, a.1 + usize::from(plan.hop)));
    let rows = series.map(|series| rows(signal, tables.window(), series));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    let column = |(place, info): (usize, _)| {
        let mut values = Vec::with_capacity(count);
        for rows in rows.iter().filter(|_| wanted(place)) {
            values.extend(rows.chunks_exact(width).map(|row| f32::from(row[place])));
        }
        values.resize(count, 0.0);
        Column { info, values }
    };
    Ok(names.into_par_iter().enumerate().map(column).collect())
}

/// The rows of a `series` of windows that lie a hop apart, one row after another.
fn rows(signal: &Signal, window: Window<'_>, series: &[(usize, usize)]) -> Result<Vec<i16>> {
    let ((run, first), (_, last)) = (series[0], series[series.len() - 1]);
    let (axes, end) = (signal.axes.len(), last + usize::from(window.length));
    let (mut stream, mut rows) = (Stream::of(window), Vec::new());
    for sample in signal.runs[run][first * axes..end * axes].chunks_exact(axes) {
        rows.extend(stream.push(sample)?.unwrap_or_default());
    }
    Ok(rows)
}
