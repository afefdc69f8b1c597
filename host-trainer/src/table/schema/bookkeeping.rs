//! Tells timestamps, counters and copies of the label from measurements.
//!
//! A model that learns from them scores well and is useless. But a measurement may be sorted too,
//! so a named column is left out only where its name and its values agree.

use std::collections::{HashMap, HashSet};

use super::summary::Omission;
use crate::table::heading::{COUNTER, DATE, Heading, TIME, unix_unit};

/// Whom or what a stretch of rows was recorded from.
const STRETCH: &[&str] = &["recording", "subject", "session", "participant", "trial"];
/// Words that may number a run, and words that may stand for a class.
const RUN: &[&str] =
    &["run", "take", "rep", "repetition", "experiment", "batch", "segment", "file", "filename"];
const CODE: &[&str] = &[
    "id", "no", "nr", "num", "number", "index", "idx", "code", "encoded", "class", "label",
    "target",
];

/// With fewer rows, a sorted measurement looks like anything.
const FEW_ROWS: usize = 8;
const MANY_ROWS: usize = 100;
/// A run, or a value that keeps coming back, has this many rows on average.
const REPEATS: usize = 5;

/// Why a column may be no measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is left out.
    Sure(Omission),
    /// It has no name, and is left out unless it is the only column that varies.
    Likely(Omission),
    /// Unless it is the only column that varies, the user must say.
    Doubt(Omission),
}

/// How a column's values follow one another. A log may have its newest row first, so `up` is the
/// way that most steps go.
#[derive(Default)]
struct Steps {
    all: usize,
    up: usize,
    down: usize,
    by_one: usize,
}

impl Steps {
    fn of(values: &[f32]) -> Self {
        let mut steps = Self::default();
        for step in values.windows(2).map(|pair| pair[1] - pair[0]) {
            steps.all += usize::from(!step.is_nan());
            steps.up += usize::from(step > 0.0);
            steps.down += usize::from(step < 0.0);
            steps.by_one += usize::from(step == 1.0);
        }
        Self { up: steps.up.max(steps.down), down: steps.up.min(steps.down), ..steps }
    }
}

/// Judges whether a numeric column is a clock or a counter. `name` is `None` without a header.
pub fn judge_numbers(name: Option<&str>, is_first: bool, values: &[f32]) -> Option<Verdict> {
    let (heading, steps) = (Heading::new(name.unwrap_or("")), Steps::of(values));
    let numbers = || values.iter().copied().filter(|value| !value.is_nan());
    let whole = || numbers().all(|value| value.fract() == 0.0);
    let unix = || numbers().all(|value| unix_unit(value.into()).is_some());
    let rows = steps.all + 1;
    // A clock or a counter starts again with each recording.
    let rises = steps.down * 5 <= steps.up;
    let always_rises =
        rows >= FEW_ROWS && rises && steps.up + steps.down >= steps.all - steps.all / 10;

    if matches!(name, Some("t" | "T")) && always_rises {
        // It may be a temperature, which `T` and unequal steps both suggest.
        return match (name == Some("t"), steps_evenly(values)) {
            (true, true) => Some(Verdict::Sure(Omission::Timestamp)),
            (false, false) => None,
            _ => Some(Verdict::Doubt(Omission::Timestamp)),
        };
    }
    let ticks =
        always_rises || (rises && (steps.up >= MANY_ROWS || (rows >= 3 && !heading.is(TIME, &[]))));
    if heading.is(DATE, TIME) || (heading.names_time() && ((ticks && name != Some("T")) || unix()))
    {
        return Some(Verdict::Sure(Omission::Timestamp));
    }
    let is_id = heading.ends_in(&["id"]) || heading.is(&["unnamed", "index", "idx"], &[]);
    // `I` and `N` also stand for a current and a force, which do not rise by ones.
    let is_quantity = matches!(name, Some("I" | "N")) && 2 * steps.by_one < steps.all;
    let counts = always_rises && (is_id || heading.is(COUNTER, &[]) || name == Some("#"));
    if ((counts && !is_quantity) || (is_id && rows >= 3 && never_repeats(values))) && whole() {
        return Some(Verdict::Sure(Omission::Id));
    }
    let unnamed = |omission, is_plain| {
        Some(if is_plain { Verdict::Likely(omission) } else { Verdict::Doubt(omission) })
    };
    let hardly_falls = steps.down * 100 <= steps.up;
    if rows >= FEW_ROWS && hardly_falls && (steps.up > 0 || is_first) && unix() {
        return unnamed(Omission::Timestamp, name.is_none());
    }
    let leads = name.is_none() && is_first;
    if rows >= MANY_ROWS
        && (steps.by_one == steps.all || (leads && always_rises && hardly_falls && whole()))
    {
        return unnamed(Omission::Id, leads && steps_evenly(values));
    }
    None
}

/// Judges whether a column of words or whole numbers repeats the `labels` or numbers the runs.
/// `label` is the name of those, and `are_classes` whether they are no quantity.
pub fn judge_codes(
    name: Option<&str>,
    values: &[f32],
    label: &str,
    labels: &[f32],
    are_classes: bool,
) -> Option<Verdict> {
    let whole = || values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
    let heading = Heading::new(name.unwrap_or(""));
    let has_long_runs = || runs(values).count() * REPEATS <= values.len() + REPEATS && whole();
    if heading.is(STRETCH, COUNTER) && has_long_runs() {
        return Some(Verdict::Sure(Omission::Stretch));
    }
    // The label of each value, as long as no value comes with two.
    let mut label_of = HashMap::new();
    let tells_label = are_classes
        && values.iter().zip(labels).all(|(value, label)| {
            *label_of.entry(value.to_bits()).or_insert(label.to_bits()) == label.to_bits()
                && label_of.len() * REPEATS <= values.len()
        });
    let classes = label_of.values().collect::<HashSet<_>>().len();
    let tells_label = tells_label && classes > 1 && whole();
    if tells_label && label_of.len() == classes {
        let named = heading.has(CODE) || heading.has(&[&label.to_lowercase()]);
        return Some(if named { Verdict::Sure } else { Verdict::Doubt }(Omission::Label));
    }
    if heading.is(RUN, COUNTER) || heading.is(STRETCH, COUNTER) || heading.ends_in(&["id"]) {
        // Runs that each have one label give it away even after the rows were shuffled.
        let different = || runs(values).map(f32::to_bits).collect::<HashSet<_>>().len();
        let numbers_runs = tells_label || (heading.has(RUN) && has_long_runs() && different() > 2);
        return numbers_runs.then_some(Verdict::Sure(Omission::Stretch));
    }
    let counts_up =
        || runs(values).zip(runs(values).skip(1)).all(|(this, next)| next - this == 1.0);
    (tells_label && has_long_runs() && counts_up()).then_some(Verdict::Doubt(Omission::Stretch))
}

/// The value of each run of equal ones.
fn runs(values: &[f32]) -> impl Iterator<Item = f32> {
    values.chunk_by(|a, b| a.to_bits() == b.to_bits()).map(|run| run[0])
}

/// Whether nine steps in ten are within a quarter of the usual one, which is not zero.
pub fn steps_evenly(values: &[f32]) -> bool {
    let mut steps: Vec<_> = values.windows(2).take(1_000).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_unstable_by(f32::total_cmp);
    let Some(&usual) = steps.get(steps.len() / 2).filter(|_| values.len() >= FEW_ROWS) else {
        return false;
    };
    let near = steps.iter().filter(|&&step| (step - usual).abs() < usual.abs() / 4.0).count();
    10 * near >= 9 * steps.len()
}

/// Judges a column for an anomaly detector. One that moves one way only, such as a meter of hours,
/// will soon leave the range that it had in training, and then every row would raise an alarm.
pub fn judge_drift(values: &[f32]) -> Option<Verdict> {
    let steps = Steps::of(values);
    let drifts = steps.all >= MANY_ROWS && steps.up >= FEW_ROWS && steps.down == 0;
    drifts.then_some(Verdict::Doubt(Omission::Id))
}

/// Whether a long column rises with every row, which a counter of another name would.
pub fn always_rises(values: &[f32]) -> bool {
    values.len() >= MANY_ROWS && values.is_sorted_by(|a, b| a < b)
}

/// Whether hardly any value comes twice. An `f32` tells few large ids apart, so they pass.
fn never_repeats(values: &[f32]) -> bool {
    const EXACT: f32 = (1 << f32::MANTISSA_DIGITS) as f32;
    let first = &values[..values.len().min(100_000)];
    let different = first.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len();
    different >= first.len() - first.len() / 20 || values.iter().all(|&value| value > EXACT)
}
