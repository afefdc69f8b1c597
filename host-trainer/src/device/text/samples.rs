//! Turns a board's lines into samples, each with a time, and marks the gaps between them.

use std::mem::take;

use super::bursts::{BURST_TIME, Burst, Bursts};
use super::clock::{ARRIVAL, Clock};
use super::pace::Pace;
use crate::table::live::{Line, LineFormat};
use crate::table::sniff::Layout;
use crate::text::{listed, quoted, significant};
use crate::timing::SampleRate;
use crate::{Error, Progress, Result};

/// How far the times of a board's own clock may be off: one step of `millis()`.
const CLOCK_ERROR: f64 = 1e-3;

/// The most lines that are quoted as passed over, so that a talkative board does not flood the terminal.
const QUOTED_LINES: u64 = 3;

/// One line of numbers.
pub struct Sample {
    /// A cell for each of [`TextBoard::columns`].
    pub cells: Vec<String>,
    /// The seconds since the first sample arrived.
    pub arrival: f64,
    /// Whether samples may be missing before it.
    pub follows_gap: bool,
}

/// A board whose format is known.
pub struct TextBoard<'a> {
    /// The board's columns, after one of arrival times unless it has a clock.
    pub columns: Vec<String>,
    /// The lines since the first sample that could not be read.
    pub dropped: u64,
    bursts: Bursts,
    /// The lines by which the format was found, until they are given out.
    head: Vec<Burst>,
    format: LineFormat,
    clock: Option<Clock>,
    pace: Pace,
    /// When the first sample arrived, and when it is reckoned to have been taken.
    start: f64,
    origin: Option<f64>,
    /// The blank lines that follow every sample, and those since the last one.
    spacing: usize,
    blanks: usize,
    has_gap: bool,
    progress: &'a dyn Progress,
}

impl<'a> TextBoard<'a> {
    /// `head` holds the lines so far, from the first sample on.
    pub(super) fn new(
        bursts: Bursts,
        format: LineFormat,
        head: Vec<Burst>,
        progress: &'a dyn Progress,
    ) -> Self {
        let sample = |(arrival, line): &(f64, String)| match format.read(line) {
            Line::Sample(cells) => Some((*arrival, cells)),
            _ => None,
        };
        let groups: Vec<Vec<_>> =
            head.iter().map(|burst| burst.iter().filter_map(sample).collect()).collect();
        let (samples, mut columns) = (groups.concat(), format.layout.names.clone());
        let clock = Clock::find(&format, &samples, &mut columns);
        let pace = match clock {
            Some(clock) => {
                let times = samples.iter().filter_map(|(_, cells)| clock.read(cells));
                Pace::new(CLOCK_ERROR, times.map(|time| (time, 1)))
            }
            None => {
                columns.insert(0, ARRIVAL.to_owned());
                let ends = groups.iter().filter_map(|group| Some((group.last()?.0, group.len())));
                Pace::new(BURST_TIME.as_secs_f64(), ends)
            }
        };
        let words = format.layout.names.iter().zip(&format.numeric).filter(|it| !it.1);
        if let names @ [_, ..] = &words.map(|(name, _)| name).collect::<Vec<_>>()[..] {
            progress.note(&format!("There is text, and no number, in {}.", listed(names)));
        }
        let lines: Vec<_> = head.iter().flatten().map(|(_, line)| line.is_empty()).collect();
        let runs: Vec<_> = lines.split(|&is_blank| !is_blank).map(<[_]>::len).collect();
        let spacing = runs[1..runs.len() - 1].iter().copied().min().unwrap_or(0);
        let (start, (dropped, origin, blanks, has_gap)) = (samples[0].0, Default::default());
        Self {
            columns,
            dropped,
            bursts,
            head,
            format,
            clock,
            pace,
            start,
            origin,
            spacing,
            blanks,
            has_gap,
            progress,
        }
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.bursts.port.name
    }

    /// The columns that it prints itself, which are the last cells of a sample.
    pub(super) fn layout(&self) -> &Layout {
        &self.format.layout
    }

    /// The seconds since the first sample arrived.
    pub fn seconds(&self) -> f64 {
        self.bursts.now() - self.start
    }

    /// The rate of all samples so far, unless they came at once.
    pub fn hertz(&self) -> Option<f64> {
        self.pace.hertz()
    }

    /// Refuses a current rate other than `hertz`, which is that of `whom`.
    pub fn require_rate(&self, hertz: f64, whom: &str, advice: &str) -> Result<()> {
        let found = match self.pace.current_rate() {
            Some(rate) if rate.check(&SampleRate::stated(hertz)).is_ok() => return Ok(()),
            Some(rate) => format!("at {} Hz", significant(rate.hertz, 3)),
            None => "all at once, without their times".to_owned(),
        };
        let (name, hertz) = (self.name(), significant(hertz, 4));
        Err(Error::Data(format!(
            "{name} prints its samples {found}, but {whom} has {hertz} Hz; {advice}"
        )))
    }

    /// The samples that come within a moment, after those that came while the format was found.
    pub fn next(&mut self) -> Result<Vec<Sample>> {
        self.pace.forget();
        let bursts = match take(&mut self.head) {
            head if head.is_empty() => vec![self.bursts.next(|_| {})?],
            head => head,
        };
        Ok(bursts.iter().flat_map(|burst| self.samples(burst)).collect())
    }

    fn samples(&mut self, burst: &Burst) -> Vec<Sample> {
        let mut samples: Vec<_> =
            burst.iter().filter_map(|(arrival, line)| self.sample(*arrival, line)).collect();
        match self.clock {
            Some(clock) => {
                for sample in &mut samples {
                    let time = clock.read(&sample.cells);
                    sample.follows_gap |= time.is_some_and(|time| self.pace.advance(time, 1).1);
                }
            }
            None => self.add_times(&mut samples),
        }
        samples
    }

    /// Spreads the samples of a burst evenly over the time since the one before, so that the delays
    /// of USB and of this computer do not show as gaps or as changes of rate.
    fn add_times(&mut self, samples: &mut [Sample]) {
        let Some(last) = samples.last() else { return };
        let (end, count) = (last.arrival, samples.len());
        let (step, has_paused) = self.pace.advance(end, count);
        samples[0].follows_gap |= has_paused;
        for (sample, later) in samples.iter_mut().zip((0..count).rev()) {
            let time = end - step * later as f64;
            let milliseconds = 1e3 * (time - *self.origin.get_or_insert(time));
            sample.cells.insert(0, format!("{milliseconds:.2}"));
        }
    }

    fn sample(&mut self, arrival: f64, line: &str) -> Option<Sample> {
        match self.format.read(line) {
            Line::Sample(cells) => {
                let follows_gap = take(&mut self.has_gap) | (take(&mut self.blanks) > self.spacing);
                return Some(Sample { cells, arrival: arrival - self.start, follows_gap });
            }
            Line::Blank => self.blanks += 1,
            Line::Comment => self.blanks = 0,
            Line::Restart => self.has_gap = true,
            Line::Other => {
                // Only the board's own clock can show that no time was lost.
                self.has_gap |= self.clock.is_none();
                self.dropped += 1;
                if self.dropped <= QUOTED_LINES {
                    self.progress.note(&format!("Passed over the line {}.", quoted(line)));
                }
            }
        }
        None
    }
}
