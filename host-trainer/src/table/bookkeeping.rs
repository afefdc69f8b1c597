//! Tells timestamps, ids and counters from measurements.
//!
//! A model that learns from them scores well and is useless. But a measurement may be sorted too,
//! so rising values alone prove nothing: the name must agree, or the values must be unmistakable.

use super::gather::Cells;
use super::summary::Omission;
use super::words::fold;

/// Words that say nothing but "time", and those that may also name a duration or a temperature.
const CLOCK: &[&str] =
    &["timestamp", "datetime", "date", "millis", "micros", "epoch", "unixtime", "uptime"];
const TIME: &[&str] =
    &["time", "t", "ts", "elapsed", "ms", "sec", "secs", "seconds", "tick", "ticks"];
const COUNTER: &[&str] = &[
    "id", "index", "idx", "no", "nr", "n", "i", "row", "seq", "sequence", "sample", "frame",
    "packet", "counter", "record", "entry", "line", "unnamed", "serial",
];
/// What may stand beside those words.
const QUALIFIERS: &[&str] =
    &["s", "us", "ns", "µs", "μs", "in", "unix", "utc", "local", "stamp", "num", "number", "0"];
/// Whom or what a stretch of rows was recorded from.
const STRETCH: &[&str] = &["recording", "subject", "session", "participant", "trial"];

/// With fewer rows, a sorted measurement looks like anything.
const FEW_ROWS: usize = 8;
const MANY_ROWS: usize = 100;
/// Unix time has been past this since 2001.
const UNIX_SECONDS: f32 = 1e9;

/// Why a numeric column is no measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    pub omission: Omission,
    /// Whether the name says so too.
    pub named: bool,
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
        if steps.down > steps.up {
            std::mem::swap(&mut steps.up, &mut steps.down);
        }
        steps
    }
}

/// Judges a numeric column. `name` is `None` in a file without a header.
pub fn judge(name: Option<&str>, first: bool, values: &[f32]) -> Option<Verdict> {
    let words = name_words(name.unwrap_or(""));
    let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
    let only = |lists: &[&[&str]]| {
        let known = |word: &String| {
            lists.iter().chain([&QUALIFIERS]).any(|list| list.contains(&word.as_str()))
        };
        has(lists[0])
            && words
                .iter()
                .all(|word| known(word) || word.parse::<u32>().is_ok_and(|_| has(&["unnamed"])))
    };
    let numbers = || values.iter().copied().filter(|value| !value.is_nan());
    let whole = || numbers().all(|value| value.fract() == 0.0);
    let unix = || numbers().all(|value| value >= UNIX_SECONDS);
    let steps = Steps::of(values);
    let rows = steps.all + 1;
    // A clock or a counter starts again with each recording.
    let rises = steps.down * 10 <= steps.up;
    let always_rises = rises && steps.up + steps.down >= steps.all - steps.all / 10;
    let named = |omission| Some(Verdict { omission, named: true });

    // `echo_micros` is a duration, and hardly repeats either.
    let shuffled_clock = || {
        (only(&[CLOCK, TIME]) || !has(&["millis", "micros"]))
            && rows >= FEW_ROWS
            && never_repeats(values)
    };
    if rows >= 3 && has(CLOCK) && !has(&["since", "per"]) && (rises || unix() || shuffled_clock()) {
        return named(Omission::Timestamp);
    }
    // A temperature may rise through a whole log too, but not by equal steps.
    let temperature = name.is_some_and(|name| may_name_temperature(name, &words, first));
    let ticks = if temperature {
        always_rises && steps_evenly(values)
    } else {
        always_rises || (rises && steps.up >= MANY_ROWS)
    };
    if only(&[TIME]) && ((rows >= FEW_ROWS && ticks) || unix()) {
        return named(Omission::Timestamp);
    }
    let id = name.is_some_and(is_id_name) || only(&[&["unnamed", "index", "idx"]]);
    let counts = only(&[COUNTER]) && rows >= FEW_ROWS && always_rises;
    let unique = || rows >= 3 && (always_rises || rows >= FEW_ROWS && never_repeats(values));
    if (counts || (id && unique())) && whole() {
        return named(Omission::Id);
    }
    if only(&[STRETCH, COUNTER]) && (steps.up + steps.down) * 5 <= steps.all && whole() {
        return named(Omission::Stretch);
    }
    let unnamed = |omission| Some(Verdict { omission, named: false });
    if rows >= FEW_ROWS && steps.down * 100 <= steps.up && unix() && (steps.up > 0 || first) {
        return unnamed(Omission::Timestamp);
    }
    let counter = steps.by_one == steps.all
        || (first && name.is_none() && always_rises && steps.down * 100 <= steps.up && whole());
    if rows >= MANY_ROWS && counter { unnamed(Omission::Id) } else { None }
}

/// Whether a name such as `T` or `T_in`, or a `t` after other columns, is as likely a temperature.
fn may_name_temperature(name: &str, words: &[String], first: bool) -> bool {
    let symbol = match words {
        [word] => word == "t" || name == "Ts",
        [word, place] => word == "t" && ["in", "0"].contains(&place.as_str()),
        _ => false,
    };
    symbol && (name.starts_with('T') || !first)
}

/// Whether nine steps in ten are within a quarter of the usual one.
fn steps_evenly(values: &[f32]) -> bool {
    let mut steps: Vec<_> = values.windows(2).take(1_000).map(|pair| pair[1] - pair[0]).collect();
    steps.sort_unstable_by(f32::total_cmp);
    let Some(&usual) = steps.get(steps.len() / 2) else { return false };
    let near = steps.iter().filter(|&&step| (step - usual).abs() <= usual.abs() / 4.0).count();
    10 * near >= 9 * steps.len()
}

/// Whether a name ends in the word `id`.
pub fn is_id_name(name: &str) -> bool {
    name_words(name).last().is_some_and(|word| word == "id")
}

/// Whether a name is that of an index which a program wrote without one.
pub fn is_unnamed(name: &str) -> bool {
    name_words(name).first().is_some_and(|word| word == "unnamed")
}

/// Whether a name says that its column holds dates or clock readings, and no durations.
pub fn names_clock(name: &str) -> bool {
    // Among numbers, a datum is more likely a surveyor's than German for a date.
    has_word(name, &[CLOCK, &["datum"]])
        && !has_word(name, &[&["since", "per", "millis", "micros"]])
}

/// Whether a name hints at a time or a counter.
pub fn hints_at_bookkeeping(name: &str) -> bool {
    has_word(name, &[CLOCK, TIME, COUNTER])
}

fn has_word(name: &str, lists: &[&[&str]]) -> bool {
    name_words(name).iter().any(|word| lists.iter().any(|list| list.contains(&word.as_str())))
}

/// Whether text in a column of this name would name subjects or recordings.
pub fn names_stretches(name: &str, cells: &Cells) -> bool {
    let words = name_words(name);
    cells.changes() * 5 < cells.values.len()
        && matches!(&words[..], [word] | [word, _] if STRETCH.contains(&word.as_str()))
        && words.get(1).is_none_or(|word| word == "id" || word == "name")
}

/// Whether a long column rises with every row, which a counter of another name would.
pub fn always_rises(values: &[f32]) -> bool {
    values.len() >= MANY_ROWS && values.is_sorted_by(|a, b| a < b)
}

/// Whether hardly any value comes twice. An `f32` tells few large ids apart, so they pass.
fn never_repeats(values: &[f32]) -> bool {
    const EXACT: f32 = (1 << f32::MANTISSA_DIGITS) as f32;
    let mut bits: Vec<_> = values.iter().take(100_000).map(|value| value.to_bits()).collect();
    let rows = bits.len();
    bits.sort_unstable();
    bits.dedup();
    bits.len() >= rows - rows / 20 || values.iter().all(|&value| value > EXACT)
}

/// The words of `Time (ms)`, `sample_id` or `sampleId`.
fn name_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
    }
    let folded = fold(&spaced).replace("time stamp", "timestamp");
    folded.split_whitespace().map(str::to_owned).collect()
}
