//! Turns a board's lines into samples, each with a time, and marks the gaps between them.

use std::mem::take;

use super::bursts::{Burst, Bursts};
use super::clock::{ARRIVAL, Clock};
use super::pace::Pace;
use crate::table::live::{Line, LineFormat};
use crate::table::sniff::Layout;
use crate::text::{listed, quoted, significant};
use crate::timing::SampleRate;
use crate::{Error, Progress, Result};

/// So many lines in a row of one other format are no boot text.
const CHANGED_LINES: usize = 32;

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
    /// When the first sample arrived.
    start: f64,
    /// The time that was given to the latest sample, and when that arrived.
    latest: Option<(f64, f64)>,
    /// The latest lines that could not be read, if no sample has come since.
    unread: Vec<String>,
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
                Pace::new(false, times.map(|time| (time, 1)))
            }
            None => {
                columns.insert(0, ARRIVAL.to_owned());
                let ends = groups.iter().filter_map(|group| Some((group.last()?.0, group.len())));
                Pace::new(true, ends)
            }
        };
        let words = format.layout.names.iter().zip(&format.numeric).filter(|it| !it.1);
        if let names @ [_, ..] = &words.map(|(name, _)| name).collect::<Vec<_>>()[..] {
            progress.note(&format!("There is text, and no number, in {}.", listed(names)));
        }
        let lines: Vec<_> = head.iter().flatten().map(|(_, line)| line.is_empty()).collect();
        let runs: Vec<_> = lines.split(|&is_blank| !is_blank).map(<[_]>::len).collect();
        let spacing = runs[1..runs.len() - 1].iter().copied().min().unwrap_or(0);
        let (start, (dropped, latest, unread, blanks, has_gap)) =
            (samples[0].0, Default::default());
        Self {
            columns,
            dropped,
            bursts,
            head,
            format,
            clock,
            pace,
            start,
            latest,
            unread,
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
        self.refuse_another_format()?;
        self.pace.forget();
        let bursts = match take(&mut self.head) {
            head if head.is_empty() => vec![self.bursts.next(|_| {})?],
            head => head,
        };
        Ok(bursts.iter().flat_map(|burst| self.samples(burst)).collect())
    }

    fn refuse_another_format(&mut self) -> Result<()> {
        self.unread.drain(..self.unread.len().saturating_sub(CHANGED_LINES));
        let lines: Vec<_> = self.unread.iter().map(String::as_str).collect();
        let takes_all = |format: &LineFormat| {
            lines.iter().filter(|line| matches!(format.read(line), Line::Sample(_))).count()
                == CHANGED_LINES
        };
        let Some(format) = LineFormat::find(&lines).filter(takes_all) else { return Ok(()) };
        Err(Error::Data(format!(
            "{} first printed {}, and now prints {}; start the lines that are no samples with `# `",
            self.name(),
            listed(&self.format.layout.names),
            listed(&format.layout.names)
        )))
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
        let first = match self.latest {
            None => 0.0,
            Some((time, arrival)) if has_paused => time + end - arrival - step * (count - 1) as f64,
            Some((time, _)) => time + step,
        };
        for (at, sample) in samples.iter_mut().enumerate() {
            let time = first + step * at as f64;
            sample.cells.insert(0, format!("{:.2}", 1e3 * time));
            self.latest = Some((time, end));
        }
    }

    fn sample(&mut self, arrival: f64, line: &str) -> Option<Sample> {
        match self.format.read(line) {
            Line::Sample(cells) => {
                self.unread.clear();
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
                self.unread.push(line.to_owned());
                if self.dropped <= QUOTED_LINES {
                    self.progress.note(&format!("Passed over the line {}.", quoted(line)));
                }
            }
        }
        None
    }
}
