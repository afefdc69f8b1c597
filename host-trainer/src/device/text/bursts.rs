//! Cuts a port's bytes into lines, and notes when each arrived.

use std::time::{Duration, Instant};

use crate::Result;
use crate::device::line::{Line, READ_BYTES};
use crate::device::port::Port;
use crate::device::transport::lost;
use crate::table::cell::unpadded;

/// How long one burst is collected. USB adapters pass their bytes on every 16 ms, so this spans a few
/// of their packets.
pub const BURST_TIME: Duration = Duration::from_millis(50);

/// A burst ends at this size even if more is waiting. A longer line is no sample.
const MOST_BYTES: usize = 1 << 18;

/// The lines that ended at about the same time, each with the seconds since the port was opened.
pub type Burst = Vec<(f64, String)>;

/// A port that carries text.
pub struct Bursts {
    pub port: Port,
    opened: Instant,
    /// The line that has not ended yet.
    partial: Vec<u8>,
    /// Whether a line feed has come since the last text, so that another makes a blank line.
    has_fed: bool,
}

impl Bursts {
    pub fn new(port: Port) -> Self {
        Self { port, opened: Instant::now(), partial: Vec::new(), has_fed: true }
    }

    /// The seconds since the port was opened.
    pub fn now(&self) -> f64 {
        self.opened.elapsed().as_secs_f64()
    }

    /// The next burst, which is empty after a short silence. `observe` is shown all its bytes.
    pub fn next(&mut self, mut observe: impl FnMut(&[u8])) -> Result<Burst> {
        let (mut burst, mut total, mut end) = (Burst::new(), 0, Instant::now() + BURST_TIME);
        loop {
            let bytes = match self.port.receive(end.saturating_duration_since(Instant::now())) {
                Ok(bytes) => bytes,
                // The next call meets the error again.
                Err(_) if total > 0 => return Ok(burst),
                Err(_) => return Err(lost(&self.port.name)),
            };
            if total == 0 && !bytes.is_empty() {
                end = Instant::now() + BURST_TIME;
            }
            total += bytes.len();
            observe(&bytes);
            self.split(&bytes, &mut burst);
            // What has piled up while this computer was busy stays in one burst.
            let has_backlog = bytes.len() > READ_BYTES / 4;
            if (Instant::now() >= end && !has_backlog) || total >= MOST_BYTES {
                return Ok(burst);
            }
        }
    }

    fn split(&mut self, bytes: &[u8], burst: &mut Burst) {
        let now = self.now();
        for &byte in bytes {
            match byte {
                b'\r' | b'\n' => {
                    if !self.partial.is_empty() || (byte == b'\n' && self.has_fed) {
                        burst.push((now, unpadded(&String::from_utf8_lossy(&self.partial)).into()));
                    }
                    self.has_fed = byte == b'\n' || (self.has_fed && self.partial.is_empty());
                    self.partial.clear();
                }
                _ if self.partial.len() < MOST_BYTES => self.partial.push(byte),
                // This marks the line as noise.
                _ => self.partial[0] = 0,
            }
        }
    }
}
