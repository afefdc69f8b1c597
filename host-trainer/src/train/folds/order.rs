//! What the order of a table's rows means.

use super::deal;
use crate::dataset::{Dataset, Supervised, Target};

/// The most rows of one column that are compared with their neighbours.
const MOST_COMPARISONS: usize = 2000;

/// The most columns that are tested for serial correlation.
const MOST_COLUMNS: usize = 200;

/// How the rows are ordered, within each class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Neighbours are no more alike than other rows.
    Independent,
    /// By a feature, or by a label that is a quantity.
    Sorted,
    /// By such a column that grows by equal steps, as in one run of an experiment.
    Sweep,
    /// By time: neighbours are alike, and no sorting explains it.
    Log,
}

impl Order {
    pub fn of(data: &Dataset, rows: &[u32]) -> Self {
        if data.window.is_some() {
            return Self::Log;
        }
        let in_rows = |places: Vec<usize>| places.into_iter().map(|at| rows[at]).collect();
        let classes: Vec<Vec<u32>> = deal::by_class(data, rows).into_iter().map(in_rows).collect();
        let series = |values| Series { values, classes: &classes };
        let features = || data.columns.iter().map(|column| series(&column.values));
        let label = match &data.target {
            Target::Values(values) => Some(series(values)),
            Target::Classes { .. } => None,
        };
        // A feature that grows by equal steps while the class comes and goes is a drift with time.
        let is_key = |it: &Series<'_>| {
            it.is_monotonic() && !(data.task() == Supervised::Classify && it.is_even(rows))
        };
        let tested = || features().step_by(data.columns.len().div_ceil(MOST_COLUMNS).max(1));
        if let Some(key) = label.into_iter().chain(features()).find(is_key) {
            // A column that depends on the key is serial too, but it has a trend, or it jumps
            // between the branches of that dependence. Only in a log does one wander smoothly.
            let wanders = tested().any(|it| it.is_serial(10, 3.5) && !it.has_trend());
            let sorted = if key.is_even(rows) { Self::Sweep } else { Self::Sorted };
            return if wanders { Self::Log } else { sorted };
        }
        if tested().chain(label).any(|it| it.is_serial(3, 1.25)) {
            Self::Log
        } else {
            Self::Independent
        }
    }
}

/// One column, read class by class.
#[derive(Clone, Copy)]
struct Series<'a> {
    values: &'a [f32],
    classes: &'a [Vec<u32>],
}

impl Series<'_> {
    /// Whether it changes, and in one direction only.
    fn is_monotonic(&self) -> bool {
        let (mut rises, mut falls) = (false, false);
        for &[first, second] in self.classes.iter().flat_map(|rows| rows.array_windows()) {
            let step = self.value(second) - self.value(first);
            (rises, falls) = (rises || step > 0.0, falls || step < 0.0);
            if rises && falls {
                break;
            }
        }
        rises != falls
    }

    /// Whether it changes by equal steps after equal numbers of `rows`.
    fn is_even(&self, rows: &[u32]) -> bool {
        let runs: Vec<_> = rows.chunk_by(|&a, &b| self.value(a) == self.value(b)).collect();
        let [_, inner @ .., _] = &runs[..] else { return false };
        let step = |pair: &[&[u32]; 2]| self.value(pair[1][0]) - self.value(pair[0][0]);
        let Some(first) = inner.first_chunk().map(step) else { return false };
        inner.array_windows().all(|pair| {
            pair[0].len() == pair[1].len() && (step(pair) - first).abs() <= 0.25 * first.abs()
        })
    }

    /// Whether, with at least these `odds`, a value is nearer to the next one than to the one that is
    /// `1 / parts` of its class away. This sign test needs no scale, and a wild value cannot sway it.
    fn is_serial(&self, parts: usize, odds: f64) -> bool {
        let (nearer, further) =
            self.count(parts, |[own, next, far]| (far - own).abs() - (next - own).abs());
        // Independent values are nearer half of the time. The margin is four standard deviations.
        nearer - further > 4.0 * (nearer + further).sqrt() && nearer > odds * further
    }

    /// Whether it nearly always moves the same way over a tenth of a class.
    fn has_trend(&self) -> bool {
        let (rises, falls) = self.count(10, |[own, _, far]| far - own);
        rises.min(falls) < 0.1 * (rises + falls)
    }

    /// How often `measure` is positive and negative, given a value, the next one, and the one that
    /// is `1 / parts` of its class away.
    fn count(&self, parts: usize, measure: impl Fn([f32; 3]) -> f32) -> (f64, f64) {
        let total: usize = self.classes.iter().map(Vec::len).sum();
        let (mut positive, mut negative) = (0.0, 0.0);
        for rows in self.classes {
            let far = (rows.len() / parts).max(4);
            for at in (0..rows.len().saturating_sub(far)).step_by(total.div_ceil(MOST_COMPARISONS))
            {
                let sign = measure([at, at + 1, at + far].map(|at| self.value(rows[at])));
                positive += f64::from(sign > 0.0);
                negative += f64::from(sign < 0.0);
            }
        }
        (positive, negative)
    }

    fn value(&self, row: u32) -> f32 {
        self.values[row as usize]
    }
}

/// The stretch of each row of `data`, if `rows` are cut into `count` of them.
///
/// A cut moves to a change of class if one is near, so that no episode is on both sides of it.
pub fn stretches(data: &Dataset, rows: &[u32], count: usize) -> Vec<u32> {
    let changes = |at: &usize| deal::class(data, rows[at - 1]) != deal::class(data, rows[*at]);
    let reach = rows.len() / count / 2;
    let cut = |stretch: usize| {
        let even = stretch * rows.len() / count;
        let near = (even - reach).max(1)..=(even + reach).min(rows.len() - 1);
        rows[near.filter(changes).min_by_key(|at| at.abs_diff(even)).unwrap_or(even)]
    };
    let cuts: Vec<u32> = (1..count).map(cut).collect();
    (0..data.rows() as u32).map(|row| cuts.partition_point(|&cut| cut <= row) as u32).collect()
}
