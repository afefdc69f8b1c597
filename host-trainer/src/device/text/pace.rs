//! Follows the times of samples, to find their pauses and their rate.

use std::collections::VecDeque;

use super::bursts::BURST_TIME;
use crate::timing::SampleRate;

/// The usual step is the median of this many.
const USUAL_STEPS: usize = 32;
/// So many samples may be missing without a pause, as in a file.
const MISSING_SAMPLES: f64 = 3.0;
/// After a pause, samples that arrive within this share of the usual step were only held up.
const CATCHING_UP: f64 = 0.8;
/// The current rate is taken over at least these seconds and steps, which even out a loop's jitter.
const RATE_SECONDS: f64 = 3.0;
const RATE_STEPS: usize = 16;
/// How far the rate of a program's loop may stray, as a share. Files are allowed the same.
const DRIFT: f64 = 0.1;
/// The most that is added to that for a short measurement.
const MOST_UNCERTAINTY: f64 = 0.15;

/// Some consecutive samples.
#[derive(Clone, Copy, Default)]
struct Span {
    seconds: f64,
    samples: usize,
}

impl Span {
    fn plus(self, other: &Self) -> Self {
        Self { seconds: self.seconds + other.seconds, samples: self.samples + other.samples }
    }
}

/// The times so far, in seconds.
#[derive(Default)]
pub struct Pace {
    /// Whether they are times of arrival, and not the board's own.
    is_arrival: bool,
    last: Option<f64>,
    /// The latest steps from one sample to the next, with those across pauses.
    steps: VecDeque<f64>,
    /// The latest spans without a pause, and the sum of all such.
    recent: VecDeque<Span>,
    all: Span,
    /// The length of the latest pause, less the time that later samples have made up for.
    delay: f64,
}

impl Pace {
    /// Learns the usual step from the `first` groups, which [`Pace::advance`] will be given next.
    pub fn new(is_arrival: bool, first: impl Iterator<Item = (f64, usize)>) -> Self {
        let mut preview = Self::default();
        for (time, samples) in first {
            preview.advance(time, samples);
        }
        Self { is_arrival, steps: preview.steps, ..Self::default() }
    }

    /// Takes a group of `samples`, the last of which was taken at `time`. Returns the step between
    /// them, and whether a pause or a step back comes before them.
    pub fn advance(&mut self, time: f64, samples: usize) -> (f64, bool) {
        let usual = self.usual_step();
        let Some(last) = self.last.replace(time) else { return (usual.unwrap_or(0.0), false) };
        let span = Span { seconds: time - last, samples };
        let step = span.seconds / samples as f64;
        if let Some(usual) = usual.filter(|usual| self.delay > 0.0 && step < CATCHING_UP * usual) {
            self.delay -= (usual - step) * samples as f64;
            return (usual, false);
        }
        self.delay = 0.0;
        if step > 0.0 {
            self.steps.push_back(step);
            self.steps.drain(..self.steps.len().saturating_sub(USUAL_STEPS));
        }
        let longest = |usual| (samples as f64 + MISSING_SAMPLES) * usual + 4.0 * self.error();
        if step < 0.0 || usual.is_some_and(|usual| span.seconds > longest(usual)) {
            self.delay = if self.is_arrival { span.seconds } else { 0.0 };
            return (usual.unwrap_or(0.0), true);
        }
        self.all = self.all.plus(&span);
        self.recent.push_back(span);
        (step, false)
    }

    /// The rate of all samples so far, unless they came at once.
    pub fn hertz(&self) -> Option<f64> {
        self.rate(self.all).map(|rate| rate.hertz)
    }

    /// The rate of the latest samples.
    pub fn current_rate(&self) -> Option<SampleRate> {
        self.rate(self.recent.iter().fold(Span::default(), Span::plus))
    }

    /// Forgets the spans that the current rate no longer needs.
    pub fn forget(&mut self) {
        let mut latest = Span::default();
        let oldest = self.recent.iter().rposition(|span| {
            latest = latest.plus(span);
            latest.seconds >= RATE_SECONDS && latest.samples >= RATE_STEPS
        });
        self.recent.drain(..oldest.unwrap_or(0));
    }

    fn rate(&self, Span { seconds, samples }: Span) -> Option<SampleRate> {
        (seconds > 0.0).then(|| SampleRate {
            tolerance: DRIFT + (self.error() / seconds).min(MOST_UNCERTAINTY),
            ..SampleRate::stated(samples as f64 / seconds)
        })
    }

    /// How far one time may be off: by a burst, or by a step of `millis()`.
    fn error(&self) -> f64 {
        if self.is_arrival { BURST_TIME.as_secs_f64() } else { 1e-3 }
    }

    fn usual_step(&self) -> Option<f64> {
        let mut steps = Vec::from(self.steps.clone());
        steps.sort_unstable_by(f64::total_cmp);
        steps.get(steps.len().saturating_sub(1) / 2).copied()
    }
}
