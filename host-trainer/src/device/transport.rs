//! Frames to and from a device, with a deadline on everything that is awaited.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use arbusto_protocol::frame;
use arbusto_protocol::message::{Reply, Request};

use super::emulator::Emulator;
use super::line::Line;
use crate::{Error, Result};

/// More than an outcome with the most classes and features. Anything longer is noise.
const LONGEST_FRAME: usize = 1 << 19;

/// The most that is added to a timeout: a whole sample period at 10 Hz.
const JITTER: Duration = Duration::from_millis(100);

pub struct Transport {
    /// What is at the other end, for messages.
    pub name: String,
    line: Box<dyn Line>,
    frames: Frames,
    /// The number of requests so far.
    sent: u32,
    emulator: Option<Emulator>,
}

/// An intact frame from the device.
pub struct Frame(Vec<u8>);

impl Frame {
    /// Its tag and its message, unless that is not one of this protocol's.
    pub fn reply(&self) -> Option<(u16, Reply<'_>)> {
        frame::parse(&self.0)
    }
}

/// Finds the intact frames among a line's bytes.
#[derive(Default)]
pub struct Frames {
    body: Vec<u8>,
    whole: VecDeque<Frame>,
}

impl Frames {
    pub fn add(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if byte == frame::END {
                let length = frame::unpack(&mut self.body);
                self.whole.extend(length.map(|length| Frame(self.body[..length].to_vec())));
                self.body.clear();
            } else if self.body.len() < LONGEST_FRAME {
                self.body.push(byte);
            }
        }
    }

    pub fn take(&mut self) -> Option<Frame> {
        self.whole.pop_front()
    }
}

impl Transport {
    pub fn new(name: String, line: impl Line + 'static, emulator: Option<Emulator>) -> Self {
        Self { name, line: Box::new(line), frames: Frames::default(), sent: 0, emulator }
    }

    pub fn is_emulated(&self) -> bool {
        self.emulator.is_some()
    }

    /// Sends a request. Returns the deadline for a reply that may take `timeout`.
    pub fn send(&mut self, tag: u16, request: &Request<'_>, timeout: Duration) -> Result<Instant> {
        self.line.send(&encode(tag, request)).map_err(|_| self.lost())?;
        self.sent = self.sent.wrapping_add(1);
        Ok(Instant::now() + timeout + jitter(self.sent))
    }

    /// The next frame, or `None` if there is none by the deadline.
    pub fn receive(&mut self, deadline: Instant) -> Result<Option<Frame>> {
        // Once the time is up, a stream of frames must not keep the caller waiting.
        while let Some(time) = deadline.checked_duration_since(Instant::now()) {
            if let Some(frame) = self.frames.take() {
                return Ok(Some(frame));
            }
            let bytes = self.line.receive(time).map_err(|_| self.lost())?;
            self.frames.add(&bytes);
        }
        Ok(None)
    }

    fn lost(&mut self) -> Error {
        match &mut self.emulator {
            Some(emulator) => Error::Device(emulator.explain_end()),
            None => lost(&self.name),
        }
    }
}

/// The bytes of a request. The first ends any half frame that the device is holding.
pub fn encode(tag: u16, request: &Request<'_>) -> Vec<u8> {
    let mut bytes = vec![frame::END];
    frame::send(tag, request, |byte| bytes.push(byte));
    bytes
}

/// The error for a line to `name` that has closed.
pub fn lost(name: &str) -> Error {
    Error::Device(format!("the connection to {name} was lost: is it still plugged in?"))
}

/// What is added to the timeout of the request with this `number`.
///
/// A board misses bytes while it reads its sensor. A timeout is a whole number of sample periods,
/// so without this a repeat would meet the same moment. Multiples of the golden ratio spread evenly.
fn jitter(number: u32) -> Duration {
    JITTER.mul_f64((f64::from(number) * std::f64::consts::GOLDEN_RATIO).fract())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_and_its_repeats_do_not_all_meet_a_board_that_is_busy_half_the_time() {
        for (period, first) in [5, 10, 20, 40, 100].into_iter().flat_map(|ms| [(ms, 1), (ms, 77)]) {
            let mut time = Duration::ZERO;
            let is_heard = (first..first + 5).any(|number| {
                time += Duration::from_secs(1) + jitter(number);
                time.as_micros() % (1000 * period) >= 500 * period
            });
            assert!(is_heard, "every {period} ms");
        }
    }
}
