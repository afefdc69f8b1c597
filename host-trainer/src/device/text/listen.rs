//! Listens to a port until it is plain what is there: Arbusto's firmware, or lines of some format.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use arbusto_protocol::BAUD;
use arbusto_protocol::message::Request;

use super::bursts::{Burst, Bursts};
use super::samples::TextBoard;
use crate::device::connection::Device;
use crate::device::line::Line as _;
use crate::device::port::{Port, find_port};
use crate::device::transport::{Frames, encode};
use crate::table::live::{FEWEST_SAMPLES, Line, LineFormat, is_noise};
use crate::text::quoted;
use crate::{Error, Progress, Result};

/// A format is accepted after so many samples, which is more than boot text has lines of one kind,
/// and after these seconds, in which the rate can be measured.
const ENOUGH: (usize, f64) = (16, 1.0);
/// The same for a slow board: boot text would have been followed by something else by then.
const ENOUGH_IF_SLOW: (usize, f64) = (FEWEST_SAMPLES, 4.0);

/// The seconds between searches of the lines so far. More of them would hold up a fast board.
const SEARCH_INTERVAL: f64 = 0.25;

/// The seconds between greetings. They are no whole number of any usual sample period.
const GREETING_INTERVAL: f64 = 0.613;

/// Which port to open, and how.
#[derive(clap::Args)]
pub struct PortOptions {
    /// The serial port, such as /dev/ttyACM0 or COM3 [default: the only one on USB]
    #[arg(long)]
    port: Option<String>,
    /// The speed of a board that prints lines, as in Serial.begin(); with this, nothing is sent to
    /// the board [default: 115200]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    baud: Option<u32>,
    /// How many seconds the board may take to print a line at the start
    #[arg(long, value_name = "S", default_value = "10", value_parser = parse_seconds)]
    wait: Duration,
}

/// Reads a time in seconds.
pub fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a positive number")
}

/// What is at a port.
pub enum Connection<'a> {
    Firmware(Box<Device>),
    Text(Box<TextBoard<'a>>),
}

impl PortOptions {
    /// Opens the port and listens. Arbusto's firmware may say nothing until it is greeted, so a board
    /// that has printed no text is greeted after a `silence`, if one is given.
    pub fn connect<'a>(
        &self,
        silence: Option<Duration>,
        interrupted: &AtomicBool,
        progress: &'a dyn Progress,
    ) -> Result<Connection<'a>> {
        let (path, baud) = (find_port(self.port.as_deref())?, self.baud.unwrap_or(BAUD));
        let (mut bursts, mut heard) = (Bursts::new(Port::open(&path, baud)?), Heard::default());
        progress.note(&format!("Listening to {path} at {baud} baud."));
        let silence = silence.filter(|_| self.baud.is_none()).map(|time| time.as_secs_f64());
        let (mut frames, mut next_greeting) = (Frames::default(), 0.0);
        let failure = loop {
            let burst = bursts.next(|bytes| {
                frames.add(bytes);
                heard.bytes += bytes.len();
            });
            if frames.take().is_some() {
                return bursts.port.into_device().map(Box::new).map(Connection::Firmware);
            }
            let now = bursts.now();
            match burst {
                Ok(burst) => heard.add(burst, now),
                Err(error) => break error,
            }
            let is_late = now > heard.deadline(self.wait.as_secs_f64());
            if interrupted.load(Ordering::Relaxed) || heard.is_enough(now) || is_late {
                break heard.explain(&bursts.port.name, baud, silence.is_some());
            }
            let is_silent = silence.is_some_and(|silence| now - heard.last_byte.1 >= silence);
            if is_silent && !heard.has_text && now >= next_greeting {
                // If the line is lost, the next read says so.
                let _ = bursts.port.send(&encode(1, &Request::Hello));
                next_greeting = now + GREETING_INTERVAL;
            }
        };
        // However the wait has ended, the samples so far are kept.
        let (format, head) = heard.into_samples().ok_or(failure)?;
        Ok(Connection::Text(Box::new(TextBoard::new(bursts, format, head, progress))))
    }
}

/// What has come from a port so far. Times are in seconds since it was opened.
#[derive(Default)]
struct Heard {
    bursts: Vec<Burst>,
    bytes: usize,
    /// The number of bytes when the last of them came, and that time.
    last_byte: (usize, f64),
    has_text: bool,
    /// When the latest lines that have a number came.
    last_number: f64,
    /// When the lines are next searched for samples.
    next_search: f64,
}

/// The samples among the lines so far.
struct FirstSamples {
    format: LineFormat,
    /// The lines before the first, and when that one came.
    above: usize,
    start: f64,
    count: usize,
}

impl Heard {
    fn add(&mut self, burst: Burst, now: f64) {
        if self.bytes > self.last_byte.0 {
            self.last_byte = (self.bytes, now);
        }
        if burst.is_empty() {
            return;
        }
        for (_, line) in burst.iter().filter(|(_, line)| is_text(line)) {
            self.has_text = true;
            if line.contains(|c: char| c.is_ascii_digit()) {
                self.last_number = now;
            }
        }
        self.bursts.push(burst);
    }

    fn lines(&self) -> Vec<&str> {
        self.bursts.iter().flatten().map(|(_, line)| line.as_str()).collect()
    }

    /// The samples start with the first few in a row. One or two that stand alone are boot text, or
    /// were left in the port from before a reset.
    fn find_samples(&self) -> Option<FirstSamples> {
        let lines = self.lines();
        let format = LineFormat::find(&lines)?;
        // The port may have been opened in the middle of the first line.
        let whole = lines.iter().enumerate().skip(format.hides_tears().into());
        let kinds = whole.filter_map(|(at, line)| match format.read(line) {
            Line::Blank | Line::Comment => None,
            kind => Some((at, matches!(kind, Line::Sample(_)))),
        });
        let kinds: Vec<_> = kinds.collect();
        let first = kinds.windows(FEWEST_SAMPLES).position(|run| run.iter().all(|it| it.1))?;
        let (above, count) = (kinds[first].0, kinds[first..].iter().filter(|it| it.1).count());
        let start = self.bursts.iter().flatten().nth(above)?.0;
        Some(FirstSamples { format, above, start, count })
    }

    fn is_enough(&mut self, now: f64) -> bool {
        if now < self.next_search {
            return false;
        }
        self.next_search = now + SEARCH_INTERVAL;
        let Some(FirstSamples { start, count, .. }) = self.find_samples() else { return false };
        self.next_search = self.next_search.max(start + ENOUGH.1);
        [ENOUGH, ENOUGH_IF_SLOW].iter().any(|&(least, time)| count >= least && now - start >= time)
    }

    /// When to give up. Each of the first samples may take `wait`, and so may one that is torn.
    fn deadline(&self, wait: f64) -> f64 {
        wait + self.last_number.min(FEWEST_SAMPLES as f64 * wait)
    }

    /// The format, and the lines from the first sample on.
    fn into_samples(mut self) -> Option<(LineFormat, Vec<Burst>)> {
        let FirstSamples { format, mut above, .. } = self.find_samples()?;
        for burst in &mut self.bursts {
            above -= burst.drain(..above.min(burst.len())).count();
        }
        Some((format, self.bursts))
    }

    /// Why no samples were found on the board `name`, which `was_greeted` or not.
    fn explain(&self, name: &str, baud: u32, was_greeted: bool) -> Error {
        let lines = self.lines();
        let text: Vec<_> = lines.iter().copied().filter(|line| is_text(line)).collect();
        let text_bytes: usize = text.iter().map(|line| line.len() + 2).sum();
        Error::Device(match text.last() {
            _ if self.bytes == 0 => format!(
                "{name} was silent{}. Check the port, and that its program prints; --wait gives it \
                 more time. {}",
                if was_greeted { ", and did not answer" } else { "" },
                match was_greeted {
                    true => "`arbusto flash` puts Arbusto's firmware there",
                    false => "Arbusto's firmware needs neither --baud nor --model",
                }
            ),
            Some(_) if LineFormat::is_spread(&text) => format!(
                "{name} spreads the values of a sample over several lines; print them on one"
            ),
            Some(last) if 2 * text_bytes > self.bytes => format!(
                "{name} printed text, but no run of lines with the same numbers, such as `1.5,2,3` or \
                 `x:1.5 y:2`. Its last line was {}; --wait gives it more time",
                quoted(last)
            ),
            _ => format!(
                "{name} sent bytes that are no lines of text at {baud} baud. Give the speed of its \
                 Serial.begin() with --baud, such as --baud 9600, and end each sample with a new line"
            ),
        })
    }
}

fn is_text(line: &str) -> bool {
    !line.is_empty() && !line.contains(is_noise)
}
