//! Counts the occurrences that were found, and the false alarms.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::text::significant;

/// A model's events compared with the occurrences in a stream.
///
/// An event finds an occurrence of its class that has a sample in its window, and that no earlier
/// event has found. Any other event is a false alarm.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct EventTally {
    /// The counts of each class that has occurred or been an event.
    pub classes: BTreeMap<u32, EventCounts>,
    /// How long the stream lasted, if its rate is known.
    pub hours: Option<f64>,
}

/// The counts for one class, or for all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EventCounts {
    /// The occurrences in the labels.
    pub events: u64,
    /// Those that the model found.
    pub found: u64,
    /// The model's other events.
    pub false_alarms: u64,
}

impl EventTally {
    /// The counts of all classes together.
    pub fn total(&self) -> EventCounts {
        self.classes.values().fold(EventCounts::default(), |sum, class| EventCounts {
            events: sum.events + class.events,
            found: sum.found + class.found,
            false_alarms: sum.false_alarms + class.false_alarms,
        })
    }

    /// The rate of false alarms, if that of the samples is known.
    pub fn false_alarms_per_hour(&self) -> Option<f64> {
        self.hours.map(|hours| self.total().false_alarms as f64 / hours)
    }

    /// The name and the value of each score.
    pub(crate) fn as_text(&self) -> [(&'static str, Option<String>); 4] {
        let EventCounts { events, found, false_alarms } = self.total();
        let time = |hours: f64| match hours {
            1.0.. => format!("{} h", significant(hours, 3)),
            _ => format!("{} min", significant(60.0 * hours, 3)),
        };
        [
            ("events found", Some(format!("{found} of {events}"))),
            ("false alarms", Some(false_alarms.to_string())),
            ("false alarms an hour", self.false_alarms_per_hour().map(|it| significant(it, 3))),
            ("stream", self.hours.map(time)),
        ]
    }

    /// A header and a row for each class, whose labels are `names`.
    pub(crate) fn as_table(&self, names: &[String]) -> Vec<Vec<String>> {
        let row = |(&class, counts): (&u32, &EventCounts)| {
            let counts =
                [counts.events, counts.found, counts.false_alarms].map(|it| it.to_string());
            [names[class as usize].clone()].into_iter().chain(counts).collect()
        };
        let header = ["label", "events", "found", "false alarms"].map(String::from).to_vec();
        [header].into_iter().chain(self.classes.iter().map(row)).collect()
    }
}

/// Matches events with occurrences, as a stream goes by.
#[derive(Default)]
pub struct Matcher {
    classes: BTreeMap<u32, EventCounts>,
    /// For each occurrence so far, its class if it is still to be found.
    open: Vec<Option<u32>>,
}

impl Matcher {
    /// Takes the next window, which has some `occurrences` in it and may start an `event`. `classes`
    /// has the class of every occurrence. Returns the change in the misses and false alarms together.
    pub fn add(&mut self, event: Option<u16>, occurrences: Range<usize>, classes: &[u32]) -> i64 {
        let new = self.open.len().max(occurrences.start)..occurrences.end;
        // The occurrences that are passed over lie in windows that are not scored.
        self.open.resize(new.start, None);
        for &class in classes.get(new.clone()).unwrap_or_default() {
            self.classes.entry(class).or_default().events += 1;
            self.open.push(Some(class));
        }
        let Some(class) = event.map(u32::from) else { return new.len() as i64 };
        let counts = self.classes.entry(class).or_default();
        match self.open[occurrences].iter_mut().find(|open| **open == Some(class)) {
            Some(open) => {
                (*open, counts.found) = (None, counts.found + 1);
                new.len() as i64 - 1
            }
            None => {
                counts.false_alarms += 1;
                new.len() as i64 + 1
            }
        }
    }

    /// Counts the first `count` occurrences as met, though no window may hold them.
    pub fn meet(&mut self, count: usize, classes: &[u32]) {
        self.add(None, self.open.len().min(count)..count, classes);
    }

    /// The result, for this many `samples` at a rate that is 0 if it is not known.
    pub fn finish(self, samples: u64, millihertz: u32) -> EventTally {
        let hours = (millihertz > 0).then(|| samples as f64 / (3.6 * f64::from(millihertz)));
        EventTally { classes: self.classes, hours }
    }
}
