//! How `record` and `monitor` follow a board until a limit or Ctrl-C.

use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};

use super::terminal::Terminal;
use crate::device::text::{Sample, TextBoard, parse_seconds};
use crate::device::{Event, SensorStream};
use crate::{Error, Progress, Result};

/// How long an interruption may go unnoticed.
const GLANCE: Duration = Duration::from_millis(50);

/// When to stop, besides at Ctrl-C.
#[derive(clap::Args)]
pub struct Ending {
    /// Stop after this many samples, predictions or events
    #[arg(long, value_name = "N")]
    count: Option<NonZeroU64>,
    /// Stop after this time
    #[arg(long, value_name = "S", value_parser = parse_seconds)]
    seconds: Option<Duration>,
    #[arg(skip)]
    interrupted: Arc<AtomicBool>,
}

impl Ending {
    /// From now on, Ctrl-C sets the flag that this returns, and no longer ends the program.
    pub fn watch(&self) -> Result<&AtomicBool> {
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&self.interrupted))
                .map_err(|error| Error::Device(format!("cannot watch for Ctrl-C: {error}")))?;
        }
        Ok(&self.interrupted)
    }

    fn is_reached(&self, count: u64, seconds: f64) -> bool {
        self.count.is_some_and(|limit| count >= limit.get())
            || self.seconds.is_some_and(|limit| seconds >= limit.as_secs_f64())
    }

    /// Gives each sample or decision to `take`, and reports faults and gaps, until the end.
    pub fn follow(
        &self,
        mut stream: SensorStream<'_>,
        terminal: &Terminal,
        mut take: impl FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let (start, mut count) = (Instant::now(), 0);
        while !self.interrupted.load(Ordering::Relaxed)
            && !self.is_reached(count, start.elapsed().as_secs_f64())
        {
            match stream.next(GLANCE)? {
                Some(
                    event @ (Event::Sample { dropped, .. }
                    | Event::Decision { dropped, .. }
                    | Event::Detection { dropped, .. }
                    | Event::NoEvent { dropped }),
                ) => {
                    if dropped > 0 {
                        let noun = if dropped == 1 { "sample was" } else { "samples were" };
                        terminal
                            .note(&format!("{dropped} {noun} dropped; no window spans the gap."));
                    }
                    take(event)?;
                    count += u64::from(!matches!(event, Event::NoEvent { .. }));
                }
                Some(Event::Fault) => {
                    terminal.note("The sensor has failed; the board keeps trying.")
                }
                None => {}
            }
        }
        stream.stop()
    }

    /// Gives each sample of a board that prints lines to `take`, which says whether it counts.
    pub fn follow_text(
        &self,
        board: &mut TextBoard<'_>,
        mut take: impl FnMut(&TextBoard<'_>, &Sample) -> Result<bool>,
    ) -> Result<()> {
        let mut count = 0;
        loop {
            // The lines that are on their way at Ctrl-C are still read.
            let is_last = self.interrupted.load(Ordering::Relaxed);
            for sample in board.next()? {
                if self.is_reached(count, sample.arrival) {
                    return Ok(());
                }
                count += u64::from(take(board, &sample)?);
            }
            if is_last || self.is_reached(count, board.seconds()) {
                return Ok(());
            }
        }
    }
}
