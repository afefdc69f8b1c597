//! What a column's name says about it.

use super::cell::fold;

/// Words that name a point in time and nothing else.
pub const DATE: &[&str] = &["timestamp", "datetime", "date", "unixtime"];
/// Words for the reading of a clock, which may also name a duration.
pub const CLOCK: &[&str] = &["millis", "micros", "epoch", "uptime"];
/// Words that name a time only where they stand alone, unlike in `rise_time`.
pub const TIME: &[&str] = &[
    "time",
    "t",
    "ts",
    "elapsed",
    "ms",
    "msec",
    "milliseconds",
    "usec",
    "microseconds",
    "sec",
    "secs",
    "seconds",
    "tick",
    "ticks",
];
pub const COUNTER: &[&str] = &[
    "id", "index", "idx", "no", "nr", "n", "i", "row", "seq", "sequence", "sample", "frame",
    "packet", "counter", "record", "entry", "line", "unnamed", "serial",
];
/// What may stand beside any of these words.
const QUALIFIERS: &[&str] =
    &["s", "us", "ns", "μs", "in", "unix", "utc", "local", "stamp", "num", "number", "name"];
/// The words for units of time, with their seconds.
const UNITS: [(&[&str], f64); 4] = [
    (&["s", "sec", "secs", "seconds"], 1.0),
    (&["ms", "msec", "millis", "milliseconds"], 1e-3),
    (&["us", "μs", "usec", "micros", "microseconds"], 1e-6),
    (&["ns"], 1e-9),
];

/// The words of a name such as `Time (ms)`, `sample_id` or `sampleId`, in lower case.
pub struct Heading(Vec<String>);

impl Heading {
    pub fn new(name: &str) -> Self {
        let mut spaced = String::new();
        for c in name.chars() {
            if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        }
        let folded = fold(&spaced).replace("time stamp", "timestamp");
        let mut words: Vec<_> = folded.split_whitespace().map(str::to_owned).collect();
        // pandas and this reader number the columns that have no name.
        if words.first().is_some_and(|word| word == "unnamed") {
            words.truncate(1);
        }
        Self(words)
    }

    /// Whether it has a word of `list`.
    pub fn has(&self, list: &[&str]) -> bool {
        self.0.iter().any(|word| list.contains(&word.as_str()))
    }

    /// Whether it has a word of `list`, and otherwise only qualifiers and those `beside` it.
    pub fn is(&self, list: &[&str], beside: &[&str]) -> bool {
        let known = |word: &str| [list, beside, QUALIFIERS].iter().any(|list| list.contains(&word));
        self.has(list) && self.0.iter().all(|word| known(word))
    }

    /// Whether its last word is in `list`.
    pub fn ends_in(&self, list: &[&str]) -> bool {
        self.0.last().is_some_and(|word| list.contains(&word.as_str()))
    }

    /// Whether it names a time, if the column's values keep rising.
    pub fn names_time(&self) -> bool {
        self.is(TIME, &[]) || ((self.has(DATE) || self.has(CLOCK)) && !self.has(&["since", "per"]))
    }

    /// The seconds in the unit of time that it names.
    pub fn seconds(&self) -> Option<f64> {
        UNITS.iter().find(|(words, _)| self.has(words)).map(|&(_, seconds)| seconds)
    }
}

/// Whether a column of this name is meant to be predicted.
pub fn is_label_name(name: &str) -> bool {
    ["label", "labels", "class", "target", "outcome", "y"].contains(&fold(name).as_str())
}

/// Whether a column of this name tells faults from normal rows. A `y` is more often an axis.
pub fn marks_faults(name: &str) -> bool {
    let words = ["anomaly", "isanomaly", "is_anomaly", "outlier", "fault", "failure"];
    (name.len() > 1 && is_label_name(name)) || words.contains(&fold(name).as_str())
}

/// The seconds in a unit of `time`, if it is a Unix time from 2001 to 2036 in some unit.
pub fn unix_unit(time: f64) -> Option<f64> {
    UNITS
        .iter()
        .map(|&(_, seconds)| seconds)
        .find(|seconds| (1e9..2.1e9).contains(&(time * seconds)))
}
