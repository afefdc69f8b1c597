//! Follows the times of a file's rows, to find its gaps and its sample rate.

use crate::table::sniff::Clock;
use crate::timing::SampleRate;

/// The usual step is judged by at most so many of the first, and by no fewer than these.
const MOST_STEPS: usize = 1_000;
const FEWEST_STEPS: usize = 6;
/// A step of more than this many usual ones is a gap. A sample or two may be lost without one.
const GAP: f64 = 4.0;
/// How far the rate of a program's loop may stray, as a share.
const DRIFT: f64 = 0.1;
/// Within a recording, the rate is measured anew over this many usual steps. It has changed if it
/// differs by this factor, which lost samples hardly reach.
const SECTION_STEPS: f64 = 64.0;
const CHANGE: f64 = 1.5;

/// The times so far.
pub struct Timeline {
    clock: Clock,
    /// The first steps that are not zero.
    steps: Vec<f64>,
    /// The size that nine in ten of them keep within; `None` unless they mostly go one way.
    usual: Option<f64>,
    /// Where the current recording starts, and the time of its last row.
    line: u64,
    last: f64,
    /// The steps in the current recording, and the time that they span.
    count: usize,
    span: f64,
    /// The line, `count` and `span` at the start of the latest section.
    section: (u64, usize, f64),
    /// The rates of the recordings that have ended.
    rates: Vec<SampleRate>,
}

impl Timeline {
    pub fn new(clock: Clock) -> Self {
        let (steps, usual, line, count, span, section, rates) = Default::default();
        Self { clock, steps, usual, line, last: f64::NAN, count, span, section, rates }
    }

    /// Learns the usual step from the times that [`Timeline::advance`] will be given next.
    pub fn preview(&mut self, times: impl Iterator<Item = f64>) {
        let room = MOST_STEPS - self.steps.len();
        let steps = times.scan(self.last, |last, time| {
            Some(self.clock.step(std::mem::replace(last, time), time))
        });
        let steps: Vec<_> = steps.filter(|step| step.abs() > 0.0).take(room).collect();
        if steps.is_empty() {
            return;
        }
        self.steps.extend(steps);
        self.steps.sort_unstable_by(|a, b| a.abs().total_cmp(&b.abs()));
        // A log may have its newest row first.
        let (all, forward) =
            (self.steps.len(), self.steps.iter().filter(|&&step| step > 0.0).count());
        let is_clock = all >= FEWEST_STEPS && 5 * forward.min(all - forward) <= all;
        self.usual = is_clock.then(|| self.steps[(all - 1) * 9 / 10].abs());
    }

    /// Takes the time of a row, which `starts` a recording or not. Returns whether a gap precedes it.
    #[inline]
    pub fn advance(&mut self, time: f64, line: u64, starts: bool) -> bool {
        let step = self.clock.step(std::mem::replace(&mut self.last, time), time);
        let is_gap = self.usual.is_some_and(|usual| step.abs() > GAP * usual);
        if starts || is_gap {
            self.rates.extend(self.current_rate());
            (self.line, self.count, self.span) = (line, 0, 0.0);
            self.section = (line, 0, 0.0);
        } else if !step.is_nan() {
            (self.count, self.span) = (self.count + 1, self.span + step);
            if self.usual.is_some_and(|it| (self.span - self.section.2).abs() >= SECTION_STEPS * it)
            {
                self.end_section(line);
            }
        }
        is_gap
    }

    /// Reports the rate before the latest section on its own, if that section has another.
    fn end_section(&mut self, next_line: u64) {
        let (line, count, span) = self.section;
        let latest = (line, self.count - count, self.span - span);
        let ratio = latest.2 / latest.1 as f64 / (span / count as f64);
        if ratio.ln().abs() > CHANGE.ln() {
            (self.count, self.span) = (count, span);
            self.rates.extend(self.current_rate());
            (self.line, self.count, self.span) = latest;
        }
        self.section = (next_line, self.count, self.span);
    }

    /// The rates of the recordings that have ended since the last call, and of the current one.
    pub fn rates(&mut self) -> impl Iterator<Item = SampleRate> + use<> {
        std::mem::take(&mut self.rates).into_iter().chain(self.current_rate())
    }

    fn current_rate(&self) -> Option<SampleRate> {
        let (usual, span) = (self.usual?, self.span.abs());
        let (step, unit) = (span / self.count as f64, self.clock.seconds());
        // Without a unit, steps of 1 only count the samples.
        if span < FEWEST_STEPS as f64 * usual * 0.9 || (unit.is_none() && usual == 1.0) {
            return None;
        }
        Some(SampleRate {
            hertz: 1.0 / (step * unit.unwrap_or(if usual < 1.0 { 1.0 } else { 1e-3 })),
            tolerance: DRIFT + usual / span,
            unit_is_known: unit.is_some(),
            place: format!(", line {}", self.line),
        })
    }
}
