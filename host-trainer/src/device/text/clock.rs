//! Finds the column in which a board prints its own time, and gives it a name that tells the unit.

use crate::device::recording::COUNTER;
use crate::table::heading::{Heading, unix_unit};
use crate::table::live::LineFormat;

/// The column that is added for a board without a clock.
pub const ARRIVAL: &str = UNITS[1].0;

/// The name for a clock in each unit, and the seconds in that.
const UNITS: [(&str, f64); 4] =
    [("timestamp_s", 1.0), ("timestamp_ms", 1e-3), ("timestamp_us", 1e-6), ("timestamp_ns", 1e-9)];

/// A column keeps time with this computer if they agree within this factor, which leaves room for
/// the delays of a measurement that lasts a second.
const AGREEMENT: f64 = 1.25;

/// In fewer steps, a measurement may well rise every time.
const MANY_STEPS: usize = 12;

/// A column of times.
#[derive(Clone, Copy)]
pub struct Clock {
    column: usize,
    /// The seconds in one unit.
    unit: f64,
}

impl Clock {
    /// Looks at the first `samples`, each with its time of arrival, and renames in `names` a column
    /// that `train` would otherwise misread.
    pub fn find(
        format: &LineFormat,
        samples: &[(f64, Vec<String>)],
        names: &mut [String],
    ) -> Option<Self> {
        let is_named = format.layout.has_header;
        let column = if is_named { format.time_column()? } else { 0 };
        let point = |(arrival, cells): &(f64, Vec<String>)| {
            Some((*arrival, cells[column].parse::<f64>().ok()?))
        };
        let points: Vec<_> = samples.iter().map(point).collect::<Option<_>>()?;
        // A reset starts the clock again.
        let runs: Vec<_> = points.chunk_by(|earlier, later| earlier.1 < later.1).collect();
        let run = runs.iter().max_by_key(|run| run.len()).filter(|run| run.len() > 2)?;
        if runs.len() > 2 + points.len() / 100 {
            return None;
        }
        let ((start, first), (end, last), steps) = (run[0], run[run.len() - 1], run.len() - 1);
        let step = (last - first) / steps as f64;
        if let Some(unit) = Heading::new(&names[column]).seconds() {
            return Some(Self { column, unit });
        }

        let measured = (end - start) / (last - first);
        let agrees = |unit: &f64| (measured / unit).ln().abs() < AGREEMENT.ln();
        let measured = UNITS.map(|(_, unit)| unit).into_iter().find(agrees);
        // This is the rule for a file, in which steps of 1 only count the samples.
        let assumed = (is_named && steps >= MANY_STEPS && step != 1.0)
            .then(|| unix_unit(first).unwrap_or(if step < 1.0 { 1.0 } else { 1e-3 }));
        let Some(unit) = measured.or(assumed) else {
            if !is_named && steps >= MANY_STEPS && run.iter().all(|it| it.1.fract() == 0.0) {
                names[column] = COUNTER.to_owned();
            }
            return None;
        };
        names[column] = UNITS.iter().find(|it| it.1 == unit)?.0.to_owned();
        Some(Self { column, unit })
    }

    /// The time of a sample in seconds, unless it is missing.
    pub fn read(self, cells: &[String]) -> Option<f64> {
        cells[self.column].parse().ok().map(|time: f64| time * self.unit)
    }
}
